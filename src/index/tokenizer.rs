//! Hands tantivy words that were prepared once for each distinct value.

use tantivy::tokenizer::{Token, TokenStream, Tokenizer};

/// Reads words that each end in a space. A further space skips a position, which keeps phrases within one value.
#[derive(Clone, Default)]
pub(super) struct PreparedWords {
    token: Token,
}

pub(super) struct WordStream<'a> {
    rest: &'a str,
    token: &'a mut Token,
}

impl Tokenizer for PreparedWords {
    type TokenStream<'a> = WordStream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> WordStream<'a> {
        self.token.reset();
        WordStream { rest: text, token: &mut self.token }
    }
}

impl TokenStream for WordStream<'_> {
    fn advance(&mut self) -> bool {
        while let Some(end) = self.rest.bytes().position(|byte| byte == b' ') {
            let word = &self.rest[..end];
            self.rest = &self.rest[end + 1..];
            self.token.position = self.token.position.wrapping_add(1);
            if !word.is_empty() {
                word.clone_into(&mut self.token.text);
                return true;
            }
        }
        false
    }

    fn token(&self) -> &Token {
        self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        self.token
    }
}

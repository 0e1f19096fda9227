//! Money as ledgers write it: `$1,200.00`, `(50)`, `30-`, `1.200,00 €` and `EUR 12.50`.

/// Currencies that are no word, so that `$5` needs no space.
const SIGNS: [&str; 28] = [
    "$", "€", "£", "¥", "￥", "₹", "₩", "₽", "₺", "₪", "₫", "₴", "₦", "₱", "฿", "円", "元", "US$", "A$", "AU$", "C$",
    "CA$", "HK$", "MX$", "NT$", "NZ$", "R$", "S$",
];
/// Without a space or cents, as in `USD100`, these begin ids as often as amounts.
const CODES: [&str; 49] = [
    "AED", "ARS", "AUD", "BDT", "BGN", "BHD", "BRL", "CAD", "CHF", "CLP", "CNY", "CZK", "DKK", "EGP", "EUR", "GBP",
    "HKD", "HUF", "IDR", "ILS", "INR", "ISK", "JOD", "JPY", "KES", "KRW", "KWD", "MXN", "MYR", "NGN", "NOK", "NZD",
    "OMR", "PKR", "PLN", "QAR", "RUB", "SEK", "SGD", "THB", "TWD", "UAH", "USD", "VND", "ZAR", "Kč", "kr", "kr.", "zł",
];
/// These are also other names, as in `PHP 8.1` and `RON 95`, so only cents make them money.
const AMBIGUOUS_CODES: [&str; 11] = ["COP", "MAD", "PEN", "PHP", "RON", "SAR", "TRY", "Fr.", "Ft", "Rs", "Rs."];
/// Their users write a decimal point, so `$3.459` is a price and not thousands.
const WITH_DECIMAL_POINT: [&str; 12] = ["$", "US$", "USD", "£", "GBP", "CAD", "AUD", "CHF", "BHD", "JOD", "KWD", "OMR"];
const MINUSES: [char; 2] = ['-', '−'];
const LONGEST: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Amount<'a> {
    pub number: f64,
    /// As it is written.
    pub currency: Option<&'a str>,
}

/// What stands before or after the digits.
#[derive(Default)]
struct Affix<'a> {
    minuses: usize,
    brackets: usize,
    currency: Option<&'a str>,
    has_space: bool,
}

/// Digits with their marks taken apart.
struct Digits<'a> {
    /// With the marks between its groups.
    whole: &'a str,
    fraction: &'a str,
    is_grouped: bool,
}

impl<'a> Amount<'a> {
    /// `None` for a plain number too, which needs none of this.
    pub fn parse(text: &'a str) -> Option<Self> {
        let text = Some(text.trim()).filter(|text| text.len() <= LONGEST)?;
        let first = text.bytes().position(|byte| byte.is_ascii_digit())?;
        let end = text.bytes().rposition(|byte| byte.is_ascii_digit())? + 1;
        // The point of `$.50` belongs to the digits, and that of `kr.50` to the currency.
        let has_bare_point = text[..first].strip_suffix('.').is_some_and(|rest| !rest.ends_with(char::is_alphabetic));
        let start = first - usize::from(has_bare_point);
        let before = Affix::parse(&text[..start], '(')?;
        // In `12,- €` the dash stands for no cents.
        let dashless = [",-", ".-", ",–", ".–"].iter().find_map(|dash| text[end..].strip_prefix(dash));
        let after = Affix::parse(dashless.unwrap_or(&text[end..]), ')')?;

        let negations = before.minuses + after.minuses + before.brackets;
        if before.brackets != after.brackets || negations > 1 || before.currency.and(after.currency).is_some() {
            return None;
        }
        let beside = if before.currency.is_some() { &before } else { &after };
        let digits = Digits::parse(&text[start..end], beside.currency)?;
        let has_cents = digits.fraction.len() == 2 || dashless.is_some();
        let is_amount = match beside.currency {
            Some(sign) if SIGNS.contains(&sign) => true,
            Some(code) if CODES.contains(&code) => beside.has_space || has_cents,
            Some(code) => AMBIGUOUS_CODES.contains(&code) && has_cents,
            None => before.brackets + after.minuses > 0 || (digits.is_grouped && !digits.fraction.is_empty()),
        };
        let size = is_amount.then(|| digits.number())??;
        Some(Self { number: if negations == 1 { 0.0 - size } else { size }, currency: beside.currency })
    }
}

impl<'a> Affix<'a> {
    fn parse(text: &'a str, bracket: char) -> Option<Self> {
        let is_sign = |c: char| c == bracket || MINUSES.contains(&c) || c.is_whitespace();
        let text = text.strip_prefix('+').filter(|_| bracket == '(').unwrap_or(text);
        let currency = Some(text.trim_matches(is_sign)).filter(|currency| !currency.is_empty());
        let has_space = text.contains(char::is_whitespace);
        let minuses = text.matches(MINUSES).count();
        // `EUR-1042` is an invoice's number, and `12 -` the start of a sentence.
        let is_hyphen = minuses > 0
            && match currency {
                Some(currency) => !has_space && !SIGNS.contains(&currency),
                None => has_space,
            };
        (!is_hyphen).then(|| Self { minuses, brackets: text.matches(bracket).count(), currency, has_space })
    }
}

impl<'a> Digits<'a> {
    fn parse(text: &'a str, currency: Option<&str>) -> Option<Self> {
        let (whole, fraction) = match text.rfind(['.', ',']) {
            Some(mark) if is_decimal_mark(text, mark, currency) => (&text[..mark], &text[mark + 1..]),
            _ => (text, ""),
        };
        let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
        let mark = whole.chars().find(|c| !c.is_ascii_digit());
        let is_well_formed = match mark {
            // Leading zeros make a code.
            None => whole.len() < 2 || !whole.starts_with('0'),
            Some(mark @ ('.' | ',' | '\'' | '’' | ' ' | '\u{a0}' | '\u{202f}')) => {
                let (head, rest) = whole.split_once(mark)?;
                // India groups in twos before the last three digits.
                let fits = |(place, group): (usize, &str)| {
                    is_digits(group) && (group.len() == 3 || (group.len() == 2 && place > 0 && mark == ','))
                };
                (1..=3).contains(&head.len()) && !head.starts_with('0') && rest.rsplit(mark).enumerate().all(fits)
            }
            Some(_) => false,
        };
        (is_well_formed && is_digits(fraction)).then_some(Self { whole, fraction, is_grouped: mark.is_some() })
    }

    fn number(&self) -> Option<f64> {
        let whole = self.whole.chars().filter(char::is_ascii_digit);
        whole.chain(['.']).chain(self.fraction.chars()).collect::<String>().parse().ok()
    }
}

/// Whether the last point or comma, at `place`, ends the whole part and not one of its groups.
fn is_decimal_mark(text: &str, place: usize, currency: Option<&str>) -> bool {
    let (before, mark, after) = (&text[..place], char::from(text.as_bytes()[place]), &text[place + 1..]);
    let could_be_thousands = after.len() == 3 && (1..=3).contains(&before.len()) && !before.starts_with('0');
    // Money has two decimals, so three are a group unless a point is known to be the decimal mark.
    let is_known_point = mark == '.' && currency.is_none_or(|currency| WITH_DECIMAL_POINT.contains(&currency));
    !before.contains(mark) && (!could_be_thousands || is_known_point)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_read_with_their_currency() {
        for (text, number, currency) in [
            ("$1,200.00", 1200.0, Some("$")),
            ("-$1,200", -1200.0, Some("$")),
            ("$-5", -5.0, Some("$")),
            ("+$5", 5.0, Some("$")),
            ("($1,200.50)", -1200.5, Some("$")),
            ("$ (75.25)", -75.25, Some("$")),
            ("$.50", 0.5, Some("$")),
            ("$3.459", 3.459, Some("$")),
            ("1.200,00 €", 1200.0, Some("€")),
            ("1.200 €", 1200.0, Some("€")),
            ("-0,125 €", -0.125, Some("€")),
            ("1\u{202f}200,5\u{a0}€", 1200.5, Some("€")),
            ("12,- €", 12.0, Some("€")),
            ("30,00- EUR", -30.0, Some("EUR")),
            ("EUR 12.50", 12.5, Some("EUR")),
            ("EUR -12.50", -12.5, Some("EUR")),
            ("USD12.50", 12.5, Some("USD")),
            ("CHF 1'234.50", 1234.5, Some("CHF")),
            ("R$ 1.234.567,89", 1_234_567.89, Some("R$")),
            ("₹1,20,000", 120_000.0, Some("₹")),
            ("kr. 99", 99.0, Some("kr.")),
            ("PHP 250.00", 250.0, Some("PHP")),
            ("(50)", -50.0, None),
            ("(1,200)", -1200.0, None),
            ("30-", -30.0, None),
            ("1.234,56-", -1234.56, None),
            ("-1,200.00", -1200.0, None),
        ] {
            assert_eq!(Amount::parse(text), Some(Amount { number, currency }), "{text}");
        }
    }

    #[test]
    fn codes_phone_numbers_and_ids_are_no_amounts() {
        let texts = "007|007-|(007)|$007|(555) 123-4567|+43 660 123 456|555-1234|(030) 123|10.0.0.1|192.168.100.200|1,2|\
                     1,200|1.2.3|A100|USD100|EUR-1042|INV 2024|PHP 8.1|RON 95|TOP 10|2024-03|12 -|50%|(50|50)|-(50)|-5-|\
                     $5 €|$1,20,0|$1.2.3|$5k|$|1 200|12:30|€ 5 or 6";
        for text in texts.split('|') {
            assert_eq!(Amount::parse(text), None, "{text}");
        }
    }
}

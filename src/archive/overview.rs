//! The first answers about whatever was found.

use super::reports::Asked;
use crate::document::{Block, KeyFigure};
use crate::error::Result;
use crate::wording::{capitalised, grouped};

pub(super) fn blocks(asked: &Asked<'_>) -> Result<Vec<Block>> {
    let (found, _) = asked.results.counts_in(asked.correlation)?;
    let label = capitalised(&asked.archive.noun(asked.correlation).many);
    Ok(vec![Block::Figures(vec![KeyFigure { label, value: grouped(found) }])])
}

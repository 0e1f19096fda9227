//! The operators. Each takes the changes of one step, and gives those that follow from them.

mod aggregates;
mod chain;
mod groups;
mod join;
mod pairs;
mod revised;
mod rules;
mod shards;
mod until;
mod windows;

pub(super) use self::chain::{run_chain, unnest};
use self::shards::Sharded;
use super::plan::{Node, Operator, Step};
use super::rows::{Frontier, Rows};
use crate::error::Result;
use crate::expr::Setting;
use crate::parallel::ParMap;

/// What an operator has made in one step.
pub(super) struct Output {
    pub pieces: Vec<Rows>,
    pub frontier: Frontier,
    /// How many rows or windows it now keeps.
    pub held: usize,
}

pub(super) trait Runner: Send {
    /// `frontier` is the inputs' once their changes have applied.
    fn step(&mut self, inputs: &[&[Rows]], frontier: Frontier, setting: &Setting) -> Result<Output>;
}

pub(super) fn runner(node: &Node) -> Box<dyn Runner> {
    let width = node.columns.len();
    match node.operator.clone() {
        Operator::Until { keys, delay } => Sharded::boxed(until::Until { keys, delay }, width),
        Operator::Join(keys) => Sharded::boxed(join::Join { keys }, width),
        Operator::Windows { size, hop, grouping } => Sharded::boxed(windows::Windows { size, hop, grouping }, width),
        Operator::Revised(rule) => Sharded::boxed(rule, width),
        operator => Box::new(Stateless { operator, width }),
    }
}

struct Stateless {
    operator: Operator,
    width: usize,
}

impl Runner for Stateless {
    fn step(&mut self, inputs: &[&[Rows]], mut frontier: Frontier, setting: &Setting) -> Result<Output> {
        let run = |piece: &Rows| match &self.operator {
            Operator::Chain(steps) => run_chain(steps, piece, self.width, setting, |_| {}),
            Operator::Unnest(column) => unnest(*column, piece, |_| {}),
            _ => piece.clone(),
        };
        let pieces = inputs.iter().copied().flatten().par_map(run).collect();
        if let Operator::Chain(steps) = &self.operator {
            let shift: i64 = steps.iter().map(|step| if let Step::Shift(span) = step { *span } else { 0 }).sum();
            frontier = frontier.map(|time| time + shift);
        }
        Ok(Output { pieces, frontier, held: 0 })
    }
}

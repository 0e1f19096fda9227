//! What a set of queries computes: operators, each after its inputs.

use super::rows::Micros;
use crate::expr::{Aggregate, RowFormula};

/// The column number by which a formula reads its row's start.
pub(super) const START: usize = usize::MAX;

#[derive(Clone, Debug, Default)]
pub(super) struct Plan {
    pub nodes: Vec<Node>,
    /// One for each query.
    pub results: Vec<Stream>,
    /// What a reader should know so as not to misread the results.
    pub caveats: Vec<String>,
}

/// A node with the names that one query gives its columns.
#[derive(Clone, Debug, Default)]
pub(super) struct Stream {
    pub node: usize,
    pub columns: Vec<String>,
    /// The columns that an aggregate has grouped by.
    pub groups: Vec<usize>,
}

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub operator: Operator,
    pub inputs: Vec<usize>,
    pub columns: Vec<String>,
    /// The stages that it runs, as they were typed.
    pub labels: Vec<String>,
}

#[derive(Clone, Debug)]
pub(super) enum Operator {
    Source(Events, Vec<String>),
    /// Stateless stages, run in one pass.
    Chain(Vec<Step>),
    Unnest(usize),
    Union,
    /// The row ends `delay` after its stopper starts.
    Until {
        keys: Keys,
        delay: Micros,
    },
    Join(Keys),
    Windows {
        size: Micros,
        hop: Micros,
        grouping: Grouping,
    },
    /// Operators that work out anew the part of a group's history that a change can reach.
    Revised(Rule),
}

/// The key's columns in the left and in the right input.
pub(super) type Keys = [Vec<usize>; 2];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Events {
    All,
    OfType(String),
    Matching(String),
    Happenings,
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    Where(RowFormula),
    Select(Vec<RowFormula>),
    Lifetime(Micros),
    Shift(Micros),
}

#[derive(Clone, Debug)]
pub(super) enum Rule {
    Unless(Keys),
    Merge,
    /// Ranks by the last column.
    Top(usize),
    Stretches(Grouping),
    Sessions(Micros, Grouping),
}

/// Its rows have the `by` columns, then the measures.
#[derive(Clone, Debug)]
pub(super) struct Grouping {
    pub by: Vec<usize>,
    pub measures: Vec<Measured>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Measured {
    pub aggregate: Aggregate,
    pub parameter: f64,
    /// `None` counts rows.
    pub column: Option<usize>,
}

impl Node {
    pub fn label(&self) -> String {
        self.labels.join(" | ")
    }
}

impl Plan {
    /// How many nodes and results read each node.
    pub fn reader_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.nodes.len()];
        let inputs = self.nodes.iter().flat_map(|node| node.inputs.iter().copied());
        inputs.chain(self.results.iter().map(|result| result.node)).for_each(|node| counts[node] += 1);
        counts
    }

    /// Joins each chain to the one before it, unless something else reads that one.
    pub fn fused(mut self) -> Self {
        let readers = self.reader_counts();
        for number in 0..self.nodes.len() {
            let (earlier, [node, ..]) = self.nodes.split_at_mut(number) else { break };
            if let (Operator::Chain(steps), &[input]) = (&mut node.operator, &node.inputs[..])
                && let Node { operator: Operator::Chain(before), inputs, labels, .. } = &earlier[input]
                && readers[input] == 1
            {
                steps.splice(..0, before.iter().cloned());
                node.labels.splice(..0, labels.iter().cloned());
                node.labels.dedup();
                node.inputs.clone_from(inputs);
            }
        }
        let results = self.results.clone();
        self.leading_to(results)
    }

    /// Just the nodes that these results need.
    pub fn leading_to(&self, mut results: Vec<Stream>) -> Self {
        let mut is_needed = vec![false; self.nodes.len()];
        results.iter().for_each(|result| is_needed[result.node] = true);
        for (number, node) in self.nodes.iter().enumerate().rev() {
            let is_read = is_needed[number];
            node.inputs.iter().for_each(|&input| is_needed[input] |= is_read);
        }
        let renumbered = |node: &mut usize| *node = is_needed[..*node].iter().filter(|needed| **needed).count();
        let mut nodes: Vec<Node> =
            self.nodes.iter().zip(&is_needed).filter(|(_, needed)| **needed).map(|(node, _)| node.clone()).collect();
        nodes.iter_mut().flat_map(|node| &mut node.inputs).for_each(renumbered);
        results.iter_mut().for_each(|result| renumbered(&mut result.node));
        Self { nodes, results, caveats: self.caveats.clone() }
    }
}

//! A plan as a reader sees it.

use serde::Serialize;

use super::plan::{Operator, Plan};

/// One operator of a plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PlanStep {
    /// Counted from 1. An operator comes after its inputs.
    pub number: usize,
    /// The stages that it runs. Several are fused into one pass.
    pub stages: Vec<String>,
    /// The numbers of the operators that it reads.
    pub inputs: Vec<usize>,
    /// The payload that it passes on. A source reads only what is used.
    pub columns: Vec<String>,
    /// Whether it holds state, which is spread over the cores by key.
    pub keeps_state: bool,
    /// Whether it is computed once for several readers.
    pub shared: bool,
}

impl Plan {
    pub fn explain(&self) -> Vec<PlanStep> {
        let nodes = self.nodes.iter().zip(self.reader_counts()).zip(1..);
        nodes
            .map(|((node, readers), number)| PlanStep {
                number,
                stages: node.labels.clone(),
                inputs: node.inputs.iter().map(|input| input + 1).collect(),
                columns: node.columns.clone(),
                keeps_state: !matches!(
                    node.operator,
                    Operator::Source(..) | Operator::Chain(_) | Operator::Unnest(_) | Operator::Union
                ),
                shared: readers > 1,
            })
            .collect()
    }
}

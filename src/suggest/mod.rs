//! Proposes a model: shapes for tables, attributes that hold keys, and the case.

mod candidates;
mod events;
mod names;
mod proposal;
mod tables;
mod trial;

use serde::Serialize;

use self::events::{Hints, from_events};
pub use self::proposal::Proposal;
use self::proposal::{accepted, choose_case};
pub(crate) use self::tables::{Choice, Choices, ColumnName, ColumnRole, Proposed, Question, TableRole, Tables};
use self::trial::Sample;
pub use self::trial::{CorrelationOutline, ModelTrial, Reach};
use crate::error::Result;
use crate::import::sample_store;
use crate::model::{Model, ModelEdit, ModelFile};
use crate::progress::Progress;
use crate::store::Store;

/// Keys are looked for in about so many events; the figures are then counted on all.
const EXAMINED_EVENTS: usize = 1 << 17;

/// What an archive's model lacks.
#[derive(Clone, Default, Serialize)]
pub(crate) struct Suggestions {
    pub shapes: Vec<ShapeProposal>,
    pub proposals: Vec<Proposal>,
    /// What could not be decided.
    pub questions: Vec<String>,
    /// The model with all of them.
    pub model: String,
}

#[derive(Clone, Serialize)]
pub(crate) struct ShapeProposal {
    pub table: String,
    /// In words.
    pub shape: String,
    pub evidence: Vec<String>,
    #[serde(skip)]
    pub edit: ModelEdit,
}

pub(crate) fn suggest(store: &Store, model: &Model, progress: &Progress) -> Result<Suggestions> {
    let (tables, mut file) = (Tables::new(sample_store(store, progress)?)?, ModelFile::new("the model", &model.text));
    let proposed = tables.propose_shapes(model, progress)?;
    let (mut shapes, mut questions) = (Vec::new(), Vec::new());
    let proposals = match proposed {
        Some(Proposed { tables: own, correlations, questions: asked, .. }) => {
            for (own, table) in own.into_iter().zip(&tables.tables).filter(|(own, _)| !own.is_settled) {
                let Some(shape) = own.shape else { continue };
                let (words, edit) = (shape.to_string(), ModelEdit::SetShape(shape.into()));
                file = file.edited_with_comment(&edit, &own.evidence)?;
                shapes.push(ShapeProposal { table: table.name.clone(), shape: words, evidence: own.evidence, edit });
            }
            questions = asked;
            correlations
        }
        None => {
            let hints = Hints::of(store.sources.iter().map(|own| &own.reading));
            let mut proposals =
                from_events(&Sample::read(store, EXAMINED_EVENTS, progress)?, model, &hints, &mut questions)?;
            let trial =
                ModelTrial::run(store, &Model::parse(&accepted(&file, &proposals, true)?, &[])?, usize::MAX, progress)?;
            for outline in trial.correlations {
                proposals
                    .iter_mut()
                    .filter(|own| own.name == outline.name)
                    .for_each(|own| own.reach = outline.reach.clone());
            }
            proposals
        }
    };
    let model = accepted(&file, &proposals, true)?.text;
    Ok(Suggestions { shapes, proposals, questions: questions.iter().map(|own| own.text.clone()).collect(), model })
}

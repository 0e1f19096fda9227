//! Logs and traces as people read them: lines in time order, waterfalls, clocks that disagree, and the story.

mod clocks;
mod extraction;
mod line;
mod lines;
mod stacked;
mod story;
mod waterfall;

pub use self::clocks::ClockProposal;
pub(crate) use self::clocks::{model_with_clocks, propose_clocks};
pub use self::extraction::{ExtractionPreview, expression_for};
pub(crate) use self::extraction::{VALUE_GROUP, named_expression};
pub use self::line::LogLine;
pub use self::lines::{LineScope, LogLines, Stop};
pub use self::stacked::{Layer, StackBy, StackedActivity};
pub(crate) use self::story::{Story, StoryEntry};
pub use self::waterfall::{Flaw, Waterfall, WaterfallRow};

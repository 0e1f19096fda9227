//! What several views are built from.

pub(super) mod cards;
pub(super) mod clock_notice;
pub(super) mod diagram;
pub(super) mod figures;
pub(super) mod finding;
pub(super) mod grid;
pub(super) mod log_colours;
pub(super) mod plot;
pub(super) mod process_map;
pub(super) mod step_rule;
pub(super) mod tiles;
pub(super) mod virtual_list;

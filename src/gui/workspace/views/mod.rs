//! The views. Each is a file or a folder here, and a line in [`all`].

pub(super) mod alerts;
pub(super) mod chart;
pub(super) mod compare;
pub(super) mod findings;
pub(super) mod flow;
pub(super) mod graph;
pub(super) mod list;
pub(super) mod model;
pub(super) mod overview;
pub(super) mod patterns;
pub(super) mod query;
pub(super) mod reader;
pub(super) mod reports;
pub(super) mod saved;
pub(super) mod steps;
pub(super) mod story;
pub(super) mod table;
pub(super) mod timeline;
pub(super) mod waterfall;

use super::view::{AnyView, Registered, View};

/// In the order of the tabs. The first that fits is the one on which its topic opens.
pub(super) fn all() -> Vec<Box<dyn AnyView>> {
    vec![
        view::<overview::OverviewView>(),
        view::<reader::ReaderView>(),
        view::<list::ListView>(),
        view::<timeline::TimelineView>(),
        view::<waterfall::WaterfallView>(),
        view::<graph::GraphView>(),
        view::<flow::FlowView>(),
        view::<steps::StepsView>(),
        view::<table::TableView>(),
        view::<chart::ChartView>(),
        view::<query::QueryView>(),
        view::<patterns::PatternsView>(),
        view::<findings::FindingsView>(),
        view::<compare::CompareView>(),
        view::<reports::ReportsView>(),
        view::<story::StoryView>(),
        view::<saved::SavedView>(),
        view::<alerts::AlertsView>(),
        view::<model::ModelView>(),
    ]
}

fn view<V: View>() -> Box<dyn AnyView> {
    Box::new(Registered(V::default()))
}

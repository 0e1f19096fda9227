//! Alerts: conditions that are raised and cleared as events arrive.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::computed::{Computed, Definition};
use super::{InstanceView, Metrics, Remarks, declared_inputs, lacking_input};
use crate::correlate::Membership;
use crate::error::Result;
use crate::event::Zone;
use crate::expr::{Binder, Evaluator, Level, truth};
use crate::model::CorrelationSpec;
use crate::sorting::Arrange;
use crate::store::{FieldReader, Store};

/// Stands for the whole correlation among the raised instances.
const OVERALL: u32 = u32::MAX;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct AlertState {
    name: String,
    /// The condition for each instance. Unused by an overall alert.
    pub condition: Computed,
    raised: BTreeSet<u32>,
    /// Those that were raised before provisional updates, of which nothing was told.
    #[serde(skip)]
    told: Option<BTreeSet<u32>>,
}

/// What an import or a new model did to one alert.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AlertChange {
    /// The alert's name.
    pub alert: String,
    /// The set or bridge that it is on.
    pub correlation: String,
    /// For how many instances it was raised; 1 for an overall alert.
    pub raised: u64,
    /// For how many it was cleared.
    pub cleared: u64,
}

impl std::fmt::Display for AlertChange {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [raised, cleared] = [self.raised, self.cleared].map(crate::wording::grouped);
        write!(f, "alert `{}`: {raised} raised, {cleared} cleared", self.alert)
    }
}

impl Metrics {
    /// Each instance for which the alert with this number is raised; `None` stands for the whole correlation.
    pub fn raised(&self, alert: usize) -> impl Iterator<Item = Option<u32>> {
        self.alerts[alert].raised.iter().map(|&number| (number != OVERALL).then_some(number))
    }

    pub fn is_raised(&self, alert: usize, number: Option<u32>) -> bool {
        self.alerts[alert].raised.contains(&number.unwrap_or(OVERALL))
    }

    pub(super) fn update_alerts(
        &mut self,
        spec: &CorrelationSpec,
        store: &Store,
        membership: &Membership,
        remarks: &mut Remarks,
    ) -> Result<()> {
        let (mut earlier, names) = (std::mem::take(&mut self.alerts), spec.metric_names());
        for alert in &spec.alerts {
            let mut binder = Binder::new(&store.catalog, &names);
            let expression =
                binder.bind(&alert.when, if alert.is_overall { Level::InstanceGroup } else { Level::Instance })?;
            remarks.warnings.extend(lacking_input("alert", &alert.name, &binder).map(Into::into));
            let inputs: Vec<u64> = declared_inputs(&binder).map(|declared| self.metrics[declared].meaning).collect();
            let definition = Definition::new(expression, binder.fields, &inputs, store);

            let mut state = earlier.extract_if(.., |known| known.name == alert.name).next().unwrap_or_default();
            let any = InstanceView { store, membership, metrics: self, number: 0 };
            let raised: BTreeSet<u32> = if alert.is_overall {
                state.condition = Computed::default();
                holds_overall(&definition, any)?.then_some(OVERALL).into_iter().collect()
            } else {
                if !state.condition.is_of(&definition) {
                    state.condition = Computed::default();
                }
                let seen = state.condition.events_seen;
                state.condition.update(&definition, any, false)?;
                let mut values = state.condition.values.cursor();
                let is_raised = |number: &u32| truth(&values.value(*number)) == Some(true);
                let is_current = |number: &u32| *number != OVERALL && membership.size(*number) > 0;
                let touched = membership.touched_since(seen);
                let candidates =
                    touched.ones().map(|number| number as u32).chain(state.raised.iter().copied().filter(is_current));
                candidates.filter(is_raised).collect()
            };
            // An alert follows its instance through a merge, and is then neither cleared nor raised anew.
            let now = |&number: &u32| if number == OVERALL { number } else { membership.current(number) };
            let before: BTreeSet<u32> = state.told.take().unwrap_or(state.raised).iter().map(now).collect();
            if remarks.is_provisional {
                state.told = Some(before);
            } else if before != raised {
                remarks.alerts.push(AlertChange {
                    alert: alert.name.clone(),
                    correlation: spec.name.clone(),
                    raised: raised.difference(&before).count() as u64,
                    cleared: before.difference(&raised).count() as u64,
                });
            }
            self.alerts.push(AlertState { name: alert.name.clone(), raised, ..state });
        }
        Ok(())
    }
}

fn holds_overall(definition: &Definition, any: InstanceView<'_>) -> Result<bool> {
    let reader = FieldReader::load_all(any.store, definition.fields.clone())?;
    let evaluator = Evaluator::new(&reader, &Zone::UTC);
    if let Some(verdict) = evaluator.on_means(&definition.expression, |metric| any.metrics.overall(metric).avg) {
        return Ok(truth(&verdict) == Some(true));
    }
    let mut numbers: Vec<u32> = any.membership.instances().collect();
    if definition.expression.reads_in_order() {
        numbers.arrange_by_key(|&number| any.membership.start(number));
    }
    let view = |number| InstanceView { number, ..any };
    let (verdict, _) = evaluator.on_group(&definition.expression, &numbers, &view);
    Ok(truth(&verdict) == Some(true))
}

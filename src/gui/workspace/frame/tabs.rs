//! The tabs above the centre: a row of questions, and under it the views that answer the open one.

use egui::{Button, Key, RichText, Ui};

use super::actions::actions_ui;
use crate::gui::keys::spelled;
use crate::gui::theme::{BODY, bold, palette, regular};
use crate::gui::widgets::right_to_left;
use crate::gui::workspace::place::Place;
use crate::gui::workspace::view::{AnyView, Topic, View, ViewInfo};
use crate::gui::workspace::views::alerts::AlertsView;
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::wording::grouped;

/// With Alt, these open the topics.
pub(super) const KEYS: [Key; 7] = [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5, Key::Num6, Key::Num7];
/// With less width, the topics lose their icons.
const ROOM_FOR_ICONS: f32 = 820.0;

#[derive(Default)]
pub(super) struct Tabs {
    /// For each topic, the view that was open in it last.
    last: [Option<&'static str>; Topic::ALL.len()],
}

impl Tabs {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        fitting: &[ViewInfo],
        view: &dyn AnyView,
        requests: &mut ViewRequests<'_>,
    ) {
        let open = view.info();
        self.last[open.topic as usize] = Some(open.id);
        ui.spacing_mut().item_spacing = egui::vec2(2.0, 5.0);
        ui.horizontal(|ui| self.topics_ui(ui, fitting, open, &mut requests.place));
        ui.horizontal(|ui| {
            ui.set_height(24.0);
            let views = Vec::from_iter(fitting.iter().filter(|info| info.topic == open.topic));
            for info in &views {
                let mut label = format!("{}  {}", info.icon, info.name);
                if info.id == AlertsView::INFO.id && context.info.raised_alerts > 0 {
                    label += &format!(" {}", grouped(context.info.raised_alerts));
                }
                if views.len() > 1
                    && ui.add(Button::selectable(info.id == open.id, label)).accessible_name(info.name).clicked()
                {
                    info.id.clone_into(&mut requests.place.view);
                }
            }
            if views.len() == 1 {
                ui.label(RichText::new(view.caption(context)).color(palette(ui).subdued));
            }
            right_to_left(ui, |ui| actions_ui(ui, context, view, requests));
        });
    }

    fn topics_ui(&self, ui: &mut Ui, fitting: &[ViewInfo], open: ViewInfo, place: &mut Place) {
        let (palette, has_icons) = (palette(ui), ui.available_width() >= ROOM_FOR_ICONS);
        for ((topic, icon, name), key) in Topic::ALL.into_iter().zip(KEYS) {
            let names = Vec::from_iter(fitting.iter().filter(|info| info.topic == topic).map(|info| info.name));
            if names.is_empty() {
                continue;
            }
            let is_open = topic == open.topic;
            let label = RichText::new(if has_icons { format!("{icon}  {name}") } else { name.to_owned() });
            let label = match is_open {
                true => label.font(bold(BODY)).color(palette.strong),
                false => label.font(regular(BODY)).color(palette.subdued),
            };
            let tab = ui.add(Button::new(label).frame_when_inactive(false)).accessible_name(format!("Topic {name}"));
            if is_open {
                ui.painter().hline(tab.rect.x_range().shrink(6.0), tab.rect.bottom(), (2.0, palette.link));
            }
            if tab.on_hover_text(format!("{} ({}{})", names.join(", "), spelled(ui, "Alt+"), key.name())).clicked()
                && !is_open
            {
                self.step_into(topic, fitting, open, place);
            }
            ui.add_space(4.0);
        }
    }

    /// Opens the topic where the user left it, or if it is open, its next view.
    pub fn step_into(&self, topic: Topic, fitting: &[ViewInfo], open: ViewInfo, place: &mut Place) {
        let ids = Vec::from_iter(fitting.iter().filter(|info| info.topic == topic).map(|info| info.id));
        let last = ids.iter().position(|id| Some(*id) == self.last[topic as usize]);
        let next = last.map_or(0, |last| (last + usize::from(open.topic == topic)) % ids.len());
        ids.get(next).into_iter().for_each(|id| (*id).clone_into(&mut place.view));
    }
}

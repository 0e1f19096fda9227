//! What a function does, shown while its name or its arguments are typed.

use egui::{RichText, Ui};

use super::theme::{mono, palette};
use crate::expr::{Spelling, spellings_at};

const MOST_SHOWN: usize = 3;

/// `typed` is the text before the cursor.
pub(super) fn function_help_ui(ui: &mut Ui, typed: &str) {
    spellings_at(typed).iter().take(MOST_SHOWN).for_each(|spelling| spelling_ui(ui, spelling));
}

pub(super) fn spelling_ui(ui: &mut Ui, spelling: &Spelling) {
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Wrap);
        ui.add_space(3.0);
        ui.label(RichText::new(&spelling.usage).font(mono()).color(palette(ui).link));
        ui.label(RichText::new(spelling.help()).size(12.0).color(palette(ui).subdued));
    });
}

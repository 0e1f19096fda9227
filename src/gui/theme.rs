//! Colours by role, fonts and spacing. No other file names a colour.

use egui::{
    Color32, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, Margin, Shadow, Stroke, Style, TextStyle,
    Theme, Ui, vec2,
};

pub(super) struct Palette {
    /// Behind lists and plots.
    pub canvas: Color32,
    pub panel: Color32,
    /// Headers, cards and tiles.
    pub raised: Color32,
    pub input: Color32,
    pub divider: Color32,
    pub hover: Color32,
    pub subdued: Color32,
    pub text: Color32,
    pub strong: Color32,
    /// Fills the main button, under `on_accent`.
    pub accent: Color32,
    pub on_accent: Color32,
    pub link: Color32,
    pub selection: Color32,
    /// Behind what the query asked for.
    pub highlight: Color32,
    pub error: Color32,
    pub warning: Color32,
    /// After Okabe and Ito's, which stay apart for colour-blind readers, but with no red, since that means error.
    pub categories: [Color32; 7],
}

const fn rgb(hex: u32) -> Color32 {
    Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

const DARK: Palette = Palette {
    canvas: rgb(0x0b0d10),
    panel: rgb(0x12151a),
    raised: rgb(0x1a1e25),
    input: rgb(0x222730),
    divider: rgb(0x292f39),
    hover: rgb(0x262c36),
    subdued: rgb(0x949cab),
    text: rgb(0xcdd2db),
    strong: rgb(0xffffff),
    accent: rgb(0x186add),
    on_accent: rgb(0xffffff),
    link: rgb(0x6cb0ff),
    selection: rgb(0x15294a),
    highlight: rgb(0x4a3c10),
    error: rgb(0xff7b7b),
    warning: rgb(0xf0b64a),
    categories: [
        rgb(0xe69f00),
        rgb(0x56b4e9),
        rgb(0x009e73),
        rgb(0xf0e442),
        rgb(0x3d8bd4),
        rgb(0xa98bf5),
        rgb(0xcc79a7),
    ],
};

const LIGHT: Palette = Palette {
    canvas: rgb(0xffffff),
    panel: rgb(0xf6f7f9),
    raised: rgb(0xeef0f4),
    input: rgb(0xe6e9ee),
    divider: rgb(0xd9dde4),
    hover: rgb(0xe1e5eb),
    subdued: rgb(0x596170),
    text: rgb(0x2a303a),
    strong: rgb(0x05070a),
    accent: rgb(0x186add),
    on_accent: rgb(0xffffff),
    link: rgb(0x0f58c0),
    selection: rgb(0xdbe9fd),
    highlight: rgb(0xffeaa0),
    error: rgb(0xbb1f1f),
    warning: rgb(0x855400),
    categories: [
        rgb(0xb87c00),
        rgb(0x2791cf),
        rgb(0x008a64),
        rgb(0x7a4fc9),
        rgb(0x004f8f),
        rgb(0x6e7b00),
        rgb(0xb8588d),
    ],
};

impl Palette {
    /// Of the type or the value with this number. One that spells a severity has that one's, so that red means error.
    pub fn category(&self, number: usize, severity: Option<crate::Severity>) -> Color32 {
        use crate::Severity::{Debug, Error, Fatal, Info, Trace, Warning};
        match severity {
            Some(Error | Fatal) => self.error,
            Some(Warning) => self.warning,
            Some(Info) => self.categories[4],
            Some(Debug | Trace) => self.subdued,
            None => self.categories[number % self.categories.len()],
        }
    }
}

pub(super) fn palette(ui: &Ui) -> &'static Palette {
    if ui.visuals().dark_mode { &DARK } else { &LIGHT }
}

/// Behind pictures that are drawn for a page.
pub(super) const PAPER: Color32 = Color32::WHITE;

pub(super) const BODY: f32 = 13.0;
pub(super) const SMALL: f32 = 11.5;
pub(super) const PADDING: i8 = 12;

pub(super) fn regular(size: f32) -> FontId {
    FontId::proportional(size)
}

pub(super) fn bold(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("bold".into()))
}

/// For times and ids.
pub(super) fn mono() -> FontId {
    FontId::monospace(12.0)
}

pub(super) fn install(context: &egui::Context) {
    context.set_fonts(fonts());
    context.style_mut_of(Theme::Dark, |style| apply(&DARK, style));
    context.style_mut_of(Theme::Light, |style| apply(&LIGHT, style));
}

fn fonts() -> FontDefinitions {
    let mut fonts = FontDefinitions::default();
    let files: [(&str, &[u8]); 4] = [
        ("regular", include_bytes!("../../assets/fonts/Inter-Regular.ttf")),
        ("bold", include_bytes!("../../assets/fonts/Inter-SemiBold.ttf")),
        ("mono", include_bytes!("../../assets/fonts/JetBrainsMono-Regular.ttf")),
        ("icons", include_bytes!("../../assets/fonts/Phosphor.ttf")),
    ];
    fonts.font_data.extend(files.map(|(name, bytes)| (name.to_owned(), FontData::from_static(bytes).into())));
    let fallbacks = fonts.families[&FontFamily::Proportional].clone();
    for (family, first) in
        [(FontFamily::Proportional, "regular"), (bold(BODY).family, "bold"), (FontFamily::Monospace, "mono")]
    {
        fonts
            .families
            .insert(family, [first, "icons"].map(String::from).into_iter().chain(fallbacks.clone()).collect());
    }
    fonts
}

fn apply(palette: &Palette, style: &mut Style) {
    style.text_styles = [
        (TextStyle::Small, regular(SMALL)),
        (TextStyle::Body, regular(BODY)),
        (TextStyle::Button, regular(BODY)),
        (TextStyle::Monospace, mono()),
        (TextStyle::Heading, bold(16.0)),
    ]
    .into();
    style.interaction.selectable_labels = false;
    let spacing = &mut style.spacing;
    (spacing.item_spacing, spacing.button_padding, spacing.interact_size) =
        (vec2(8.0, 6.0), vec2(8.0, 4.0), vec2(24.0, 24.0));
    (spacing.window_margin, spacing.menu_margin, spacing.indent) = (Margin::same(20), Margin::same(6), 14.0);
    (spacing.scroll.bar_width, spacing.combo_height) = (8.0, 420.0);

    let visuals = &mut style.visuals;
    (visuals.panel_fill, visuals.window_fill, visuals.faint_bg_color) = (palette.panel, palette.panel, palette.raised);
    (visuals.extreme_bg_color, visuals.text_edit_bg_color) = (palette.canvas, Some(palette.canvas));
    (visuals.hyperlink_color, visuals.error_fg_color, visuals.warn_fg_color) =
        (palette.link, palette.error, palette.warning);
    (visuals.selection.bg_fill, visuals.selection.stroke) = (palette.selection, Stroke::new(1.0, palette.link));
    (visuals.window_stroke, visuals.weak_text_color) = (Stroke::new(1.0, palette.divider), Some(palette.subdued));
    visuals.popup_shadow = Shadow { offset: [0, 6], blur: 24, spread: 0, color: Color32::from_black_alpha(70) };
    (visuals.window_corner_radius, visuals.menu_corner_radius) = (CornerRadius::same(8), CornerRadius::same(6));
    let widgets = &mut visuals.widgets;
    for (state, fill, text) in [
        (&mut widgets.noninteractive, palette.panel, palette.text),
        (&mut widgets.inactive, palette.input, palette.text),
        (&mut widgets.hovered, palette.hover, palette.strong),
        (&mut widgets.active, palette.hover, palette.strong),
        (&mut widgets.open, palette.hover, palette.strong),
    ] {
        (state.bg_fill, state.weak_bg_fill, state.corner_radius, state.expansion) =
            (fill, fill, CornerRadius::same(4), 0.0);
        (state.bg_stroke, state.fg_stroke) = (Stroke::new(1.0, palette.divider), Stroke::new(1.2, text));
    }
    widgets.active.bg_stroke.color = palette.link;
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As WCAG defines it.
    fn contrast(a: Color32, b: Color32) -> f32 {
        let luminance = |colour: Color32| {
            let linear = egui::Rgba::from(colour);
            0.2126 * linear.r() + 0.7152 * linear.g() + 0.0722 * linear.b() + 0.05
        };
        (luminance(a) / luminance(b)).max(luminance(b) / luminance(a))
    }

    #[test]
    fn text_and_marks_stand_out_from_every_surface() {
        for palette in [DARK, LIGHT] {
            for surface in [palette.canvas, palette.panel, palette.raised, palette.hover, palette.selection] {
                for text in [palette.subdued, palette.text, palette.link, palette.error, palette.warning] {
                    assert!(contrast(text, surface) >= 4.5, "{text:?} on {surface:?}");
                }
            }
            assert!(palette.categories.iter().all(|mark| contrast(*mark, palette.panel) >= 3.0));
            assert!(
                contrast(palette.strong, palette.highlight) >= 4.5
                    && contrast(palette.on_accent, palette.accent) >= 4.5
            );
        }
    }
}

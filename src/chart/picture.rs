//! Any drawing as an SVG or PNG file.

use std::io;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use resvg::{tiny_skia, usvg};

use crate::error::{Error, Result};
use crate::export::write_file;
use crate::files::extension;
use crate::progress::Progress;
use crate::wording::shortened;

const PNG_SCALE: f32 = 2.0;
/// A huge drawing gets a smaller scale, or its pixels would not fit into memory.
const LONGEST_SIDE: f32 = 8000.0;

static FONTS: LazyLock<Arc<usvg::fontdb::Database>> = LazyLock::new(|| {
    let mut fonts = usvg::fontdb::Database::new();
    fonts.load_font_data(include_bytes!("../../assets/fonts/Inter-Regular.ttf").to_vec());
    fonts.load_font_data(include_bytes!("../../assets/fonts/Inter-SemiBold.ttf").to_vec());
    // For the scripts that Inter lacks.
    fonts.load_system_fonts();
    fonts.into()
});

/// Writes a `.png` or `.svg` file. A failure leaves an older file as it was.
pub(crate) fn save_picture(svg: &str, path: &Path) -> Result<()> {
    match extension(path).as_str() {
        "png" => write_file(path, &Progress::default(), |out| out.write_all(&png_of(svg)?)),
        "svg" => write_file(path, &Progress::default(), |out| out.write_all(svg.as_bytes())),
        _ => {
            let problem = "a picture cannot be written in this format. End the name in .png or .svg";
            Err(Error::input(&path.display().to_string(), None, problem))
        }
    }
}

pub(crate) fn png_of(svg: &str) -> io::Result<Vec<u8>> {
    pixels_of(svg, LONGEST_SIDE)?.encode_png().map_err(io::Error::other)
}

pub(crate) fn pixels_of(svg: &str, longest_side: f32) -> io::Result<tiny_skia::Pixmap> {
    let options = usvg::Options { fontdb: FONTS.clone(), ..usvg::Options::default() };
    let tree = usvg::Tree::from_str(svg, &options).map_err(io::Error::other)?;
    let size = [tree.size().width(), tree.size().height()];
    let scale = PNG_SCALE.min(longest_side / size[0].max(size[1]));
    let [width, height] = size.map(|length| (length * scale).ceil() as u32);
    let mut pixels = tiny_skia::Pixmap::new(width, height).ok_or(io::ErrorKind::OutOfMemory)?;
    resvg::render(&tree, tiny_skia::Transform::from_scale(scale, scale), &mut pixels.as_mut());
    Ok(pixels)
}

/// At most `most` characters, as the text of an SVG element or attribute.
pub(crate) fn escaped(text: &str, most: usize) -> String {
    let is_unfit = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    quick_xml::escape::escape(shortened(text, most).replace(is_unfit, " ")).into_owned()
}

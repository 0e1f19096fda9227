//! The window.
pub(crate) fn run(_: Vec<std::path::PathBuf>) -> Result<(), String> {
    Err("there is no display".into())
}

//! Process.

fn main() {}

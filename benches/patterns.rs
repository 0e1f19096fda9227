//! Patterns.

fn main() {}

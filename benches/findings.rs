//! Findings.

fn main() {}

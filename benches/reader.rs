//! Reader.

fn main() {}

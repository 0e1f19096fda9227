//! Work on all cores, with one copy of rayon's machinery.
//!
//! A parallel iterator is compiled anew for each call, which takes about a second of a release build. Only the loops
//! that do little for each of many events are worth that, and still use one.

use std::sync::Mutex;
use std::vec;

use rayon::prelude::*;

use crate::progress::lock;

/// Enough for a core that has slow items to be relieved by the others.
const SHARES_PER_CORE: usize = 64;

pub(crate) trait ParMap: Iterator<Item: Send> + Sized {
    /// Like `map`, but all is done before this returns.
    fn par_map<R: Send>(self, work: impl Fn(Self::Item) -> R + Sync) -> vec::IntoIter<R> {
        let shares = shares_of(self.collect());
        each(shares.len(), &|number| {
            let Share { items, results } = &mut *lock(&shares[number]);
            *results = items.drain(..).map(&work).collect();
        });
        results_of(shares)
    }

    fn par_for_each(self, work: impl Fn(Self::Item) + Sync) {
        self.par_map(work);
    }
}

impl<I: Iterator<Item: Send>> ParMap for I {}

/// A thread for each core. The system then shares the cores fairly between this work and any other.
pub(crate) fn own_pool() -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().build().expect("threads can be started")
}

/// The items that one core takes at once.
struct Share<T, R> {
    items: Vec<T>,
    results: Vec<R>,
}

#[inline(never)]
fn shares_of<T, R>(mut items: Vec<T>) -> Vec<Mutex<Share<T, R>>> {
    let size = items.len().div_ceil(SHARES_PER_CORE * rayon::current_num_threads());
    let mut shares = Vec::new();
    while !items.is_empty() {
        let items = items.split_off((items.len() - 1) / size * size);
        shares.push(Mutex::new(Share { items, results: Vec::new() }));
    }
    shares.reverse();
    shares
}

#[inline(never)]
fn results_of<T, R>(shares: Vec<Mutex<Share<T, R>>>) -> vec::IntoIter<R> {
    let mut results = Vec::new();
    for share in &shares {
        results.append(&mut lock(share).results);
    }
    results.into_iter()
}

#[inline(never)]
fn each(count: usize, work: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().with_max_len(1).for_each(work);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_in_the_order_of_their_items() {
        for count in [0, 1, 2, 127, 128, 129, 10_001] {
            assert!((0..count).par_map(|number| number * 2).eq((0..count).map(|number| number * 2)));
        }
    }
}

//! Stable sorts that share one copy of the algorithm.
//!
//! The library's sorts are compiled anew for each call, and a hundred calls cost a minute of a release build. These
//! sort places through a pointer to the comparison, which is slower. Sorts of many events still call the library.

use std::cmp::Ordering;

use rayon::slice::ParallelSliceMut;

pub(crate) trait Arrange<T> {
    fn arrange_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    /// On all cores, for a comparison that takes long.
    fn par_arrange_by(&mut self, compare: impl Fn(&T, &T) -> Ordering + Sync)
    where
        T: Sync;

    /// Each key is made once.
    fn arrange_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K);
}

impl<T> Arrange<T> for [T] {
    fn arrange_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        let places = sorted_places(self.len(), &|a, b| compare(&self[a], &self[b]));
        permute(self, places);
    }

    fn par_arrange_by(&mut self, compare: impl Fn(&T, &T) -> Ordering + Sync)
    where
        T: Sync,
    {
        let places = par_sorted_places(self.len(), &|a, b| compare(&self[a], &self[b]));
        permute(self, places);
    }

    fn arrange_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K) {
        let keys: Vec<K> = self.iter().map(key).collect();
        permute(self, sorted_places(keys.len(), &|a, b| keys[a].cmp(&keys[b])));
    }
}

#[inline(never)]
fn sorted_places(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut places = Vec::from_iter(0..count);
    places.sort_by(|&a, &b| compare(a, b));
    places
}

#[inline(never)]
fn par_sorted_places(count: usize, compare: &(dyn Fn(usize, usize) -> Ordering + Sync)) -> Vec<usize> {
    let mut places = Vec::from_iter(0..count);
    places.par_sort_by(|&a, &b| compare(a, b));
    places
}

/// Brings the item at `places[n]` to `n`, a cycle at a time.
#[inline(never)]
fn permute<T>(items: &mut [T], mut places: Vec<usize>) {
    for start in 0..places.len() {
        let mut hole = start;
        loop {
            let next = std::mem::replace(&mut places[hole], hole);
            if next == start || next == hole {
                break;
            }
            items.swap(hole, next);
            hole = next;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_gives_the_order_of_the_librarys_stable_sort() {
        let mut random = fastrand::Rng::with_seed(19);
        for count in (0..40).chain([5000]) {
            let items = Vec::from_iter((0..count).map(|place| (random.u8(..9), place)));
            let [mut wanted, mut plain, mut parallel, mut keyed] = [(); 4].map(|()| items.clone());
            wanted.sort_by_key(|item| item.0);
            plain.arrange_by(|a, b| a.0.cmp(&b.0));
            parallel.par_arrange_by(|a, b| a.0.cmp(&b.0));
            keyed.arrange_by_key(|item| item.0);
            assert_eq!([&plain, &parallel, &keyed], [&wanted; 3]);
        }
    }
}

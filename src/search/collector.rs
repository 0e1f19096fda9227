//! One pass over the hits of a search, on all cores.
//!
//! To work out something for any number of hits, implement [`Collector`] and call [`Hits::collect`].

use std::ops::Range;

use super::Hits;
use crate::bits::ones_in;
use crate::error::Result;
use crate::parallel::ParMap;
use crate::progress::Progress;
use crate::tuning::segments;

/// Fruits are merged after so many segments for each core, which bounds the memory that they take.
const SEGMENTS_PER_CORE: usize = 8;

pub(crate) trait Collector: Sync {
    /// What is known of some hits.
    type Fruit: Send;

    /// Folds the hits of one segment, in ascending order. There may be none.
    fn collect(&self, hits: &[u32]) -> Self::Fruit;

    /// Segments are merged in ascending order.
    fn merge(&self, all: &mut Self::Fruit, later: Self::Fruit);

    /// False if no hit among these numbers can change the result.
    fn wants(&self, _numbers: Range<usize>) -> bool {
        true
    }
}

impl Hits {
    pub fn collect<C: Collector>(&self, collector: &C, progress: &Progress) -> Result<C::Fruit> {
        let of_segment = |numbers: &Range<usize>| {
            let is_wanted = !progress.is_cancelled() && collector.wants(numbers.clone());
            let hits = if is_wanted { ones_in(&self.numbers, numbers.clone()) } else { Vec::new() };
            (!hits.is_empty()).then(|| collector.collect(&hits))
        };
        let mut all = collector.collect(&[]);
        for wave in
            Vec::from_iter(segments(self.numbers.len())).chunks(SEGMENTS_PER_CORE * rayon::current_num_threads())
        {
            wave.iter().par_map(of_segment).flatten().for_each(|fruit| collector.merge(&mut all, fruit));
            progress.check()?;
        }
        Ok(all)
    }
}

/// Merges counts that are kept by label or by period.
pub(crate) fn add_counts(all: &mut [u64], later: &[u64]) {
    all.iter_mut().zip(later).for_each(|(sum, count)| *sum += count);
}

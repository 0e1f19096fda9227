//! Puts events or instances in the order of their times, without holding all those times at once.

use crate::event::OptionalTime;
use crate::paged::Paged;
use crate::parallel::ParMap;
use crate::tuning::PAGE_SIZE;

/// So many times are sampled for each period, which keeps the periods about equally full.
const SAMPLES: usize = 16;

/// Sorts by the entries in `times`. Those with equal times keep their order.
pub(crate) fn sort_by_times(numbers: &mut [u32], times: &Paged<OptionalTime>) {
    let mut cursor = times.cursor();
    if numbers.iter().map(|&number| cursor.at(number as usize)).is_sorted() {
        return;
    }
    split_into_periods(numbers, times).into_iter().par_for_each(|period| {
        let mut timed = Vec::from_iter(times.gather(period).into_iter().zip(period.iter().copied()));
        timed.sort_by_key(|(time, _)| *time);
        period.iter_mut().zip(timed).for_each(|(slot, (_, number))| *slot = number);
    });
}

/// Moves the numbers into runs of about a page, each wholly before the next. Within a run they keep their order.
fn split_into_periods<'a>(mut numbers: &'a mut [u32], times: &Paged<OptionalTime>) -> Vec<&'a mut [u32]> {
    let size = PAGE_SIZE.get().max(numbers.len() / usize::from(u16::MAX / 2));
    if numbers.len() <= size {
        return vec![numbers];
    }
    let mut samples = times.gather(&Vec::from_iter(numbers.iter().copied().step_by(size.div_ceil(SAMPLES))));
    samples.sort_unstable();
    let borders = Vec::from_iter(samples.into_iter().skip(SAMPLES).step_by(SAMPLES));

    let mut periods = vec![0; numbers.len()];
    numbers.chunks(size).zip(periods.chunks_mut(size)).par_for_each(|(numbers, periods)| {
        for (period, time) in periods.iter_mut().zip(times.gather(numbers)) {
            *period = borders.partition_point(|&border| border <= time) as u16;
        }
    });
    let mut sizes = vec![0; borders.len() + 1];
    periods.iter().for_each(|&period| sizes[usize::from(period)] += 1);

    let unsorted = numbers.to_vec();
    let mut runs = Vec::from_iter(sizes.iter().filter_map(|&size| numbers.split_off_mut(..size)));
    sizes.fill(0);
    for (number, period) in unsorted.into_iter().zip(periods.into_iter().map(usize::from)) {
        runs[period][sizes[period]] = number;
        sizes[period] += 1;
    }
    runs
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::event::Time;

    #[test]
    fn the_order_is_that_of_a_stable_sort() {
        let (mut random, size) = (fastrand::Rng::with_seed(3), PAGE_SIZE.get());
        for (count, spread) in [(0, 1), (9, 5), (size + 1, 1 << 40), (size * 5, 3), (size * 5, 1 << 20)] {
            let mut time =
                |_| OptionalTime::from(Time::from_micros(random.i64(0..spread)).filter(|_| random.u8(..9) > 0));
            let times = Vec::from_iter((0..count).map(&mut time));
            let mut numbers = Vec::from_iter(0..count as u32);
            random.shuffle(&mut numbers);
            let mut wanted = numbers.clone();
            wanted.sort_by_key(|&number| times[number as usize]);
            sort_by_times(&mut numbers, &Paged::sealed(&times));
            assert!(numbers == wanted, "{count} times within {spread}");
        }
    }
}

//! Sums without rounding, so that the order of arrival never shows, and a retraction leaves no trace.

use serde::{Deserialize, Serialize};

/// A sum of numbers beyond this could overflow for good, so they are kept apart and scaled down.
const GIANT: f64 = 1e280;
const GIANT_SCALE: f64 = (1_u128 << 120) as f64;

/// Its value is the exact sum of its parts. Two are nearly always enough.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Total {
    high: f64,
    low: f64,
    rare: Option<Box<RareParts>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct RareParts {
    lost: Expansion,
    giants: Expansion,
}

/// Parts that grow in size and share no bits (Shewchuk's expansion).
#[derive(Clone, Default, Serialize, Deserialize)]
struct Expansion(Vec<f64>);

impl Total {
    #[inline]
    pub fn add(&mut self, number: f64) {
        if number.abs() > GIANT {
            return self.rare().giants.add(number / GIANT_SCALE);
        }
        let (mut lost, high);
        (high, lost) = sum_and_error(self.high, number);
        (self.low, lost) = sum_and_error(self.low, lost);
        self.high = high;
        if lost != 0.0 {
            self.rare().lost.add(lost);
        }
    }

    /// Several times as quick as adding each, since it keeps sums that need not wait for each other.
    pub fn add_all(&mut self, numbers: &[f64]) {
        const LANES: usize = 4;
        let ((rows, rest), [mut high, mut low, mut lost, mut size]) = (numbers.as_chunks::<LANES>(), [[0.0; LANES]; 4]);
        for row in rows {
            for lane in 0..LANES {
                let (error, second_error);
                (high[lane], error) = sum_and_error(high[lane], row[lane]);
                (low[lane], second_error) = sum_and_error(low[lane], error);
                lost[lane] += second_error.abs();
                size[lane] += row[lane].abs();
            }
        }
        let is_exact = lost == [0.0; LANES] && size.iter().all(|size| *size < GIANT);
        let parts: &[&[f64]] = if is_exact { &[&high, &low, rest] } else { &[numbers] };
        parts.iter().copied().flatten().for_each(|&part| self.add(part));
    }

    #[cold]
    fn rare(&mut self) -> &mut RareParts {
        self.rare.get_or_insert_default()
    }

    pub fn add_product(&mut self, a: f64, b: f64) {
        self.add(a * b);
        self.add(a.mul_add(b, -(a * b)));
    }

    pub fn add_whole(&mut self, mut whole: i128) {
        // Converting 128 bits is slow.
        if let Ok(small) = i32::try_from(whole) {
            return self.add(small.into());
        }
        while whole != 0 {
            self.add(whole as f64);
            whole -= whole as f64 as i128;
        }
    }

    pub fn merge(&mut self, other: &Self) {
        other.parts().for_each(|part| self.add(part));
        other.rare.iter().flat_map(|rare| &rare.giants.0).for_each(|part| self.rare().giants.add(*part));
    }

    /// All but the giants.
    pub fn parts(&self) -> impl Iterator<Item = f64> + Clone {
        [self.high, self.low].into_iter().chain(self.rare.iter().flat_map(|rare| &rare.lost.0).copied())
    }

    /// The nearest number, which is the same however the parts happen to be split.
    #[inline]
    pub fn rounded(&self) -> f64 {
        let Some(rare) = &self.rare else { return self.high + self.low };
        let mut all = rare.lost.clone();
        [self.low, self.high].into_iter().for_each(|part| all.add(part));
        all.rounded() + rare.giants.rounded() * GIANT_SCALE
    }
}

impl Expansion {
    fn add(&mut self, mut carry: f64) {
        let mut kept = 0;
        for index in 0..self.0.len() {
            let lost;
            (carry, lost) = sum_and_error(carry, self.0[index]);
            self.0[kept] = lost;
            kept += usize::from(lost != 0.0);
        }
        self.0.truncate(kept);
        self.0.push(carry);
    }

    fn rounded(&self) -> f64 {
        let mut parts = self.0.iter().rev().copied();
        let mut sum = parts.next().unwrap_or(0.0);
        while let Some(part) = parts.next() {
            let lost;
            (sum, lost) = sum_and_error(sum, part);
            if lost != 0.0 {
                // Exactly between two numbers, the smaller parts decide.
                let is_pulled = parts.next().is_some_and(|rest| (rest < 0.0) == (lost < 0.0));
                return if is_pulled && (sum + 2.0 * lost) - sum == 2.0 * lost { sum + 2.0 * lost } else { sum };
            }
        }
        sum
    }
}

#[inline]
fn sum_and_error(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let of_b = sum - a;
    (sum, (a - (sum - of_b)) + (b - of_b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_order_nor_a_retracted_giant_changes_a_sum() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut numbers: Vec<f64> = (0..200).map(|_| (random.f64() - 0.5) * 10_f64.powi(random.i32(-8..8))).collect();
        let sum_of = |numbers: &[f64]| {
            let mut total = Total::default();
            numbers.iter().for_each(|number| total.add(*number));
            let mut at_once = Total::default();
            numbers.chunks(9).for_each(|some| at_once.add_all(some));
            assert_eq!(at_once.rounded(), total.rounded());
            total.rounded()
        };
        let expected = sum_of(&numbers);
        numbers.extend([1e100, -1e100, 1.5e308, 1.5e308, -1.5e308, -1.5e308]);
        for _ in 0..50 {
            random.shuffle(&mut numbers);
            assert_eq!(sum_of(&numbers), expected);
        }
        assert_eq!(sum_of(&[0.1; 10]), 1.0);
    }
}

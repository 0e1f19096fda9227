//! The places where the user has been.

use super::place::Place;
use crate::Info;

const MOST_STEPS: usize = 200;

#[derive(Default)]
pub(crate) struct History {
    pub here: Place,
    back: Vec<Place>,
    forward: Vec<Place>,
    /// Whether the last step was typing, which the next keystroke continues.
    is_typing: bool,
}

impl History {
    /// Returns whether the step was a keystroke, which it is also if the view says so.
    pub fn go(&mut self, place: Place, is_typing_in_view: bool) -> bool {
        let (old, new) = (&self.here.search, &place.search);
        let changed = old.typed_texts().into_iter().zip(new.typed_texts()).filter(|(old, new)| old != new);
        let is_one_letter = changed.map(|(old, new)| old.chars().count().abs_diff(new.chars().count())).eq([1]);
        let is_typing = is_typing_in_view
            || is_one_letter
            || (self.is_typing && old.query != new.query && old.within == new.within);
        let left = std::mem::replace(&mut self.here, place);
        if !(is_typing && self.is_typing) {
            self.back.push(left);
            self.back.drain(..self.back.len().saturating_sub(MOST_STEPS));
        }
        self.forward.clear();
        self.is_typing = is_typing;
        is_typing
    }

    /// The same steps, for an archive that has changed.
    pub fn fitted_to(&self, info: &Info) -> Self {
        let fitted = |places: &[Place]| places.iter().map(|place| place.clone().fitted_to(info)).collect();
        Self { back: fitted(&self.back), forward: fitted(&self.forward), ..Self::default() }
    }

    /// Makes the next keystroke a step of its own.
    pub fn end_typing(&mut self) {
        self.is_typing = false;
    }

    pub fn can_step(&self, step: Step) -> bool {
        !if step == Step::Back { &self.back } else { &self.forward }.is_empty()
    }

    pub fn step(&mut self, step: Step) {
        let (from, to) =
            if step == Step::Back { (&mut self.back, &mut self.forward) } else { (&mut self.forward, &mut self.back) };
        to.extend(from.pop().map(|place| std::mem::replace(&mut self.here, place)));
        self.is_typing = false;
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Step {
    Back,
    Forward,
}

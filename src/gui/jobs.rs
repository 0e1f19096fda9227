//! Work that may take longer than a frame. The window only ever polls it.

use std::any::Any;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use rayon::ThreadPool;

use crate::paged::DamagedPage;
use crate::parallel::own_pool;
use crate::progress::lock;
use crate::{Error, Progress, Result};

/// Of any type, so that threads and channels are compiled once, and not for each of a hundred kinds of job.
type Answer = Box<dyn Any + Send>;
type Work = Box<dyn FnOnce(&Progress) -> Result<Answer> + Send>;

/// Starts jobs, and wakes the window when one ends.
#[derive(Clone)]
pub(super) struct Jobs {
    context: egui::Context,
    running: Arc<AtomicUsize>,
    /// A question has threads of its own. In one shared pool, a quick one would wait behind the long ones.
    idle_pools: Arc<Mutex<Vec<ThreadPool>>>,
    questions: Arc<Mutex<Questions>>,
}

/// The jobs that a [`Latest`] has started, which it can therefore start again.
#[derive(Default)]
struct Questions {
    running: Vec<Progress>,
    are_held: bool,
}

/// A running job. Dropping it cancels it and discards its answer.
pub(super) struct Job<T> {
    answer: Receiver<Result<Answer>>,
    kind: PhantomData<T>,
    pub progress: Progress,
}

impl Jobs {
    pub fn new(context: &egui::Context) -> Self {
        let (running, idle_pools, questions) = Default::default();
        Self { context: context.clone(), running, idle_pools, questions }
    }

    /// Stops all questions, also those of hidden views, since a new search will outdate them.
    pub fn hold_questions(&self) {
        let mut questions = lock(&self.questions);
        questions.are_held = true;
        questions.running.drain(..).for_each(|progress| progress.cancel());
    }

    /// Those that are still asked start over.
    pub fn release_questions(&self) {
        lock(&self.questions).are_held = false;
    }

    /// For questions that are never held.
    pub fn urgent(&self) -> Self {
        Self { questions: Arc::default(), ..self.clone() }
    }

    pub fn is_busy(&self) -> bool {
        self.running() > 0
    }

    pub fn running(&self) -> usize {
        self.running.load(SeqCst)
    }

    /// Freeing something large takes longer than a frame.
    pub fn discard(&self, thing: impl Send + 'static) {
        let thing: Answer = Box::new(thing);
        self.spawn(Box::new(move |_| {
            drop(thing);
            Ok(Box::new(()))
        }));
    }

    pub fn start<T: Send + 'static>(&self, work: impl FnOnce(&Progress) -> Result<T> + Send + 'static) -> Job<T> {
        let (answer, progress) = self.spawn(Box::new(|progress| Ok(Box::new(work(progress)?))));
        Job { answer, kind: PhantomData, progress }
    }

    /// Like `start`, for work that keeps the cores busy and waits for nothing.
    fn ask<T: Send + 'static>(&self, work: impl FnOnce(&Progress) -> Result<T> + Send + 'static) -> Job<T> {
        let (answer, progress) = self.spawn_question(Box::new(|progress| Ok(Box::new(work(progress)?))));
        Job { answer, kind: PhantomData, progress }
    }

    fn spawn_question(&self, work: Work) -> (Receiver<Result<Answer>>, Progress) {
        let idle = self.idle_pools.clone();
        let (answer, progress) = self.spawn(Box::new(move |progress| {
            let pool = lock(&idle).pop();
            let pool = pool.unwrap_or_else(own_pool);
            let answer = pool.install(|| work(progress));
            lock(&idle).push(pool);
            answer
        }));
        let running = &mut lock(&self.questions).running;
        // A job that has been dropped is cancelled too.
        running.retain(|progress| !progress.is_cancelled());
        running.push(progress.clone());
        (answer, progress)
    }

    fn spawn(&self, work: Work) -> (Receiver<Result<Answer>>, Progress) {
        let (sender, answer) = channel();
        let (jobs, progress) = (self.clone(), Progress::default());
        let watched = progress.clone();
        self.running.fetch_add(1, SeqCst);
        std::thread::spawn(move || {
            let outcome = guarded(|| work(&progress));
            // Nobody listens if the job was dropped.
            let _ = sender.send(outcome);
            jobs.context.request_repaint();
            jobs.running.fetch_sub(1, SeqCst);
        });
        (answer, watched)
    }
}

/// Makes a panic an error, so that the window lives on.
pub(super) fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let problem = match panic.is::<DamagedPage>() {
            true => "the archive's indexes were damaged, and are rebuilt. No event is lost",
            false => "EventCloud met an internal error. The archive is safe; please report what you did",
        };
        Err(Error::Request(problem.into()))
    })
}

impl<T: 'static> Job<T> {
    pub fn poll(&self) -> Option<Result<T>> {
        self.answer.try_recv().ok()?.map(|answer| answer.downcast().ok().map(|own| *own)).transpose()
    }

    /// Blocks. It is only for work that must not be lost when the window closes.
    pub fn wait(self) {
        let _ = self.answer.recv();
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

/// Takes the answer of the job in `slot`, if it has one.
pub(super) fn finished<T: 'static>(slot: &mut Option<Job<T>>) -> Option<Result<T>> {
    slot.as_ref()?.poll().inspect(|_| *slot = None)
}

/// Something large that a question can be about: two are equal only if they are the same.
pub(super) struct Shared<T>(pub Arc<T>);

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> std::ops::Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// The answer to a question that keeps changing. The last good answer stays on show until the next arrives.
pub(super) struct Latest<Q, T> {
    asked: Option<Q>,
    job: Option<Job<T>>,
    pub value: Option<T>,
    /// Why the last question has no answer.
    pub error: Option<Error>,
}

impl<Q, T> Default for Latest<Q, T> {
    fn default() -> Self {
        Self { asked: None, job: None, value: None, error: None }
    }
}

impl<Q: Clone + PartialEq + Send + 'static, T: Send + 'static> Latest<Q, T> {
    /// One job runs at a time, so fast typing cannot pile them up. Answers to outdated questions are dropped.
    pub fn ask<W>(&mut self, jobs: &Jobs, question: &Q, prepare: impl FnOnce() -> W) -> Option<&T>
    where
        W: FnOnce(Q, &Progress) -> Result<T> + Send + 'static,
    {
        let is_same = self.asked.as_ref() == Some(question);
        let was_stopped = self.job.as_ref().is_some_and(|job| job.progress.is_cancelled());
        if is_same && was_stopped && lock(&jobs.questions).are_held {
            return self.value.as_ref();
        }
        let is_outdated = !is_same || was_stopped;
        match finished(&mut self.job).filter(|_| !is_outdated) {
            Some(Ok(value)) => {
                self.error = None;
                self.value.replace(value).into_iter().for_each(|old| jobs.discard(old));
            }
            Some(Err(error)) => self.error = Some(error),
            None => {}
        }
        match &self.job {
            Some(job) if is_outdated => {
                job.progress.cancel();
                self.asked = None;
            }
            None if is_outdated => {
                let (work, asked) = (prepare(), question.clone());
                self.job = Some(jobs.ask(move |progress| work(asked, progress)));
                self.asked = Some(question.clone());
            }
            _ => {}
        }
        self.value.as_ref()
    }

    /// For a question that is about to change. It is asked anew even if it does not.
    pub fn cancel(&mut self) {
        if let Some(job) = &self.job {
            job.progress.cancel();
            self.asked = None;
        }
    }

    pub fn is_pending(&self) -> bool {
        self.job.is_some()
    }

    /// The answer, if it is to the question that was asked last.
    pub fn current(&self) -> Option<&T> {
        self.value.as_ref().filter(|_| self.job.is_none() && self.error.is_none())
    }
}

/// The rows of a long list, fetched a page at a time as they come into view.
pub(super) struct Pages<T> {
    pages: HashMap<usize, Vec<T>>,
    loading: Option<(usize, Job<Vec<T>>)>,
    pub error: Option<Error>,
}

impl<T: Send + 'static> Pages<T> {
    pub const SIZE: usize = 64;
    const MOST_KEPT: usize = 32;

    pub fn starting_with(first: Vec<T>) -> Self {
        Self { pages: HashMap::from_iter([(0, first)]), loading: None, error: None }
    }

    /// The row, or `None` while its page loads. `fetch` gets the number of the page's first row.
    pub fn row<W>(&mut self, jobs: &Jobs, row: usize, fetch: impl FnOnce() -> W) -> Option<&T>
    where
        W: FnOnce(usize) -> Result<Vec<T>> + Send + 'static,
    {
        let wanted = row / Self::SIZE;
        if let Some((page, outcome)) = self.loading.as_ref().and_then(|(page, job)| Some((*page, job.poll()?))) {
            self.loading = None;
            self.pages.retain(|kept, _| *kept == 0 || kept.abs_diff(page) < Self::MOST_KEPT);
            self.pages.insert(page, outcome.map_err(|error| self.error = Some(error)).unwrap_or_default());
        }
        if !self.pages.contains_key(&wanted) && self.loading.is_none() {
            let fetch = fetch();
            self.loading = Some((wanted, jobs.start(move |_| fetch(wanted * Self::SIZE))));
        }
        self.pages.get(&wanted)?.get(row % Self::SIZE)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::sync::Barrier;
    use std::time::Duration;

    use super::*;
    use crate::parallel::ParMap;

    #[test]
    fn a_question_is_answered_while_another_holds_all_its_threads() {
        let jobs = Jobs::new(&egui::Context::default());
        let all_busy = Arc::new(Barrier::new(rayon::current_num_threads() + 1));
        let barrier = all_busy.clone();
        let _long = jobs.ask(move |progress| {
            rayon::broadcast(|_| {
                barrier.wait();
                while !progress.is_cancelled() {
                    std::thread::sleep(Duration::from_millis(1));
                }
            });
            Ok(())
        });
        all_busy.wait();
        let quick = jobs.ask(|_| Ok((1..=100).par_map(|number: u32| number).sum::<u32>()));
        assert_eq!(quick.answer.recv().unwrap().unwrap().downcast_ref(), Some(&5050_u32));
    }

    #[test]
    fn a_held_question_stops_and_is_answered_anew_once_released() {
        let (jobs, mut latest, starts) = (Jobs::new(&egui::Context::default()), Latest::default(), Cell::new(0));
        let mut ask = || {
            let prepare = || {
                let start = starts.replace(starts.get() + 1);
                move |(), progress: &Progress| {
                    while start == 0 && !progress.is_cancelled() {
                        std::thread::sleep(Duration::from_millis(1));
                    }
                    Ok(start)
                }
            };
            latest.ask(&jobs, &(), prepare).copied()
        };
        let wait = || {
            while jobs.is_busy() {
                std::thread::sleep(Duration::from_millis(1));
            }
        };
        ask();
        jobs.hold_questions();
        wait();
        assert_eq!((ask(), starts.get()), (None, 1));
        jobs.release_questions();
        assert_eq!(ask(), None, "what the stopped job gave may be partial");
        wait();
        assert_eq!(ask(), Some(1));
    }
}

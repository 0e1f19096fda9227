//! The loop that starts tails, stores their records, and commits.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use file_id::FileId;
use foldhash::HashMap;

use super::broker::{Broker, Subscription};
use super::feed::{GrowingFile, Signals};
use super::intake::{Intake, Verdict};
use super::listener::{Listen, Listener};
use super::pipe::Pipe;
use super::schedule::CommitRule;
use super::tail::Tail;
use super::watch::{Sighting, Stamp, Watched};
use crate::archive::Archive;
use crate::error::{Error, Result};
use crate::format::Source;
use crate::import::{ImportOptions, ImportReport};
use crate::progress::Progress;

const LOOK_EVERY: Duration = Duration::from_millis(200);
/// A packed or binary file that has not changed for so long is taken to be whole.
const SETTLING: Duration = Duration::from_secs(1);
/// Each has a thread. Beyond this many, idle ones give way, and are read again when their file changes.
const MOST_TAILS: usize = 64;
/// On Windows most programs cannot replace a file that is open. So an idle one is closed, unless it is larger than this
/// and would take long to read again.
const LARGEST_CLOSED_AT_REST: u64 = 64 << 20;
/// A file that has waited so long for its turn is warned of.
const LONG_WAIT: Duration = Duration::from_secs(10);

/// What to follow, and how.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FollowOptions {
    /// Files, and folders whose present and future files are followed.
    pub paths: Vec<PathBuf>,
    /// Files in those folders that are to be left alone, such as a sink.
    pub ignored: Vec<PathBuf>,
    /// Also takes events by HTTP.
    pub listen: Option<Listen>,
    /// Also takes the messages of these topics. Each has a lasting session, which belongs to the archive.
    pub brokers: Vec<Broker>,
    /// Without any, events are committed as soon as they are stored.
    pub commit_rules: Vec<CommitRule>,
    /// How the sources are read.
    pub import: ImportOptions,
}

/// What is known of a file that is not being read.
struct Resting {
    stamp: Stamp,
    since: Instant,
    /// Since when it has had something unread.
    due_since: Instant,
    verdict: Verdict,
}

/// Keeps importing from growing files, folders, streams, HTTP and brokers. It is the archive's one writer while it lives.
///
/// Whatever stops it, a new one goes on from there, with nothing lost. Only a message that was stored and not yet
/// acknowledged to its broker can be doubled.
pub struct Follower {
    intake: Intake,
    watched: Vec<Watched>,
    ignored: Vec<PathBuf>,
    pipes: Vec<Pipe>,
    listener: Option<Listener>,
    subscriptions: Vec<Subscription>,
    /// Each with its file as it was when the tail began.
    tails: Vec<(Tail, Option<(FileId, Stamp)>)>,
    resting: HashMap<FileId, Resting>,
    looked_at: Option<Instant>,
    stored_at: Instant,
    has_ended: bool,
}

impl Follower {
    /// Opens the archive for writing, and creates it if need be. Nothing is read before [`next_commit`](Self::next_commit).
    pub fn start(archive: impl AsRef<Path>, options: &FollowOptions, progress: &Progress) -> Result<Self> {
        options.paths.iter().try_for_each(|path| Watched::check(path))?;
        let listener = options.listen.as_ref().map(|listen| Listener::start(listen, &options.import)).transpose()?;
        Broker::check_distinct(&options.brokers)?;
        let mut intake = Intake::open(archive.as_ref(), options, progress)?;
        let subscribe = |broker| Subscription::start(broker, &options.import, &mut intake, progress);
        let subscriptions = options.brokers.iter().map(subscribe).collect::<Result<_>>()?;
        Ok(Self {
            watched: options.paths.iter().map(|path| Watched::new(path, &intake)).collect(),
            intake,
            ignored: options.ignored.clone(),
            pipes: Vec::new(),
            listener,
            subscriptions,
            tails: Vec::new(),
            resting: HashMap::default(),
            looked_at: None,
            stored_at: Instant::now(),
            has_ended: false,
        })
    }

    /// Also follows a stream, such as standard input, until it ends.
    pub fn add_stream(&mut self, name: &str, stream: impl Read + Send + 'static) -> Result<()> {
        Pipe::new(name, stream).map(|pipe| self.pipes.push(pipe))
    }

    /// The port on which it listens, if it does.
    pub fn port(&self) -> Option<u16> {
        self.listener.as_ref().map(|listener| listener.port)
    }

    /// Whether every broker answers at present.
    pub fn is_connected(&self) -> bool {
        self.subscriptions.iter().all(Subscription::is_connected)
    }

    /// The archive as of the last commit.
    pub fn archive(&self) -> Result<Archive> {
        Archive::open(self.intake.archive(), &Progress::default())
    }

    /// Works until there is something to tell: a commit, a new source, or a warning. Returns what has happened since the
    /// last call. `None` once all sources have ended or `progress` is cancelled; all that was read is committed by then.
    pub fn next_commit(&mut self, progress: &Progress) -> Result<Option<ImportReport>> {
        while !self.has_ended {
            let is_stopping = progress.is_cancelled();
            if !is_stopping && self.looked_at.is_none_or(|at| at.elapsed() >= LOOK_EVERY) {
                match self.look_at_pipes(progress).and_then(|()| self.look_at_files(progress)) {
                    Ok(()) | Err(Error::Cancelled) => self.looked_at = Some(Instant::now()),
                    Err(error) => return Err(error),
                }
            }
            let is_time = is_stopping || self.stored_at.elapsed() >= self.intake.pace();
            if is_time {
                self.stored_at = Instant::now();
            }
            self.store_posts()?;
            self.store_messages()?;
            let is_behind = self.store_tails(is_time)?;
            let has_no_source = self.watched.is_empty() && self.pipes.is_empty() && self.tails.is_empty();
            self.has_ended = is_stopping || (has_no_source && self.listener.is_none() && self.subscriptions.is_empty());
            if (is_time || self.has_ended)
                && let Some(report) = self.intake.commit(self.has_ended, is_behind)?
            {
                return Ok(Some(report));
            }
            if !is_behind && !self.has_ended {
                std::thread::park_timeout(self.intake.pace().saturating_sub(self.stored_at.elapsed()));
            }
        }
        Ok(None)
    }

    fn store_posts(&mut self) -> Result<()> {
        let posts: Vec<_> = self.listener.iter().flat_map(|listener| listener.posts.try_iter()).collect();
        for (post, reply) in posts {
            // A sender that has gone away needs no answer.
            let _ = reply.send(self.intake.store_sent(post)?);
        }
        Ok(())
    }

    fn store_messages(&mut self) -> Result<()> {
        for mut subscription in std::mem::take(&mut self.subscriptions) {
            if subscription.store(&mut self.intake)? {
                self.subscriptions.push(subscription);
            }
        }
        Ok(())
    }

    /// Returns whether a source had more than one batch takes.
    fn store_tails(&mut self, is_time: bool) -> Result<bool> {
        let mut is_behind = false;
        for (mut tail, file) in std::mem::take(&mut self.tails) {
            let (outcome, is_full) = (tail.outcome(), tail.is_full());
            if is_time || is_full || outcome.is_some() {
                let records = tail.take_records();
                self.intake.store(&mut tail.source, records)?;
            }
            is_behind |= is_full;
            let Some(outcome) = outcome else {
                self.tails.push((tail, file));
                continue;
            };
            if let Some((id, stamp)) = file {
                self.resting.insert(
                    id,
                    Resting { stamp, since: Instant::now(), due_since: Instant::now(), verdict: Verdict::Nothing },
                );
            }
            outcome.unwrap_or_else(|error| self.intake.complain(error));
        }
        Ok(is_behind)
    }

    fn look_at_pipes(&mut self, progress: &Progress) -> Result<()> {
        for mut pipe in std::mem::take(&mut self.pipes) {
            let verdict = match pipe.gather()? {
                Some(_) if pipe.has_ended && pipe.is_empty() => continue,
                Some(source) if pipe.has_ended => {
                    self.intake.import(&source, progress)?;
                    continue;
                }
                Some(source) => self.intake.examine(&source, &[], false, progress)?,
                None => Verdict::Nothing,
            };
            match verdict {
                Verdict::Tail(source, surveyed) => {
                    self.tails.push((Tail::start(*source, &surveyed, pipe.into_bytes()?, Arc::default())?, None));
                }
                _ => self.pipes.push(pipe),
            }
        }
        Ok(())
    }

    fn look_at_files(&mut self, progress: &Progress) -> Result<()> {
        let (mut sightings, mut unlisted, mut has_seen_all) = (Vec::new(), Vec::new(), true);
        for watched in &self.watched {
            match watched.look(&mut unlisted) {
                Ok(found) => sightings.extend(found),
                Err(error) => {
                    self.intake.complain(error);
                    has_seen_all = false;
                }
            }
        }
        unlisted.into_iter().for_each(|error| self.intake.warn(error.to_string()));
        let ignored: Vec<FileId> = self.ignored.iter().filter_map(|path| file_id::get_file_id(path).ok()).collect();
        let stamps: HashMap<FileId, Stamp> = sightings.iter().map(|sighting| (sighting.id, sighting.stamp)).collect();
        self.resting.retain(|id, _| stamps.contains_key(id));
        for (tail, file) in self.tails.iter().filter(|_| has_seen_all) {
            let stamp = file.and_then(|(id, _)| stamps.get(&id));
            tail.signals.is_gone.store(file.is_some() && stamp.is_none(), Relaxed);
            if tail.is_quiet() && stamp.is_some_and(|stamp| cfg!(windows) && stamp.length <= LARGEST_CLOSED_AT_REST) {
                tail.stop();
            }
        }
        for sighting in sightings.iter().filter(|sighting| sighting.stamp.length > 0 && !ignored.contains(&sighting.id))
        {
            progress.check()?;
            if self.tails.iter().any(|(_, file)| file.is_some_and(|(id, _)| id == sighting.id)) {
                continue;
            }
            let fresh = || Resting {
                stamp: sighting.stamp,
                since: Instant::now(),
                due_since: Instant::now(),
                verdict: Verdict::Later,
            };
            let resting = self.resting.entry(sighting.id).or_insert_with(fresh);
            if resting.stamp != sighting.stamp {
                let is_waiting = matches!(resting.verdict, Verdict::Later);
                *resting =
                    Resting { due_since: if is_waiting { resting.due_since } else { Instant::now() }, ..fresh() };
            }
            match resting.verdict {
                Verdict::Nothing => continue,
                Verdict::After(original)
                    if let Some((tail, file)) = self.tails.iter().find(|(tail, _)| tail.first_digest == original) =>
                {
                    // The original gives way once it is idle, and is read again when it changes.
                    (file.is_some() && tail.is_quiet()).then(|| tail.stop());
                    continue;
                }
                _ => {}
            }
            let is_settled = resting.since.elapsed() >= SETTLING
                || sighting.stamp.modified.elapsed().is_ok_and(|age| age >= SETTLING);
            if self.tails.len() >= MOST_TAILS {
                if resting.due_since.elapsed() > LONG_WAIT {
                    self.intake.warn(format!(
                        "{}: {MOST_TAILS} other files are being read, so it waits until one pauses",
                        sighting.path.display()
                    ));
                }
                self.retire_idle_tails();
                break;
            }
            let verdict = self.take_up(sighting, is_settled, progress)?;
            self.resting.entry(sighting.id).and_modify(|resting| resting.verdict = verdict);
        }
        Ok(())
    }

    fn retire_idle_tails(&self) {
        self.tails.iter().filter(|(tail, file)| file.is_some() && tail.is_quiet()).for_each(|(tail, _)| tail.stop());
    }

    /// Returns what is left to do.
    fn take_up(&mut self, sighting: &Sighting, is_settled: bool, progress: &Progress) -> Result<Verdict> {
        let Sighting { path, id, stamp } = sighting;
        let signals = Arc::<Signals>::default();
        let file = match File::open(path).and_then(|file| GrowingFile::open(file, signals.clone())) {
            Ok(file) => file,
            Err(error) => {
                self.intake.complain(Error::io("read", path)(error));
                return Ok(Verdict::Later);
            }
        };
        let source = Source::file(path.display().to_string(), path);
        let being_read: Vec<u64> = self.tails.iter().map(|(tail, _)| tail.first_digest).collect();
        Ok(match self.intake.examine(&source, &being_read, is_settled, progress)? {
            // If it was rotated meanwhile, what was examined is not what was opened.
            Verdict::Tail(..) if file_id::get_file_id(path).ok() != Some(*id) => Verdict::Later,
            Verdict::Tail(source, surveyed) => {
                let tail = Tail::start(*source, &surveyed, file, signals)?;
                self.tails.push((tail, Some((*id, *stamp))));
                Verdict::Later
            }
            other => other,
        })
    }
}

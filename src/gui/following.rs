//! Following, on a thread of its own, and the news that it has for the window.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use super::jobs::guarded;
use super::workspace::Opened;
use crate::progress::lock;
use crate::wording::{counted, grouped};
use crate::{FollowOptions, Follower, ImportReport, Progress, RecordCounts, Result};

#[derive(Clone)]
pub(super) struct FollowRequest {
    pub archive: PathBuf,
    pub options: FollowOptions,
}

/// What has happened since the window last looked.
#[derive(Default)]
pub(super) struct News {
    pub opened: Option<Opened>,
    pub report: ImportReport,
    pub end: Option<Result<()>>,
}

#[derive(Default)]
struct Board {
    news: News,
    port: Option<u16>,
    is_connected: bool,
    counts: RecordCounts,
}

/// Dropping it stops the following, and waits for its last commit.
pub(super) struct Following {
    pub request: FollowRequest,
    board: Arc<Mutex<Board>>,
    progress: Progress,
    thread: Option<JoinHandle<()>>,
}

impl Following {
    pub fn start(context: &egui::Context, request: FollowRequest) -> Self {
        let (board, progress) = (Arc::<Mutex<Board>>::default(), Progress::default());
        let (context, own) = (context.clone(), (request.clone(), board.clone(), progress.clone()));
        let thread = std::thread::spawn(move || {
            let (request, board, progress) = own;
            let outcome = guarded(|| follow(&request, &board, &progress, &context));
            lock(&board).news.end = Some(outcome);
            context.request_repaint();
        });
        Self { request, board, progress, thread: Some(thread) }
    }

    /// The grown archive stays on the board while the views `are_held`.
    pub fn take_news(&self, are_held: bool) -> News {
        let news = &mut lock(&self.board).news;
        let opened = news.opened.take_if(|_| are_held && news.end.is_none());
        std::mem::replace(news, News { opened, ..News::default() })
    }

    /// For the status bar.
    pub fn summary(&self, are_held: bool) -> String {
        let Board { port, is_connected, counts, .. } = *lock(&self.board);
        let rejected =
            if counts.rejected > 0 { format!(", {} rejected", grouped(counts.rejected)) } else { String::new() };
        let port = port.map_or(String::new(), |port| format!(", listening on port {port}"));
        let broker = match self.request.options.brokers.is_empty() {
            true => "",
            false if is_connected => ", connected to the broker",
            false => ", waiting for the broker",
        };
        let held = if are_held { ". The view holds still while you read" } else { "" };
        format!("Following: {}{rejected}{port}{broker}{held}", counted(counts.added, "new event"))
    }
}

fn follow(request: &FollowRequest, board: &Mutex<Board>, progress: &Progress, context: &egui::Context) -> Result<()> {
    let mut follower = Follower::start(&request.archive, &request.options, progress)?;
    lock(board).port = follower.port();
    let mut next = Some(ImportReport::default());
    while let Some(report) = next {
        let opened = Opened::new(follower.archive()?);
        let mut board = lock(board);
        board.is_connected = follower.is_connected();
        board.counts += report.counts;
        board.news.report.absorb(report);
        let unseen = board.news.opened.replace(opened);
        drop((board, unseen));
        context.request_repaint();
        next = follower.next_commit(progress)?;
    }
    Ok(())
}

impl Drop for Following {
    fn drop(&mut self) {
        self.progress.cancel();
        self.thread.take().map(JoinHandle::join);
    }
}

//! Keeps an archive in step with sources that are still being written.
//!
//! Each growing source has a thread that reads it with the usual readers (`tail`, `feed`). The [`Follower`] looks for
//! files (`watch`), and hands what has come to `intake`, which stores it and commits when that is due (`schedule`).
//! What is sent to the `listener` or through a `broker` reaches it as a `post`.

mod broker;
mod feed;
mod follower;
mod intake;
mod listener;
mod pipe;
mod post;
mod receipts;
mod schedule;
mod tail;
mod watch;

pub use self::broker::Broker;
pub use self::follower::{FollowOptions, Follower};
pub use self::listener::Listen;
pub use self::schedule::CommitRule;

//! Accepts connections, and keeps those that stall from shutting others out.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::future::poll_fn;
use std::io;
use std::net::Ipv4Addr;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use super::endpoint::Endpoint;

/// Well below the 256 open files that some systems allow a program.
const MOST_CONNECTIONS: usize = 128;
/// A connection that finds the system's queue full is tried again only a second later.
const BACKLOG: u32 = 1024;
/// For a request's headers, for each next piece of its body, and between two requests.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);

struct Connection {
    task: JoinHandle<()>,
    /// Whether a request's body has arrived whole, and is being stored.
    is_storing: Arc<AtomicBool>,
}

pub(super) fn listen(port: u16) -> io::Result<TcpListener> {
    let socket = TcpSocket::new_v4()?;
    // Lets a restart have its port at once. On Windows it would let two programs share one.
    socket.set_reuseaddr(!cfg!(windows))?;
    socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
    socket.listen(BACKLOG)
}

pub(super) async fn accept(socket: TcpListener, endpoint: Arc<Endpoint>) {
    let mut open = VecDeque::<Connection>::new();
    loop {
        let Ok((stream, _)) = socket.accept().await else {
            // Most likely there are too many open files for the moment.
            sleep(Duration::from_millis(50)).await;
            continue;
        };
        open.retain(|connection| !connection.task.is_finished());
        // The oldest of which nothing is being stored gives way, so its sender can safely try again.
        if open.len() >= MOST_CONNECTIONS
            && let Some(oldest) = open.iter().position(|connection| !connection.is_storing.load(Relaxed))
        {
            open.remove(oldest).inspect(|connection| connection.task.abort());
        }
        let is_storing = Arc::<AtomicBool>::default();
        open.push_back(Connection {
            task: tokio::spawn(serve(stream, endpoint.clone(), is_storing.clone())),
            is_storing,
        });
        // Lets the connections that are open read their requests, before a flood of new ones displaces them.
        tokio::task::yield_now().await;
    }
}

async fn serve(stream: TcpStream, endpoint: Arc<Endpoint>, is_storing: Arc<AtomicBool>) {
    let service = service_fn(|request| {
        let (endpoint, is_storing) = (endpoint.clone(), is_storing.clone());
        async move { Ok::<_, Infallible>(endpoint.answer(request, &is_storing).await) }
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(PATIENCE).half_close(true).title_case_headers(true);
    // An error here is the sender's going away or stalling, of which there is nobody to tell.
    if let Ok(parts) = http.serve_connection(TokioIo::new(stream), service).without_shutdown().await {
        let _ = timeout(PATIENCE, linger(parts.io.into_inner())).await;
    }
}

/// Closing with a refused body unread would reset the connection, and the sender would lose the answer.
async fn linger(mut stream: TcpStream) -> io::Result<()> {
    poll_fn(|context| Pin::new(&mut stream).poll_shutdown(context)).await?;
    let mut unwanted = vec![0; 1 << 16];
    loop {
        let mut read = ReadBuf::new(&mut unwanted);
        poll_fn(|context| Pin::new(&mut stream).poll_read(context, &mut read)).await?;
        if read.filled().is_empty() {
            return Ok(());
        }
    }
}

//! Accepts connections, and closes those that do nothing. Any number of idle ones leaves room for a caller.

use std::convert::Infallible;
use std::future::poll_fn;
use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use super::caller::CallerConnection;
use super::endpoint::McpEndpoint;
use crate::error::LogError;
use crate::sys::os;

const MAX_CONNECTIONS: usize = 1024;
/// The other files are for the calls, which ask SearXNG, fetch pages and start workers.
const FILES_PER_CONNECTION: usize = 4;
const MAX_HEAD_BYTES: usize = 64 << 10;
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);
/// After a signal to stop: the time to finish sending a request, or reading a reply.
const LAST_IDLE_TIME: Duration = Duration::from_secs(2);

struct OpenConnection {
    connection: Arc<CallerConnection>,
    task: JoinHandle<()>,
}

/// Returns once `stopping` has turned true and the running calls are answered.
pub async fn serve(
    socket: std::net::TcpListener,
    endpoint: &Arc<McpEndpoint>,
    stopping: watch::Receiver<bool>,
) -> io::Result<()> {
    socket.set_nonblocking(true)?;
    let listener = TcpListener::from_std(socket)?;
    let max_open = MAX_CONNECTIONS.min(os::allow_open_files(MAX_CONNECTIONS * FILES_PER_CONNECTION) / 2);
    let mut open = Vec::new();
    while let Some(accepted) = unless_stopped(&stopping, listener.accept()).await {
        match accepted.and_then(|(stream, peer)| Ok((CallerConnection::new(peer, stream.local_addr()?), stream))) {
            Ok((connection, stream)) => {
                let task = tokio::spawn(converse(stream, connection.clone(), endpoint.clone(), stopping.clone()));
                open.push(OpenConnection { connection, task });
            }
            Err(cause) => {
                log::debug!("cannot accept a connection: {cause}");
                sleep(ACCEPT_PAUSE).await;
            }
        }
        open.retain(|known| !known.task.is_finished());
        if open.len() > max_open {
            close_longest_idle(&mut open).await;
        }
    }
    drop(listener);
    for OpenConnection { task, .. } in open {
        task.await.log_error();
    }
    Ok(())
}

async fn close_longest_idle(open: &mut Vec<OpenConnection>) {
    let idle = open.iter().enumerate().filter_map(|(index, known)| Some((known.connection.idle_since()?, index)));
    if let Some((_, index)) = idle.min() {
        let OpenConnection { task, .. } = open.swap_remove(index);
        task.abort();
        task.await.log_error();
    }
}

async fn converse(
    stream: TcpStream,
    connection: Arc<CallerConnection>,
    endpoint: Arc<McpEndpoint>,
    stopping: watch::Receiver<bool>,
) {
    stream.set_nodelay(true).log_error();
    let service = service_fn(|request| async { Ok::<_, Infallible>(endpoint.respond(request, &connection).await) });
    let mut settings = http1::Builder::new();
    let mut http = pin!(settings.max_buf_size(MAX_HEAD_BYTES).serve_connection(TokioIo::new(stream), service));
    let has_ended = unless_stopped(&stopping, connection.until_idle(endpoint.idle_time, &mut http)).await.is_some();
    if !has_ended {
        http.as_mut().graceful_shutdown();
        // A request may be on its way.
        if timeout(LAST_IDLE_TIME, &mut http).await.is_err() {
            connection.until_idle(LAST_IDLE_TIME, &mut http).await;
        }
    }
}

/// The work's outcome, or none if the signal to stop comes first.
async fn unless_stopped<T>(stopping: &watch::Receiver<bool>, work: impl Future<Output = T>) -> Option<T> {
    let mut stopping = stopping.clone();
    let mut stopped = pin!(async {
        // With no handler for signals, there is no sender and no stop.
        if stopping.wait_for(|is_stopping| *is_stopping).await.is_err() {
            std::future::pending::<()>().await;
        }
    });
    let mut work = pin!(work);
    poll_fn(|waker| match work.as_mut().poll(waker) {
        Poll::Ready(outcome) => Poll::Ready(Some(outcome)),
        Poll::Pending => stopped.as_mut().poll(waker).map(|()| None),
    })
    .await
}

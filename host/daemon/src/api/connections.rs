//! Bounds a listener's connections, and closes those on which nothing moves.

use std::collections::HashMap;
use std::future::{Ready, ready};
use std::io;
use std::net::{SocketAddr, TcpListener};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};
use std::time::Duration;

use axum_server::accept::Accept;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::sync::oneshot;
use tokio::time::{Instant, Sleep, sleep};

/// Two listeners stay well within the 1,024 descriptors that a process usually has.
const MOST: usize = 256;

/// The timer ends a request whose headers take 30 seconds, however they trickle in.
pub fn server(listener: TcpListener) -> std::io::Result<axum_server::Server<SocketAddr>> {
    let mut server = axum_server::from_tcp(listener)?;
    server.http_builder().http1().timer(hyper_util::rt::TokioTimer::new());
    Ok(server)
}

struct Activity {
    last_transfer: Instant,
    /// Dropping it closes the connection.
    _keep_open: oneshot::Sender<()>,
}

#[derive(Default)]
struct Open {
    /// By serial number.
    all: HashMap<u64, Activity>,
    serial: u64,
}

#[derive(Clone)]
pub struct Connections {
    open: Arc<Mutex<Open>>,
    idle: Duration,
}

impl Connections {
    pub fn closing_after(idle: Duration) -> Self {
        Self { open: Arc::default(), idle }
    }

    fn lock(&self) -> MutexGuard<'_, Open> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<S> Accept<TcpStream, S> for Connections {
    type Stream = Connection;
    type Service = S;
    type Future = Ready<io::Result<(Connection, S)>>;

    /// At the limit the longest idle one makes room, so that no number of silent clients keeps a probe or a pause out.
    fn accept(&self, stream: TcpStream, service: S) -> Self::Future {
        let mut open = self.lock();
        let (sender, evicted) = oneshot::channel();
        if open.all.len() >= MOST
            && let Some(oldest) =
                open.all.iter().min_by_key(|(_, activity)| activity.last_transfer).map(|(serial, _)| *serial)
        {
            open.all.remove(&oldest);
        }
        open.serial += 1;
        let serial = open.serial;
        open.all.insert(serial, Activity { last_transfer: Instant::now(), _keep_open: sender });
        drop(open);
        let timer = Box::pin(sleep(self.idle));
        let connection = Connection { stream, serial, connections: self.clone(), evicted: Some(evicted), timer };
        ready(connection.stream.set_nodelay(true).map(|()| (connection, service)))
    }
}

pub struct Connection {
    stream: TcpStream,
    serial: u64,
    connections: Connections,
    /// It is `None` once the connection has been evicted.
    evicted: Option<oneshot::Receiver<()>>,
    timer: Pin<Box<Sleep>>,
}

impl Connection {
    fn watch<T>(
        &mut self,
        context: &mut Context<'_>,
        transfer: impl FnOnce(Pin<&mut TcpStream>, &mut Context<'_>) -> Poll<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        self.evicted.take_if(|evicted| Pin::new(evicted).poll(context).is_ready());
        if self.evicted.is_none() {
            return Poll::Ready(Err(io::ErrorKind::ConnectionAborted.into()));
        }
        let outcome = transfer(Pin::new(&mut self.stream), context);
        if outcome.is_pending() {
            return self.timer.as_mut().poll(context).map(|()| Err(io::ErrorKind::TimedOut.into()));
        }
        let now = Instant::now();
        self.timer.as_mut().reset(now + self.connections.idle);
        self.connections.lock().all.entry(self.serial).and_modify(|activity| activity.last_transfer = now);
        outcome
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.connections.lock().all.remove(&self.serial);
    }
}

impl AsyncRead for Connection {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context<'_>, into: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        self.watch(context, |stream, context| stream.poll_read(context, into))
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.watch(context, |stream, context| stream.poll_write(context, bytes))
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};

    use super::*;

    #[test]
    fn a_connection_is_closed_wherever_it_falls_silent() {
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.set_nonblocking(true).and(listener.local_addr()).unwrap();
        let router = axum::Router::new().fallback(async |body: String| body);
        runtime.spawn(async {
            let acceptor = Connections::closing_after(Duration::from_millis(100));
            server(listener).unwrap().acceptor(acceptor).serve(router.into_make_service()).await
        });
        let whole = "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\nab";
        for sent in [0, 3, 20, whole.len() - 1, whole.len()] {
            let mut stream = std::net::TcpStream::connect(address).unwrap();
            // Only to end a test that would hang. The server's own bound on headers is longer.
            stream.set_read_timeout(Some(Duration::from_secs(25))).unwrap();
            stream.write_all(&whole.as_bytes()[..sent]).unwrap();
            let end = stream.read_to_end(&mut Vec::new()).map_err(|error| error.kind());
            assert!(matches!(end, Ok(_) | Err(io::ErrorKind::ConnectionReset)), "{sent}: {end:?}");
        }
    }
}

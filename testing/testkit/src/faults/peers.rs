//! Backends that misbehave in ways that need a thread or a socket of their own.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;
use tokio::sync::oneshot;
use tokio::task::JoinSet;

use crate::backend::Backend;

/// A backend that can stop as under SIGSTOP: it reads and accepts nothing, and its kernel still acknowledges.
pub struct Freezable {
    freeze: Option<oneshot::Sender<()>>,
    _end: oneshot::Sender<()>,
}

impl Freezable {
    pub async fn on(address: SocketAddr) -> Self {
        let (freeze, frozen) = oneshot::channel();
        let (started, has_started) = oneshot::channel();
        let (end, ended) = oneshot::channel();
        std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
            let _backend = runtime.block_on(Backend::on(address, "frozen", None));
            started.send(()).unwrap();
            if runtime.block_on(frozen).is_ok() {
                ended.blocking_recv().unwrap_err();
            }
        });
        has_started.await.unwrap();
        Self { freeze: Some(freeze), _end: end }
    }

    pub fn freeze(&mut self) {
        self.freeze.take().unwrap().send(()).unwrap();
    }
}

/// Answers one request on each connection, and closes it when the next has come.
pub struct ClosesWhenReused {
    requests: Arc<AtomicUsize>,
    _task: JoinSet<()>,
}

impl ClosesWhenReused {
    pub async fn on(address: SocketAddr) -> Self {
        let listener = TcpListener::bind(address).await.unwrap();
        let requests = Arc::new(AtomicUsize::new(0));
        let mut task = JoinSet::new();
        let count = requests.clone();
        task.spawn(async move {
            while let Ok((mut socket, _)) = listener.accept().await {
                let count = count.clone();
                tokio::spawn(async move {
                    for answer in [&b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n"[..], b""] {
                        count
                            .fetch_add(usize::from(socket.read(&mut [0; 4096]).await? > 0), Ordering::SeqCst);
                        socket.write_all(answer).await?;
                    }
                    std::io::Result::Ok(())
                });
            }
        });
        Self { requests, _task: task }
    }

    /// The requests that it has read, answered or not.
    pub fn requests(&self) -> usize {
        self.requests.load(Ordering::SeqCst)
    }
}

//! A backend that stays listed while it is killed, frozen or black-holed.

use std::net::SocketAddr;

use testkit::backend::Backend;
use testkit::faults::peers::Freezable;
use tokio::net::TcpListener;

#[derive(Debug, Clone, Copy)]
pub(super) enum BackendFault {
    Kill,
    Freeze,
    BlackHole,
}

pub(super) const BACKEND_FAULTS: [BackendFault; 3] =
    [BackendFault::Kill, BackendFault::Freeze, BackendFault::BlackHole];

enum Running {
    Plain(Backend),
    Freezable(Freezable),
}

pub(super) struct FailingBackend {
    address: SocketAddr,
    running: Option<Running>,
    next: BackendFault,
}

impl FailingBackend {
    pub(super) fn at(address: SocketAddr) -> Self {
        Self { address, running: None, next: BackendFault::Kill }
    }

    /// Starts it anew, in a form that can have the fault `next`.
    pub(super) async fn restart(&mut self, next: BackendFault) {
        self.running = None;
        testkit::until("the backend's port", async || TcpListener::bind(self.address).await.is_ok()).await;
        self.next = next;
        self.running = Some(match next {
            BackendFault::Freeze => Running::Freezable(Freezable::on(self.address).await),
            _ => Running::Plain(Backend::on(self.address, "failing", None).await),
        });
    }

    pub(super) fn fail(&mut self) {
        match (&mut self.running, self.next) {
            (Some(Running::Freezable(backend)), _) => backend.freeze(),
            (Some(Running::Plain(backend)), BackendFault::BlackHole) => backend.swallow_packets(true),
            _ => self.running = None,
        }
    }
}

//! What the agent does for a member of the mesh: its certificate, its reports, and the services that its Envoy calls.

mod certificate;
mod destinations;
mod files;
mod plain_text;
mod probes;
mod reports;
mod secrets;
mod signing;
mod token;

use std::convert::Infallible;
use std::sync::Arc;

use axum::response::Response;
use futures_util::future::{BoxFuture, pending};
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use steerway_runtime::metrics::register;
use steerway_server::internal::Inbound;
use steerway_xds::internal::{MemberReport, Registration};
use tokio::sync::watch;
use tonic::Status;

use self::certificate::Certificate;
pub use self::certificate::CertificateTexts;
pub use self::files::GrpcFolder;
pub use self::probes::Probes;
pub(crate) use self::reports::ReportSender;
pub use self::token::Token;
use crate::context::{AgentContext, ConnectionContext};
use crate::envoy_admin::EnvoyAdmin;

#[derive(Debug)]
pub struct MemberSettings {
    pub token: Token,
    /// Otherwise the agent runs a proxy, which gets only a certificate by its token.
    pub is_workload: bool,
    /// Certificates that come from Consul. Without them, the servers sign.
    pub certificates: Option<watch::Receiver<Option<CertificateTexts>>>,
    pub registration: Option<watch::Receiver<Registration>>,
    pub grpc_folder: Option<GrpcFolder>,
    /// Where the certificate is kept for a restart.
    pub cache_folder: Option<std::path::PathBuf>,
    pub probes: Probes,
}

pub(crate) struct Member {
    pub(crate) settings: MemberSettings,
    certificate: watch::Sender<Option<Arc<Certificate>>>,
    /// Why there is no newer certificate.
    failure: parking_lot::Mutex<Option<String>>,
    pub(crate) report: watch::Sender<MemberReport>,
    plain_text_callers: plain_text::Callers,
    expiry: Gauge,
}

impl Member {
    pub(crate) fn new(settings: MemberSettings, registry: &mut Registry) -> Self {
        let report = MemberReport {
            is_workload: settings.is_workload,
            has_ipv6: std::net::UdpSocket::bind("[::1]:0").is_ok(),
            registration: settings.registration.as_ref().map(|registration| registration.borrow().clone()),
            ..MemberReport::default()
        };
        let help = "When the certificate of the mesh ends, or 0 without one";
        Self {
            settings,
            certificate: watch::Sender::new(None),
            failure: Default::default(),
            report: watch::Sender::new(report),
            plain_text_callers: Default::default(),
            expiry: register(registry, "agent_mesh_certificate_expiry_timestamp_seconds", help),
        }
    }

    pub(crate) async fn run(&self, agent: &AgentContext, envoy: Option<&EnvoyAdmin>) -> Infallible {
        let certificates: BoxFuture<'_, Infallible> = match self.settings.certificates.clone() {
            Some(issued) => Box::pin(self.follow(issued)),
            None => Box::pin(signing::run(self, agent)),
        };
        tokio::select! {
            never = certificates => never,
            never = self.follow_registration() => never,
            never = destinations::expire(self, envoy) => never,
            never = self.plain_text_callers.expire(&self.report) => never,
        }
    }

    async fn follow(&self, mut issued: watch::Receiver<Option<CertificateTexts>>) -> Infallible {
        loop {
            let texts = issued.borrow_and_update().clone();
            match texts.map(Certificate::parse) {
                Some(Ok(certificate)) => self.install(certificate).await,
                Some(Err(cause)) => self.fail(format!("Consul's certificate is not usable: {cause}")),
                None => {}
            }
            if issued.changed().await.is_err() {
                return pending().await;
            }
        }
    }

    async fn follow_registration(&self) -> Infallible {
        if let Some(mut registration) = self.settings.registration.clone() {
            while registration.changed().await.is_ok() {
                self.report.send_modify(|report| report.registration = Some(registration.borrow().clone()));
            }
        }
        pending().await
    }

    fn current(&self) -> Option<Arc<Certificate>> {
        self.certificate.borrow().clone()
    }

    async fn install(&self, certificate: Certificate) {
        let certificate = Arc::new(certificate);
        let held = &certificate.held;
        if let Err(error) = files::write(&self.settings, certificate.clone()).await {
            self.fail(format!("{error:#}"));
            // A gRPC process has nothing but the files.
            if self.settings.grpc_folder.is_some() {
                return;
            }
        }
        if self.current().is_none_or(|old| old.texts.chain != certificate.texts.chain) {
            tracing::info!(
                identity = held.identity,
                until = certificate.until(),
                "the mesh's certificate is in use"
            );
        }
        *self.failure.lock() = None;
        self.expiry.set(held.not_after.cast_signed());
        self.report
            .send_if_modified(|report| report.certificate.replace(held.clone()).as_ref() != Some(held));
        self.certificate.send_replace(Some(certificate));
    }

    fn fail(&self, cause: String) {
        if self.failure.lock().replace(cause.clone()).as_ref() != Some(&cause) {
            match self.current() {
                Some(own) => {
                    tracing::error!(until = own.until(), "the mesh's certificate is not renewed: {cause}")
                }
                None => tracing::error!("there is no certificate for the mesh: {cause}"),
            }
        }
    }

    /// Says until when the member can work.
    pub(crate) fn readiness(&self) -> Result<String, String> {
        let cause = self.failure.lock().as_ref().map(|cause| format!(": {cause}")).unwrap_or_default();
        match self.current() {
            None => Err(format!("there is no certificate for the mesh yet{cause}")),
            Some(own) if own.has_ended() => {
                Err(format!("the mesh's certificate ended at {}{cause}", own.until()))
            }
            Some(own) => Ok(format!("the certificate of {} ends at {}", own.held.identity, own.until())),
        }
    }

    /// Whether the path is that of a method which only a member's agent has.
    pub(crate) fn serves(path: &str) -> bool {
        [secrets::PATH, destinations::PATH, plain_text::PATH].contains(&path)
    }

    pub(crate) fn answer(
        self: Arc<Self>,
        path: &str,
        connection: &ConnectionContext,
        inbound: Inbound,
    ) -> Response {
        if let Some(cause) = &connection.key_denial {
            return Status::permission_denied(&**cause).into_http();
        }
        match path {
            secrets::PATH => secrets::open(self.certificate.subscribe(), inbound),
            destinations::PATH => {
                read_each(inbound, move |request| destinations::handle_request(&self, request))
            }
            _ => read_each(inbound, move |message| {
                self.plain_text_callers.handle_message(message, &self.report)
            }),
        }
    }
}

/// A call that gets no responses.
fn read_each(
    mut inbound: Inbound,
    handle: impl Fn(bytes::Bytes) -> Result<(), prost::DecodeError> + Send + 'static,
) -> Response {
    let read = async move {
        while let Some(message) = inbound.next().await? {
            handle(message).map_err(|error| Status::invalid_argument(error.to_string()))?;
        }
        Err(Status::ok(""))
    };
    steerway_runtime::grpc::stream(futures_util::stream::once(read))
}

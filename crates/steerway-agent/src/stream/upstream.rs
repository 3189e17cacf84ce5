//! Connects a local stream's relay to one server after another.

use std::convert::Infallible;

use bytes::Bytes;
use futures_util::future::OptionFuture;
use http::HeaderMap;
use steerway_client::internal::{CallEnd, StreamHandler, Upstream, UpstreamEvent};
use steerway_net::Http2Connection;
use tokio::sync::watch;
use tokio::time::Instant;
use tonic::Code;

use super::state::LocalStream;
use crate::envoy_health::ReportSubscription;
use crate::keys::without_keys;
use crate::member::ReportSender;
use crate::relay::Relay;

pub(super) async fn run(stream: &LocalStream<'_>, headers: HeaderMap) -> Infallible {
    let mut upstream = Upstream::new(
        stream.agent.servers.clone(),
        stream.agent.dialer.clone(),
        stream.delta,
        headers,
        stream.agent.answered.clone(),
    );
    if let Some(member) = &stream.agent.member {
        upstream = upstream.with_call_credentials(std::sync::Arc::new(member.settings.token.clone()));
    }
    let mut handler = RelayHandler {
        stream,
        changed: stream.changed.subscribe(),
        had_response: false,
        reports: None,
        member_reports: None,
    };
    loop {
        stream.until(|relay| relay.wants_server().then_some(())).await;
        tokio::select! {
            biased;
            () = stream.until(|relay| (!relay.wants_server()).then_some(())) => drop(handler.close()),
            never = upstream.run(&mut handler) => match never {},
        }
    }
}

struct RelayHandler<'a> {
    stream: &'a LocalStream<'a>,
    changed: watch::Receiver<()>,
    had_response: bool,
    /// Present while the stream reports the health of its Envoy's endpoints.
    reports: Option<ReportSubscription>,
    member_reports: Option<ReportSender>,
}

impl RelayHandler<'_> {
    /// Returns whether the server had responded on the stream.
    fn close(&mut self) -> bool {
        self.stream.update(Relay::handle_closed);
        self.stream.registration.set_served(false);
        self.reports = None;
        self.member_reports = None;
        std::mem::take(&mut self.had_response)
    }
}

impl StreamHandler for RelayHandler<'_> {
    fn handle_opened(&mut self, _: &Http2Connection) {
        self.member_reports =
            self.stream.agent.member.as_ref().map(|member| ReportSender::new(member.report.subscribe()));
        self.stream.update(|relay| relay.handle_opened(Instant::now().into_std()));
    }

    fn enable_health_reports(&mut self) {
        if self.stream.is_supervised {
            self.reports = Some(self.stream.agent.envoy_health.subscribe());
        }
    }

    fn poll_request(&mut self) -> Option<Vec<u8>> {
        let mut request = self.stream.relay.lock().poll_request();
        if let Some((reports, request)) = self.member_reports.as_mut().zip(request.as_mut()) {
            reports.attach_if_first(request);
        }
        request
            .or_else(|| self.member_reports.as_mut()?.poll_request())
            .or_else(|| self.reports.as_mut()?.poll_request())
    }

    fn handle_response(&mut self, message: Bytes) -> Result<(), String> {
        let malformed = |error| format!("a response is {error}");
        let message = match self.stream.may_have_keys {
            true => message,
            false => without_keys(&message, self.stream.delta).map_err(malformed)?.into(),
        };
        self.stream
            .agent
            .passwords
            .files
            .read_response(&self.stream.proxy, &message, self.stream.delta)
            .map_err(malformed)?;
        self.stream
            .update(|relay| relay.handle_response(&message, Instant::now().into_std()))
            .map_err(malformed)?;
        if !std::mem::replace(&mut self.had_response, true) {
            self.stream.registration.set_served(true);
            self.stream.agent.status.set_outage(None);
        }
        Ok(())
    }

    async fn idle(&mut self) {
        let report_changed = OptionFuture::from(self.reports.as_mut().map(ReportSubscription::changed));
        tokio::select! {
            biased;
            changed = self.changed.changed() => changed.unwrap_or_default(),
            Some(()) = report_changed => {}
            Some(()) = OptionFuture::from(self.member_reports.as_mut().map(ReportSender::changed)) => {}
        }
    }

    fn handle_closed(&mut self, end: &CallEnd) -> bool {
        if matches!(end.code, Some(Code::PermissionDenied | Code::Unauthenticated)) {
            self.stream.update(Relay::handle_denial);
        }
        self.close()
    }

    fn count(&mut self, event: UpstreamEvent) {
        self.stream.agent.status.count(event);
    }

    fn handle_outage(&mut self, causes: String) {
        self.stream.agent.status.set_outage(Some(causes));
        self.stream.use_cache("every server has failed");
    }
}

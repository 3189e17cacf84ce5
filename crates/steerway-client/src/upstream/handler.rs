use bytes::Bytes;
use steerway_net::Http2Connection;

use super::call::CallEnd;
use super::event::UpstreamEvent;

/// The xDS protocol's side of the streams that [`Upstream`](super::Upstream) opens, one after another.
pub trait StreamHandler: Send {
    fn handle_opened(&mut self, connection: &Http2Connection);
    /// The server has answered, and takes health reports among this stream's requests.
    fn enable_health_reports(&mut self) {}
    /// Called only when a request can be sent.
    fn poll_request(&mut self) -> Option<Vec<u8>>;
    /// An error ends the stream.
    fn handle_response(&mut self, message: Bytes) -> Result<(), String>;
    /// Ends when `poll_request` may have more. It must be safe to cancel.
    fn idle(&mut self) -> impl Future<Output = ()> + Send;
    /// Returns whether the stream delivered what was subscribed to.
    fn handle_closed(&mut self, ending: &CallEnd) -> bool;
    /// Every server has failed, each for the cause given.
    fn handle_outage(&mut self, causes: String);
    fn count(&mut self, event: UpstreamEvent);
}

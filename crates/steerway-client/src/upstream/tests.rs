use bytes::Bytes;
use steerway_net::DialTarget;
use tokio::runtime::Runtime;
use tokio::sync::Notify;

use super::*;

#[derive(Default)]
struct Recorder {
    opened: Arc<Notify>,
    is_answered: bool,
    events: Vec<String>,
}

impl StreamHandler for Recorder {
    fn handle_opened(&mut self, _: &Http2Connection) {
        self.opened.notify_one();
    }

    fn poll_request(&mut self) -> Option<Vec<u8>> {
        None
    }

    fn handle_response(&mut self, _: Bytes) -> Result<(), String> {
        Ok(())
    }

    async fn idle(&mut self) {
        std::future::pending().await
    }

    fn handle_closed(&mut self, ending: &CallEnd) -> bool {
        self.events.push(format!("closed: {}", ending.cause));
        self.is_answered
    }

    fn handle_outage(&mut self, causes: String) {
        self.events.push(format!("outage: {causes}"));
    }

    fn count(&mut self, event: UpstreamEvent) {
        self.events.push(format!("{event:?}"));
    }
}

/// As a program ends, one worker may drop the connection's task while another still polls the stream's.
#[test]
fn a_runtime_that_shuts_down_is_no_failure_of_the_server() {
    for is_answered in [true, false] {
        let (staying, ending) = (Runtime::new().unwrap(), Runtime::new().unwrap());
        let (address, _peer) = staying.block_on(testkit::net::mute_peer());
        let servers = StaticServers::new([DialTarget::Fixed(PeerAddress::Tcp(address))].into());
        let mut upstream = Upstream::new(
            Arc::new(servers),
            Dialer::for_servers(None),
            false,
            Default::default(),
            Default::default(),
        );
        let mut recorder = Recorder { is_answered, ..Recorder::default() };
        let opened = recorder.opened.clone();
        let mut run = Box::pin(upstream.run(&mut recorder));
        ending.block_on(testkit::within("the stream", async {
            tokio::select! {
                never = &mut run => match never {},
                () = opened.notified() => {}
            }
        }));
        drop(ending);

        let log = tempfile::NamedTempFile::new().unwrap();
        let subscriber = tracing_subscriber::fmt().with_writer(log.reopen().unwrap()).finish();
        tracing::subscriber::with_default(subscriber, || staying.block_on(async { run.now_or_never() }));
        assert_eq!(std::fs::read_to_string(log.path()).unwrap(), "");
        assert_eq!(recorder.events, [format!("closed: {RUNTIME_SHUTDOWN}")]);
    }
}

//! One HTTP/2 call, from h2 to the router and back.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use axum::body::Body;
use bytes::Bytes;
use h2::server::SendResponse;
use h2::{Reason, RecvStream, SendStream};
use http_body::{Body as _, Frame};
use tower::ServiceExt;

/// Releases flow-control window as soon as a chunk has been read.
struct RequestBody(RecvStream);

impl http_body::Body for RequestBody {
    type Data = Bytes;
    type Error = h2::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, h2::Error>>> {
        Poll::Ready(ready!(self.0.poll_data(cx)).map(|chunk| {
            let chunk = chunk?;
            self.0.flow_control().release_capacity(chunk.len())?;
            Ok(Frame::data(chunk))
        }))
    }
}

/// Sends the response's headers. The returned future sends the rest.
pub(super) async fn begin(
    router: axum::Router,
    request: http::Request<RecvStream>,
    mut respond: SendResponse<Bytes>,
) -> Result<Option<impl Future<Output = Result<(), h2::Error>>>, h2::Error> {
    let (head, body) = tokio::select! {
        biased;
        Ok(response) = router.oneshot(request.map(RequestBody)) => response.into_parts(),
        reason = poll_fn(|cx| respond.poll_reset(cx)) => return Err(reason?.into()),
    };
    let is_empty = body.is_end_stream();
    let stream = respond.send_response(http::Response::from_parts(head, ()), is_empty)?;
    let mut sender = ResponseSender { body, stream, waiting: None, is_overdrawn: false };
    Ok((!is_empty).then(|| poll_fn(move |cx| sender.poll(cx))))
}

struct ResponseSender {
    body: Body,
    stream: SendStream<Bytes>,
    waiting: Option<Frame<Bytes>>,
    /// The last chunk did not fit the client's window.
    is_overdrawn: bool,
}

impl ResponseSender {
    /// The body is polled only once all its earlier chunks but one fit the client's window.
    fn poll(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), h2::Error>> {
        if let Poll::Ready(reason) = self.stream.poll_reset(cx)? {
            return Poll::Ready(Err(reason.into()));
        }
        loop {
            // Trailers need no window. But h2 miscounts a stream that is dropped with data held back by one.
            if self.waiting.as_ref().is_some_and(|frame| frame.is_data() || self.is_overdrawn) {
                self.stream.reserve_capacity(1);
                while self.stream.capacity() == 0 {
                    ready!(self.stream.poll_capacity(cx)).ok_or(Reason::STREAM_CLOSED)??;
                }
            }
            match self.waiting.take().map(Frame::into_data) {
                Some(Ok(chunk)) => {
                    self.stream.reserve_capacity(chunk.len());
                    self.is_overdrawn = self.stream.capacity() < chunk.len();
                    self.stream.send_data(chunk, false)?;
                }
                Some(Err(last)) => {
                    return Poll::Ready(self.stream.send_trailers(last.into_trailers().unwrap_or_default()));
                }
                None => {}
            }
            match ready!(Pin::new(&mut self.body).poll_frame(cx)) {
                Some(Ok(frame)) => {
                    if frame.is_trailers() {
                        self.body = Body::empty();
                    }
                    self.waiting = Some(frame);
                }
                Some(Err(error)) => {
                    tracing::debug!(%error, "a response failed");
                    self.stream.send_reset(Reason::INTERNAL_ERROR);
                    return Poll::Ready(Ok(()));
                }
                None => return Poll::Ready(self.stream.send_data(Bytes::new(), true)),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;
    use std::time::Duration;

    use http_body_util::StreamBody;
    use tokio::time::timeout;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_response_that_ends_behind_a_closed_window_is_kept_until_its_connection_goes() {
        let (near, far) = tokio::io::duplex(1 << 20);
        let (client, server) = tokio::join!(h2::client::handshake(near), h2::server::handshake(far));
        let (mut client, connection) = client.unwrap();
        let mut server = server.unwrap();
        tokio::spawn(connection);
        let _unread = client.send_request(http::Request::post("http://x/").body(()).unwrap(), false).unwrap();
        let (request, respond) = server.accept().await.unwrap().unwrap();

        let router = axum::Router::new().fallback(async || {
            let frames = [Frame::data(Bytes::from(vec![0; 100_000])), Frame::trailers(Default::default())];
            Body::new(StreamBody::new(futures_util::stream::iter(frames.map(Ok::<_, Infallible>))))
        });
        let sending = tokio::spawn(begin(router, request, respond).await.unwrap().unwrap());
        timeout(Duration::from_secs(1), server.accept()).await.unwrap_err();
        drop(server);
        sending.await.unwrap().unwrap_err();
    }
}

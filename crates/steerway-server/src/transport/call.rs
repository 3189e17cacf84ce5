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

/// Gives the client room for more as soon as a chunk has been taken.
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

/// Sends the head of the response. What is returned sends the rest.
pub(super) async fn begin(
    router: axum::Router,
    request: http::Request<RecvStream>,
    mut respond: SendResponse<Bytes>,
) -> Result<Option<impl Future<Output = Result<(), h2::Error>>>, h2::Error> {
    let (head, mut body) = tokio::select! {
        biased;
        Ok(response) = router.oneshot(request.map(RequestBody)) => response.into_parts(),
        reason = poll_fn(|cx| respond.poll_reset(cx)) => return Err(reason?.into()),
    };
    let is_empty = body.is_end_stream();
    let (mut stream, mut waiting) =
        (respond.send_response(http::Response::from_parts(head, ()), is_empty)?, None);
    Ok((!is_empty).then(|| poll_fn(move |cx| poll_send(&mut body, &mut waiting, &mut stream, cx))))
}

/// The body is polled only once all its earlier chunks but one fit the client's window.
fn poll_send(
    body: &mut Body,
    waiting: &mut Option<Bytes>,
    stream: &mut SendStream<Bytes>,
    cx: &mut Context<'_>,
) -> Poll<Result<(), h2::Error>> {
    if let Poll::Ready(reason) = stream.poll_reset(cx)? {
        return Poll::Ready(Err(reason.into()));
    }
    loop {
        if waiting.is_some() {
            stream.reserve_capacity(1);
            while stream.capacity() == 0 {
                ready!(stream.poll_capacity(cx)).ok_or(Reason::STREAM_CLOSED)??;
            }
            stream.send_data(waiting.take().unwrap_or_default(), false)?;
        }
        match ready!(Pin::new(&mut *body).poll_frame(cx)).map(|frame| frame.map(Frame::into_data)) {
            Some(Ok(Ok(chunk))) => *waiting = Some(chunk),
            Some(Ok(Err(last))) => {
                return Poll::Ready(stream.send_trailers(last.into_trailers().unwrap_or_default()));
            }
            Some(Err(error)) => {
                tracing::debug!(%error, "a response failed");
                stream.send_reset(Reason::INTERNAL_ERROR);
                return Poll::Ready(Ok(()));
            }
            None => return Poll::Ready(stream.send_data(Bytes::new(), true)),
        }
    }
}

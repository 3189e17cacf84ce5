//! Unary gRPC calls whose answer is bare text, as a [`Backend`](crate::backend::Backend) gives it.

use std::convert::Infallible;
use std::time::Duration;

use bytes::{Buf, BufMut, Bytes};
use futures_util::future::BoxFuture;
use tonic::body::Body;
use tonic::client::GrpcService;
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::codegen::{Service, StdError};
use tonic::{Request, Status};

#[derive(Clone, Copy)]
struct TextCodec;

impl Codec for TextCodec {
    type Encode = String;
    type Decode = String;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for TextCodec {
    type Item = String;
    type Error = Status;

    fn encode(&mut self, text: String, out: &mut EncodeBuf<'_>) -> Result<(), Status> {
        out.put_slice(text.as_bytes());
        Ok(())
    }
}

impl Decoder for TextCodec {
    type Item = String;
    type Error = Status;

    fn decode(&mut self, message: &mut DecodeBuf<'_>) -> Result<Option<String>, Status> {
        Ok(Some(String::from_utf8_lossy(&message.copy_to_bytes(message.remaining())).into_owned()))
    }
}

/// Calls `/shop.Checkout/METHOD`.
pub async fn call<C>(
    channel: C,
    method: &str,
    headers: &[(&str, &str)],
    deadline: Duration,
) -> Result<String, Status>
where
    C: GrpcService<
            Body,
            ResponseBody: tonic::codegen::Body<Data = Bytes, Error: Into<StdError>> + Send + 'static,
        >,
{
    let mut request = Request::new(String::new());
    request.set_timeout(deadline);
    for (name, value) in headers {
        request
            .metadata_mut()
            .append(name.parse::<tonic::metadata::AsciiMetadataKey>().unwrap(), value.parse().unwrap());
    }
    let mut client = tonic::client::Grpc::new(channel);
    client.ready().await.map_err(|error| Status::from_error(error.into()))?;
    let path = format!("/shop.Checkout/{method}").parse().unwrap();
    Ok(client.unary(request, path, TextCodec).await?.into_inner())
}

/// A service that answers every method with what the function makes of the request. `x-delay-ms` delays the answer.
#[derive(Clone)]
pub struct TextService<F>(pub F);

impl<F: Fn(&http::Request<Body>) -> String> Service<http::Request<Body>> for TextService<F> {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut std::task::Context<'_>) -> std::task::Poll<Result<(), Infallible>> {
        Ok(()).into()
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        let answer = FixedAnswer(self.0(&request));
        let delay =
            request.headers().get("x-delay-ms").map(|millis| millis.to_str().unwrap().parse().unwrap());
        Box::pin(async move {
            if let Some(millis) = delay {
                tokio::time::sleep(Duration::from_millis(millis)).await;
            }
            Ok(tonic::server::Grpc::new(TextCodec).unary(answer, request).await)
        })
    }
}

impl<F> tonic::server::NamedService for TextService<F> {
    const NAME: &'static str = "shop.Checkout";
}

struct FixedAnswer(String);

impl tonic::server::UnaryService<String> for FixedAnswer {
    type Response = String;
    type Future = std::future::Ready<Result<tonic::Response<String>, Status>>;

    fn call(&mut self, _: Request<String>) -> Self::Future {
        std::future::ready(Ok(tonic::Response::new(std::mem::take(&mut self.0))))
    }
}

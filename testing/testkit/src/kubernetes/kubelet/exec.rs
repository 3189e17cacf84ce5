//! `pods/exec`. The connection is handed to a Go program, which speaks SPDY on it and runs the command.

use std::os::fd::OwnedFd;
use std::process::Command;

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use percent_encoding::percent_decode_str;
use tokio::net::UnixStream;

use super::node::{Image, NodeState};
use super::sandbox::enter;
use crate::process::peer;

/// For `/exec/NAMESPACE/POD/CONTAINER`. The command's first word names an image.
pub(super) fn answer(
    node: &NodeState,
    pod: &str,
    request: Request<Incoming>,
) -> http::Result<Response<Full<Bytes>>> {
    let parameters = request.uri().query().unwrap_or_default().split('&');
    let decode = |word: &str| percent_decode_str(&word.replace('+', " ")).decode_utf8_lossy().into_owned();
    let mut words = parameters.filter_map(|one| one.strip_prefix("command=")).map(decode);
    let image = words.next().and_then(|name| node.images.iter().find(|(own, _)| *own == name));
    let (Some((_, Image::Program(program))), Some(sandbox)) =
        (image, node.sandboxes.lock().get(pod).copied())
    else {
        return Response::builder().status(404).body(Full::default());
    };
    let mut command = Command::new(peer("conformance", "STEERWAY_TEST_EXEC"));
    command.args(enter(sandbox)).arg(program).args(words);
    tokio::spawn(async move {
        let mut upgraded = TokioIo::new(hyper::upgrade::on(request).await.unwrap());
        let (mut near, far) = UnixStream::pair().unwrap();
        command.stdin(OwnedFd::from(far.into_std().unwrap()));
        let _child = tokio::process::Command::from(command).kill_on_drop(true).spawn().unwrap();
        // The API server may close first.
        drop(tokio::io::copy_bidirectional(&mut upgraded, &mut near).await);
    });
    let headers = [
        ("connection", "Upgrade"),
        ("upgrade", "SPDY/3.1"),
        ("x-stream-protocol-version", "v4.channel.k8s.io"),
    ];
    headers
        .into_iter()
        .fold(Response::builder().status(101), |all, (name, value)| all.header(name, value))
        .body(Full::default())
}

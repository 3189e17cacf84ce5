//! A gRPC server that answers every call with its own address.

use std::net::IpAddr;

use anyhow::Result;
use bytes::Bytes;
use steerway_net::Io;
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

use crate::network::SimHost;

pub(crate) const PORT: u16 = 9000;
pub(crate) const HEADER: &str = "x-backend";

pub(crate) fn zone(ip: &IpAddr) -> &'static str {
    if matches!(ip, IpAddr::V4(ip) if ip.to_bits().is_multiple_of(2)) { "a" } else { "b" }
}

pub(crate) fn start(host: &SimHost) -> AbortOnDropHandle<()> {
    let listener = host.listen((host.ip, PORT).into());
    let ip = host.ip;
    AbortOnDropHandle::new(tokio::spawn(async move {
        let mut connections = JoinSet::new();
        while let Ok((socket, _)) = listener.accept().await {
            connections.spawn(serve(socket, ip));
        }
    }))
}

async fn serve(socket: Box<dyn Io>, ip: IpAddr) -> Result<()> {
    let mut connection = h2::server::Builder::new().handshake::<_, Bytes>(socket).await?;
    while let Some((_, mut respond)) = connection.accept().await.transpose()? {
        let head = http::Response::builder()
            .header("content-type", "application/grpc")
            .header(HEADER, ip.to_string());
        // The caller may have given up.
        if let Ok(mut body) = respond.send_response(head.body(())?, false) {
            body.send_trailers([("grpc-status".parse()?, 0.into())].into_iter().collect())?;
        }
    }
    Ok(())
}

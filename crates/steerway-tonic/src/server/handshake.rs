//! What comes before HTTP/2 on an accepted connection: TLS, and the client's preface.

use std::io::{self, Cursor};
use std::sync::Arc;

use rustls::ServerConfig;
use rustls::server::WebPkiClientVerifier;
use rustls::sign::SingleCertAndKey;
use steerway_net::{Io, NameCheck, crypto_provider};
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;

use crate::resources::{DownstreamTls, PeerNames};

const PREFACE: &[u8; 24] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";

/// Returns the connection, and the client's names if it has TLS.
pub(super) async fn accept(
    socket: TcpStream,
    tls: Option<&DownstreamTls>,
) -> io::Result<(impl Io + use<>, Option<PeerNames>)> {
    socket.set_nodelay(true)?;
    let (mut io, names): (Box<dyn Io>, _) = match tls {
        None => (Box::new(socket), None),
        Some(tls) => {
            let config = tls_config(tls).await.map_err(io::Error::other)?;
            let stream = tokio_rustls::TlsAcceptor::from(Arc::new(config)).accept(socket).await?;
            let leaf = stream.get_ref().1.peer_certificates().and_then(<[_]>::first);
            let names = match leaf.zip(tls.clients.as_ref()) {
                Some((leaf, (_, sans))) => sans.check(leaf).and_then(|()| PeerNames::of(leaf)),
                None => Ok(PeerNames::default()),
            };
            (Box::new(stream), Some(names.map_err(io::Error::other)?))
        }
    };
    // hyper would wait for the preface for ever.
    let mut start = [0; PREFACE.len()];
    io.read_exact(&mut start).await?;
    if start != *PREFACE {
        return Err(io::Error::other("it does not speak HTTP/2, or it uses TLS where the listener has none"));
    }
    let (reader, writer) = tokio::io::split(io);
    Ok((tokio::io::join(Cursor::new(start).chain(reader), writer), names))
}

async fn tls_config(tls: &DownstreamTls) -> Result<ServerConfig, String> {
    let provider = crypto_provider();
    let verifier = match &tls.clients {
        None => WebPkiClientVerifier::no_client_auth(),
        Some((trust, _)) => {
            let builder = WebPkiClientVerifier::builder_with_provider(trust.roots().await?, provider.clone());
            let builder =
                if tls.requires_client_certificate { builder } else { builder.allow_unauthenticated() };
            builder.build().map_err(|error| error.to_string())?
        }
    };
    let identity = tls.identity.identity().await?.ok_or("the server has no certificate")?;
    let mut config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|error| error.to_string())?
        .with_client_cert_verifier(verifier)
        .with_cert_resolver(Arc::new(SingleCertAndKey::from(identity)));
    config.alpn_protocols = vec![b"h2".into()];
    // Each connection has its own configuration, so no session can be resumed.
    config.send_tls13_tickets = 0;
    Ok(config)
}

//! `steerway-server` as a contestant, with its defaults. It takes the same commands as `testkit/go/rival`.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use futures_util::future::BoxFuture;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use steerway_net::Io;
use steerway_server::internal::{self, Handshake, PeerIdentity, ServerPort};
use steerway_server::{Batch, Server, Store};
use tokio::net::TcpSocket;

use super::content::{ResourceKind, Revision};

#[derive(clap::Args)]
pub(crate) struct SteerwayServer {
    #[arg(long)]
    services: usize,
    /// The path of a .crt and a .key, without the ending
    #[arg(long)]
    identity: Option<PathBuf>,
}

struct TlsHandshake(tokio_rustls::TlsAcceptor);

impl Handshake for TlsHandshake {
    fn accept(
        &self,
        socket: Box<dyn Io>,
        _: std::net::SocketAddr,
    ) -> BoxFuture<'_, io::Result<(Box<dyn Io>, PeerIdentity)>> {
        Box::pin(async {
            Ok((Box::new(self.0.accept(socket).await?) as Box<dyn Io>, PeerIdentity::default()))
        })
    }
}

fn tls(identity: &Path) -> Result<Arc<dyn Handshake>> {
    let mut config =
        rustls::ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(
                vec![CertificateDer::from_pem_file(identity.with_extension("crt"))?],
                PrivateKeyDer::from_pem_file(identity.with_extension("key"))?,
            )?;
    config.alpn_protocols = vec![b"h2".into()];
    Ok(Arc::new(TlsHandshake(Arc::new(config).into())))
}

impl SteerwayServer {
    pub(crate) fn run(self) -> Result<()> {
        // The program has a subscriber too. Without any, every span of h2 falls back on the `log` crate.
        tracing::subscriber::set_global_default(tracing::subscriber::NoSubscriber::new())?;
        let runtime = tokio::runtime::Runtime::new()?;
        let store = Store::new();
        let publish = |revisions: &mut dyn Iterator<Item = Revision>| {
            let mut batch = Batch::new();
            for revision in revisions {
                batch.put(revision.to_resource()?);
            }
            anyhow::Ok(store.publish(batch))
        };
        publish(
            &mut (0..self.services)
                .flat_map(|service| ResourceKind::ALL.map(|kind| Revision { kind, service, number: 1 })),
        )?;
        let _entered = runtime.enter();
        let socket = TcpSocket::new_v4()?;
        socket.bind(([127, 0, 0, 1], 0).into())?;
        let listener = socket.listen(u16::MAX.into())?;
        eprintln!("listening {}", listener.local_addr()?);
        let port = ServerPort {
            listener: Box::new(listener),
            handshake: self.identity.as_deref().map(tls).transpose()?,
            extend: Box::new(|router| router),
        };
        let server = Server::builder(store.clone()).build();
        runtime.spawn(async move { internal::serve(&server, vec![port], std::future::pending()).await });

        let mut input = BufReader::with_capacity(64 << 10, io::stdin());
        let mut line = String::new();
        let mut changes = HashMap::new();
        while input.read_line(&mut line)? > 0 {
            changes.extend(
                Revision::from_command(&std::mem::take(&mut line))
                    .map(|change| ((change.kind, change.service), change)),
            );
            if !input.buffer().contains(&b'\n') {
                publish(&mut changes.drain().map(|(_, change)| change))?;
            }
        }
        Ok(())
    }
}

//! The suggested fix for a server that cannot be used.

use steerway_net::{ConnectError, ConnectErrorKind, ConnectStage};
use tonic::Code;

pub fn for_connect_error(error: &ConnectError) -> &'static str {
    match (error.kind, error.stage) {
        (ConnectErrorKind::Refused, _) => {
            "start the server, or check that it listens on this address; for Steerway, that is --listen"
        }
        (ConnectErrorKind::Silent, ConnectStage::Socket) => {
            "check the address, that its host is up, and that no route or firewall drops the packets"
        }
        (ConnectErrorKind::Silent, _) => {
            "the connection was accepted, so check for a stuck server, or a proxy in between"
        }
        (ConnectErrorKind::UnknownCa, _) => "set --tls-ca to the CA that signed the server's certificate",
        (ConnectErrorKind::OutOfDate, _) => "renew the server's certificate, or correct this machine's clock",
        (ConnectErrorKind::WrongName, _) => {
            "set --tls-server-name to a name in every server's certificate, or leave it out and have each certificate name its own address"
        }
        (ConnectErrorKind::UnfitCertificate, _) => {
            "check that the server's certificate has CA:FALSE and the usage serverAuth, and is signed by the CA"
        }
        (ConnectErrorKind::NotTls, _) => "leave out --tls-ca, or give the server --tls-cert and --tls-key",
        (ConnectErrorKind::WantsTls, _) => "add --tls-ca, with the CA that signed the server's certificate",
        (ConnectErrorKind::CertificateRequired, _) => {
            "add --tls-cert and --tls-key, with a certificate from the server's --tls-client-ca"
        }
        (ConnectErrorKind::CertificateRefused, _) => {
            "--tls-cert must be in date, allow client authentication, and come from the server's --tls-client-ca"
        }
        (ConnectErrorKind::Other, ConnectStage::Socket) => {
            "check the address and the route to it; for a Unix socket, that it exists and this user may write to it"
        }
        (ConnectErrorKind::Other, _) => "check that this is the server's xDS port, and whether it has TLS",
    }
}

pub fn for_status(code: Option<Code>) -> &'static str {
    match code {
        Some(Code::ResourceExhausted) => {
            "list more servers, add a replica, or raise the server's limit; for streams, Steerway's is --max-streams"
        }
        Some(Code::PermissionDenied | Code::Unauthenticated) => {
            "check that this port serves this kind of client, and that the server allows its credentials for this node"
        }
        Some(Code::Unimplemented) => "check that this is the xDS port of the right server",
        _ => "look at the server's log",
    }
}

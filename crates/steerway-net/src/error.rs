//! Why a connection could not be made.

use std::{fmt, io};

use rustls::{AlertDescription as Alert, CertificateError};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ConnectStage {
    Socket,
    Tls,
    Http2,
}

/// The kinds of error that need different fixes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ConnectErrorKind {
    Refused,
    Silent,
    UnknownCa,
    /// The certificate has expired, or is not valid yet.
    OutOfDate,
    WrongName,
    /// The certificate is not a server's, such as a CA's own.
    UnfitCertificate,
    /// TLS was spoken to a port that has none.
    NotTls,
    /// Plain text was spoken to a port that has TLS.
    WantsTls,
    CertificateRequired,
    CertificateRefused,
    Other,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ConnectError {
    pub stage: ConnectStage,
    pub kind: ConnectErrorKind,
    pub cause: String,
}

impl ConnectError {
    pub(super) fn new(stage: ConnectStage, error: &io::Error) -> Self {
        let inner = error.get_ref();
        if let Some(known) = inner.and_then(|inner| inner.downcast_ref::<Self>()) {
            return known.clone();
        }
        if let Some(tls) = inner.and_then(|inner| inner.downcast_ref()) {
            return Self::of_tls(tls);
        }
        let kind = match error.kind() {
            io::ErrorKind::ConnectionRefused => ConnectErrorKind::Refused,
            io::ErrorKind::TimedOut => ConnectErrorKind::Silent,
            _ => ConnectErrorKind::Other,
        };
        Self {
            stage,
            kind,
            cause: format!("{}{error}", if stage == ConnectStage::Tls { "TLS: " } else { "" }),
        }
    }

    /// In TLS 1.3 a server refuses a client's certificate after the client's handshake has ended.
    pub(super) fn of_tls(error: &rustls::Error) -> Self {
        use CertificateError::*;
        use rustls::Error::{AlertReceived, InvalidCertificate, InvalidMessage};

        let (kind, cause) = match error {
            InvalidCertificate(UnknownIssuer | BadSignature) => {
                (ConnectErrorKind::UnknownCa, "its certificate is signed by an unknown CA".into())
            }
            InvalidCertificate(Expired | ExpiredContext { .. }) => {
                (ConnectErrorKind::OutOfDate, "its certificate has expired".into())
            }
            InvalidCertificate(NotValidYet | NotValidYetContext { .. }) => {
                (ConnectErrorKind::OutOfDate, "its certificate is not valid yet".into())
            }
            InvalidCertificate(NotValidForName | NotValidForNameContext { .. }) => {
                (ConnectErrorKind::WrongName, error.to_string())
            }
            InvalidCertificate(reason) => {
                (ConnectErrorKind::UnfitCertificate, format!("its certificate is not accepted: {reason}"))
            }
            InvalidMessage(_) => (ConnectErrorKind::NotTls, "its answer is not valid TLS".into()),
            AlertReceived(Alert::CertificateRequired) => {
                (ConnectErrorKind::CertificateRequired, "it requires a client certificate".into())
            }
            AlertReceived(
                alert @ (Alert::UnknownCA
                | Alert::BadCertificate
                | Alert::CertificateExpired
                | Alert::CertificateUnknown
                | Alert::UnsupportedCertificate
                | Alert::DecryptError
                | Alert::AccessDenied),
            ) => (
                ConnectErrorKind::CertificateRefused,
                format!("it refuses this client's certificate ({alert:?})"),
            ),
            _ => (ConnectErrorKind::Other, error.to_string()),
        };
        // A certificate's names are the peer's own text.
        Self {
            stage: ConnectStage::Tls,
            kind,
            cause: format!("TLS: {}", cause.replace(char::is_control, "?")),
        }
    }

    /// Whether the error comes from settings, so that retrying will not fix it.
    pub fn is_misconfiguration(&self) -> bool {
        !matches!(self.kind, ConnectErrorKind::Refused | ConnectErrorKind::Silent | ConnectErrorKind::Other)
    }
}

impl fmt::Display for ConnectError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cause.fmt(f)
    }
}

impl std::error::Error for ConnectError {}

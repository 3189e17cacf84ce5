//! Why a connection could not be made.

use std::{fmt, io};

use rustls::{AlertDescription as Alert, CertificateError};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Socket,
    Tls,
    Http2,
}

/// The kinds of failure that have different mends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    Refused,
    Silent,
    UnknownCa,
    /// Expired, or not valid yet.
    OutOfDate,
    WrongName,
    /// Such as a CA's own.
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
pub struct Failure {
    pub step: Step,
    pub fault: Fault,
    pub cause: String,
}

impl Failure {
    pub(super) fn new(step: Step, error: &io::Error) -> Self {
        let inner = error.get_ref();
        if let Some(known) = inner.and_then(|inner| inner.downcast_ref::<Self>()) {
            return known.clone();
        }
        if let Some(tls) = inner.and_then(|inner| inner.downcast_ref()) {
            return Self::of_tls(tls);
        }
        let fault = match error.kind() {
            io::ErrorKind::ConnectionRefused => Fault::Refused,
            io::ErrorKind::TimedOut => Fault::Silent,
            _ => Fault::Other,
        };
        Self { step, fault, cause: format!("{}{error}", if step == Step::Tls { "TLS: " } else { "" }) }
    }

    /// In TLS 1.3 a server refuses a client's certificate after the client's handshake has ended.
    pub(super) fn of_tls(error: &rustls::Error) -> Self {
        use CertificateError::*;
        use rustls::Error::{AlertReceived, InvalidCertificate, InvalidMessage};

        let (fault, cause) = match error {
            InvalidCertificate(UnknownIssuer | BadSignature) => {
                (Fault::UnknownCa, "its certificate is signed by an unknown CA".into())
            }
            InvalidCertificate(Expired | ExpiredContext { .. }) => {
                (Fault::OutOfDate, "its certificate has expired".into())
            }
            InvalidCertificate(NotValidYet | NotValidYetContext { .. }) => {
                (Fault::OutOfDate, "its certificate is not valid yet".into())
            }
            InvalidCertificate(NotValidForName | NotValidForNameContext { .. }) => {
                (Fault::WrongName, error.to_string())
            }
            InvalidCertificate(flaw) => {
                (Fault::UnfitCertificate, format!("its certificate is not fit for a server: {flaw}"))
            }
            InvalidMessage(_) => (Fault::NotTls, "it does not speak TLS".into()),
            AlertReceived(Alert::CertificateRequired) => {
                (Fault::CertificateRequired, "it requires a client certificate".into())
            }
            AlertReceived(
                alert @ (Alert::UnknownCA
                | Alert::BadCertificate
                | Alert::CertificateExpired
                | Alert::CertificateUnknown
                | Alert::UnsupportedCertificate
                | Alert::DecryptError
                | Alert::AccessDenied),
            ) => (Fault::CertificateRefused, format!("it refuses this client's certificate ({alert:?})")),
            _ => (Fault::Other, error.to_string()),
        };
        // A certificate's names are the peer's own text.
        Self { step: Step::Tls, fault, cause: format!("TLS: {}", cause.replace(char::is_control, "?")) }
    }

    /// Whether it comes from settings, so that waiting will not mend it.
    pub(crate) fn is_misconfiguration(&self) -> bool {
        !matches!(self.fault, Fault::Refused | Fault::Silent | Fault::Other)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cause.fmt(f)
    }
}

impl std::error::Error for Failure {}

//! TLS on the xDS port, and the expiry of certificates.

mod acceptor;
mod expiry;
mod validity;

pub(crate) use self::acceptor::Acceptor;
pub(crate) use self::expiry::ExpiryCollector;

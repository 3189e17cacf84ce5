//! TLS on the xDS port, and what certificates say.

mod acceptor;
mod expiry;
mod validity;

pub(crate) use self::acceptor::Acceptor;
pub(crate) use self::expiry::Expiry;

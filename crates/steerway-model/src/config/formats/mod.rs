//! The formats that several keys share.

mod containers;
mod files;
mod http;
mod names;
mod scalars;

pub use self::containers::{List, MapOf, Spanned, Toggle, WithSpan};
pub use self::files::{CertificateFile, CrlFile, File, KeyFile, Loaded};
pub use self::http::{
    CookieName, HeaderName, HeaderValue, HostName, MatchedHeader, Method, Regex, SocketAddress, UrlHost,
    UrlPath,
};
pub use self::names::{Identifier, ServiceName};
pub use self::scalars::{
    Boolean, ByteSize, Choice, DurationOrZero, NonZeroDuration, Number, OneOf, Percent, Text,
};

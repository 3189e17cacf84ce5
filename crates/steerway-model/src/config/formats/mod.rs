//! The formats that several keys share.

mod containers;
mod http;
mod names;
mod scalars;

pub use self::containers::{List, MapOf, Spanned, Toggle, WithSpan};
pub use self::http::{HeaderValue, HostName, MatchedHeader, Method, Regex, SocketAddress, UrlHost, UrlPath};
pub use self::names::{Identifier, ServiceName};
pub use self::scalars::{Boolean, Choice, DurationOrZero, NonZeroDuration, Number, OneOf, Percent, Text};

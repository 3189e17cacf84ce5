pub mod access_log;
pub mod addresses;
pub mod affinity;
pub mod answer_reports;
pub mod attempts;
pub mod authorization;
pub mod basic_auth;
pub mod body_limit;
pub mod client_address;
pub mod client_identity;
pub mod compression;
pub mod concurrency_limit;
pub mod connection_options;
pub mod cookie_rewrite;
pub mod cors;
pub mod cors_headers;
pub mod cors_patterns;
pub mod error_pages;
pub mod error_service;
pub mod exemptions;
pub mod external_auth;
pub mod forward_auth;
pub mod forwarded_headers;
pub mod grpc_web;
pub mod header_templates;
pub mod headers;
pub mod idle_timeout;
pub mod intentions;
pub mod internal_redirect;
pub mod jwt;
pub mod mirror;
pub mod mutual_tls;
pub mod oidc;
pub mod password_login;
pub mod prefer_zone;
pub mod rate_limit;
pub mod raw;
pub mod redirects;
pub mod refusals;
pub mod request_hash;
pub mod response_rewrite;
pub mod retry;
pub mod rewrite;
pub mod slow_start;
pub mod sticky;
pub mod timeout;
pub mod tracing;
pub mod upstream_proxy_protocol;

use crate::erased::{AnyPolicy, register};

/// Every policy. They are applied, and listed in the JSON Schema, in this order.
pub(crate) static REGISTRY: &[&dyn AnyPolicy] = &[
    register::<timeout::Timeout>(),
    register::<retry::Retry>(),
    register::<idle_timeout::IdleTimeout>(),
    register::<headers::RequestHeaders>(),
    register::<headers::ResponseHeaders>(),
    register::<rewrite::Rewrite>(),
    register::<rewrite::HostFromHeader>(),
    register::<internal_redirect::InternalRedirect>(),
    register::<mirror::Mirrors>(),
    register::<grpc_web::GrpcWeb>(),
    register::<cors::Cors>(),
    register::<cors_patterns::CorsPatterns>(),
    register::<addresses::AllowIps>(),
    register::<addresses::DenyIps>(),
    register::<basic_auth::BasicAuth>(),
    register::<oidc::Oidc>(),
    register::<jwt::Jwt>(),
    register::<external_auth::ExternalAuth>(),
    register::<rate_limit::RateLimits>(),
    register::<rate_limit::descriptors::DescriptorLimits>(),
    register::<body_limit::MaxRequestBody>(),
    register::<compression::Compression>(),
    register::<compression::Compressor>(),
    register::<sticky::Sticky>(),
    register::<request_hash::RequestHash>(),
    register::<attempts::SilenceLimits>(),
    register::<attempts::IdempotentRetries>(),
    register::<forwarded_headers::ForwardedHeaders>(),
    register::<header_templates::HeaderTemplates>(),
    register::<response_rewrite::ResponseRewrite>(),
    register::<redirects::RedirectUrl>(),
    register::<cors_headers::CorsHeaders>(),
    register::<exemptions::Exemptions>(),
    register::<client_identity::ClientIdentity>(),
    register::<password_login::PasswordLogin>(),
    register::<concurrency_limit::ConcurrencyLimit>(),
    register::<forward_auth::ForwardAuth>(),
    register::<refusals::RateLimitStatus>(),
    register::<refusals::RateLimitHeaders>(),
    register::<body_limit::BufferedBody>(),
    register::<affinity::CookieAffinity>(),
    register::<error_service::ErrorService>(),
    register::<error_pages::ErrorPages>(),
    register::<cookie_rewrite::CookieRewrite>(),
    register::<access_log::AccessLog>(),
    register::<answer_reports::AnswerReports>(),
    register::<tracing::Tracing>(),
    register::<client_address::ProxyProtocol>(),
    register::<client_address::TrustedProxies>(),
    register::<connection_options::ConnectionOptions>(),
    register::<slow_start::SlowStart>(),
    register::<slow_start::SlowStartCurve>(),
    register::<upstream_proxy_protocol::UpstreamProxyProtocol>(),
    register::<prefer_zone::PreferZone>(),
    register::<authorization::Authorization>(),
    register::<intentions::Intentions>(),
    register::<mutual_tls::MutualTls>(),
    // Last, so that they change all that the others have set.
    register::<raw::RoutePatch>(),
    register::<raw::ListenerPatch>(),
    register::<raw::ClusterPatch>(),
];

//! Contour's objects, as the API server sends them.

use std::collections::BTreeMap;

use crate::wire::structs;

structs! {
    ProxySpec {
        virtualhost: Option<VirtualHost>,
        routes: Vec<Route>,
        tcpproxy: Option<TcpProxy>,
        includes: Vec<Include>,
        ingress_class_name: String,
    }
    Include { name: String, namespace: String, conditions: Vec<MatchCondition> }
    MatchCondition {
        prefix: String,
        exact: String,
        regex: String,
        header: Option<HeaderCondition>,
        query_parameter: Option<ParameterCondition>,
    }
    HeaderCondition {
        name: String,
        present: bool,
        notpresent: bool,
        contains: String,
        notcontains: String,
        ignore_case: bool,
        exact: String,
        notexact: String,
        regex: String,
        treat_missing_as_empty: bool,
    }
    ParameterCondition {
        name: String,
        exact: String,
        prefix: String,
        suffix: String,
        regex: String,
        contains: String,
        ignore_case: bool,
        present: bool,
    }

    VirtualHost {
        fqdn: String,
        tls: Option<Tls>,
        authorization: Option<Authorization>,
        cors_policy: Option<CorsPolicy>,
        rate_limit_policy: RateLimitPolicy,
        jwt_providers: Vec<JwtProvider>,
        ip_allow_policy: Vec<IpRule>,
        ip_deny_policy: Vec<IpRule>,
    }
    Tls {
        secret_name: String,
        minimum_protocol_version: String,
        maximum_protocol_version: String,
        passthrough: bool,
        client_validation: Option<DownstreamValidation>,
        enable_fallback_certificate: bool,
    }
    DownstreamValidation {
        ca_secret: String,
        skip_client_cert_validation: bool,
        forward_client_certificate: Option<CertificateDetails>,
        crl_secret: String,
        crl_only_verify_leaf_cert: bool,
        optional_client_certificate: bool,
    }
    CertificateDetails { subject: bool, cert: bool, chain: bool, dns: bool, uri: bool }
    Authorization {
        extension_ref: ExtensionRef,
        auth_policy: Option<AuthPolicy>,
        response_timeout: String,
        fail_open: bool,
        with_request_body: Option<BodySettings>,
    }
    ExtensionRef { api_version: String, namespace: String, name: String }
    AuthPolicy { disabled: bool, context: BTreeMap<String, String> }
    BodySettings { max_request_bytes: u32, allow_partial_message: bool, pack_as_bytes: bool }
    CorsPolicy {
        allow_credentials: bool,
        allow_origin: Vec<String>,
        allow_methods: Vec<String>,
        allow_headers: Vec<String>,
        expose_headers: Vec<String>,
        max_age: String,
        allow_private_network: bool,
    }
    JwtProvider {
        name: String,
        default: bool,
        issuer: String,
        audiences: Vec<String>,
        #[serde(rename = "remoteJWKS")]
        remote_jwks: RemoteJwks,
        #[serde(rename = "forwardJWT")]
        forward_jwt: bool,
    }
    RemoteJwks {
        uri: String,
        validation: Option<UpstreamValidation>,
        timeout: String,
        cache_duration: String,
        dns_lookup_family: String,
    }
    IpRule { source: String, cidr: String }

    RateLimitPolicy { local: Option<LocalRateLimit>, global: Option<GlobalRateLimit> }
    LocalRateLimit {
        requests: u32,
        unit: String,
        burst: u32,
        response_status_code: u16,
        response_headers_to_add: Vec<HeaderValue>,
    }
    GlobalRateLimit { disabled: bool, descriptors: Vec<Descriptor> }
    Descriptor { entries: Vec<DescriptorEntry> }
    DescriptorEntry {
        generic_key: Option<GenericKey>,
        request_header: Option<HeaderDescriptor>,
        request_header_value_match: Option<HeaderMatchDescriptor>,
        remote_address: Option<RemoteAddress>,
    }
    GenericKey { key: String, value: String }
    HeaderDescriptor { header_name: String, descriptor_key: String }
    HeaderMatchDescriptor { headers: Vec<HeaderCondition>, expect_match: Option<bool>, value: String }
    RemoteAddress {}

    Route {
        conditions: Vec<MatchCondition>,
        services: Vec<Service>,
        enable_websockets: bool,
        permit_insecure: bool,
        auth_policy: Option<AuthPolicy>,
        timeout_policy: TimeoutPolicy,
        retry_policy: Option<RetryPolicy>,
        health_check_policy: Option<HttpHealthCheck>,
        load_balancer_policy: LoadBalancerPolicy,
        path_rewrite_policy: PathRewritePolicy,
        request_headers_policy: HeadersPolicy,
        response_headers_policy: HeadersPolicy,
        cookie_rewrite_policies: Vec<CookieRewritePolicy>,
        rate_limit_policy: RateLimitPolicy,
        request_redirect_policy: Option<RedirectPolicy>,
        direct_response_policy: Option<DirectResponsePolicy>,
        internal_redirect_policy: Option<InternalRedirectPolicy>,
        jwt_verification_policy: JwtVerificationPolicy,
        ip_allow_policy: Vec<IpRule>,
        ip_deny_policy: Vec<IpRule>,
    }
    Service {
        name: String,
        port: i64,
        health_port: i64,
        protocol: Option<String>,
        weight: u32,
        validation: Option<UpstreamValidation>,
        mirror: bool,
        request_headers_policy: HeadersPolicy,
        response_headers_policy: HeadersPolicy,
        cookie_rewrite_policies: Vec<CookieRewritePolicy>,
        slow_start_policy: Option<SlowStartPolicy>,
    }
    UpstreamValidation { ca_secret: String, subject_name: String, subject_names: Vec<String> }
    SlowStartPolicy { window: String, aggression: String, min_weight_percent: Option<u32> }
    TimeoutPolicy { response: String, idle: String, idle_connection: String }
    RetryPolicy { count: i64, per_try_timeout: String, retry_on: Vec<String>, retriable_status_codes: Vec<u32> }
    HttpHealthCheck {
        path: String,
        host: String,
        interval_seconds: u32,
        timeout_seconds: u32,
        unhealthy_threshold_count: u32,
        healthy_threshold_count: u32,
        expected_statuses: Vec<StatusRange>,
    }
    StatusRange { start: u16, end: u16 }
    LoadBalancerPolicy { strategy: String, request_hash_policies: Vec<HashPolicy> }
    HashPolicy {
        terminal: bool,
        header_hash_options: Option<HeaderHash>,
        query_parameter_hash_options: Option<ParameterHash>,
        #[serde(rename = "hashSourceIP")]
        hash_source_ip: bool,
    }
    HeaderHash { header_name: String }
    ParameterHash { parameter_name: String }
    PathRewritePolicy { replace_prefix: Vec<ReplacePrefix> }
    ReplacePrefix { prefix: String, replacement: String }
    HeadersPolicy { set: Vec<HeaderValue>, remove: Vec<String> }
    HeaderValue { name: String, value: String }
    CookieRewritePolicy {
        name: String,
        path_rewrite: Option<NewValue>,
        domain_rewrite: Option<NewValue>,
        secure: Option<bool>,
        same_site: Option<String>,
    }
    NewValue { value: String }
    RedirectPolicy {
        scheme: Option<String>,
        hostname: Option<String>,
        port: Option<u16>,
        status_code: Option<u16>,
        path: Option<String>,
        prefix: Option<String>,
    }
    DirectResponsePolicy { status_code: u16, body: String }
    InternalRedirectPolicy {
        max_internal_redirects: u32,
        redirect_response_codes: Vec<u16>,
        allow_cross_scheme_redirect: String,
        deny_repeated_route_redirect: bool,
    }
    JwtVerificationPolicy { require: String, disabled: bool }

    TcpProxy {
        load_balancer_policy: LoadBalancerPolicy,
        services: Vec<Service>,
        include: Option<TcpInclude>,
        includes: Option<TcpInclude>,
        health_check_policy: Option<TcpHealthCheck>,
    }
    TcpInclude { name: String, namespace: String }
    TcpHealthCheck {
        interval_seconds: u32,
        timeout_seconds: u32,
        unhealthy_threshold_count: u32,
        healthy_threshold_count: u32,
    }

    ExtensionSpec {
        services: Vec<ExtensionTarget>,
        validation: Option<UpstreamValidation>,
        protocol: Option<String>,
        load_balancer_policy: LoadBalancerPolicy,
        timeout_policy: TimeoutPolicy,
        protocol_version: String,
        circuit_breaker_policy: Option<CircuitBreakers>,
    }
    ExtensionTarget { name: String, port: i64, weight: u32 }
    CircuitBreakers {
        #[serde(alias = "max-connections")]
        max_connections: u32,
        #[serde(alias = "max-pending-requests")]
        max_pending_requests: u32,
        #[serde(alias = "max-requests")]
        max_requests: u32,
        #[serde(alias = "max-retries")]
        max_retries: u32,
        #[serde(alias = "per-host-max-connections")]
        per_host_max_connections: u32,
    }

    DelegationObject { spec: DelegationSpec }
    DelegationSpec { delegations: Vec<Delegation> }
    Delegation { secret_name: String, target_namespaces: Vec<String> }
}

//! Who may reach a rule's backend.

use k8s_openapi::ByteString;
use steerway_model::config::formats::Loaded;
use steerway_model::{ClientCertificates, Policies};
use steerway_policy::Policy;
use steerway_policy::addresses::{AllowIps, DenyIps};
use steerway_policy::basic_auth::{BasicAuth, Users};
use steerway_policy::client_identity::ClientIdentity;
use steerway_policy::exemptions::{Exemptions, Waiver};
use steerway_policy::header_templates::HeaderTemplate;
use steerway_policy::password_login::PasswordLogin;

use super::{Refusal, RuleBuilder};
use crate::ingress::host_settings::Setting;
use crate::nginx::Config;
use crate::nginx::access::Passwords;
use crate::object::ObjectKey;
use crate::secret::Secret;

const MAX_HTPASSWD_BYTES: usize = 256 << 10;

/// No annotation and no RoutePolicy can turn these off.
pub(super) fn blocked_networks(config: &Config) -> Policies {
    let mut policies = Policies::default();
    config.blocked_networks.iter().for_each(|networks| DenyIps(networks.clone()).attach(&mut policies));
    policies.enforce_guards();
    policies
}

impl RuleBuilder<'_, '_> {
    pub(super) fn add_client_identity(&mut self) -> Result<(), Refusal> {
        let refuse = Refusal::of("auth-tls-secret");
        let ingress = self.claim.ingress;
        let own = self.own.host.client_auth.as_ref();
        let Some(Setting { ingress: first, value: auth }) = self.host.client_auth else {
            let cause = "client certificates are asked for by the server name, so they need a host in the rule, and one that has no HTTPProxy";
            return if own.is_some() { Err(refuse(cause.into())) } else { Ok(()) };
        };
        // A certificate's issuer has no client certificate.
        if self.claim.is_acme_challenge() {
            return Ok(());
        }
        if let Some(cause) = &self.host.client_auth_failure {
            return Err(if first.key == ingress.key {
                refuse(cause.clone())
            } else {
                let cause = format!(
                    "its routes answer 500, since the Ingress {} asks for client certificates for the whole host, and {cause}",
                    first.key
                );
                Refusal { annotation: None, cause }
            });
        }
        if let Some(own) = own
            && (first.key.sibling(&auth.secret), auth.mode, &auth.subject)
                != (ingress.key.sibling(&own.secret), own.mode, &own.subject)
        {
            return Err(refuse(format!(
                "the older Ingress {} has other client certificates for the host; use the same",
                first.key
            )));
        }
        let identity = ClientIdentity {
            is_required: auth.mode == ClientCertificates::Required,
            is_verified: auth.mode.is_verified(),
            error_page: auth.error_page.as_ref().map(|url| url.at(self.place)),
            subject: auth.subject.clone(),
            passes_certificate: auth.passes_certificate,
        };
        identity.attach(&mut self.policies);
        Ok(())
    }

    /// Adds to `headers` those that must not come from the client.
    pub(super) fn add_access_rules(&mut self, headers: &mut Vec<HeaderTemplate>) -> Result<(), Refusal> {
        let (own, config) = (self.own, self.config);
        let needs_login = !config.paths_without_auth.iter().any(|start| self.place.path.starts_with(start));
        let passwords = if needs_login { own.passwords.as_ref() } else { None };
        let request = if needs_login { super::forward_auth::request_of(own, config) } else { None };
        let allowed = own.tuning.allowed.as_ref().or(config.tuning.allowed.as_ref());
        let has_login = passwords.is_some() || request.is_some();
        let waiver = Waiver {
            by_address: own.satisfies_any && has_login && allowed.is_some(),
            by_other_guard: own.satisfies_any && passwords.is_some() && request.is_some(),
        };
        match allowed {
            Some(allowed) if !waiver.by_address && !allowed.has_every_address() => {
                AllowIps(allowed.clone()).attach(self.scope(own.tuning.allowed.is_some()));
            }
            _ => {}
        }
        if let Some(denied) = own.tuning.denied.as_ref().or(config.tuning.denied.as_ref()) {
            DenyIps(denied.clone()).attach(self.scope(own.tuning.denied.is_some()));
        }
        let from_authentication = if waiver.by_address { allowed.cloned() } else { None };
        Exemptions { from_authentication, from_limits: own.limits.exempt.clone() }.attach(&mut self.policies);
        if let Some(passwords) = passwords {
            let users = self.users(passwords).map_err(|cause| {
                Refusal::of("auth-secret")(format!("the Secret {} cannot be used: {cause}", passwords.secret))
            })?;
            let check = BasicAuth { users, user_header: None };
            PasswordLogin { check, realm: passwords.realm.clone(), waiver }.attach(&mut self.policies);
        }
        request.map_or(Ok(()), |request| self.add_forward_auth(request, waiver, headers))
    }

    fn users(&mut self, passwords: &Passwords) -> Result<Users, String> {
        let key = self.claim.ingress.key.sibling(&passwords.secret);
        let secret = self.lookup.secret(&key)?;
        let parsed = &secret.users.0[usize::from(passwords.is_map)];
        parsed.get_or_init(|| read_users(key, &secret, passwords.is_map)).clone()
    }
}

fn read_users(key: ObjectKey, secret: &Secret, is_map: bool) -> Result<Users, String> {
    let text = |bytes: &ByteString| encoding_rs::UTF_8.decode(&bytes.0).0.into_owned();
    let content: String = if is_map {
        let line = |(user, hash)| format!("{user}:{}\n", text(hash).trim().replace('\n', " "));
        secret.data.iter().map(line).collect()
    } else {
        text(secret.data.get("auth").ok_or("it has no key auth")?)
    };
    if content.len() > MAX_HTPASSWD_BYTES {
        return Err(format!("it has over {} KiB of passwords; use auth-url", MAX_HTPASSWD_BYTES >> 10));
    }
    // The name tells the instance of the filter from that for the same Secret in its other form.
    let reference = format!("the Secret {}{}", key.name, if is_map { " as a map" } else { "" }).into();
    Users::new(Loaded { reference, namespace: key.namespace, content: content.into() })
        .map_err(|error| format!("it {}; {}", error.problem, error.fix))
}

//! The headers of a rule's requests and responses, and their compression.

use steerway_policy::compression::Compression;
use steerway_policy::forward_auth::ForwardAuth;
use steerway_policy::forwarded_headers::ForwardedHeaders;
use steerway_policy::header_templates::{HeaderTemplate, HeaderTemplates, ResponseChange};
use steerway_policy::response_rewrite::{self, ResponseRewrite};
use steerway_policy::{Policy, Template};

use super::{Refusal, RuleBuilder};
use crate::config_map::ConfigData;
use crate::nginx::text::Text;
use crate::nginx::tuning::Replacement;
use crate::nginx::values::{self, MAX_ITEMS};
use crate::object::{Object, ObjectKey};

/// The headers in a ConfigMap. Each error names the key.
pub(super) fn entries(
    map: &Object<ConfigData>,
    has_variables: bool,
) -> impl Iterator<Item = Result<(String, Text), String>> {
    let entry = move |(index, (name, value)): (usize, (&String, &std::sync::Arc<str>))| {
        let value = value.trim();
        let text = if has_variables {
            Text::parse(value)
        } else {
            values::header_value(value).map(|value| Text::literal(&value))
        };
        let checked = if index < MAX_ITEMS {
            values::changeable_header(name)
        } else {
            Err(format!("list at most {MAX_ITEMS} headers"))
        };
        checked
            .and_then(|name| Ok((name, text?)))
            .map_err(|fix| format!("the key {name} of the ConfigMap {} cannot be used: {fix}", map.key))
    };
    map.body.0.iter().enumerate().take(MAX_ITEMS + 1).map(entry)
}

impl RuleBuilder<'_, '_> {
    /// `fixed` has request headers that come last, so that nothing changes them.
    pub(super) fn add_headers(&mut self, fixed: Vec<HeaderTemplate>) -> Result<(), Refusal> {
        let (own, config, place) = (self.own, self.config, self.place);
        let header = |name: &str, text: &Text| HeaderTemplate { name: name.into(), value: text.at(place) };
        let snippets = [&own.snippet, &config.location_snippet];

        let mut request = self.of_operator(config.request_headers_map.as_ref());
        request.extend(own.forwarded_prefix.iter().map(|prefix| header("x-forwarded-prefix", prefix)));
        request.extend(
            snippets
                .iter()
                .flat_map(|snippet| &snippet.request_headers)
                .map(|(name, text)| header(name, text)),
        );
        request.retain(|header| fixed.iter().all(|other| other.name != header.name));
        request.extend(fixed);

        let hidden = config
            .hidden_headers
            .iter()
            .map(|name| HeaderTemplate { name: name.clone(), value: Template::default() });
        let added = self.of_operator(config.response_headers_map.as_ref());
        let hsts = config.hsts.iter().map(|value| header("strict-transport-security", &Text::literal(value)));
        let mut response: Vec<_> = hsts.map(|header| (ResponseChange::ReplaceOverTls, header)).collect();
        response.extend(hidden.chain(added).map(|header| (ResponseChange::Replace, header)));
        let of_location = || snippets.iter().flat_map(|snippet| &snippet.response_headers);
        // In nginx, a location with an `add_header` inherits none, and `auth-url` gives it one.
        let inherits_additions = ForwardAuth::get(&self.policies).is_none()
            && of_location().all(|(change, ..)| *change == ResponseChange::Replace);
        let of_server = (self.host.snippet.into_iter().chain([&config.server_snippet]))
            .flat_map(|snippet| &snippet.response_headers)
            .filter(|(change, ..)| inherits_additions || *change == ResponseChange::Replace);
        response
            .extend(of_server.chain(of_location()).map(|(change, name, text)| (*change, header(name, text))));
        let custom = self.custom_headers().map_err(Refusal::of("custom-headers"))?;
        response.extend(custom.iter().map(|(name, text)| (ResponseChange::Replace, header(name, text))));
        HeaderTemplates { request, response }.attach(&mut self.policies);

        if config.is_nginx || config.adds_original_uri {
            let forwarded = ForwardedHeaders {
                is_behind_proxies: config.is_behind_proxies,
                keeps_all_hops: config.keeps_all_hops && config.is_behind_proxies,
                has_original_uri: config.adds_original_uri,
            };
            forwarded.attach(&mut self.defaults);
        }
        Compression { encodings: config.encodings.clone() }.attach(&mut self.defaults);
        own.cors.iter().cloned().for_each(|cors| cors.attach(&mut self.policies));
        self.add_response_rewrite();
        Ok(())
    }

    fn add_response_rewrite(&mut self) {
        let (own, config, place) = (&self.own.tuning, &self.config.tuning, self.place);
        let resolved = |Replacement { from, to }: &Replacement| response_rewrite::Replacement {
            from: from.at(place),
            to: to.at(place),
        };
        let nearest = |own: &Option<Option<Replacement>>, wider: &Option<Option<Replacement>>| {
            own.as_ref().or(wider.as_ref())?.as_ref().map(resolved)
        };
        let rewrite = ResponseRewrite {
            location: self.own.location.as_ref().map(resolved),
            cookie_domain: nearest(&own.cookie_domain, &config.cookie_domain),
            cookie_path: nearest(&own.cookie_path, &config.cookie_path),
        };
        rewrite.attach(&mut self.policies);
    }

    /// The headers of a ConfigMap that the controller's own names. One that cannot be used is left out.
    fn of_operator(&mut self, key: Option<&ObjectKey>) -> Vec<HeaderTemplate> {
        let Some(key) = key else { return Vec::new() };
        let map = match self.lookup.config_map(key) {
            Ok(map) => map,
            Err(cause) => {
                let message =
                    format!("it lacks the headers that the controller's ConfigMap asks for, since {cause}");
                self.lookup.output.warn(self.claim.ingress, "InvalidAnnotation", &message);
                return Vec::new();
            }
        };
        let mut headers = Vec::new();
        for entry in entries(&map, true) {
            match entry {
                Ok((name, text)) => headers.push(HeaderTemplate { name, value: text.at(self.place) }),
                Err(cause) => self.lookup.output.warn(&map, "InvalidAnnotation", &cause),
            }
        }
        headers
    }

    fn custom_headers(&mut self) -> Result<Vec<(String, Text)>, String> {
        let Some(name) = &self.own.headers_map else { return Ok(Vec::new()) };
        let map = self.lookup.config_map(&self.claim.ingress.key.sibling(name))?;
        let headers = entries(&map, false).collect::<Result<Vec<_>, _>>()?;
        let allowed = self.config.allowed_response_headers.as_ref();
        match headers.iter().find(|(name, _)| allowed.is_some_and(|allowed| !allowed.contains(name))) {
            Some((name, _)) => Err(format!(
                "the controller's ConfigMap does not list {name} in global-allowed-response-headers"
            )),
            None => Ok(headers),
        }
    }
}

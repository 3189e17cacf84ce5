//! The control loop's work, step by step: from the sources through resolve and translation into a store.

use std::collections::BTreeSet;
use std::net::IpAddr;

use anyhow::Result;
use serde_json::json;
use steerway_model::Name;
use steerway_model::source::{EnabledSources, ObjectError, SourceRegistry};
use steerway_rollout::{Ir, Rollouts};
use steerway_server::{Store, View};
use steerway_translate::resolve::Resolver;
use steerway_translate::{
    DnsAnswers, EnvoyClass, EnvoyFeatures, Member, MemberWorkload, NodeClass, Translator, XdsTransport,
    zone_overlay,
};

use super::case::{Case, CaseStep, DnsRecords};
use super::consul::Consul;
use super::files::Files;
use super::kubernetes::Kubernetes;
use super::snapshot::Outputs;
use super::{ir, rollouts, status, xds};

pub(super) struct Pipeline {
    files: Option<Files>,
    kubernetes: Option<Kubernetes>,
    consul: Option<Consul>,
    dns: StaticDns,
    registry: SourceRegistry,
    resolver: Resolver,
    rollouts: Rollouts,
    translator: Translator,
    store: Store,
    /// Every proxy so far, including removed ones, whose views must be empty.
    proxies: BTreeSet<Name>,
    zones: Vec<String>,
    /// The title of each member's section, and its view.
    members: Vec<(String, View)>,
    all_views: bool,
}

struct StaticDns(DnsRecords);

impl DnsAnswers for StaticDns {
    fn addresses(&self, name: &str) -> Option<&[IpAddr]> {
        self.0.get(name)?.as_deref()
    }

    fn is_pending(&self, _: &str) -> bool {
        false
    }
}

impl Pipeline {
    pub(super) async fn new(case: &Case) -> Result<Self> {
        let first = &case.steps[0];
        let options = &case.options;
        let registry = SourceRegistry::default();
        let sources = EnabledSources::new([
            (&steerway_files::KIND, !first.files.is_empty()),
            (&steerway_consul::KIND, first.consul.is_some()),
            (&steerway_kubernetes::KIND, first.objects.is_some()),
        ]);
        let kubernetes = match first.objects {
            Some(_) => Some(Kubernetes::new(&options.kubernetes, registry.reporter("kubernetes")).await?),
            None => None,
        };
        let files = if first.files.is_empty() { None } else { Some(Files::new(sources.clone())?) };
        let consul = match first.consul {
            Some(_) => Some(Consul::new(&options.subscriptions, registry.reporter("consul"))?),
            None => None,
        };
        let mut translator = Translator::default();
        let requested: Vec<Name> = options.server_resources.iter().map(|name| Name::from(&**name)).collect();
        // No service exists yet, so there is nothing to publish.
        drop(translator.update_server_resources(&requested, &[]));
        let mut members = Vec::new();
        for (member, stream) in options.members.iter().zip(0..) {
            let workload = MemberWorkload::Named(member.pod.as_str().into());
            let destinations = member.destinations.iter().copied().collect();
            translator.set_member(
                stream,
                Some(Member { workload, is_envoy: !member.is_proxyless, has_ipv6: false, destinations }),
            );
            let namespace = member.pod.split('/').next().unwrap_or_default();
            members.push(match member.is_proxyless {
                true => {
                    (format!("gRPC in {}", member.pod), NodeClass::Proxyless { stream, namespace }.view())
                }
                false => (format!("the sidecar of {}", member.pod), NodeClass::Sidecar { stream }.view()),
            });
        }
        Ok(Self {
            members,
            files,
            kubernetes,
            consul,
            dns: StaticDns(DnsRecords::new()),
            registry,
            resolver: Resolver::new(sources),
            rollouts: Rollouts::new(1),
            translator,
            store: Store::new(),
            proxies: BTreeSet::new(),
            zones: options.zones.clone(),
            all_views: options.all_views,
        })
    }

    pub(super) async fn apply(&mut self, step: &CaseStep) -> Result<Outputs> {
        self.update_dns(&step.dns);
        let mut has_valid_files = true;
        if let Some(files) = &mut self.files {
            match files.apply(&step.files)? {
                Some(update) => {
                    if let Some(consul) = &self.consul {
                        consul.follow(&update);
                    }
                    self.resolver.apply(&steerway_files::KIND, update);
                }
                None => has_valid_files = false,
            }
        }
        if let (Some(consul), Some(answers)) = (&mut self.consul, &step.consul) {
            self.resolver.apply(&steerway_consul::KIND, consul.apply(answers)?);
        }
        if self.store.is_loaded() {
            self.publish();
        }
        if let (Some(kubernetes), Some(objects)) = (&mut self.kubernetes, &step.objects) {
            for update in kubernetes.apply(objects).await? {
                self.resolver.apply(&steerway_kubernetes::KIND, update);
                if self.store.is_loaded() {
                    self.publish();
                }
            }
        }
        // The first state is published once every source has loaded, and never with invalid files.
        if has_valid_files && !self.store.is_loaded() {
            self.publish();
        }
        while self.translator.has_unused_filters() {
            self.store.publish(self.translator.expire_filters());
        }
        Ok(Outputs {
            xds: self.xds()?,
            status: self.kubernetes.as_ref().map(|source| status::of(&source.server)).unwrap_or_default(),
            diagnostics: self.diagnostics(),
            ir: ir::outline(&self.resolver),
        })
    }

    pub(super) fn ir(&self) -> Ir {
        Ir::from(&self.resolver)
    }

    fn publish(&mut self) {
        let changes = self.resolver.resolve();
        self.proxies.extend(changes.proxies.iter().map(|(name, _)| name.clone()));
        let changes = rollouts::promoted(&mut self.rollouts, changes, Ir::from(&self.resolver));
        let mut batch = self.translator.apply(&changes, &self.dns);
        self.translator.translate_members(&|_, _| true, &mut batch);
        self.store.publish(batch);
    }

    fn update_dns(&mut self, dns: &DnsRecords) {
        let before = std::mem::replace(&mut self.dns.0, dns.clone());
        let has_changed = |host: &Name| before.get(&**host) != dns.get(&**host);
        let services = self.resolver.services().iter();
        let affected = services.filter(|(_, service)| service.dns_names().any(has_changed));
        let affected: BTreeSet<_> = affected.map(|(name, _)| name.clone()).collect();
        if !affected.is_empty() {
            self.store.publish(self.translator.readdress(&affected, &self.dns));
        }
    }

    fn xds(&self) -> Result<xds::Views> {
        let any_envoy = envoy_view("", XdsTransport::Ads, true);
        let mut views = xds::Views::new(&self.store, &NodeClass::Grpc.view(), &any_envoy, self.all_views)?;
        for zone in &self.zones {
            for (client, base, is_envoy) in
                [("gRPC", &NodeClass::Grpc.view(), false), ("every Envoy", &any_envoy, true)]
            {
                let view = steerway_server::internal::above(&zone_overlay(zone, is_envoy), base);
                views.add_overlay(&self.store, format!("{client} in the zone {zone}"), base, &view)?;
            }
        }
        for (title, view) in &self.members {
            let base = if title.starts_with("gRPC") { &NodeClass::Grpc.view() } else { &any_envoy };
            views.add_overlay(&self.store, title.clone(), base, view)?;
        }
        for name in &self.proxies {
            let proxy = self.resolver.proxies().get(name);
            let identities = proxy.map(|proxy| proxy.identities.clone()).unwrap_or_default();
            let variants = [
                ("per-type SotW", envoy_view(name, XdsTransport::Sotw, true)),
                ("per-type delta", envoy_view(name, XdsTransport::Delta, true)),
                ("without keys", envoy_view(name, XdsTransport::Ads, false)),
                ("1.40 with an agent", view_with(name, NEWEST)),
            ];
            let ads = envoy_view(name, XdsTransport::Ads, true);
            if !self.members.is_empty() {
                let features = EnvoyFeatures { is_member: true, ..EnvoyFeatures::default() };
                views.add_overlay(
                    &self.store,
                    format!("Envoy {name} as a member"),
                    &ads,
                    &view_with(name, features),
                )?;
            }
            views.add_proxy(&self.store, name, json!(identities), &ads, &variants)?;
        }
        Ok(views)
    }

    fn diagnostics(&self) -> String {
        let mut sections = Vec::new();
        if let Some(files) = &self.files {
            sections.push(("files", files.report.trim_end().to_owned()));
        }
        for (source, state) in self.registry.states() {
            let mut lines: Vec<_> = state.object_errors().map(describe).collect();
            lines.sort();
            lines.extend(state.error.map(|error| format!("{}: {}", error.summary, error.cause)));
            sections.push((source, lines.join("\n")));
        }
        let conflicts = self.resolver.conflicts().map(|(proxy, conflict)| format!("{proxy}: {conflict}"));
        sections.push(("conflicts", conflicts.collect::<Vec<_>>().join("\n")));
        sections.push(("remarks", self.remarks().join("\n")));
        let errors = self.translator.errors().iter().map(|(subject, cause)| {
            let (kind, name) = subject.parts();
            format!("{kind} {name}: {cause}")
        });
        sections.push(("translation", errors.collect::<Vec<_>>().join("\n")));
        sections.retain(|(_, text)| !text.is_empty());
        sections.iter().map(|(title, text)| format!("== {title}\n{text}\n")).collect::<Vec<_>>().join("\n")
    }

    fn remarks(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (name, service) in self.resolver.services() {
            lines.extend(
                self.resolver.missing_from(name).map(|source| format!("{name}: not in {}", source.title)),
            );
            lines.extend(service.remarks.iter().map(|remark| format!("{name}: {remark}")));
            for endpoint in service.endpoints.iter() {
                let Some(remark) = &endpoint.remark else { continue };
                let instance = endpoint.instance.as_ref().map(|id| format!(" ({id})")).unwrap_or_default();
                lines.push(format!("{name}: {}{instance}: {remark}", endpoint.address));
            }
        }
        lines
    }
}

fn describe(ObjectError { object, cause, fix, concerns }: &ObjectError) -> String {
    let concerns = concerns.as_ref().map(|name| format!(" [{name}]")).unwrap_or_default();
    let fix = fix.as_ref().map(|fix| format!("; {fix}")).unwrap_or_default();
    format!("{object}{concerns}: {cause}{fix}")
}

const NEWEST: EnvoyFeatures = EnvoyFeatures {
    has_agent: true,
    is_member: false,
    has_body_size_limit: true,
    has_limit_override: true,
    has_vhds: true,
};

fn envoy_view(proxy: &str, transport: XdsTransport, may_have_keys: bool) -> View {
    let class = EnvoyClass { transport, may_have_keys, features: EnvoyFeatures::default() };
    NodeClass::Envoy { proxy, class, stage: None }.view()
}

fn view_with(proxy: &str, features: EnvoyFeatures) -> View {
    let class = EnvoyClass { transport: XdsTransport::Ads, may_have_keys: true, features };
    NodeClass::Envoy { proxy, class, stage: None }.view()
}

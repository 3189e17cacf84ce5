//! The control loop's work, step by step: from the sources through the catalog and translation into a store.

use std::collections::BTreeSet;
use std::net::IpAddr;

use anyhow::Result;
use serde_json::json;
use steerway_server::Store;

use super::case::{Case, Dns, Step};
use super::consul::Consul;
use super::files::Files;
use super::kubernetes::Kubernetes;
use super::snapshot::Outputs;
use super::{status, xds};
use crate::catalog::Catalog;
use crate::model::Name;
use crate::source::{Board, ObjectFault, Others};
use crate::translate::{Resolved, Translator, envoy_view, grpc_view};

pub(super) struct Pipeline {
    files: Option<Files>,
    kubernetes: Option<Kubernetes>,
    consul: Option<Consul>,
    dns: Answers,
    board: Board,
    catalog: Catalog,
    translator: Translator,
    store: Store,
    /// Also those that are gone, whose views must be empty.
    proxies: BTreeSet<Name>,
    all_views: bool,
}

struct Answers(Dns);

impl Resolved for Answers {
    fn addresses(&self, name: &str) -> Option<&[IpAddr]> {
        self.0.get(name)?.as_deref()
    }

    fn is_pending(&self, _: &str) -> bool {
        false
    }
}

impl Pipeline {
    pub(super) fn new(case: &Case) -> Result<Self> {
        let (first, options, board) = (&case.steps[0], &case.options, Board::default());
        let others = Others { kubernetes: first.objects.is_some(), consul: first.consul.is_some() };
        let kubernetes = || Kubernetes::new(&options.kubernetes, board.reporter("kubernetes"));
        let consul = || Consul::new(&options.subscriptions, board.reporter("consul"));
        Ok(Self {
            files: (!first.files.is_empty()).then(|| Files::new(others)).transpose()?,
            kubernetes: others.kubernetes.then(kubernetes).transpose()?,
            consul: others.consul.then(consul).transpose()?,
            dns: Answers(Dns::new()),
            board,
            catalog: Catalog::new(others),
            translator: Translator::default(),
            store: Store::new(),
            proxies: BTreeSet::new(),
            all_views: options.all_views,
        })
    }

    pub(super) async fn apply(&mut self, step: &Step) -> Result<Outputs> {
        self.update_dns(&step.dns);
        let mut has_valid_files = true;
        if let Some(files) = &mut self.files {
            match files.apply(&step.files)? {
                Some(edit) => {
                    self.consul.iter().for_each(|consul| consul.follow(&edit));
                    self.catalog.write(edit);
                }
                None => has_valid_files = false,
            }
        }
        if let (Some(consul), Some(answers)) = (&mut self.consul, &step.consul) {
            self.catalog.provide(consul.apply(answers)?);
        }
        if self.store.is_loaded() {
            self.publish();
        }
        if let (Some(kubernetes), Some(objects)) = (&mut self.kubernetes, &step.objects) {
            for changes in kubernetes.apply(objects).await? {
                self.catalog.provide(changes);
                if self.store.is_loaded() {
                    self.publish();
                }
            }
        }
        // The first state is published once every source has loaded, and never with invalid files.
        if has_valid_files && !self.store.is_loaded() {
            self.publish();
        }
        Ok(Outputs {
            xds: self.xds()?,
            status: self.kubernetes.as_ref().map(|source| status::of(&source.server)).unwrap_or_default(),
            diagnostics: self.diagnostics(),
        })
    }

    fn publish(&mut self) {
        let changes = self.catalog.take_changes();
        self.proxies.extend(changes.proxies.iter().map(|(name, _)| name.clone()));
        self.store.publish(self.translator.apply(&changes, &self.dns));
    }

    fn update_dns(&mut self, dns: &Dns) {
        let before = std::mem::replace(&mut self.dns.0, dns.clone());
        let has_changed = |host: &Name| before.get(&**host) != dns.get(&**host);
        let services = self.catalog.services.served.iter();
        let affected = services.filter(|(_, service)| service.dns_names().any(has_changed));
        let affected: BTreeSet<_> = affected.map(|(name, _)| name.clone()).collect();
        if !affected.is_empty() {
            self.store.publish(self.translator.readdress(&affected, &self.dns));
        }
    }

    fn xds(&self) -> Result<xds::Views> {
        let any_envoy = envoy_view("", true, false, true);
        let mut views = xds::Views::new(&self.store, &grpc_view(), &any_envoy, self.all_views)?;
        for name in &self.proxies {
            let proxy = self.catalog.proxies.served.get(name);
            let identities = proxy.map(|proxy| proxy.identities.clone()).unwrap_or_default();
            let variants = [
                ("per-type SotW", envoy_view(name, false, false, true)),
                ("per-type delta", envoy_view(name, false, true, true)),
                ("without keys", envoy_view(name, true, false, false)),
            ];
            let ads = envoy_view(name, true, false, true);
            views.add_proxy(&self.store, name, json!(identities), &ads, &variants)?;
        }
        Ok(views)
    }

    fn diagnostics(&self) -> String {
        let mut sections = Vec::new();
        if let Some(files) = &self.files {
            sections.push(("files", files.report.trim_end().to_owned()));
        }
        for (source, line) in self.board.lines() {
            let mut lines: Vec<_> = line.faults().map(describe).collect();
            lines.sort();
            lines.extend(line.trouble.map(|trouble| format!("{}: {}", trouble.summary, trouble.cause)));
            sections.push((source, lines.join("\n")));
        }
        let conflicts = self.catalog.conflicts().map(|(proxy, conflict)| format!("{proxy}: {conflict}"));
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
        for (name, service) in &self.catalog.services.served {
            lines.extend(self.catalog.awaited_from(name).map(|source| format!("{name}: not in {source}")));
            lines.extend(service.remarks.iter().map(|remark| format!("{name}: {remark}")));
            for endpoint in &service.endpoints {
                let Some(remark) = &endpoint.remark else { continue };
                let instance = endpoint.instance.as_ref().map(|own| format!(" ({own})")).unwrap_or_default();
                lines.push(format!("{name}: {}{instance}: {remark}", endpoint.address));
            }
        }
        lines
    }
}

fn describe(ObjectFault { object, cause, mend, concerns }: &ObjectFault) -> String {
    let concerns = concerns.as_ref().map(|name| format!(" [{name}]")).unwrap_or_default();
    let mend = mend.as_ref().map(|mend| format!("; {mend}")).unwrap_or_default();
    format!("{object}{concerns}: {cause}{mend}")
}

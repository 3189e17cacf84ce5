//! A route table for VHDS. Envoy gets its settings before its hosts, so the settings keep for a while what the
//! policies of the old hosts need. After that, an old route with a rate limit refuses its requests.

use std::collections::VecDeque;
use std::sync::Arc;

use envoy_types::pb::envoy::config::route::v3::RouteConfiguration;
use steerway_model::Route;
use steerway_policy::{apply_to_route_table, needs_route_table};
use steerway_server::{InvalidResource, Resource};
use steerway_xds::internal::{VHDS_SUFFIX, host_table};

use crate::xds::policy_filters::EXPIRIES_SURVIVED;
use crate::xds::routes::with_vhds;

/// Each costs as much as the table's own policies in every edit.
const MAX_EARLIER: usize = 16;

#[derive(Debug, Default)]
pub(super) struct VhdsTable {
    /// `settings`, with what the `earlier` routes need.
    encoded_settings: Option<Resource>,
    hosts: Option<Resource>,
    /// The settings that the current routes need.
    settings: RouteConfiguration,
    /// The current routes that need any.
    routes: Vec<Arc<Route>>,
    /// The same before each change of the settings, with the number of expiries that they have survived.
    earlier: VecDeque<(Vec<Arc<Route>>, u8)>,
}

impl VhdsTable {
    pub(super) fn update(
        &mut self,
        whole: &Resource,
        settings: RouteConfiguration,
        routes: &[Arc<Route>],
    ) -> Result<(), InvalidResource> {
        let settings = with_vhds(format!("{}{VHDS_SUFFIX}", whole.name()), settings);
        let routes = routes.iter().filter(|route| needs_route_table(route)).cloned().collect();
        let old_routes = std::mem::replace(&mut self.routes, routes);
        self.hosts = Some(host_table(&settings.name, whole));
        if settings != self.settings {
            if !old_routes.is_empty() {
                self.earlier.push_front((old_routes, 0));
                self.earlier.truncate(MAX_EARLIER);
            }
            self.settings = settings;
            self.encode_settings()?;
        }
        Ok(())
    }

    pub(super) fn resources(&self) -> impl Iterator<Item = &Resource> {
        self.encoded_settings.iter().chain(&self.hosts)
    }

    pub(super) fn has_unused(&self) -> bool {
        !self.earlier.is_empty()
    }

    pub(super) fn expire(&mut self) -> Result<(), InvalidResource> {
        let before = self.earlier.len();
        self.earlier.iter_mut().for_each(|(_, survived)| *survived += 1);
        self.earlier.retain(|(_, survived)| *survived <= EXPIRIES_SURVIVED);
        if self.earlier.len() < before {
            self.encode_settings()?;
        }
        Ok(())
    }

    fn encode_settings(&mut self) -> Result<(), InvalidResource> {
        let mut settings = self.settings.clone();
        if self.has_unused() {
            let earlier = self.earlier.iter().flat_map(|(routes, _)| routes);
            apply_to_route_table(
                &earlier.chain(&self.routes).cloned().collect::<Vec<_>>(),
                false,
                &mut settings,
            );
        }
        self.encoded_settings = Some(Resource::new(&settings)?);
        Ok(())
    }
}

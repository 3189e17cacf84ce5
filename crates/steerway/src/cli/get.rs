use std::collections::BTreeMap;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail};
use futures_util::FutureExt;
use futures_util::future::select_all;
use serde_json::json;
use steerway_client::{Bootstrap, Client, Resource, ResourceType, State, Watch};
use tokio::time::{Instant, timeout_at};

use super::tls::TlsArgs;
use super::{Usage, print};
use crate::translate::readable;

#[derive(clap::Args)]
pub(super) struct Args {
    /// listeners, routes, clusters, endpoints or secrets; or lds, rds, cds, eds or sds; or a type URL
    #[arg(value_name = "TYPE", value_parser = resource_type)]
    resource_type: ResourceType,
    /// Which resources [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Any xDS server: host:port or unix:PATH; several are equal replicas
    #[arg(long, env = "STEERWAY_SERVER", value_name = "ADDR", required = true, value_delimiter = ',')]
    server: Vec<String>,
    /// Ask as an Envoy of this proxy [default: as a gRPC client]
    #[arg(long, env = "STEERWAY_PROXY", value_name = "NAME")]
    proxy: Option<String>,
    /// The node's id, by which some servers choose what to send
    #[arg(long, env = "STEERWAY_NODE_ID", value_name = "ID", default_value = "steerway-get")]
    node_id: String,
    /// Go on, and print each resource again when it changes
    #[arg(long, env = "STEERWAY_WATCH", value_parser = clap::builder::BoolishValueParser::new())]
    pub(super) watch: bool,
    /// Use delta xDS
    #[arg(long, env = "STEERWAY_DELTA", value_parser = clap::builder::BoolishValueParser::new())]
    delta: bool,
    /// Print each resource as a line of JSON, not as YAML
    #[arg(long, env = "STEERWAY_JSON", value_parser = clap::builder::BoolishValueParser::new())]
    json: bool,
    #[command(flatten)]
    tls: TlsArgs,
}

/// Longer than the client takes to call a resource missing.
const PATIENCE: Duration = Duration::from_secs(35);

fn resource_type(text: &str) -> Result<ResourceType, &'static str> {
    Ok(match text.to_ascii_lowercase().trim_end_matches('s') {
        "listener" | "ld" => ResourceType::LISTENER,
        "route" | "rd" | "routeconfiguration" => ResourceType::ROUTES,
        "cluster" | "cd" => ResourceType::CLUSTER,
        "endpoint" | "ed" | "clusterloadassignment" => ResourceType::ENDPOINTS,
        "secret" | "sd" => ResourceType::SECRET,
        _ if text.contains('/') => ResourceType::from_url(text),
        _ if text.contains('.') => ResourceType::from_url(&format!("type.googleapis.com/{text}")),
        _ => return Err("write listeners, routes, clusters, endpoints, secrets, or a type URL"),
    })
}

enum Subscription {
    All(Watch<Vec<Resource>>),
    Named(Vec<Watch<Resource>>),
}

/// What a subscription holds at one moment.
#[derive(Default)]
struct Holdings {
    resources: BTreeMap<String, Resource>,
    missing: Vec<String>,
    loading: bool,
    /// Why no answer is coming.
    outage: Option<String>,
}

impl Subscription {
    fn holdings(&self) -> Holdings {
        fn add<T: Send + Sync + 'static>(
            holdings: &mut Holdings,
            watch: &Watch<T>,
            list: fn(&T) -> &[Resource],
        ) {
            match watch.state() {
                State::Present(value) => {
                    holdings.resources.extend(list(&value).iter().map(|r| (r.name().into(), r.clone())));
                    holdings.missing.extend(watch.problem().map(|why| why.to_string()));
                }
                State::Missing(why) => holdings.missing.push(why.to_string()),
                State::Loading => {
                    (holdings.loading, holdings.outage) = (true, watch.problem().map(|why| why.to_string()))
                }
            }
        }
        let mut holdings = Holdings::default();
        match self {
            Self::All(watch) => add(&mut holdings, watch, |all| all),
            Self::Named(watches) => {
                watches.iter().for_each(|watch| add(&mut holdings, watch, std::slice::from_ref))
            }
        }
        holdings
    }

    async fn changed(&mut self) {
        match self {
            Self::All(watch) => watch.changed().await,
            Self::Named(watches) => {
                select_all(watches.iter_mut().map(|watch| watch.changed().boxed())).await.0
            }
        }
    }
}

pub(super) async fn run(args: Args) -> Result<ExitCode> {
    let client = connect(&args)?;
    let mut subscription = match args.names.is_empty() || args.names.contains(&"*".into()) {
        true => Subscription::All(client.watch_all(&args.resource_type)),
        false => Subscription::Named(
            args.names.iter().map(|name| client.watch_resource(&args.resource_type, name)).collect(),
        ),
    };
    let (mut shown, give_up) = (BTreeMap::new(), Instant::now() + PATIENCE);
    loop {
        let Holdings { resources, missing, loading, outage } = subscription.holdings();
        if args.watch || !loading {
            for resource in
                resources.values().filter(|resource| shown.get(resource.name()) != Some(*resource))
            {
                show(&readable::to_json(resource)?, args.json)?;
            }
            for name in shown.keys().filter(|name| !resources.contains_key(*name)) {
                show(&json!({"removed": name}), args.json)?;
            }
            shown = resources;
        }
        match (args.watch, outage) {
            (true, _) => subscription.changed().await,
            (_, Some(outage)) => bail!("{outage}"),
            _ if loading => timeout_at(give_up, subscription.changed())
                .await
                .or_else(|_| bail!("no answer in {PATIENCE:?}"))?,
            _ if missing.is_empty() => {
                if shown.is_empty() {
                    eprintln!("the server has no {} for this node", args.resource_type);
                }
                return Ok(ExitCode::SUCCESS);
            }
            _ => bail!("{}", missing.join("; ")),
        }
    }
}

fn connect(args: &Args) -> Result<Client> {
    let replicas = args.server[1..]
        .iter()
        .fold(Bootstrap::builder(&args.server[0]), |builder, server| builder.replica(server));
    let bootstrap = replicas
        .node_id(&args.node_id)
        .node_cluster(args.proxy.clone().unwrap_or_default())
        .fail_on_data_errors(true);
    let mut bootstrap = bootstrap.build().map_err(|error| Usage(format!("--server: {error}")))?;
    args.tls.secure(&mut bootstrap)?;
    let builder = Client::builder(bootstrap).delta(args.delta);
    Ok(if args.proxy.is_some() { builder.user_agent_name("envoy") } else { builder }.build()?)
}

fn show(value: &serde_json::Value, as_json: bool) -> Result<()> {
    if as_json {
        print(value)
    } else {
        print(format_args!("---\n{}", serde_saphyr::to_string(value)?.trim_end()))
    }
}

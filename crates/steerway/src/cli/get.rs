use std::collections::BTreeMap;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use futures_util::FutureExt;
use futures_util::future::select_all;
use serde_json::json;
use steerway_client::internal::mark_as_command;
use steerway_client::{Bootstrap, Client, Resource, ResourceType, State, Watch};
use steerway_translate::redact;
use tokio::time::{Instant, timeout_at};

use super::diff::{self, ServerResources};
use super::output::print;
use super::progress::Progress;
use super::tls::TlsArgs;
use super::usage::UsageError;

#[derive(clap::Args)]
pub(super) struct Args {
    /// listeners, routes, clusters, endpoints or secrets; or lds, rds, cds, eds, sds or ecds; or a type URL
    #[arg(value_name = "TYPE", value_parser = resource_type)]
    resource_type: ResourceType,
    /// Which resources [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Any xDS server: host:port or unix:PATH; several are replicas of one server
    #[arg(long, env = "STEERWAY_SERVER", value_name = "ADDR", required = true, value_delimiter = ',')]
    server: Vec<String>,
    /// Print only the differences from this other server; the exit status is 1 if there are any
    #[arg(long, value_name = "ADDR")]
    diff: Option<String>,
    /// Ask as an Envoy of this proxy [default: as a gRPC client]
    #[arg(long, env = "STEERWAY_PROXY", value_name = "NAME")]
    proxy: Option<String>,
    /// The node's id, by which some servers choose what to send
    #[arg(long, env = "STEERWAY_NODE_ID", value_name = "ID", default_value = "steerway-get")]
    node_id: String,
    /// Keep running, and print each resource again when it changes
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

/// Longer than the client takes to decide that a resource does not exist.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(35);

fn resource_type(text: &str) -> Result<ResourceType, &'static str> {
    Ok(match &*text.to_ascii_lowercase() {
        "listeners" | "listener" | "lds" => ResourceType::LISTENER,
        "routes" | "route" | "rds" => ResourceType::ROUTES,
        "clusters" | "cluster" | "cds" => ResourceType::CLUSTER,
        "endpoints" | "endpoint" | "eds" => ResourceType::ENDPOINTS,
        "secrets" | "secret" | "sds" => ResourceType::SECRET,
        "ecds" => steerway_xds::internal::EXTENSION_CONFIG,
        _ if text.contains('/') => ResourceType::from_url(text),
        _ if text.contains('.') => ResourceType::from_url(&format!("type.googleapis.com/{text}")),
        _ => return Err("write listeners, routes, clusters, endpoints, secrets, or a type URL"),
    })
}

enum RequestedWatches {
    All(Watch<Vec<Resource>>),
    Named(Vec<Watch<Resource>>),
}

/// The state of all watches at one moment.
#[derive(Default)]
struct FetchState {
    resources: BTreeMap<String, Resource>,
    missing: Vec<String>,
    loading: bool,
    /// The error that keeps a watch loading.
    error: Option<String>,
}

impl RequestedWatches {
    fn open(args: &Args, servers: &[String], flag: &str) -> Result<Self> {
        let client = connect(args, servers, flag)?;
        Ok(match args.names.is_empty() || args.names.contains(&"*".into()) {
            true => Self::All(client.watch_all(&args.resource_type)),
            false => Self::Named(
                args.names.iter().map(|name| client.watch_resource(&args.resource_type, name)).collect(),
            ),
        })
    }

    /// Waits until no watch is loading.
    async fn settled(&mut self) -> Result<FetchState> {
        let deadline = Instant::now() + RESPONSE_TIMEOUT;
        loop {
            match self.snapshot() {
                FetchState { error: Some(error), .. } => bail!("{error}"),
                FetchState { loading: true, .. } => timeout_at(deadline, self.changed())
                    .await
                    .or_else(|_| bail!("no answer in {RESPONSE_TIMEOUT:?}"))?,
                snapshot => return Ok(snapshot),
            }
        }
    }

    fn snapshot(&self) -> FetchState {
        fn add<T: Send + Sync + 'static>(
            snapshot: &mut FetchState,
            watch: &Watch<T>,
            list: fn(&T) -> &[Resource],
        ) {
            match watch.state() {
                State::Present(value) => {
                    snapshot.resources.extend(list(&value).iter().map(|r| (r.name().into(), r.clone())));
                    snapshot.missing.extend(watch.problem().map(|why| why.to_string()));
                }
                State::Missing(why) => snapshot.missing.push(why.to_string()),
                State::Loading => {
                    snapshot.loading = true;
                    snapshot.error = watch.problem().map(|why| why.to_string());
                }
            }
        }
        let mut snapshot = FetchState::default();
        match self {
            Self::All(watch) => add(&mut snapshot, watch, |all| all),
            Self::Named(watches) => {
                for watch in watches {
                    add(&mut snapshot, watch, std::slice::from_ref);
                }
            }
        }
        snapshot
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
    // Not checked by clap, which would also refuse a switch that its environment variable turns off.
    if args.diff.is_some() && (args.watch || args.json) {
        return Err(UsageError("--diff cannot be used with --watch or --json".into()).into());
    }
    let mut watches = RequestedWatches::open(&args, &args.server, "--server")?;
    if let Some(other) = &args.diff {
        return compare(&args, watches, other).await;
    } else if args.watch {
        return watch(&args, watches).await;
    }
    let progress = Progress::start(&format!("waiting for {}", args.server.join(", ")));
    let FetchState { resources, missing, .. } = watches.settled().await?;
    drop(progress);
    resources.values().try_for_each(|resource| print_resource(&redact::to_json(resource)?, args.json))?;
    ensure!(missing.is_empty(), "{}", missing.join("; "));
    if resources.is_empty() {
        eprintln!("the server has no {} for this node", args.resource_type);
    }
    Ok(ExitCode::SUCCESS)
}

async fn watch(args: &Args, mut watches: RequestedWatches) -> Result<ExitCode> {
    let mut progress = Some(Progress::start(&format!("waiting for {}", args.server.join(", "))));
    let mut shown = BTreeMap::new();
    loop {
        let FetchState { resources, loading, error, .. } = watches.snapshot();
        // An error is logged, so the progress line must make way for it too.
        if !loading || !resources.is_empty() || error.is_some() {
            drop(progress.take());
        }
        for resource in resources.values().filter(|resource| shown.get(resource.name()) != Some(*resource)) {
            print_resource(&redact::to_json(resource)?, args.json)?;
        }
        for name in shown.keys().filter(|name| !resources.contains_key(*name)) {
            print_resource(&json!({"removed": name}), args.json)?;
        }
        shown = resources;
        watches.changed().await;
    }
}

async fn compare(args: &Args, mut ours: RequestedWatches, other: &String) -> Result<ExitCode> {
    let [server] = &args.server[..] else {
        return Err(UsageError("--diff compares two servers, so give one --server".into()).into());
    };
    let mut theirs = RequestedWatches::open(args, std::slice::from_ref(other), "--diff")?;
    let progress = Progress::start(&format!("waiting for {server} and {other}"));
    let (ours, theirs) = tokio::try_join!(async { ours.settled().await.context("--server") }, async {
        theirs.settled().await.context("--diff")
    })?;
    drop(progress);
    let is_held = |name: &String| ours.resources.contains_key(name) || theirs.resources.contains_key(name);
    let unknown: Vec<_> = args.names.iter().filter(|name| *name != "*" && !is_held(name)).collect();
    ensure!(unknown.is_empty(), "neither server has {unknown:?}");
    let differ = diff::print([
        ServerResources { address: server, resources: &ours.resources },
        ServerResources { address: other, resources: &theirs.resources },
    ])?;
    Ok(if differ { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn connect(args: &Args, servers: &[String], flag: &str) -> Result<Client> {
    let replicas =
        servers[1..].iter().fold(Bootstrap::builder(&servers[0]), |builder, server| builder.replica(server));
    let bootstrap = replicas
        .node_id(&args.node_id)
        .node_cluster(args.proxy.clone().unwrap_or_default())
        .fail_on_data_errors(true);
    let mut bootstrap = bootstrap.build().map_err(|error| UsageError(format!("{flag}: {error}")))?;
    args.tls.apply_to(&mut bootstrap)?;
    mark_as_command(&mut bootstrap);
    let builder = Client::builder(bootstrap).delta(args.delta);
    Ok(if args.proxy.is_some() { builder.user_agent_name("envoy") } else { builder }.build()?)
}

fn print_resource(value: &serde_json::Value, as_json: bool) -> Result<()> {
    if as_json {
        print(steerway_util::text::printable_json(&value.to_string()))
    } else {
        print(format_args!("---\n{}", serde_saphyr::to_string(value)?.trim_end()))
    }
}

//! Speed and memory, measured. `docs/performance.md` gives the method and the figures.

mod agent;
mod channel;
mod consul;
mod controllers;
mod cores;
mod deployment;
mod edge;
mod envoy;
mod faults;
mod files;
mod gateway;
mod growth;
mod grpc_server;
mod ingress;
mod istio;
mod kubernetes;
mod limits;
mod mesh;
mod network;
mod plan;
mod plot;
mod race;
mod report;
mod serve;
mod soak;
mod stats;
mod status;
mod store;
mod zones;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, ValueEnum};

use crate::report::Run;

/// The allocator of the program.
#[global_allocator]
static ALLOCATOR: tikv_jemallocator::Jemalloc = tikv_jemallocator::Jemalloc;

/// Measures speed and memory
#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
struct Args {
    #[command(subcommand)]
    role: Option<Role>,
    /// What to measure [default: all but the mesh, the faults and the soak]
    suites: Vec<Suite>,
    /// Tiny sizes, only to show that the benchmark works
    #[arg(long)]
    quick: bool,
    /// Where to write each suite's JSON, and the plots [default: bench-results, beside this program]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    controllers: controllers::ControllerOptions,
    #[command(flatten)]
    race: race::RaceOptions,
    #[command(flatten)]
    faults: faults::FaultOptions,
    #[command(flatten)]
    soak: soak::SoakOptions,
}

// The roles in which a suite starts this program again.
#[derive(clap::Subcommand)]
enum Role {
    #[command(hide = true)]
    Trial(faults::Trial),
    #[command(hide = true)]
    Load(faults::CallLoad),
    #[command(hide = true)]
    Ours(race::SteerwayServer),
    #[command(hide = true)]
    Floor(race::FloorServer),
}

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
enum Suite {
    /// Steerway against Contour, Envoy Gateway and istiod, from a new HTTPRoute to Envoy; builds them once
    Controllers,
    /// The server against go-control-plane, and against the sockets alone
    Race,
    /// The cost of one change in the store, against the number of services
    Store,
    /// The cost of an edit of one file among many, through the whole program
    Files,
    /// Loading one large file, and the delay of its edit
    Serve,
    /// The cost of ten times as much of each kind of input
    Growth,
    /// How long `status` takes with 10,000 clients, and whether it slows their pushes
    Status,
    /// How long `plan` and `route` take with 5,000 routes
    Plan,
    /// The memory that unfinished requests and unknown names can take
    Limits,
    /// Memory, and the cost of one slice's change, against the number of Services
    Kubernetes,
    /// How soon a new route answers, and whether changes lose requests, against a Gateway's routes
    Gateway,
    /// The cost of one edit, against the number of HTTPProxies or annotated Ingresses
    Ingress,
    /// How soon changes in Consul arrive, and how much it is asked
    Consul,
    /// Real Envoy's start and warming
    Envoy,
    /// What the defaults, the access log and the policies cost Envoy
    Edge,
    /// The CPU that a call through the channel takes
    Channel,
    /// The CPU that RBAC adds to a call in an xDS-enabled server
    GrpcServer,
    /// What `prefer_zone` costs, against the number of zones and of clients
    Zones,
    /// The agent's memory and delay, and how soon it gets past a failed replica
    Agent,
    /// A sidecar's memory in a large cluster beside Istio's, and how soon an intention holds; builds istiod once
    Mesh,
    /// Calls lost to dead backends and servers, through Envoy, our channel, tonic-xds and grpcio; takes twenty minutes
    Faults,
    /// Calls lost, and what grows, in half an hour of churn and faults
    Soak,
}

fn main() -> Result<()> {
    let args = Args::parse();
    rlimit::increase_nofile_limit(u64::MAX)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    match args.role {
        Some(Role::Trial(trial)) => runtime.block_on(trial.run()),
        Some(Role::Load(load)) => runtime.block_on(load.run()),
        Some(Role::Ours(ours)) => ours.run(),
        Some(Role::Floor(floor)) => floor.run(),
        None => runtime.block_on(measure(args)),
    }
}

async fn measure(args: Args) -> Result<()> {
    let run = Run::new(args.quick, args.out)?;
    let is_chosen = |suite: &&Suite| {
        let is_long = matches!(suite, Suite::Mesh | Suite::Faults) || **suite == Suite::Soak && !run.quick;
        if args.suites.is_empty() { !is_long } else { args.suites.contains(suite) }
    };
    for suite in Suite::value_variants().iter().filter(is_chosen) {
        let name = faults::word(*suite);
        if matches!(
            suite,
            Suite::Controllers | Suite::Kubernetes | Suite::Gateway | Suite::Ingress | Suite::Mesh
        ) && !network::is_own()
        {
            network::start_again(&run, &name, &args.controllers.to_args())?;
            continue;
        }
        run.heading(&name);
        match suite {
            Suite::Controllers => controllers::measure(&run, &args.controllers).await?,
            Suite::Race => race::measure(&run, &args.race)?,
            Suite::Store => store::measure(&run).await?,
            Suite::Files => files::measure(&run).await?,
            Suite::Serve => serve::measure(&run).await?,
            Suite::Growth => growth::measure(&run).await?,
            Suite::Status => status::measure(&run).await?,
            Suite::Plan => plan::measure(&run).await?,
            Suite::Limits => limits::measure(&run).await?,
            Suite::Kubernetes => kubernetes::measure(&run).await?,
            Suite::Gateway => gateway::measure(&run).await?,
            Suite::Ingress => ingress::measure(&run).await?,
            Suite::Consul => consul::measure(&run).await,
            Suite::Envoy => envoy::measure(&run).await?,
            Suite::Edge => edge::measure(&run).await?,
            Suite::Channel => channel::measure(&run).await?,
            Suite::GrpcServer => grpc_server::measure(&run).await?,
            Suite::Zones => zones::measure(&run).await?,
            Suite::Agent => agent::measure(&run).await?,
            Suite::Mesh => mesh::measure(&run).await?,
            Suite::Faults => faults::measure(&run, &args.faults).await?,
            Suite::Soak => soak::measure(&run, &args.soak).await?,
        }
        run.save(&name)?;
    }
    Ok(())
}

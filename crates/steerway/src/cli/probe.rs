use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;
use steerway_client::internal::mark_as_command;
use steerway_tonic::{Bootstrap, Channel, Client, Peer};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

use super::output::print;
use super::tls::TlsArgs;
use super::usage::UsageError;

/// Together with the rate, this bounds the calls in flight.
const MAX_TIMEOUT: Duration = Duration::from_secs(600);
/// How many different causes of failure are shown each second.
const MAX_CAUSES_SHOWN: usize = 3;

#[derive(clap::Args)]
pub(super) struct Args {
    /// What to call, as xds:///NAME
    target: String,
    /// A gRPC xDS bootstrap [default: that of GRPC_XDS_BOOTSTRAP or GRPC_XDS_BOOTSTRAP_CONFIG]
    #[arg(long, env = "STEERWAY_BOOTSTRAP", value_name = "FILE")]
    bootstrap: Option<PathBuf>,
    /// Calls a second
    #[arg(long, env = "STEERWAY_RATE", value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    rate: u32,
    /// How long to send calls
    #[arg(long, env = "STEERWAY_DURATION", value_name = "D", default_value = "10s", value_parser = humantime::parse_duration)]
    duration: Duration,
    /// The deadline of each call
    #[arg(long, env = "STEERWAY_TIMEOUT", value_name = "D", default_value = "2s", value_parser = humantime::parse_duration)]
    timeout: Duration,
    /// Print each second as a line of JSON
    #[arg(long, env = "STEERWAY_JSON", value_parser = clap::builder::BoolishValueParser::new())]
    json: bool,
    #[command(flatten)]
    tls: TlsArgs,
}

/// The calls that ended in one second.
#[derive(Default)]
struct SecondStats {
    backends: BTreeMap<String, u64>,
    causes: BTreeMap<String, u64>,
}

pub(super) async fn run(args: Args) -> Result<ExitCode> {
    if args.duration.is_zero() || args.timeout.is_zero() || args.timeout > MAX_TIMEOUT {
        return Err(UsageError(
            "--duration must be above zero, and --timeout above zero and at most 10m".into(),
        )
        .into());
    }
    let bootstrap = if args.bootstrap.is_some() || args.tls.client_tls()?.is_some() {
        Some(args.bootstrap.as_ref().map_or_else(Bootstrap::from_env, Bootstrap::from_file)?)
    } else {
        // The channel reports an error in the environment's bootstrap, if the target needs one.
        Bootstrap::from_env().ok()
    };
    let mut builder = Channel::builder(&args.target);
    if let Some(mut bootstrap) = bootstrap {
        args.tls.apply_to(&mut bootstrap)?;
        mark_as_command(&mut bootstrap);
        builder = builder.client(Client::builder(bootstrap).build()?);
    }
    let channel = builder.build().map_err(|error| match error {
        steerway_tonic::Error::Target(_) => UsageError(error.to_string()).into(),
        _ => anyhow::Error::from(error),
    })?;
    if !args.json {
        print("second      ok  failed  backends")?;
    }

    let start = Instant::now();
    let mut calls = JoinSet::new();
    let mut stats = SecondStats::default();
    let mut sent = 0u64;
    let mut second = 1;
    let mut failed = 0;
    loop {
        // Open-loop: calls follow a fixed schedule, so that slow calls do not reduce the load.
        let offset = Duration::from_secs_f64(sent as f64 / f64::from(args.rate));
        let more = offset < args.duration;
        if !more && calls.is_empty() {
            failed += stats.report(second, args.json)?;
            return Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE });
        }
        tokio::select! {
            biased;
            () = sleep_until(start + Duration::from_secs(second)) => {
                failed += std::mem::take(&mut stats).report(second, args.json)?;
                second += 1;
            }
            Some(ended) = calls.join_next() => match ended.context("a call's task failed")? {
                Ok(backend) => *stats.backends.entry(backend).or_default() += 1,
                Err(cause) => *stats.causes.entry(cause).or_default() += 1,
            },
            () = sleep_until(start + offset), if more => {
                calls.spawn(call(channel.clone(), args.timeout));
                sent += 1;
            }
        }
    }
}

/// The backend that served the call, or why none did.
async fn call(channel: Channel, timeout: Duration) -> Result<String, String> {
    let mut request = tonic::Request::new(HealthCheckRequest::default());
    request.set_timeout(timeout);
    let response = HealthClient::new(channel)
        .check(request)
        .await
        .map_err(|status| format!("{:?}: {}", status.code(), status.message()))?;
    let backend =
        response.extensions().get().map(|peer: &Peer| peer.address().to_string()).unwrap_or_default();
    match response.get_ref().status() {
        ServingStatus::Serving => Ok(backend),
        other => Err(format!("{backend} answers {}", other.as_str_name())),
    }
}

impl SecondStats {
    /// Prints the line, and returns how many calls failed.
    fn report(self, second: u64, as_json: bool) -> Result<u64> {
        let ok: u64 = self.backends.values().sum();
        let failed: u64 = self.causes.values().sum();
        if as_json {
            print(format_args!(
                r#"{{"second": {second}, "ok": {ok}, "failed": {failed}, "backends": {}}}"#,
                json!(self.backends)
            ))?;
        } else {
            let backends: Vec<_> =
                self.backends.iter().map(|(address, calls)| format!("{address} ({calls})")).collect();
            print(format!("{second:>6} {ok:>7} {failed:>7}  {}", backends.join(", ")).trim_end())?;
        }
        for (cause, calls) in self.causes.iter().take(MAX_CAUSES_SHOWN) {
            eprintln!("{calls} failed: {}", steerway_util::text::printable(cause));
        }
        Ok(failed)
    }
}

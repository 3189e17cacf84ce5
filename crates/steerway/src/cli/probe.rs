use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;
use steerway_tonic::{Bootstrap, Channel, Client, Peer};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

use super::tls::TlsArgs;
use super::{Usage, print};

/// With the rate, this bounds the calls under way.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(600);
/// The different causes of failure shown for one second.
const CAUSES_SHOWN: usize = 3;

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
    /// How long to go on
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
struct Tally {
    backends: BTreeMap<String, u64>,
    causes: BTreeMap<String, u64>,
}

pub(super) async fn run(args: Args) -> Result<ExitCode> {
    if args.duration.is_zero() || args.timeout.is_zero() || args.timeout > LONGEST_TIMEOUT {
        return Err(Usage("--duration must be above zero, and --timeout from there to 10m".into()).into());
    }
    let builder = Channel::builder(&args.target);
    let builder = if args.bootstrap.is_some() || args.tls.security()?.is_some() {
        let mut bootstrap = args.bootstrap.as_ref().map_or_else(Bootstrap::from_env, Bootstrap::from_file)?;
        args.tls.secure(&mut bootstrap)?;
        builder.client(Client::builder(bootstrap).build()?)
    } else {
        builder
    };
    let channel = builder.build().map_err(|error| match error {
        steerway_tonic::Error::Target(_) => Usage(error.to_string()).into(),
        _ => anyhow::Error::from(error),
    })?;
    if !args.json {
        print("second      ok  failed  backends")?;
    }

    let (start, mut calls, mut tally) = (Instant::now(), JoinSet::new(), Tally::default());
    let (mut sent, mut second, mut failed) = (0u64, 1, 0);
    loop {
        // By the schedule and not by the last call, so that slow calls do not thin out the load.
        let offset = Duration::from_secs_f64(sent as f64 / f64::from(args.rate));
        let more = offset < args.duration;
        if !more && calls.is_empty() {
            failed += tally.report(second, args.json)?;
            return Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE });
        }
        tokio::select! {
            biased;
            () = sleep_until(start + Duration::from_secs(second)) => {
                failed += std::mem::take(&mut tally).report(second, args.json)?;
                second += 1;
            }
            Some(ended) = calls.join_next() => match ended.context("a call's task failed")? {
                Ok(backend) => *tally.backends.entry(backend).or_default() += 1,
                Err(cause) => *tally.causes.entry(cause).or_default() += 1,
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

impl Tally {
    /// Returns how many failed.
    fn report(self, second: u64, as_json: bool) -> Result<u64> {
        let (ok, failed): (u64, u64) = (self.backends.values().sum(), self.causes.values().sum());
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
        for (cause, calls) in self.causes.iter().take(CAUSES_SHOWN) {
            eprintln!("{calls} failed: {}", steerway_util::text::printable(cause));
        }
        Ok(failed)
    }
}

//! The `--log-*` flags of `serve` and `agent`.

use steerway_runtime::log;

#[derive(clap::Args)]
pub(super) struct LogArgs {
    /// How much to log
    #[arg(long, env = "STEERWAY_LOG_LEVEL", value_name = "LEVEL", default_value = "info", value_parser = ["error", "warn", "info", "debug", "trace"])]
    log_level: String,
    /// How to write the log
    #[arg(long, env = "STEERWAY_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    log_format: log::LogFormat,
}

impl LogArgs {
    pub(super) fn start(&self) {
        log::start(&self.log_level, self.log_format);
    }
}

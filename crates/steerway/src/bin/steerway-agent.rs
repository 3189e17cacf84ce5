//! `steerway agent` as a program of its own. Most of a small process's memory is its code, and this has no server's.

fn main() -> std::process::ExitCode {
    steerway::run_agent()
}

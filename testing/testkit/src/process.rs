//! Child processes that end with the test, and whose output shows when it fails.

use std::ffi::OsString;
use std::process::{Child, Command, ExitStatus, Stdio};

use serde_json::Value;
use tempfile::NamedTempFile;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{ChildStdin, ChildStdout};

use crate::{eventually, until, within};

pub struct Process {
    name: &'static str,
    child: Child,
    log: NamedTempFile,
    stdout: Option<NamedTempFile>,
}

/// The program of a real peer. Without it the suite fails, and says which it is.
pub fn peer(suite: &str, variable: &str) -> OsString {
    std::env::var_os(variable).unwrap_or_else(|| {
        panic!("the {suite} suite cannot run: {variable} is not set. `cargo xtask test` installs the peer and sets it")
    })
}

/// A command whose standard output goes to its [`Process::log`] too.
pub fn logging_stdout(program: OsString) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", "exec \"$@\" >&2", "sh"]).arg(program);
    command
}

impl Process {
    pub fn start(name: &'static str, command: &mut Command) -> Self {
        Self::logging_to(NamedTempFile::new().unwrap(), name, command)
    }

    pub fn logging_to(log: NamedTempFile, name: &'static str, command: &mut Command) -> Self {
        let child = command
            .stderr(log.reopen().unwrap())
            .spawn()
            .unwrap_or_else(|e| panic!("cannot start {name}: {e}"));
        Self { name, child, log, stdout: None }
    }

    /// For Envoy, or an agent that runs one, which writes its access log to standard output.
    pub fn with_access_log(name: &'static str, command: &mut Command) -> Self {
        let stdout = NamedTempFile::new().unwrap();
        let mut process = Self::start(name, command.stdout(stdout.reopen().unwrap()));
        process.stdout = Some(stdout);
        process
    }

    /// Each whole line must be JSON.
    pub fn access_log(&self) -> Vec<Value> {
        let text = std::fs::read_to_string(self.stdout.as_ref().unwrap().path()).unwrap();
        let lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        lines
            .map(|line| serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line}")))
            .collect()
    }

    /// Waits for the line of the access log that has this value.
    pub async fn logged(&self, field: &str, value: &str) -> Value {
        let what = format!("a line of the access log with {field} {value}");
        eventually(&what, async || self.access_log().into_iter().find(|line| line[field] == value)).await
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn child(&mut self) -> &mut Child {
        &mut self.child
    }

    pub fn log(&self) -> String {
        // The log's folder may be gone by the time that a failed test prints it.
        let path = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&self.log));
        String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned()
    }

    pub fn log_path(&self) -> &std::path::Path {
        self.log.path()
    }

    pub async fn logs(&self, text: &str) {
        until(&format!("{} to log {text:?}", self.name), async || self.log().contains(text)).await;
    }

    /// `name` is such as `TERM`.
    pub fn signal(&self, name: &str) {
        assert!(
            Command::new("sh")
                .arg("-c")
                .arg(format!("kill -{name} {}", self.id()))
                .status()
                .unwrap()
                .success()
        );
    }

    pub async fn ended(&mut self) -> ExitStatus {
        eventually("the process to end", async || self.child.try_wait().unwrap()).await
    }

    pub async fn terminate(&mut self) -> ExitStatus {
        self.signal("TERM");
        self.ended().await
    }

    /// The CPU time of all its threads, including those that have ended.
    pub fn cpu_time(&self) -> std::time::Duration {
        let process = nix::unistd::Pid::from_raw(self.id().try_into().unwrap());
        nix::time::clock_getcpuclockid(process).and_then(nix::time::clock_gettime).unwrap().into()
    }

    /// A figure of `/proc/PID/status`, such as `VmRSS`, in KiB.
    pub fn memory_kib(&self, field: &str) -> u64 {
        memory_kib(self.id(), field)
    }
}

/// The same of any process.
pub fn memory_kib(process: u32, field: &str) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
    line.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap()
}

/// The standard input and output of a child that answers each line with a line.
pub(crate) struct LinePipe {
    name: &'static str,
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
}

impl LinePipe {
    pub(crate) fn start(name: &'static str, command: &mut Command) -> (Process, Self) {
        let mut process = Process::start(name, command.stdin(Stdio::piped()).stdout(Stdio::piped()));
        let input = ChildStdin::from_std(process.child.stdin.take().unwrap()).unwrap();
        let output = ChildStdout::from_std(process.child.stdout.take().unwrap()).unwrap();
        (process, Self { name, input, output: BufReader::new(output).lines() })
    }

    pub(crate) async fn exchange(&mut self, request: &Value) -> String {
        let line = format!("{request}\n");
        self.input.write_all(line.as_bytes()).await.unwrap();
        self.read_line(&format!("{:.200}", line.trim_end())).await
    }

    pub(crate) async fn read_line(&mut self, what: &str) -> String {
        let line = within(&format!("the answer of {} to {what}", self.name), self.output.next_line()).await;
        line.unwrap().unwrap_or_else(|| panic!("{} has ended", self.name))
    }

    /// Closes the child's input. Its output stays open for as long as the result is kept.
    pub(crate) fn close_input(self) -> impl Sized {
        self.output
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Kills its children too, such as the Envoy of an agent, which SIGKILL would leave behind.
        if self.child.try_wait().is_ok_and(|status| status.is_none()) {
            let children = std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", self.id()))
                .unwrap_or_default();
            for id in children.split_whitespace() {
                drop(Command::new("sh").arg("-c").arg(format!("kill -KILL {id}")).output());
            }
        }
        if let Err(error) = self.child.kill().and_then(|()| self.child.wait()) {
            eprintln!("cannot end {}: {error}", self.name);
        }
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            eprintln!(
                "--- the end of {}'s log:\n{}",
                self.name,
                lines[lines.len().saturating_sub(40)..].join("\n")
            );
        }
    }
}

/// The command's standard output, or its standard error if it fails.
pub async fn output(command: Command, args: &[&str]) -> Result<String, String> {
    let program = command.get_program().display().to_string();
    let mut command = tokio::process::Command::from(command);
    let output = within(&program, command.args(args).kill_on_drop(true).output()).await;
    let output = output.unwrap_or_else(|e| panic!("cannot start {program}: {e}"));
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}

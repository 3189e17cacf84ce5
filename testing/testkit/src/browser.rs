//! One tab of real Chromium, through `python/browser.py`. Selectors are Playwright's.

use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{ChildStdin, ChildStdout};

use crate::process::{Process, peer};
use crate::within;

pub struct Browser {
    process: Process,
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
    _profile: TempDir,
}

impl Browser {
    pub async fn at(url: &str) -> Self {
        let profile = TempDir::new().unwrap();
        let mut command = Command::new(peer("Chromium", "STEERWAY_TEST_PLAYWRIGHT"));
        command.args(["-c", include_str!("../python/browser.py")]);
        command.arg(peer("Chromium", "STEERWAY_TEST_CHROMIUM")).env("TMPDIR", profile.path());
        let mut process = Process::start("the browser", command.stdin(Stdio::piped()).stdout(Stdio::piped()));
        let input = ChildStdin::from_std(process.child().stdin.take().unwrap()).unwrap();
        let output = ChildStdout::from_std(process.child().stdout.take().unwrap()).unwrap();
        let mut browser = Self { process, input, output: BufReader::new(output).lines(), _profile: profile };
        browser.open(url).await;
        browser
    }

    async fn order(&mut self, order: Value) -> Value {
        self.input.write_all(format!("{order}\n").as_bytes()).await.unwrap();
        let line = within(&format!("the browser to do {order}"), self.output.next_line()).await.unwrap();
        let mut answer: Value = serde_json::from_str(&line.expect("the browser is running")).unwrap();
        if let Some(error) = answer["error"].as_str() {
            panic!("{order} failed: {error}");
        }
        answer["value"].take()
    }

    pub async fn open(&mut self, url: &str) {
        self.order(json!(["open", url])).await;
    }

    pub async fn press(&mut self, key: &str) {
        self.order(json!(["press", key])).await;
    }

    pub async fn type_text(&mut self, text: &str) {
        self.order(json!(["type", text])).await;
    }

    pub async fn click(&mut self, selector: &str) {
        self.order(json!(["click", selector])).await;
    }

    /// Waits until one of the selected elements has this text in it.
    pub async fn shows(&mut self, selector: &str, text: &str) {
        self.order(json!(["shows", selector, text])).await;
    }

    /// Waits until exactly so many elements are selected.
    pub async fn has(&mut self, count: usize, selector: &str) {
        self.order(json!(["count", selector, count])).await;
    }

    /// `scheme` is `light` or `dark`.
    pub async fn prefer(&mut self, scheme: &str) {
        self.order(json!(["prefer", scheme])).await;
    }

    pub async fn resize(&mut self, width: u32, height: u32) {
        self.order(json!(["resize", width, height])).await;
    }

    pub async fn evaluate(&mut self, script: &str) -> Value {
        self.order(json!(["evaluate", script])).await
    }

    /// Fails if anything so far was asked of another origin, or the console has an error or a warning.
    pub async fn assert_quiet(&mut self, origin: &str) {
        let record = self.order(json!(["record"])).await;
        assert_eq!(record["complaints"], json!([]));
        let requests = record["requests"].as_array().unwrap();
        assert!(!requests.is_empty());
        for url in requests {
            assert!(url.as_str().unwrap().starts_with(&format!("{origin}/")), "the page asked for {url}");
        }
    }

    pub async fn close(self) {
        let Self { mut process, input, .. } = self;
        drop(input);
        assert!(process.ended().await.success());
    }
}

//! One tab of real Chromium, through `python/browser.py`. Selectors are Playwright's.

use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::process::{LinePipe, Process, peer};

pub struct Browser {
    process: Process,
    pipe: LinePipe,
    _profile: TempDir,
}

impl Browser {
    pub async fn at(url: &str) -> Self {
        let profile = TempDir::new().unwrap();
        let mut command = Command::new(peer("Chromium", "STEERWAY_TEST_PLAYWRIGHT"));
        command.args(["-c", include_str!("../python/browser.py")]);
        command.arg(peer("Chromium", "STEERWAY_TEST_CHROMIUM")).env("TMPDIR", profile.path());
        let (process, pipe) = LinePipe::start("the browser", &mut command);

        let mut browser = Self { process, pipe, _profile: profile };
        browser.open(url).await;
        browser
    }

    async fn command(&mut self, command: Value) -> Value {
        let mut answer: Value = serde_json::from_str(&self.pipe.exchange(&command).await).unwrap();
        if let Some(error) = answer["error"].as_str() {
            panic!("{command} failed: {error}");
        }
        answer["value"].take()
    }

    pub async fn open(&mut self, url: &str) {
        self.command(json!(["open", url])).await;
    }

    pub async fn reload(&mut self) {
        self.command(json!(["reload"])).await;
    }

    pub async fn press(&mut self, key: &str) {
        self.command(json!(["press", key])).await;
    }

    pub async fn type_text(&mut self, text: &str) {
        self.command(json!(["type", text])).await;
    }

    pub async fn fill(&mut self, selector: &str, text: &str) {
        self.command(json!(["fill", selector, text])).await;
    }

    pub async fn click(&mut self, selector: &str) {
        self.command(json!(["click", selector])).await;
    }

    /// Waits until one of the selected elements has this text in it.
    pub async fn shows(&mut self, selector: &str, text: &str) {
        self.command(json!(["shows", selector, text])).await;
    }

    /// Waits until exactly so many elements are selected.
    pub async fn has(&mut self, count: usize, selector: &str) {
        self.command(json!(["count", selector, count])).await;
    }

    /// `scheme` is `light` or `dark`.
    pub async fn prefer(&mut self, scheme: &str) {
        self.command(json!(["prefer", scheme])).await;
    }

    pub async fn resize(&mut self, width: u32, height: u32) {
        self.command(json!(["resize", width, height])).await;
    }

    pub async fn evaluate(&mut self, script: &str) -> Value {
        self.command(json!(["evaluate", script])).await
    }

    /// Fails if anything so far was asked of another origin, or the console has an error or a warning.
    pub async fn assert_quiet(&mut self, origin: &str) {
        let record = self.command(json!(["record"])).await;
        assert_eq!(record["errors"], json!([]));
        let requests = record["requests"].as_array().unwrap();
        assert!(!requests.is_empty());
        for url in requests {
            assert!(url.as_str().unwrap().starts_with(&format!("{origin}/")), "the page asked for {url}");
        }
    }

    pub async fn close(self) {
        let Self { mut process, pipe, .. } = self;
        let _output = pipe.close_input();
        assert!(process.ended().await.success());
    }
}

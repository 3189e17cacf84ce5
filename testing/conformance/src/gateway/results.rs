//! Splits the suite's output into a log for each test, and prints each result as it comes.

use std::fmt;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// With `-test.v=test2json`, this starts each line that Go's test runner itself writes.
const MARK: char = '\x16';

#[derive(Default)]
pub(crate) struct TestResults {
    logs: PathBuf,
    /// The test that the next line belongs to, if any.
    current_test: Option<String>,
    pub(crate) passed: Vec<String>,
    failed: Vec<String>,
    skipped: usize,
}

impl TestResults {
    pub(crate) fn new(logs: &Path) -> Self {
        Self { logs: logs.into(), ..Self::default() }
    }

    pub(crate) fn read(&mut self, line: &str) -> io::Result<()> {
        // Such as `=== NAME  TestConformance/Test/Case` or `--- PASS: TestConformance/Test (0.10s)`.
        if let Some(framing) = line.strip_prefix(MARK) {
            let words: Vec<_> = framing.split_whitespace().collect();
            let path: Vec<_> = words.get(2).map_or_else(Vec::new, |path| path.split('/').collect());
            self.current_test = path.get(1).map(|&test| test.into());
            if let (["---", result, _, took], [_, test]) = (&words[..], &path[..]) {
                match *result {
                    "PASS:" => self.passed.push((*test).into()),
                    "SKIP:" => self.skipped += 1,
                    _ => self.failed.push((*test).into()),
                }
                if *result != "SKIP:" {
                    println!("{result} {test} {took}");
                }
            }
        }
        let log = self.current_test.as_ref().map_or("suite.log".into(), |test| format!("tests/{test}.log"));
        let mut log = File::options().create(true).append(true).open(self.logs.join(log))?;
        writeln!(log, "{}", line.trim_start_matches(MARK))
    }
}

impl fmt::Display for TestResults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let passed = self.passed.len();
        let failed = self.failed.len();
        write!(f, "{passed} passed, {} skipped, {failed} failed {}", self.skipped, self.failed.join(" "))
    }
}

//! `steerway demo`.

use testkit::process::Process;

use super::*;

struct DemoProcess {
    process: Process,
    lab: Lab,
}

impl DemoProcess {
    fn start(flags: &[&str]) -> Self {
        let lab = Lab::with("");
        let mut command = Command::new(STEERWAY);
        fs::create_dir(lab.path("tmp")).unwrap();
        // The demo must work with an empty PATH, and with a variable that would keep a replica from starting.
        command.env_clear().env("TMPDIR", lab.path("tmp")).env("STEERWAY_TLS_CLIENT_CA", "absent.crt");
        command.arg("demo").args(flags).stdout(fs::File::create(lab.path("output")).unwrap());
        Self { process: Process::start("the demo", &mut command), lab }
    }

    fn output(&self) -> String {
        fs::read_to_string(self.lab.path("output")).unwrap()
    }

    async fn prints(&mut self, text: &str) {
        until(text, async || {
            let has_ended = self.process.child().try_wait().unwrap().is_some();
            let output = self.output();
            assert!(
                output.contains(text) || !(has_ended || output.contains("An incident failed")),
                "{output}"
            );
            output.contains(text)
        })
        .await;
    }

    fn children(&self) -> Vec<String> {
        let list = fs::read_to_string(format!("/proc/{0}/task/{0}/children", self.process.id())).unwrap();
        list.split_whitespace().map(String::from).collect()
    }
}

async fn wait_for_exit(processes: &[String]) {
    let runs = |id| fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| !stat.contains(") Z "));
    until("the demo's processes to end", async || !processes.iter().any(runs)).await;
}

#[tokio::test]
async fn every_incident_passes_and_ctrl_c_leaves_nothing_behind() {
    let mut demo = DemoProcess::start(&["--stay"]);
    demo.prints("4. A bad change").await;
    demo.prints("until Ctrl-C").await;
    let output = demo.output();
    let children = demo.children();
    assert_eq!([output.matches("Passed:").count(), output.matches("Imitated:").count()], [4, 4]);
    assert_has(&output, &["lost so far", "all 4 proxies", "with 0 endpoints", "has no endpoints"]);
    assert_has(&output, &["a new backend first answered", "with UNAVAILABLE", "The calls have stopped"]);
    assert_has(
        &output,
        &["the edit reached 1 of 4 proxies", "(100%) with", "A good edit then reached all 4"],
    );
    let losses =
        regex::Regex::new(r"(\d+) calls sent before that were lost, (\d+) of them at their deadline")
            .unwrap();
    let [lost, timed_out] =
        losses.captures(&output).unwrap().extract().1.map(|text| text.parse::<u32>().unwrap());
    assert!(timed_out <= lost, "{output}");
    assert!(!output.contains('\x1b'));
    let admin = output.split("http://").nth(1).unwrap().split('/').next().unwrap().parse().unwrap();
    assert_eq!((http::get(admin, "/ready").await.0, children.len()), (200, 3 + 4));

    demo.process.signal("INT");
    assert!(demo.process.ended().await.success());
    wait_for_exit(&children).await;
    assert_eq!(fs::read_dir(demo.lab.path("tmp")).unwrap().count(), 0);
}

#[tokio::test]
async fn with_frozen_replicas_the_demo_fails() {
    let mut demo = DemoProcess::start(&[]);
    demo.prints("The page is at").await;
    let freeze = format!("kill -STOP {}", demo.children().join(" "));
    assert!(Command::new("sh").args(["-c", &freeze]).status().unwrap().success());
    assert_eq!(demo.process.ended().await.code(), Some(1));
    assert_has(&demo.output(), &["FAILED: no ", "answered", "An incident failed"]);
}

#[tokio::test]
async fn killing_the_demo_kills_its_replicas() {
    let mut demo = DemoProcess::start(&[]);
    demo.prints("The page is at").await;
    let children = demo.children();
    assert!(children.len() >= 3);
    demo.process.signal("KILL");
    wait_for_exit(&children).await;
}

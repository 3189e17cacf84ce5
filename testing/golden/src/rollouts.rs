//! Rollouts over the proxies of all cases, which together have every policy and every kind of listener.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;
use steerway_model::{Changes, Name, Origin, Proxy, Rollout};
use steerway_rollout::{Command, Environment, Fleet, Ir, Rollouts, StoredState};

use super::case::{self, Case};
use super::pipeline::Pipeline;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/rollout-states-1.jsonl");

struct WrittenServices;

impl Environment for WrittenServices {
    fn origin_of_service(&self, _: &str) -> Origin {
        Origin::Generated
    }

    fn has_written_endpoints(&self, _: &str) -> bool {
        true
    }

    fn is_loaded_on_demand(&self, _: &str) -> bool {
        false
    }
}

fn step(rollouts: &mut Rollouts) {
    rollouts.step(&mut |_| Vec::new(), true, Some(&Fleet::default()), &WrittenServices, Instant::now());
}

/// What is served once every change has been promoted.
pub(super) fn promoted(rollouts: &mut Rollouts, changes: Changes, ir: Ir) -> Changes {
    rollouts.handle_changes(changes, ir, &WrittenServices, Instant::now());
    step(rollouts);
    let staged: BTreeSet<_> =
        rollouts.statuses(Instant::now()).into_iter().map(|status| status.proxy).collect();
    for proxy in staged {
        rollouts.command(Command::Promote, &proxy, None, "a test", Instant::now()).unwrap();
    }
    step(rollouts);
    rollouts.take_changes(&WrittenServices)
}

/// The IR after each step of each case, with rollouts for every proxy.
fn all_cases() -> Vec<(String, Vec<Ir>)> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    let rollout = Rollout::new(vec![50], Duration::from_secs(1)).ok();
    let staged = |(name, proxy): (Name, Arc<Proxy>)| {
        (name, Arc::new(Proxy { rollout: rollout.clone(), ..Proxy::clone(&proxy) }))
    };
    let steps = async |name: &str| {
        let case = Case::read(name).unwrap();
        let mut pipeline = Pipeline::new(&case).await.unwrap();
        let mut all = Vec::new();
        for step in &case.steps {
            pipeline.apply(step).await.unwrap();
            let ir = pipeline.ir();
            all.push(Ir { proxies: ir.proxies.clone().into_iter().map(staged).collect(), ..ir });
        }
        all
    };
    case::names().unwrap().into_iter().map(|name| (name.clone(), runtime.block_on(steps(&name)))).collect()
}

fn changes(before: &Ir, ir: &Ir) -> Changes {
    let names =
        |of: fn(&Ir) -> Vec<Name>| BTreeSet::from_iter([before, ir].into_iter().flat_map(of)).into_iter();
    let service = |name: Name| (name.clone(), ir.services.get(&name).cloned());
    let proxy = |name: Name| (name.clone(), ir.proxies.get(&name).cloned());
    Changes {
        services: names(|ir| ir.services.keys().cloned().collect()).map(service).collect(),
        proxies: names(|ir| ir.proxies.keys().cloned().collect()).map(proxy).collect(),
        ..Changes::default()
    }
}

fn started(
    ir: &Ir,
    stored: impl Iterator<Item = StoredState>,
) -> (Rollouts, BTreeMap<Name, Option<Arc<Proxy>>>) {
    let mut rollouts = Rollouts::new(1);
    stored.for_each(|state| rollouts.restore(state, Instant::now()));
    rollouts.handle_changes(changes(&Ir::default(), ir), ir.clone(), &WrittenServices, Instant::now());
    step(&mut rollouts);
    let served = rollouts.take_changes(&WrittenServices).proxies.into_iter().collect();
    (rollouts, served)
}

/// The states after the step from `before` to `ir` has been aborted.
fn halted(before: &Ir, ir: &Ir) -> Vec<StoredState> {
    let (mut rollouts, _) = started(before, std::iter::empty());
    rollouts.handle_changes(changes(before, ir), ir.clone(), &WrittenServices, Instant::now());
    step(&mut rollouts);
    let staged =
        BTreeSet::from_iter(rollouts.statuses(Instant::now()).into_iter().map(|status| status.proxy));
    for proxy in staged {
        rollouts.command(Command::Abort, &proxy, None, "a test", Instant::now()).unwrap();
    }
    rollouts.states().collect()
}

fn reread(state: StoredState) -> StoredState {
    StoredState::decode(state.encode().unwrap().as_bytes()).unwrap()
}

/// The names of the fields and variants in a stored state, each after the one that it is in.
fn add_shapes(value: &Value, parent: &str, shapes: &mut BTreeSet<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| add_shapes(item, parent, shapes)),
        Value::Object(fields) => {
            let parent = fields.get("kind").and_then(Value::as_str).unwrap_or(parent);
            let is_map =
                ["service_settings", "endpoints", "headers", "query", "context", "changes", "last_halts"]
                    .contains(&parent);
            for (key, field) in
                fields.iter().filter(|(_, field)| !field.is_null() && **field != Value::Array(Vec::new()))
            {
                let key = if is_map { "*" } else { key };
                shapes.insert(format!("{parent}.{key}"));
                add_shapes(field, if key == "value" { parent } else { key }, shapes);
            }
        }
        _ => {}
    }
}

fn has_all_of(new: &Value, old: &Value) -> bool {
    match old {
        Value::Object(fields) => fields.iter().all(|(key, old)| has_all_of(&new[key], old)),
        Value::Array(items) => items.iter().enumerate().all(|(index, old)| has_all_of(&new[index], old)),
        _ => new == old,
    }
}

#[test]
fn every_case_survives_a_restart_and_ends_its_rollouts_as_the_sources_say() {
    let mut fixture = fs::read_to_string(FIXTURE).unwrap();
    let mut known = BTreeSet::new();
    fixture.lines().for_each(|line| add_shapes(&serde_json::from_str(line).unwrap(), "", &mut known));
    let mut lacking = Vec::new();
    for (name, steps) in all_cases() {
        let mut before = Ir::default();
        let mut running = Rollouts::new(1);
        let mut served = BTreeMap::new();
        for ir in steps {
            let (fresh, expected) = started(&ir, std::iter::empty());
            let (restarted, after_restart) = started(&ir, fresh.states().map(reread));
            assert!(restarted.statuses(Instant::now()).is_empty() && after_restart == expected, "{name}");

            let halted = halted(&before, &ir);
            served.extend(promoted(&mut running, changes(&before, &ir), ir.clone()).proxies);
            served.retain(|_, proxy| proxy.is_some());
            assert!(running.statuses(Instant::now()).is_empty() && served == expected, "{name}");
            before = ir;

            for encoded in fresh.states().chain(halted).map(|state| state.encode().unwrap()) {
                let count = known.len();
                add_shapes(&serde_json::from_str(&encoded).unwrap(), "", &mut known);
                if known.len() > count {
                    lacking.push(name.clone());
                    fixture += &(encoded + "\n");
                }
            }
        }
    }
    if std::env::var_os("STEERWAY_TEST_REWRITE").is_some() {
        return fs::write(FIXTURE, fixture).unwrap();
    }
    assert_eq!(
        lacking, [""; 0],
        "these cases store fields that the fixture lacks; STEERWAY_TEST_REWRITE=1 adds them"
    );
}

#[test]
fn the_stored_states_of_format_1_open_whole() {
    let fixture = fs::read_to_string(FIXTURE).unwrap();
    assert!(fixture.lines().count() > 10);
    for (index, line) in fixture.lines().enumerate() {
        let state = StoredState::decode(line.as_bytes())
            .unwrap_or_else(|cause| panic!("line {}: {cause}", index + 1));
        let [new, old] = [&state.encode().unwrap(), line].map(|json| serde_json::from_str(json).unwrap());
        assert!(
            has_all_of(&new, &old),
            "line {} loses a part; a changed IR type needs a migration",
            index + 1
        );
    }
}

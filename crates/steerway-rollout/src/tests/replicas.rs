use super::*;

const SECOND: Duration = Duration::from_secs(1);

#[test]
fn a_stage_has_its_share_of_all_envoys_and_outlasts_its_coordinator() {
    let mut fleet = TestFleet::new(3, 2, &of_tenants(&[("a", "old")]));
    fleet.edit(&of_tenants(&[("a", "new")]));
    fleet.run(BAKE / 2);
    assert_eq!(fleet.services(), ["new", "new", "new", "old", "old", "old"]);
    let is_writer = |index: &usize| {
        fleet.replicas[*index].rollouts.states().any(|state| state.is_written_by(*index as u64 + 1))
    };
    let gone = fleet.replicas.remove((0..3).find(is_writer).unwrap());
    fleet.replicas[0].envoys.extend(gone.envoys);
    fleet.run(BAKE / 2 - SECOND);
    assert_eq!(fleet.services(), ["new", "new", "new", "old", "old", "old"]);
    fleet.run(2 * SECOND);
    assert_eq!(fleet.services(), ["new"; 6]);
}

#[test]
fn a_halt_wins_over_a_promotion_on_the_other_side_of_a_partition() {
    for halting in 0..2 {
        let mut fleet = TestFleet::new(2, 2, &of_tenants(&[("a", "old"), ("b", "old")]));
        fleet.is_partitioned = true;
        fleet.edit(&of_tenants(&[("a", "new"), ("b", "old")]));
        fleet.run(SECOND);
        fleet.command(halting, Command::Abort);
        // The other side goes on, until its revision is the higher one.
        for round in 0..3 {
            fleet.replicas[1 - halting]
                .edit(&of_tenants(&[("a", "new"), ("b", &round.to_string())]), fleet.now);
            fleet.command(1 - halting, Command::Promote);
        }
        fleet.edit(&of_tenants(&[("a", "new"), ("b", "2")]));
        fleet.is_partitioned = false;
        fleet.run(SECOND);
        assert_eq!(fleet.services(), ["old 2"; 4]);
        assert!(fleet.replicas.iter().all(|replica| replica.halted(fleet.now) == ["a"]));
    }
}

#[test]
fn a_replica_that_was_away_does_not_bring_back_a_halt_that_was_overruled() {
    let mut fleet = TestFleet::new(2, 2, &of_tenants(&[("a", "old")]));
    fleet.edit(&of_tenants(&[("a", "new")]));
    fleet.command(0, Command::Abort);
    fleet.run(SECOND);
    fleet.is_partitioned = true;
    fleet.command(1, Command::Promote);
    fleet.run(SECOND);
    fleet.is_partitioned = false;
    fleet.run(SECOND);
    assert_eq!(fleet.services(), ["new"; 4]);
}

#[test]
fn a_change_waits_while_no_envoy_is_connected() {
    let mut fleet = TestFleet::new(1, 0, &of_tenants(&[("a", "old")]));
    fleet.edit(&of_tenants(&[("a", "new")]));
    fleet.run(5 * BAKE);
    fleet.replicas[0].envoys = vec!["first".into(), "second".into()];
    fleet.run(BAKE / 2);
    assert_eq!(fleet.services(), ["new", "old"]);
}

#[test]
fn a_key_that_two_replicas_report_is_the_last_to_enter_a_stage() {
    for number in 0..10 {
        let mut fleet = TestFleet::new(2, 1, &of_tenants(&[("a", "old")]));
        fleet.replicas.iter_mut().for_each(|replica| replica.envoys.push(format!("shared-{number}")));
        fleet.run(SECOND);
        fleet.edit(&of_tenants(&[("a", "new")]));
        fleet.run(SECOND);
        assert_eq!(fleet.services(), ["new", "old", "old", "old"]);
    }
}

#[test]
fn a_failing_stage_waits_for_the_late_reports_of_the_others() {
    let mut fleet = TestFleet::new(1, 2, &of_tenants(&[("a", "old")]));
    let report = |fleet: &TestFleet, tag, outcome| {
        let (_, _, recorder) = fleet.replicas[0].rollouts.memberships().next().unwrap();
        let answer = crate::Answer {
            tag,
            listener: "listener",
            server_name: "",
            method: "GET",
            authority: "x.test",
            target: "/a",
            route: "",
            outcome,
        };
        (0..20).for_each(|_| recorder.lock().record(&answer));
    };
    fleet.edit(&of_tenants(&[("a", "new")]));
    fleet.run(SECOND);
    report(&fleet, "0", crate::Outcome::ServerError);
    fleet.run(BAKE);
    assert_eq!(fleet.services(), ["new", "old"]);
    report(&fleet, "1", crate::Outcome::Success);
    fleet.run(2 * SECOND);
    assert_eq!(fleet.services(), ["old"; 2]);
}

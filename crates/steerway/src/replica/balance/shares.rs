//! How many streams each replica should have. All replicas reckon alike, so their plans fit together.

use steerway_xds::internal::ReplicaReport;

/// As even as the streams that cannot move and the caps allow, with the fewest moves.
pub(super) fn fair(replicas: &[ReplicaReport]) -> Vec<u64> {
    let total = replicas.iter().map(|replica| replica.streams).fold(0, u64::saturating_add);
    let at = |level: u64, replica: &ReplicaReport| {
        level.min(replica.max_streams.unwrap_or(u64::MAX)).max(replica.fixed.min(replica.streams))
    };
    let held_at = |level| replicas.iter().map(|replica| at(level, replica)).fold(0, u64::saturating_add);
    let (mut level, mut ceiling) = (0, total);
    while level < ceiling {
        let middle = ceiling - (ceiling - level) / 2;
        if held_at(middle) <= total { level = middle } else { ceiling = middle - 1 }
    }

    let mut shares: Vec<_> = replicas.iter().map(|replica| at(level, replica)).collect();
    let mut takers: Vec<_> = (0..replicas.len())
        .filter(|&index| at(level.saturating_add(1), &replicas[index]) > shares[index])
        .collect();
    takers.sort_by_key(|&index| (std::cmp::Reverse(replicas[index].streams), replicas[index].instance));
    for index in takers.into_iter().take(total.saturating_sub(held_at(level)) as usize) {
        shares[index] += 1;
    }
    shares
}

/// How many streams the replica at `giver` owes to each. `replicas` are in order of instance.
///
/// Surpluses and shortfalls are laid side by side in that order, so no two replicas fill one gap.
pub(super) fn owed(replicas: &[ReplicaReport], shares: &[u64], giver: usize) -> Vec<u64> {
    let surplus = |index: usize| replicas[index].streams.saturating_sub(shares[index]);
    let (mut others, mut own) = ((0..giver).map(surplus).fold(0, u64::saturating_add), surplus(giver));
    let shortfalls =
        replicas.iter().zip(shares).map(|(replica, share)| share.saturating_sub(replica.streams));
    let take = |shortfall: u64| {
        let filled = shortfall.min(others);
        let given = (shortfall - filled).min(own);
        (others, own) = (others - filled, own - given);
        given
    };
    shortfalls.map(take).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fleet(loads: &[(u64, u64, Option<u64>)]) -> Vec<ReplicaReport> {
        let report = |(instance, &(streams, fixed, max_streams))| ReplicaReport {
            instance,
            streams,
            fixed,
            max_streams,
            ..Default::default()
        };
        (0..).zip(loads).map(report).collect()
    }

    #[test]
    fn the_odd_streams_stay_where_they_are() {
        assert_eq!(fair(&fleet(&[(0, 0, None), (4, 0, None), (0, 0, None)])), [1, 2, 1]);
    }

    #[test]
    fn caps_and_fixed_streams_leave_the_rest_even() {
        assert_eq!(fair(&fleet(&[(600, 600, None), (300, 0, None), (0, 0, None)])), [600, 150, 150]);
        assert_eq!(fair(&fleet(&[(100, 0, None), (0, 0, Some(10)), (0, 0, None)])), [45, 10, 45]);
    }

    #[test]
    fn two_givers_do_not_fill_the_same_gap() {
        let replicas = fleet(&[(2, 0, None), (2, 0, None), (0, 0, None), (0, 0, None)]);
        let shares = fair(&replicas);
        assert_eq!([owed(&replicas, &shares, 0), owed(&replicas, &shares, 1)], [[0, 0, 1, 0], [0, 0, 0, 1]]);
    }
}

//! How many streams each replica should have. All replicas compute the same, so their plans fit together.

use steerway_xds::internal::ReplicaReport;

/// Water-filling: the shares are as even as fixed streams and caps allow, and need the fewest moves.
pub(super) fn fair_shares(replicas: &[ReplicaReport]) -> Vec<u64> {
    let total = replicas.iter().map(|replica| replica.streams).fold(0, u64::saturating_add);
    let share_at = |level: u64, replica: &ReplicaReport| {
        level.min(replica.max_streams.unwrap_or(u64::MAX)).max(replica.fixed.min(replica.streams))
    };
    let total_at =
        |level| replicas.iter().map(|replica| share_at(level, replica)).fold(0, u64::saturating_add);
    let mut level = 0;
    let mut ceiling = total;
    while level < ceiling {
        let middle = ceiling - (ceiling - level) / 2;
        if total_at(middle) <= total { level = middle } else { ceiling = middle - 1 }
    }

    let mut shares: Vec<_> = replicas.iter().map(|replica| share_at(level, replica)).collect();
    let mut can_grow: Vec<_> = (0..replicas.len())
        .filter(|&index| share_at(level.saturating_add(1), &replicas[index]) > shares[index])
        .collect();
    can_grow.sort_by_key(|&index| (std::cmp::Reverse(replicas[index].streams), replicas[index].instance));
    for index in can_grow.into_iter().take(total.saturating_sub(total_at(level)) as usize) {
        shares[index] += 1;
    }
    shares
}

/// How many streams the replica at `sender` should send to each. `replicas` are sorted by instance.
///
/// Surpluses are matched with shortfalls in that order, so no two replicas fill the same shortfall.
pub(super) fn transfers_from(replicas: &[ReplicaReport], shares: &[u64], sender: usize) -> Vec<u64> {
    let surplus_of = |index: usize| replicas[index].streams.saturating_sub(shares[index]);
    let mut earlier_surplus = (0..sender).map(surplus_of).fold(0, u64::saturating_add);
    let mut surplus = surplus_of(sender);
    let shortfalls =
        replicas.iter().zip(shares).map(|(replica, share)| share.saturating_sub(replica.streams));
    let transfer = |shortfall: u64| {
        let filled = shortfall.min(earlier_surplus);
        let sent = (shortfall - filled).min(surplus);
        earlier_surplus -= filled;
        surplus -= sent;
        sent
    };
    shortfalls.map(transfer).collect()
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
    fn the_remainder_stays_on_the_most_loaded_replica() {
        assert_eq!(fair_shares(&fleet(&[(0, 0, None), (4, 0, None), (0, 0, None)])), [1, 2, 1]);
    }

    #[test]
    fn caps_and_fixed_streams_leave_the_rest_even() {
        assert_eq!(fair_shares(&fleet(&[(600, 600, None), (300, 0, None), (0, 0, None)])), [600, 150, 150]);
        assert_eq!(fair_shares(&fleet(&[(100, 0, None), (0, 0, Some(10)), (0, 0, None)])), [45, 10, 45]);
    }

    #[test]
    fn two_senders_do_not_fill_the_same_shortfall() {
        let replicas = fleet(&[(2, 0, None), (2, 0, None), (0, 0, None), (0, 0, None)]);
        let shares = fair_shares(&replicas);
        assert_eq!(
            [transfers_from(&replicas, &shares, 0), transfers_from(&replicas, &shares, 1)],
            [[0, 0, 1, 0], [0, 0, 0, 1]]
        );
    }
}

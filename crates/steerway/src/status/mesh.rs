//! Sums up the certificates that the members' agents report.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use steerway_xds::internal::HeldCertificate;

use super::api::{MemberCertificate, MeshStatus, RootUse};
use super::clients::ConnectedClient;

const MAX_ROOTS: usize = 20;
const MAX_TEXT_CHARS: usize = 512;
/// The last second of the year 9999, past which RFC 3339 has no form.
const MAX_TIME: u64 = 253_402_300_799;

pub(super) fn describe_certificate(node: &str, held: &HeldCertificate) -> MemberCertificate {
    let end = Duration::from_secs(held.not_after.min(MAX_TIME));
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    MemberCertificate {
        node: node.into(),
        identity: held.identity.chars().take(MAX_TEXT_CHARS).collect(),
        ends_at: humantime::format_rfc3339_seconds(UNIX_EPOCH + end).to_string(),
        seconds_left: end.as_secs_f64() - now.as_secs_f64(),
    }
}

impl MeshStatus {
    pub(super) fn of(clients: &[ConnectedClient]) -> Self {
        let mut status = Self::default();
        for client in clients {
            let Some(report) = client.first.handle.member_report() else { continue };
            let Some(held) = &report.certificate else { continue };
            let roots = held.trusted_roots.iter().take(MAX_ROOTS).map(|root| RootUse {
                fingerprint: root.chars().take(MAX_TEXT_CHARS).collect(),
                trusted_by: 1,
                certificates: (*root == held.root).into(),
            });
            status.merge(Self {
                members: 1,
                first_to_end: Some(describe_certificate(client.node(), held)),
                roots: roots.collect(),
            });
        }
        status
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.members += other.members;
        let both = self.first_to_end.take().into_iter().chain(other.first_to_end);
        self.first_to_end = both.min_by(|a, b| a.seconds_left.total_cmp(&b.seconds_left));
        for root in other.roots {
            match self.roots.binary_search_by(|own| own.fingerprint.cmp(&root.fingerprint)) {
                Ok(index) => {
                    self.roots[index].trusted_by += root.trusted_by;
                    self.roots[index].certificates += root.certificates;
                }
                Err(index) if self.roots.len() < MAX_ROOTS => self.roots.insert(index, root),
                Err(_) => {}
            }
        }
    }
}

//! The hash ring of Envoy and gRPC's C core, so that all three send a key to the same backend.

use xxhash_rust::xxh64::xxh64;

#[derive(Debug)]
pub(super) struct Ring {
    /// In order of hash, each with the index of its backend.
    points: Vec<(u64, u32)>,
    /// For each slice of the hashes, its first point. A look-up then costs the same at any size.
    starts: Vec<u32>,
}

impl Ring {
    /// Each backend is its hash key and its weight.
    pub(super) fn new(backends: &[(String, f64)], min_size: u64, max_size: u64) -> Self {
        let total: f64 = backends.iter().map(|(_, weight)| weight).sum();
        let lightest = backends.iter().map(|(_, weight)| weight / total).fold(1.0, f64::min);
        let scale = ((lightest * min_size as f64).ceil() / lightest).min(max_size as f64);
        let mut points = Vec::new();
        let mut wanted = 0.0;
        for (index, (key, weight)) in (0..).zip(backends) {
            wanted += scale * (weight / total);
            let count = (wanted.ceil() as usize).saturating_sub(points.len());
            points.extend((0..count).map(|n| (xxh64(format!("{key}_{n}").as_bytes(), 0), index)));
        }
        points.sort_unstable();
        let starts = (0..points.len())
            .map(|slice| points.partition_point(|&(hash, _)| slice_of(hash, points.len()) < slice) as u32)
            .collect();
        Self { points, starts }
    }

    /// The backend that owns a hash, and then those that follow it around the ring.
    pub(super) fn owners(&self, hash: u64) -> impl Iterator<Item = usize> {
        let near = self.starts.get(slice_of(hash, self.points.len())).map_or(0, |&start| start as usize);
        let (before, after) = self
            .points
            .split_at(near + self.points[near..].iter().take_while(|(point, _)| *point < hash).count());
        after.iter().chain(before).map(|&(_, index)| index as usize)
    }
}

fn slice_of(hash: u64, slices: usize) -> usize {
    ((u128::from(hash) * slices as u128) >> 64) as usize
}

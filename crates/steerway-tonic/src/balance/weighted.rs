/// Items to draw from by weight, in constant time (Vose's alias method).
#[derive(Debug)]
pub(crate) struct Weighted<T> {
    items: Vec<T>,
    /// For each item: the chance to keep it when it is hit, and which to take otherwise.
    aliases: Vec<(f64, usize)>,
}

impl<T> Weighted<T> {
    pub(crate) fn new(weighted: impl IntoIterator<Item = (impl Into<f64>, T)>) -> Self {
        let (weights, items): (Vec<f64>, Vec<T>) =
            weighted.into_iter().map(|(weight, item)| (weight.into(), item)).unzip();
        let mean = weights.iter().sum::<f64>() / items.len() as f64;
        let mut aliases: Vec<_> =
            weights.iter().enumerate().map(|(index, &weight)| (weight / mean, index)).collect();
        let (mut light, mut heavy): (Vec<_>, Vec<_>) =
            (0..items.len()).partition(|&index| aliases[index].0 < 1.0);
        while let (Some(short), Some(&donor)) = (light.pop(), heavy.last()) {
            aliases[short].1 = donor;
            aliases[donor].0 -= 1.0 - aliases[short].0;
            if aliases[donor].0 < 1.0 {
                light.extend(heavy.pop());
            }
        }
        Self { items, aliases }
    }

    pub(crate) fn draw(&self) -> Option<&T> {
        if self.items.len() < 2 {
            return self.items.first();
        }
        let hit = fastrand::usize(..self.items.len());
        let (keep, alias) = self.aliases[hit];
        self.items.get(if fastrand::f64() < keep { hit } else { alias })
    }

    pub(crate) fn items(&self) -> &[T] {
        &self.items
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_item_has_exactly_its_share() {
        let weights = [1, 7, 2, 40, 50];
        let config = super::Weighted::new(weights.map(|weight| (weight, ())));
        let mut percent = [0.0; 5];
        for (index, &(keep, alias)) in config.aliases.iter().enumerate() {
            percent[index] += keep.min(1.0) * 20.0;
            percent[alias] += (1.0 - keep.min(1.0)) * 20.0;
        }
        assert_eq!(percent.map(|share| share.round() as u32), weights);
    }
}

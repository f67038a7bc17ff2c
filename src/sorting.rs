//! One stable sort for all lists outside hot loops. The standard one is compiled afresh for each
//! comparison, which makes the first build longer.

use std::cmp::Ordering;

pub(crate) fn by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    let order = order(items.len(), &|a, b| compare(&items[a], &items[b]));
    arrange(items, order);
}

pub(crate) fn by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    let keys: Vec<K> = items.iter().map(key).collect();
    arrange(items, order(keys.len(), &|a, b| keys[a].cmp(&keys[b])));
}

/// The places `0..len`, sorted.
#[inline(never)]
pub(crate) fn order(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order = Vec::from_iter(0..len);
    order.sort_by(|&a, &b| compare(a, b));
    order
}

/// Moves the item at `order[place]` to each place, a cycle at a time.
fn arrange<T>(items: &mut [T], mut order: Vec<usize>) {
    for start in 0..items.len() {
        let mut place = start;
        loop {
            let source = std::mem::replace(&mut order[place], place);
            if source == start {
                break;
            }
            items.swap(place, source);
            place = source;
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn it_agrees_with_the_standard_stable_sort() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        for len in 0..100 {
            let mut ours: Vec<u32> = (0..len).map(|_| rng.random_range(0..100)).collect();
            let mut standard = ours.clone();
            by_key(&mut ours, |value| value / 10);
            standard.sort_by_key(|value| value / 10);
            assert_eq!(ours, standard);
        }
    }
}

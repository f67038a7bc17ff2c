//! Work on all cores, with results and errors that do not depend on the threads.
//!
//! rayon is reached through `dyn`, so that it is compiled once and not for each caller, which would
//! take a fifth of this crate's build. An item should be much more work than a lock.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use rayon::prelude::*;

/// Enough for threads to finish together though items differ in their work.
const RUNS_A_THREAD: usize = 32;

struct Slot<T, U> {
    item: Option<T>,
    result: Option<U>,
}

/// The results, in the order of the items.
pub(crate) fn map<T: Send, U: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> U + Sync,
) -> Vec<U> {
    let waiting = |item| {
        Mutex::new(Slot {
            item: Some(item),
            result: None,
        })
    };
    let slots: Vec<Mutex<Slot<T, U>>> = items.into_iter().map(waiting).collect();
    for_each_index(slots.len(), &|index| {
        let mut slot = slots[index].lock().unwrap_or_else(PoisonError::into_inner);
        slot.result = slot.item.take().map(&work);
    });
    slots
        .into_iter()
        .filter_map(|slot| slot.into_inner().ok()?.result)
        .collect()
}

/// Fails with the error of the earliest item that fails, and starts no later one after that.
pub(crate) fn try_map<T: Send, U: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    let first_failed = AtomicUsize::new(usize::MAX);
    let results = map(items.into_iter().enumerate(), |(index, item)| {
        if index > first_failed.load(Ordering::Relaxed) {
            return None;
        }
        let result = work(item);
        if result.is_err() {
            first_failed.fetch_min(index, Ordering::Relaxed);
        }
        Some(result)
    });
    results.into_iter().flatten().collect()
}

/// The results of each item, one item's after another's.
pub(crate) fn flat_map<T: Send, U: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> Vec<U> + Sync,
) -> Vec<U> {
    let parts = map(items, work);
    let mut all = Vec::with_capacity(parts.iter().map(Vec::len).sum());
    for mut part in parts {
        all.append(&mut part);
    }
    all
}

pub(crate) fn for_each<T: Send>(items: impl IntoIterator<Item = T>, work: impl Fn(T) + Sync) {
    map(items, work);
}

/// Does two things side by side.
pub(crate) fn join<A: Send, B: Send>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    let mut of_first = None;
    let mut of_second = None;
    run_both(
        Box::new(|| of_first = Some(first())),
        Box::new(|| of_second = Some(second())),
    );
    of_first.zip(of_second).expect("both have run")
}

fn run_both(first: Box<dyn FnOnce() + Send + '_>, second: Box<dyn FnOnce() + Send + '_>) {
    rayon::join(first, second);
}

fn for_each_index(len: usize, work: &(dyn Fn(usize) + Sync)) {
    let longest_run = len.div_ceil(RUNS_A_THREAD * rayon::current_num_threads());
    (0..len)
        .into_par_iter()
        .with_max_len(longest_run.max(1))
        .for_each(work);
}

#[cfg(test)]
mod tests {
    use anyhow::ensure;

    use super::*;

    #[test]
    fn results_keep_their_order_and_the_earliest_error_is_the_one_told() {
        let all = flat_map(0..1_000, |item| vec![2 * item, 2 * item + 1]);
        assert_eq!(all, Vec::from_iter(0..2_000));
        for _ in 0..20 {
            let result = try_map(0..1_000, |item| {
                ensure!(item < 499, "{item}");
                Ok(item)
            });
            assert_eq!(result.unwrap_err().to_string(), "499");
        }
    }
}

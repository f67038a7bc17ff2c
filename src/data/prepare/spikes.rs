//! Lone values so far from all recent ones that a model must not echo them.

/// The latest rows that show a series' range: more than a year of days.
const RECENT_ROWS: usize = 400;

/// Fewer rows show no range. The first ones, or the first two turns of a season, are judged
/// together, in a series so many times as long that they are far from any row that is scored.
const LEAST_ROWS: usize = 14;
const LONG_ENOUGH: usize = 4;

/// A spike lies this many ranges outside the range...
const RANGES_OUTSIDE: f64 = 3.0;
/// ...and at three times the largest size, or else this many ranges outside.
const RANGES_OUTSIDE_ALONE: f64 = 10.0;

/// More spikes in a row than this are a new level.
const LONGEST_SPIKE: usize = 2;

/// With this many like it before, or one at the same time of an earlier season, it is a habit.
const HABIT: usize = 2;

/// Only a change this many times the usual one is looked into.
const SUSPECT_CHANGE: f64 = 4.0;
const DECAY: f64 = 0.98;

/// Turns the spikes into gaps, and returns their rows.
pub(super) fn blank(values: &mut [f64], cycles: &[usize]) -> Vec<usize> {
    let spikes = find(values, cycles);
    for &row in &spikes {
        values[row] = f64::NAN;
    }
    spikes
}

/// The rows that are spikes, each judged from the rows before it.
fn find(values: &[f64], cycles: &[usize]) -> Vec<usize> {
    let mut spikes: Vec<usize> = Vec::new();
    let mut last = f64::NAN;
    let mut usual_change = 0.0;
    let mut in_a_row = 0;
    let two_turns = 2 * cycles.iter().copied().min().unwrap_or(0);
    let starts = [two_turns.max(LEAST_ROWS), LEAST_ROWS];
    let together = starts
        .into_iter()
        .find(|rows| values.len() >= LONG_ENOUGH * rows)
        .unwrap_or(0);
    for (row, &value) in values
        .iter()
        .enumerate()
        .filter(|(_, value)| value.is_finite())
    {
        let change = (value - last).abs();
        let is_early = row < LEAST_ROWS;
        let is_suspect = if is_early {
            together > 0
        } else {
            change > SUSPECT_CHANGE * usual_change
        };
        // The first value must stay, to fill from.
        let past = row.saturating_sub(RECENT_ROWS)..row.max(together);
        let is_spike = is_suspect
            && last.is_finite()
            && in_a_row < LONGEST_SPIKE
            && lies_far(
                value,
                past.filter(|other| *other != row && spikes.binary_search(other).is_err())
                    .map(|other| values[other]),
            )
            && (in_a_row > 0 || !is_habit(values, row, last, &spikes, cycles));
        if is_spike {
            spikes.push(row);
            in_a_row += 1;
        } else {
            if change.is_finite() {
                usual_change = DECAY * usual_change + (1.0 - DECAY) * change;
            }
            last = value;
            in_a_row = 0;
        }
    }
    spikes
}

fn lies_far(value: f64, others: impl Iterator<Item = f64>) -> bool {
    let mut least = f64::INFINITY;
    let mut greatest = f64::NEG_INFINITY;
    let mut count = 0;
    for other in others.filter(|other| other.is_finite()) {
        least = least.min(other);
        greatest = greatest.max(other);
        count += 1;
    }
    let range = greatest - least;
    let outside = (value - greatest).max(least - value);
    let is_huge = value.abs() > RANGES_OUTSIDE * greatest.abs().max(least.abs());
    2 * count >= LEAST_ROWS
        && range > 0.0
        && outside
            > range
                * if is_huge {
                    RANGES_OUTSIDE
                } else {
                    RANGES_OUTSIDE_ALONE
                }
}

/// Whether earlier spikes went the same way, to about the same size.
fn is_habit(values: &[f64], row: usize, level: f64, spikes: &[usize], cycles: &[usize]) -> bool {
    let is_alike = |&&earlier: &&usize| {
        (0.33..3.0).contains(&((values[earlier] - level) / (values[row] - level)))
    };
    let longest = cycles.iter().copied().max().unwrap_or(0);
    let since = row.saturating_sub(2 * RECENT_ROWS.max(longest));
    let alike: Vec<usize> = spikes[spikes.partition_point(|&earlier| earlier < since)..]
        .iter()
        .filter(is_alike)
        .copied()
        .collect();
    // A date moves by a day or a week against the rows from year to year.
    let is_in_season = |earlier: &usize| {
        cycles
            .iter()
            .any(|&season| (row - earlier).abs_diff(season) <= usize::from(season > 24))
    };
    alike.chunk_by(|a, b| a + 1 == *b).count() >= HABIT || alike.iter().any(is_in_season)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spikes(changed: impl Fn(usize) -> Option<f64>) -> Vec<usize> {
        let values: Vec<f64> = (0..900)
            .map(|row| changed(row).unwrap_or(100.0 + (row * row % 13) as f64))
            .collect();
        find(&values, &[7, 365])
    }

    #[test]
    fn a_lone_spike_is_found_wherever_it_is() {
        assert_eq!(
            spikes(|row| [3, 500].contains(&row).then_some(9_000.0)),
            [3, 500]
        );
        assert_eq!(spikes(|row| (row == 899).then_some(-50.0)), [899]);
    }

    #[test]
    fn the_first_turns_peak_is_no_spike() {
        let values: Vec<f64> = (0..200)
            .map(|row| {
                if row % 24 == 9 {
                    120.0
                } else {
                    100.0 + (row % 2) as f64
                }
            })
            .collect();
        assert!(find(&values, &[24, 168]).is_empty());
    }

    #[test]
    fn a_new_level_and_a_yearly_peak_are_soon_believed() {
        assert_eq!(
            spikes(|row| (row >= 500).then_some(2_000.0 + (row % 5) as f64)),
            [500, 501]
        );
        assert_eq!(spikes(|row| (row % 365 == 100).then_some(900.0)), [100]);
    }
}

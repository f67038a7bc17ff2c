//! The running means that simple forecasts and filters are made of.

/// Draws a phase's mean toward zero, as far as this much weight on a zero would.
const SHRINKAGE: f64 = 0.05;

fn running_sums(values: &[f64]) -> Vec<f64> {
    let mut sum = 0.0;
    let sums = values.iter().map(|value| {
        sum += value;
        sum
    });
    std::iter::once(0.0).chain(sums).collect()
}

/// The mean of each value with those before it, up to `width` in all.
pub(super) fn trailing_mean(values: &[f64], width: usize) -> Vec<f64> {
    let sums = running_sums(values);
    let mean = |end: usize| (sums[end] - sums[end.saturating_sub(width)]) / end.min(width) as f64;
    (1..=values.len()).map(mean).collect()
}

/// The mean of the `width` values around each, as far as there are any.
pub(super) fn smoothed(values: &[f64], width: usize) -> Vec<f64> {
    let sums = running_sums(values);
    let mean = |row: usize| {
        let start = row.saturating_sub(width / 2);
        let end = values.len().min(row + width / 2 + 1);
        (sums[end] - sums[start]) / (end - start) as f64
    };
    (0..values.len()).map(mean).collect()
}

/// The mean of the whole turn around each value. Near the ends it goes on at half its last slope.
pub(super) fn trend(values: &[f64], turn: usize) -> Vec<f64> {
    let sums = running_sums(values);
    let whole: Vec<f64> = sums
        .iter()
        .zip(&sums[turn..])
        .map(|(start, end)| (end - start) / turn as f64)
        .collect();
    let last = whole.len() - 1;
    let reach = turn.min(last);
    let early_slope = (whole[reach] - whole[0]) / (2 * turn) as f64;
    let late_slope = (whole[last] - whole[last - reach]) / (2 * turn) as f64;
    let before = (1..=turn / 2)
        .rev()
        .map(|rows| whole[0] - early_slope * rows as f64);
    let after = (1..turn - turn / 2).map(|rows| whole[last] + late_slope * rows as f64);
    before.chain(whole.iter().copied()).chain(after).collect()
}

/// For each row, and on to `total` rows, the mean of the other values at its phase. A turn
/// counts `decay` times as much as the next nearer one. Earlier turns come first, as they must for
/// a future row, and later ones only make up the weight that those lack.
pub(super) fn by_phase(values: &[f64], turn: usize, total: usize, decay: f64) -> Vec<f64> {
    let rows = values.len();
    let mut earlier = vec![0.0; rows + turn];
    let mut later = vec![0.0; rows];
    for row in 0..rows {
        earlier[row + turn] = values[row] + decay * earlier[row];
    }
    for row in (turn..rows).rev() {
        later[row - turn] = values[row] + decay * later[row];
    }
    let mut weights = vec![0.0];
    for turns in 0..=rows / turn {
        weights.push(1.0 + decay * weights[turns]);
    }
    let mut means = Vec::with_capacity(total.max(rows + turn));
    for (turns, start) in (0..rows).step_by(turn).enumerate() {
        let lacking = 1.0 - weights[turns] * (1.0 - decay);
        let turns_after = (rows - 1 - start) / turn;
        // The last turn may be cut short, and then reaches only the earlier phases.
        let reached = rows - turns_after * turn;
        let shares = [turns_after, turns_after.saturating_sub(1)]
            .map(|after| (weights[turns] + lacking * weights[after] + SHRINKAGE).recip());
        let mean = |row: usize| {
            (earlier[row] + lacking * later[row]) * shares[usize::from(row >= reached)]
        };
        means.extend((start..rows.min(start + turn)).map(mean));
    }
    means.extend((rows..rows + turn).map(|row| earlier[row] / (weights[row / turn] + SHRINKAGE)));
    while means.len() < total {
        means.push(means[means.len() - turn]);
    }
    means.truncate(total);
    means
}

/// The median of the value at `row` and of those up to four strides before it.
pub(super) fn recent_median(values: &[f64], row: usize, stride: usize) -> f64 {
    let back = |strides: usize| values[row - strides * stride];
    let middle = |a: f64, b: f64, c: f64| a.max(b).min(a.min(b).max(c));
    if row >= 4 * stride {
        let [a, b, c, d] = [1, 2, 3, 4].map(back);
        middle(a.min(b).max(c.min(d)), a.max(b).min(c.max(d)), back(0))
    } else if row >= 2 * stride {
        middle(back(0), back(1), back(2))
    } else if row >= stride {
        back(0).midpoint(back(1))
    } else {
        back(0)
    }
}

/// `combine` of each pair, as far as the shorter list goes.
pub(super) fn pairwise(
    first: &[f64],
    second: &[f64],
    combine: impl Fn(f64, f64) -> f64,
) -> Vec<f64> {
    first
        .iter()
        .zip(second)
        .map(|(&first, &second)| combine(first, second))
        .collect()
}

pub(super) fn plus(first: &[f64], second: &[f64]) -> Vec<f64> {
    pairwise(first, second, |first, second| first + second)
}

pub(super) fn minus(first: &[f64], second: &[f64]) -> Vec<f64> {
    pairwise(first, second, |first, second| first - second)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phases_mean_leaves_its_own_row_out_and_goes_on_in_phase() {
        let values = [1.0, 10.0, 2.0, 20.0, 4.0];
        let right = [
            (2.0 + 0.5 * 4.0) / 1.55,
            20.0 / 1.05,
            (1.0 + 0.5 * 4.0) / 1.55,
            10.0 / 1.05,
            2.5 / 1.55,
            25.0 / 1.55,
            5.25 / 1.8,
            25.0 / 1.55,
        ];
        for (ours, right) in by_phase(&values, 2, 8, 0.5).into_iter().zip(right) {
            assert!((ours - right).abs() < 1e-12, "{ours} against {right}");
        }
    }

    #[test]
    fn the_median_of_five_is_the_middle_one_in_any_order() {
        let mut values = [0.0, 1.0, 2.0, 3.0, 4.0];
        for turn in 0..200 {
            values.swap(turn % 5, turn * turn / 3 % 5);
            assert_eq!(recent_median(&values, 4, 1), 2.0);
        }
    }
}

//! Summaries of a list of numbers that several stages need. Each is NaN for an empty list.

pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values
        .into_iter()
        .fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// The standard deviation with divisor n.
pub(crate) fn deviation(values: &[f64]) -> f64 {
    let centre = mean(values.iter().copied());
    mean(values.iter().map(|value| (value - centre).powi(2))).sqrt()
}

/// The value that `share` of the way through the sorted list holds.
pub(crate) fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    if values.is_empty() {
        return f64::NAN;
    }
    let rank = (share * (values.len() - 1) as f64).round() as usize;
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}

/// The autocovariance at `lag` of values whose mean is `centre`, with divisor n.
pub(crate) fn autocovariance(values: &[f64], centre: f64, lag: usize) -> f64 {
    let pairs = values.iter().zip(values.iter().skip(lag));
    pairs.map(|(a, b)| (a - centre) * (b - centre)).sum::<f64>() / values.len() as f64
}

/// The autocorrelation at any lag.
pub(crate) fn autocorrelation(values: &[f64]) -> impl Fn(usize) -> f64 + Copy {
    let centre = Moments::of(values).mean;
    let variance = autocovariance(values, centre, 0);
    move |lag| autocovariance(values, centre, lag) / variance
}

/// The long-run variance: that of the values' mean, times their number.
pub(crate) struct LongRunVariance {
    pub plain: f64,
    /// With weights that taper, so that it cannot be negative.
    pub bartlett: f64,
}

impl LongRunVariance {
    /// Values that lie `reach` or more places apart are taken to be independent.
    pub(crate) fn of(values: &[f64], reach: usize) -> Self {
        let centre = mean(values.iter().copied());
        let mut plain = autocovariance(values, centre, 0);
        let mut bartlett = plain;
        for lag in 1..reach {
            let shared = 2.0 * autocovariance(values, centre, lag);
            plain += shared;
            bartlett += (1.0 - lag as f64 / reach as f64) * shared;
        }
        Self { plain, bartlett }
    }
}

/// Each value minus the one `lag` places before it.
pub(crate) fn changes(values: &[f64], lag: usize) -> impl Iterator<Item = f64> {
    values
        .iter()
        .skip(lag)
        .zip(values)
        .map(|(later, earlier)| later - earlier)
}

/// The mean size of the changes over `lag` places, between values that are both there.
pub(crate) fn mean_absolute_change(values: &[f64], lag: usize) -> f64 {
    mean(
        changes(values, lag)
            .map(f64::abs)
            .filter(|size| !size.is_nan()),
    )
}

/// At most `most` of the indices below `len`, evenly spread, in order, ending with the last.
pub(crate) fn spread(len: usize, most: usize) -> impl Iterator<Item = usize> + Clone {
    let kept = len.min(most);
    (1..=kept).map(move |index| index * len / kept - 1)
}

/// The items at the [`spread`] of their indices.
pub(crate) fn thin<T>(items: &[T], most: usize) -> impl Iterator<Item = &T> + Clone {
    spread(items.len(), most).map(|index| &items[index])
}

/// As `Iterator::any`, for a long list and a cheap test: it stops only between blocks, so that
/// it runs on vectors.
pub(crate) fn any(values: &[f64], test: impl Fn(f64) -> bool) -> bool {
    const BLOCK: usize = 256;
    let has_one = |block: &[f64]| block.iter().fold(false, |has, &value| has | test(value));
    values.chunks(BLOCK).any(has_one)
}

/// Keeps the items whose place in `keep` is true.
pub(crate) fn retain<T>(items: &mut Vec<T>, keep: &[bool]) {
    if keep.contains(&false) {
        let mut keep = keep.iter();
        items.retain(|_| keep.next() == Some(&true));
    }
}

/// Of lists of one length, with divisor n.
pub(crate) fn covariance(first: &[f64], second: &[f64]) -> f64 {
    let [first_mean, second_mean] = [first, second].map(|values| Moments::of(values).mean);
    let pairs = first.iter().zip(second);
    mean(pairs.map(|(first, second)| (first - first_mean) * (second - second_mean)))
}

/// Pearson's, of lists of one length.
pub(crate) fn correlation(first: &[f64], second: &[f64]) -> f64 {
    covariance(first, second) / (Moments::of(first).deviation * Moments::of(second).deviation)
}

/// Zero for no values.
pub(crate) fn root_mean_square(values: impl Iterator<Item = f64>) -> f64 {
    mean(values.map(|value| value * value)).sqrt().max(0.0)
}

/// One over `unit`, or zero for values that never moved and so have none.
pub(crate) fn inverse(unit: f64) -> f64 {
    if unit > 0.0 { unit.recip() } else { 0.0 }
}

/// The mean and the standard deviation, exact for constant values.
pub(crate) struct Moments {
    pub mean: f64,
    pub deviation: f64,
}

impl Moments {
    pub(crate) fn of(values: &[f64]) -> Self {
        match values.first() {
            Some(&first) if values.iter().all(|&value| value == first) => Self {
                mean: first,
                deviation: 0.0,
            },
            _ => Self {
                mean: mean(values.iter().copied()),
                deviation: deviation(values),
            },
        }
    }
}

/// The exponentially weighted mean after each value. It starts as their plain mean.
pub(crate) fn running_mean(values: &[f64], weight: f64) -> Vec<f64> {
    let plain_rows = weight.recip();
    let mut mean = 0.0;
    let mut seen = 0.0;
    let next = |value: &f64| {
        seen += 1.0;
        mean += if seen < plain_rows {
            1.0 / seen
        } else {
            weight
        } * (value - mean);
        mean
    };
    values.iter().map(next).collect()
}

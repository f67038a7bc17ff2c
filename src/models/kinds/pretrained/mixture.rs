//! From the network's outputs to a forecast: a weight on each expert's departure, and the gaps
//! between quantiles. The loss that trains it is here too.

use super::experts::EXPERTS;
use crate::nn::Criterion;

pub(super) const PROBABILITIES: [f64; 7] = [0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975];
pub(super) const MEDIAN: usize = PROBABILITIES.len() / 2;

/// For each lead: the experts' weights; then for each quantile the logarithm of its gap to the next
/// inner one, or for the median its shift; then the mean's shift.
pub(super) const OUTPUTS: usize = EXPERTS + PROBABILITIES.len() + 1;
const MEAN_SHIFT: usize = OUTPUTS - 1;

/// For each lead: the departures, the outcome, and 1 if that is a zero which it cannot go below.
pub(super) const TARGETS: usize = EXPERTS + 2;

// What an output of 1 is worth as a weight or a shift, and what one of 0 is as a gap, in units.
const GAIN: f32 = 0.3;
const GAP: f32 = 0.7;
const LARGEST_LOG_GAP: f32 = 5.0;

/// Each quantile's part in the loss. The median is what most users act on.
const PARTS: [f32; PROBABILITIES.len()] = [1.0, 1.0, 0.5, 2.0, 0.5, 1.0, 1.0];

/// The mean's loss is squared up to this many units, and has this part.
const MEAN_REACH: f32 = 10.0;
const MEAN_PART: f32 = 0.05;

/// An example's loss counts logarithmically past this, so that a wild series cannot swamp a batch.
const WILD_LOSS: f32 = 5.0;

/// What one lead's outputs are relative to.
pub(super) struct Frame {
    pub base: f64,
    pub unit: f64,
    pub departures: [f32; EXPERTS],
}

pub(super) struct Forecast<T> {
    pub quantiles: [T; PROBABILITIES.len()],
    pub mean: T,
}

fn gap(output: f32) -> f32 {
    GAP * output.min(LARGEST_LOG_GAP).exp()
}

/// In units, from the base forecast.
fn decode(outputs: &[f32], departures: &[f32]) -> Forecast<f32> {
    let mixed: f32 = outputs
        .iter()
        .zip(departures)
        .map(|(weight, departure)| weight * departure)
        .sum();
    let own = &outputs[EXPERTS..];
    let mut quantiles = [GAIN * (mixed + own[MEDIAN]); PROBABILITIES.len()];
    for out in 1..=MEDIAN {
        quantiles[MEDIAN - out] = quantiles[MEDIAN - out + 1] - gap(own[MEDIAN - out]);
        quantiles[MEDIAN + out] = quantiles[MEDIAN + out - 1] + gap(own[MEDIAN + out]);
    }
    Forecast {
        quantiles,
        mean: GAIN * (mixed + outputs[MEAN_SHIFT]),
    }
}

impl Frame {
    pub(super) fn forecast(&self, outputs: &[f32]) -> Forecast<f64> {
        let Forecast { quantiles, mean } = decode(outputs, &self.departures);
        let value = |units: f32| self.base + self.unit * f64::from(units);
        Forecast {
            quantiles: quantiles.map(value),
            mean: value(mean),
        }
    }

    /// An `outcome` of NaN teaches nothing.
    pub(super) fn write_targets(&self, outcome: f64, is_never_negative: bool, targets: &mut [f32]) {
        targets[..EXPERTS].copy_from_slice(&self.departures);
        targets[EXPERTS] = ((outcome - self.base) / self.unit) as f32;
        targets[EXPERTS + 1] = f32::from(is_never_negative && outcome == 0.0);
    }
}

/// The pinball loss of the quantiles, and Huber's of the mean.
pub(super) struct MixtureLoss;

impl Criterion for MixtureLoss {
    fn judge(&self, outputs: &mut [f32], targets: &[f32]) -> f32 {
        let leads = (outputs.len() / OUTPUTS) as f32;
        let by_lead = outputs.as_chunks_mut::<OUTPUTS>().0;
        let loss = by_lead
            .iter_mut()
            .zip(targets.as_chunks::<TARGETS>().0)
            .map(|(outputs, targets)| judge_lead(outputs, targets))
            .sum::<f32>()
            / leads;
        let wildness = (loss / WILD_LOSS).max(1.0);
        outputs
            .iter_mut()
            .for_each(|slope| *slope /= leads * wildness);
        loss.min(WILD_LOSS) * (1.0 + wildness.ln())
    }
}

fn judge_lead(outputs: &mut [f32], targets: &[f32]) -> f32 {
    let (departures, &[outcome, is_floor]) = targets.split_at(EXPERTS) else {
        return 0.0;
    };
    if outcome.is_nan() {
        outputs.fill(0.0);
        return 0.0;
    }
    let Forecast { quantiles, mean } = decode(outputs, departures);
    let miss = mean - outcome;
    let near = miss.clamp(-MEAN_REACH, MEAN_REACH);
    let mut loss = MEAN_PART * near * (miss - near / 2.0);
    let mut slopes: [f32; PROBABILITIES.len()] = std::array::from_fn(|at| {
        let probability = PROBABILITIES[at] as f32;
        // A quantile below the floor is raised to it, and is then exact.
        let slope = PARTS[at]
            * if quantiles[at] > outcome {
                1.0 - probability
            } else {
                (is_floor - 1.0) * probability
            };
        loss += slope * (quantiles[at] - outcome);
        slope
    });
    // A gap moves its own quantile, and all that lie outside it.
    for out in (1..=MEDIAN).rev() {
        slopes[MEDIAN - out + 1] += slopes[MEDIAN - out];
        slopes[MEDIAN + out - 1] += slopes[MEDIAN + out];
    }
    for (at, (output, slope)) in outputs[EXPERTS..].iter_mut().zip(slopes).enumerate() {
        *output = match at {
            MEDIAN => GAIN * slope,
            _ if *output > LARGEST_LOG_GAP => 0.0,
            _ if at < MEDIAN => -slope * gap(*output),
            _ => slope * gap(*output),
        };
    }
    outputs[MEAN_SHIFT] = GAIN * MEAN_PART * near;
    let mixed_slope = outputs[EXPERTS + MEDIAN] + outputs[MEAN_SHIFT];
    for (output, departure) in outputs.iter_mut().zip(departures) {
        *output = mixed_slope * departure;
    }
    loss
}

//! A combination's weights, and honest forecasts of the rows that chose them.

use nalgebra::DMatrix;

use super::OutOfSample;
use crate::data::Panel;
use crate::forecast::{Forecasts, Origin};
use crate::frechet::simplex_weights;
use crate::statistics::inverse;

/// Stretches of each series' origins. Each is forecast with the weights that the others chose.
const BLOCKS: usize = 4;

/// A blend's share is tried in so many steps from 0 to 1.
const SHARE_STEPS: usize = 20;

/// The independent origins that a blend's usual share is worth.
const USUAL_WEIGHT: f64 = 80.0;

/// The ratio of two errors past which it says no more.
const LARGEST_GAIN: f64 = 10.0;

pub(crate) struct Weighing {
    /// Non-negative, and summing to one.
    pub weights: Vec<f64>,
    pub out_of_sample: OutOfSample,
}

/// The weights that minimise the squared error of the average. All `members` share their origins,
/// and an error counts relative to its origin's `unit`.
pub(crate) fn weigh(
    members: &[OutOfSample],
    panel: &Panel,
    unit: impl Fn(Origin) -> f64,
) -> Weighing {
    let origins = &members[0].origins;
    let blocks = blocks(origins);
    let mut grams = vec![DMatrix::<f64>::zeros(members.len(), members.len()); BLOCKS];
    for (index, &origin) in origins.iter().enumerate() {
        let errors: Vec<f64> = members
            .iter()
            .flat_map(|member| member.errors(panel, index))
            .collect();
        let errors = DMatrix::from_vec(errors.len() / members.len(), members.len(), errors)
            * inverse(unit(origin));
        grams[blocks[index]] += errors.tr_mul(&errors);
    }
    let weights_without = |left_out: Option<usize>| {
        let kept = (0..BLOCKS).filter(|&block| Some(block) != left_out);
        simplex_weights(&kept.map(|block| &grams[block]).sum())
    };
    let by_block: Vec<Vec<f64>> = (0..BLOCKS)
        .map(|block| weights_without(Some(block)))
        .collect();

    let horizon = members[0].horizon();
    let average = |at: usize| {
        let weighted = members.iter().zip(&by_block[blocks[at / horizon]]);
        weighted
            .map(|(member, weight)| weight * member.forecasts.points[at])
            .sum()
    };
    let points = (0..origins.len() * horizon).map(average).collect();
    Weighing {
        weights: weights_without(None),
        out_of_sample: OutOfSample {
            origins: origins.clone(),
            forecasts: Forecasts::of_points(points),
        },
    }
}

/// The share of `second` in a blend with `first`: the one with the least absolute error, drawn
/// toward the `usual` one as far as the origins are few. It is below 1. The two share their origins.
pub(crate) fn blend_share(
    first: &OutOfSample,
    second: &OutOfSample,
    panel: &Panel,
    usual: f64,
    unit: impl Fn(Origin) -> f64,
) -> f64 {
    let mut errors = [0.0; SHARE_STEPS + 1];
    for (index, &origin) in first.origins.iter().enumerate() {
        let weight = inverse(unit(origin));
        for (first, second) in first.errors(panel, index).zip(second.errors(panel, index)) {
            for (steps, error) in errors.iter_mut().enumerate() {
                *error +=
                    weight * (first + (second - first) * steps as f64 / SHARE_STEPS as f64).abs();
            }
        }
    }
    let best = (0..errors.len())
        .min_by(|&a, &b| errors[a].total_cmp(&errors[b]))
        .unwrap_or(0);
    // Origins less than a horizon apart share their outcomes, and series move together.
    let spans = Origin::by_series(&first.origins).map(|own| {
        own.len()
            .min(1 + (own[own.len() - 1].row - own[0].row) / first.horizon())
    });
    let independent = spans.clone().sum::<usize>() as f64 / (spans.count().max(1) as f64).sqrt();
    // A large gain needs fewer of them to be believed.
    let gain =
        errors[(usual * SHARE_STEPS as f64).round() as usize] / errors[best].max(f64::MIN_POSITIVE);
    let evidence = independent * gain.min(LARGEST_GAIN).powi(2);
    usual + (best as f64 / SHARE_STEPS as f64 - usual) * evidence / (evidence + USUAL_WEIGHT)
}

/// Each origin's block. Series with fewer origins than blocks take turns.
fn blocks(origins: &[Origin]) -> Vec<usize> {
    let mut blocks = Vec::new();
    for own in Origin::by_series(origins) {
        let turn = if own.len() < BLOCKS { own[0].series } else { 0 };
        blocks.extend((0..own.len()).map(|index| (turn + index * BLOCKS / own.len()) % BLOCKS));
    }
    blocks
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::daily_panel;

    #[test]
    fn no_row_is_forecast_with_weights_that_it_chose() {
        let origins = Origin::list(std::iter::once(0..40));
        let member = |point: f64| OutOfSample {
            origins: origins.clone(),
            forecasts: Forecasts::of_points(vec![point; 40]),
        };
        // Only the last block's outcomes favour the second member.
        let outcomes = (0..=40).map(|row| f64::from(row > 30)).collect();
        let weighing = weigh(
            &[member(0.0), member(1.0)],
            &daily_panel(vec![outcomes]),
            |_| 1.0,
        );
        assert!((weighing.weights[1] - 0.25).abs() < 1e-12);
        assert_eq!(weighing.out_of_sample.forecasts.points[30..], [0.0; 10]);
    }
}

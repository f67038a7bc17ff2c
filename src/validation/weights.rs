//! A combination's weights, and honest forecasts of the rows that chose them.

use nalgebra::DMatrix;

use super::OutOfSample;
use crate::data::Panel;
use crate::forecast::{Forecasts, Origin};
use crate::frechet::simplex_weights;
use crate::statistics::inverse;

/// Stretches of each series' origins. Each is forecast with the weights that the others chose.
const BLOCKS: usize = 4;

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

//! How the simple forecasts have done of late, at each lead.

use super::experts::{EXPERTS, Experts};

/// Keeps a perfect record, or that of a series that never moved, off the logarithm's pole.
const LEAST_RATIO: f32 = 0.05;

/// An expert that hardly departs from the base forecast shows no slope.
const SLOPE_SHRINKAGE: f32 = 0.05;

/// One huge error must not make or break a record. In units of the mean error.
const LARGEST_ERROR: f32 = 8.0;

/// A record at a longer lead is tried only while half of the rows are left to try it on.
const ROWS_A_LEAD: usize = 2;

/// Each lead that is tried is this many times the last.
const LEAD_FACTOR: usize = 3;

/// Sums are kept in this many lanes, which the compiler may vectorise without reordering.
const LANES: usize = 8;

#[derive(Clone)]
pub(super) struct Record {
    pub lead: f64,
    /// The base forecast's mean absolute error.
    pub unit: f64,
    /// Its mean error, in units.
    pub bias: f32,
    /// The logarithm of each expert's mean absolute error, in units.
    pub losses: [f32; EXPERTS],
    /// How much of each expert's departure came true.
    pub slopes: [f32; EXPERTS],
    /// The root mean square of each expert's departures, in units.
    pub sizes: [f32; EXPERTS],
}

/// The records at leads 1, 3, 9 and so on.
pub(super) struct Records(Vec<Record>);

impl Records {
    /// `outcomes` are NaN in a gap, and there are at least two.
    pub(super) fn of(experts: &Experts, outcomes: &[f64], horizon: usize, least_unit: f64) -> Self {
        let leads = std::iter::successors(Some(1), |&lead| {
            (lead < horizon).then_some(LEAD_FACTOR * lead)
        });
        let mut leads: Vec<usize> = leads
            .map(|lead| lead.min(outcomes.len() / ROWS_A_LEAD))
            .collect();
        leads.dedup();
        Self(
            leads
                .into_iter()
                .map(|lead| Record::of(experts, outcomes, lead, least_unit))
                .collect(),
        )
    }

    pub(super) fn first(&self) -> &Record {
        &self.0[0]
    }

    /// Between those of the nearest leads that were tried, or that of the longest.
    pub(super) fn at(&self, lead: usize) -> Record {
        let lead = lead as f64;
        let next = self.0.partition_point(|record| record.lead <= lead);
        let near = &self.0[next - 1];
        let Some(far) = self.0.get(next) else {
            return near.clone();
        };
        let share = (lead / near.lead).ln() / (far.lead / near.lead).ln();
        let mix = |near: f32, far: f32| near + share as f32 * (far - near);
        let mix_all = |near: &[f32], far: &[f32]| {
            std::array::from_fn(|expert| mix(near[expert], far[expert]))
        };
        Record {
            lead,
            unit: near.unit + share * (far.unit - near.unit),
            bias: mix(near.bias, far.bias),
            losses: mix_all(&near.losses, &far.losses),
            slopes: mix_all(&near.slopes, &far.slopes),
            sizes: mix_all(&near.sizes, &far.sizes),
        }
    }
}

impl Record {
    fn of(experts: &Experts, outcomes: &[f64], lead: usize, least_unit: f64) -> Self {
        let origins = outcomes.len() - lead;
        let base = experts.base(0..origins, lead);
        let padded = origins.next_multiple_of(LANES);
        // A later origin counts for more, and a gap for nothing.
        let mut weights = vec![0.0; padded];
        let mut errors = vec![0.0; origins];
        for (origin, outcome) in outcomes[lead..]
            .iter()
            .enumerate()
            .filter(|(_, outcome)| !outcome.is_nan())
        {
            weights[origin] = (origin + 1) as f32;
            errors[origin] = outcome - base[origin];
        }
        let total = weights.iter().sum::<f32>().max(1.0);
        weights.iter_mut().for_each(|weight| *weight /= total);
        let weighted = errors
            .iter()
            .zip(&weights)
            .map(|(error, &weight)| error.abs() * f64::from(weight));
        let unit = weighted.sum::<f64>().max(least_unit);
        let per_unit = unit.recip();
        let in_units =
            |error: &f64| ((error * per_unit) as f32).clamp(-LARGEST_ERROR, LARGEST_ERROR);
        let mut errors: Vec<f32> = errors.iter().map(in_units).collect();
        errors.resize(padded, 0.0);

        let bias = weighted_sum(&weights, &errors, &errors, |error, _| error);
        let mut record = Self {
            lead: lead as f64,
            unit,
            bias,
            losses: [0.0; EXPERTS],
            slopes: [0.0; EXPERTS],
            sizes: [0.0; EXPERTS],
        };
        let mut raw = vec![0.0; origins];
        let mut departures = vec![0.0; padded];
        for expert in 0..EXPERTS {
            experts.departures(expert, 0, lead, &base, &mut raw);
            for (departure, raw) in departures.iter_mut().zip(&raw) {
                *departure = (raw * per_unit) as f32;
            }
            let loss = weighted_sum(&weights, &errors, &departures, |error, departure| {
                (error - departure).abs()
            });
            let agreement = weighted_sum(&weights, &errors, &departures, |error, departure| {
                error * departure
            });
            let square = weighted_sum(&weights, &errors, &departures, |_, departure| {
                departure * departure
            });
            record.losses[expert] = (loss + LEAST_RATIO).ln();
            record.slopes[expert] = agreement / (square + SLOPE_SHRINKAGE);
            record.sizes[expert] = square.sqrt();
        }
        record
    }
}

fn weighted_sum(
    weights: &[f32],
    errors: &[f32],
    departures: &[f32],
    term: impl Fn(f32, f32) -> f32,
) -> f32 {
    let [weights, errors, departures] =
        [weights, errors, departures].map(|values| values.as_chunks::<LANES>().0);
    let mut sums = [0.0; LANES];
    for ((weights, errors), departures) in weights.iter().zip(errors).zip(departures) {
        for lane in 0..LANES {
            sums[lane] += weights[lane] * term(errors[lane], departures[lane]);
        }
    }
    sums.iter().sum()
}

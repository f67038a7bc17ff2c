//! What the network reads of one series at one origin. All of it is in units of the base
//! forecast's error, so no scale matters. A change here needs new weights.

use std::f64::consts::TAU;

use super::cycles::Cycles;
use super::experts::{EXPERTS, Experts};
use super::mixture::Frame;
use super::record::{Record, Records};
use super::shapes::Shapes;
use crate::models::smoothing::by_phase;
use crate::statistics::{mean, mean_absolute_change};

/// The latest rows, which the LSTM reads one by one.
pub(super) const STEPS: usize = 24;

pub(super) const STEP_INPUTS: usize = 2 * EXPERTS + 6;
pub(super) const HISTORY_INPUTS: usize = STEPS * STEP_INPUTS;
pub(super) const QUERY_INPUTS: usize = 3 * EXPERTS + LEAD_FACTS + SERIES_FACTS + PHASE_FACTS;
const LEAD_FACTS: usize = 13;
const SERIES_FACTS: usize = 11;
const PHASE_FACTS: usize = 8;

/// Not even a perfect record makes the unit smaller than this share of the mean change.
const LEAST_UNIT: f64 = 1e-3;

/// A series that has decayed to smaller changes than this has no unit that can be divided by.
const LEAST_CHANGE: f64 = 1e-250;

/// The share of the one-step error that every unit has, since a long lead is tried on few rows.
const FIRST_SHARE: f64 = 0.25;

/// A departure counts for at most this many units.
const LARGEST_DEPARTURE: f64 = 50.0;

/// How much a turn counts beside the next, in the size of the errors at each phase.
const PHASE_DECAY: f64 = 0.9;

// The network is told of no season, and no lead over the longest tried, past what it was trained on.
const LONGEST_SEASON: f64 = 96.0;
const FURTHEST_LEAD: f64 = 5.0;

/// A series up to an origin.
#[derive(Clone, Copy)]
pub(super) struct Past<'a> {
    /// With gaps filled.
    pub values: &'a [f64],
    /// NaN in a gap.
    pub outcomes: &'a [f64],
    pub cycles: Cycles,
    /// The origin's number on the calendar.
    pub position: i64,
}

pub(super) struct Reading<'a> {
    /// Those of the rows on which the experts were tried.
    past: Past<'a>,
    experts: Experts,
    records: Records,
    facts: [f32; SERIES_FACTS],
    /// From the first tried row on: how the size of the base's errors, and the share of zeros, go by phase.
    roughness: Vec<f64>,
    zeros: Vec<f64>,
}

/// Near the identity around zero, and a square root beyond.
fn squashed(value: f32) -> f32 {
    (value / (1.0 + value * value).sqrt().sqrt()).clamp(-8.0, 8.0)
}

impl<'a> Reading<'a> {
    /// `None` for a series that has not moved of late.
    pub(super) fn of(past: Past<'a>, horizon: usize) -> Option<Self> {
        let cycles = past.cycles;
        let first = past.values.len().saturating_sub(cycles.rows_read());
        let history = &past.values[first..];
        let change =
            Some(mean_absolute_change(history, 1)).filter(|&change| change > LEAST_CHANGE)?;
        let experts = Experts::of(history, cycles, horizon);
        let values = &history[experts.skipped..];
        let outcomes = &past.outcomes[first + experts.skipped..];
        let records = Records::of(&experts, outcomes, horizon, LEAST_UNIT * change);
        let unit = records.first().unit;

        let season = Shapes::season(cycles, history.len());
        let centred_by_phase = |mut values: Vec<f64>| {
            let centre = mean(values.iter().copied());
            values.iter_mut().for_each(|value| *value -= centre);
            let total = values.len() + horizon;
            season.map_or_else(
                || vec![0.0; total],
                |season| by_phase(&values, season, total, PHASE_DECAY),
            )
        };
        let errors = values[1..]
            .iter()
            .zip(experts.base(0..values.len() - 1, 1))
            .map(|(value, base)| (value - base).abs() / unit);
        let zeros: Vec<f64> = values
            .iter()
            .map(|&value| f64::from(value == 0.0))
            .collect();
        let recent = &values[values.len().saturating_sub(cycles.season.max(3))..];
        let size = |values: &[f64]| mean(values.iter().map(|value| value.abs())) + unit;
        let rows = history.len() as f64;
        let facts = [
            (cycles.season as f64).min(LONGEST_SEASON).ln() / 2.0,
            (rows / cycles.season as f64).ln() / 3.0,
            rows.ln() / 2.0 - 2.0,
            f64::from(season.is_some()),
            f64::from(Shapes::longer(cycles, history.len()).is_some()),
            f64::from(cycles.has_year()),
            2.0 * mean(zeros.iter().copied()),
            f64::from(history.iter().all(|&value| value >= 0.0)),
            2.0 * (size(recent) / size(values)).ln(),
            (change / unit).ln() / 2.0,
            2.0 * mean(values.windows(2).map(|pair| f64::from(pair[0] == pair[1]))),
        ];
        Some(Self {
            past: Past {
                values,
                outcomes,
                ..past
            },
            facts: facts.map(|fact| fact as f32),
            roughness: centred_by_phase(std::iter::once(1.0).chain(errors).collect()),
            zeros: centred_by_phase(zeros),
            experts,
            records,
        })
    }

    /// Writes the network's inputs: the latest rows, and a query for each of `leads`.
    pub(super) fn write(&self, leads: &[usize], inputs: &mut [f32]) -> Vec<Frame> {
        let (steps, queries) = inputs.split_at_mut(HISTORY_INPUTS);
        self.write_steps(steps.as_chunks_mut().0);
        let queries = queries.as_chunks_mut::<QUERY_INPUTS>().0;
        queries
            .iter_mut()
            .zip(leads)
            .map(|(query, &lead)| self.write_query(lead, query))
            .collect()
    }

    /// Each row's one-step error, each expert's departure there, and whether the two agreed.
    fn write_steps(&self, inputs: &mut [[f32; STEP_INPUTS]]) {
        let Past {
            values, outcomes, ..
        } = self.past;
        let count = STEPS.min(values.len() - 1);
        let first = values.len() - 1 - count;
        let (before, inputs) = inputs.split_at_mut(STEPS - count);
        before.fill([0.0; STEP_INPUTS]);
        let base = self.experts.base(first..first + count, 1);
        let in_units = |value: f64| squashed((value / self.records.first().unit) as f32);
        for (step, (inputs, row)) in inputs.iter_mut().zip(first + 1..).enumerate() {
            let is_known = !outcomes[row].is_nan();
            let error = if is_known {
                in_units(values[row] - base[step])
            } else {
                0.0
            };
            let facts = [
                error,
                error.abs(),
                f32::from(is_known),
                f32::from(values[row] == 0.0),
                in_units(values[row] - values[row - 1]) / 2.0,
                self.roughness[row] as f32,
            ];
            inputs[2 * EXPERTS..].copy_from_slice(&facts);
        }
        let mut departures = vec![0.0; count];
        for expert in 0..EXPERTS {
            self.experts
                .departures(expert, first, 1, &base, &mut departures);
            for (inputs, &departure) in inputs.iter_mut().zip(&departures) {
                let error = inputs[2 * EXPERTS];
                inputs[expert] = in_units(departure) / 2.0;
                inputs[EXPERTS + expert] = inputs[expert] * error;
            }
        }
    }

    fn write_query(&self, lead: usize, inputs: &mut [f32]) -> Frame {
        let origin = self.past.values.len() - 1;
        let record = self.records.at(lead);
        let base = self.experts.base(origin..origin + 1, lead);
        // Past the longest lead that was tried, errors are taken to grow as a random walk's.
        let growth = (lead as f64 / record.lead).sqrt();
        let unit = growth * (record.unit + FIRST_SHARE * self.records.first().unit);
        let mut frame = Frame {
            base: base[0],
            unit,
            departures: [0.0; EXPERTS],
        };
        for expert in 0..EXPERTS {
            let mut departure = [0.0];
            self.experts
                .departures(expert, origin, lead, &base, &mut departure);
            let departure =
                (departure[0] / unit).clamp(-LARGEST_DEPARTURE, LARGEST_DEPARTURE) as f32;
            inputs[expert] = squashed(departure);
            inputs[EXPERTS + expert] = squashed(3.0 * record.losses[expert]);
            inputs[2 * EXPERTS + expert] = squashed(record.slopes[expert]);
            // An expert that always departs far needs a fine weight.
            frame.departures[expert] =
                departure / (1.0 + record.sizes[expert].powi(2) / 4.0).sqrt();
        }
        let facts = self
            .lead_facts(lead, &record, &frame)
            .into_iter()
            .chain(self.facts)
            .chain(self.phase_facts(lead));
        inputs[3 * EXPERTS..]
            .iter_mut()
            .zip(facts)
            .for_each(|(input, fact)| *input = fact);
        frame
    }

    fn lead_facts(&self, lead: usize, record: &Record, frame: &Frame) -> [f32; LEAD_FACTS] {
        let values = self.past.values;
        let row = values.len() - 1 + lead;
        let first = self.records.first();
        let last = values[values.len() - 1];
        let lead = lead as f64;
        [
            lead.ln() / 2.0,
            lead.recip(),
            (lead / self.past.cycles.season as f64).asinh(),
            (lead / record.lead).min(FURTHEST_LEAD).ln(),
            (frame.unit / first.unit).ln(),
            (frame.unit / first.unit / lead.sqrt()).ln(),
            2.0 * f64::from(record.bias),
            2.0 * f64::from(first.bias),
            (frame.base / frame.unit).asinh() / 3.0,
            (self.experts.usual[row] / frame.unit).asinh() / 2.0,
            ((frame.base.abs() + frame.unit) / (last.abs() + frame.unit)).ln(),
            (2.0 * self.roughness[row]).asinh(),
            3.0 * self.zeros[row],
        ]
        .map(|fact| fact as f32)
    }

    /// They mean nothing in made-up series, but let fine-tuning learn what an hour or a weekday does.
    fn phase_facts(&self, lead: usize) -> [f32; PHASE_FACTS] {
        let Cycles { season, longer } = self.past.cycles;
        let longer = longer.unwrap_or(1);
        let angle = |turn: usize| {
            (TAU * (self.past.position + lead as i64).rem_euclid(turn as i64) as f64 / turn as f64)
                as f32
        };
        let angles = [
            angle(season),
            2.0 * angle(season),
            angle(longer),
            2.0 * angle(longer),
        ];
        std::array::from_fn(|at| {
            if at % 2 == 0 {
                angles[at / 2].sin()
            } else {
                angles[at / 2].cos()
            }
        })
    }
}

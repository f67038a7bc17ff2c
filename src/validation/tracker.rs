//! Turns one series' forecasts into calibrated ones, origin by origin, learning from each outcome
//! as it becomes known.

use std::borrow::Cow;

use super::Character;
use super::phases::Phases;
use super::pool::Pool;
use super::prior::{Prior, phase_weight};
use super::shape::{Shape, normal_scores};
use super::volatility::Limits;
use crate::data::{Calendar, Series, floor_of_total};
use crate::forecast::{Distribution, Forecasts, Origin};

/// How far a bound's logarithm moves for a miss of one standard deviation. Coverage that has
/// drifted is mended within some 150 origins, at the cost of widths that wobble by 8%.
const ADAPTATION: f64 = 0.01;

/// The bounds of that logarithm. A bound that a floor of zero keeps from ever being missed must
/// not creep inward for ever.
const LEAST_WIDENING: f64 = -0.3;
const MOST_WIDENING: f64 = 1.0;

/// A series that mostly stands still gets at least the bounds of errors with this median size.
const STILL_SIZE: f64 = 0.3;

impl Prior<'_> {
    /// Gives `made`, from a series' `origins`, the quantiles of the levels. Each origin's rest on
    /// the stored errors and on those whose outcome it already knows.
    pub(crate) fn calibrate(
        &self,
        series: &Series,
        calendar: &Calendar,
        origins: &[Origin],
        made: &Forecasts,
    ) -> Forecasts {
        let character = self
            .calibration
            .volatility
            .character(series, origins[0].row);
        let limits = character.limits();
        let first_outside = series
            .target()
            .iter()
            .position(|&value| limits.hold(value) != value);
        let mut tracker = Tracker {
            prior: self,
            series,
            made,
            character,
            limited_until: first_outside.unwrap_or(usize::MAX),
            own_scores: normal_scores(&made.probabilities),
            pools: self.pools.iter().map(Cow::Borrowed).collect(),
            phases: self.phases.clone(),
            widening: vec![0.0; self.pools.len() * self.tails.len()],
            learned: vec![0; self.pools.len()],
            issued: Vec::new(),
            factors: Vec::new(),
            result: Forecasts {
                probabilities: self.tails.iter().map(|tail| tail.probability).collect(),
                ..Forecasts::default()
            },
        };
        for origin in origins {
            tracker.learn_until(origin.row);
            tracker.issue(
                origin.row,
                calendar.phase(series.times()[origin.row], self.calibration.season),
            );
        }
        tracker.result
    }
}

/// An origin whose forecasts have been given their quantiles.
struct Issued {
    row: usize,
    phase: usize,
    volatility: f64,
}

struct Tracker<'a> {
    prior: &'a Prior<'a>,
    series: &'a Series,
    made: &'a Forecasts,
    character: Character,
    /// Forecasts from before this row keep to the character's limits.
    limited_until: usize,
    own_scores: Vec<f64>,
    pools: Vec<Cow<'a, Pool>>,
    phases: Phases,
    /// `[step, tail]`: the logarithm of the factor by which a bound is moved outward.
    widening: Vec<f64>,
    /// By step: the origins whose outcome has been learned from.
    learned: Vec<usize>,
    issued: Vec<Issued>,
    /// For each forecast, the factor of its phase when it was issued.
    factors: Vec<f64>,
    result: Forecasts,
}

impl Tracker<'_> {
    fn horizon(&self) -> usize {
        self.pools.len()
    }

    fn shape(&self, index: usize) -> Shape {
        let forecast = Distribution {
            point: self.result.points[index],
            ..self.made.get(index)
        };
        Shape::of(
            forecast,
            &self.own_scores,
            self.issued[index / self.horizon()].volatility,
        )
    }

    /// How many neighbouring errors of a step are worth one: they share most of their rows.
    fn overlap(&self, step: usize) -> f64 {
        ((step + 1).div_ceil(self.prior.stride) as f64).sqrt()
    }

    fn learn_until(&mut self, row: usize) {
        for step in 0..self.horizon() {
            while self
                .issued
                .get(self.learned[step])
                .is_some_and(|issued| issued.row + step < row)
            {
                self.learn(self.learned[step], step);
                self.learned[step] += 1;
            }
        }
    }

    fn learn(&mut self, origin: usize, step: usize) {
        let index = origin * self.horizon() + step;
        let Issued { row, phase, .. } = self.issued[origin];
        let actual = self.series.actuals()[row + step + 1];
        let Some(score) = self.shape(index).score(actual) else {
            return;
        };
        self.pools[step]
            .to_mut()
            .push(score / self.factors[index] as f32);
        let size = f64::from(score.abs()) / self.prior.median_sizes[step];
        self.phases
            .add(phase + step + 1, size, phase_weight(self.horizon()));

        let overlap = self.overlap(step);
        let tails = &self.prior.tails;
        let widening = &mut self.widening[step * tails.len()..];
        for ((tail, bound), widening) in tails
            .iter()
            .zip(self.result.get(index).quantiles)
            .zip(widening)
        {
            let missed = f64::from((actual - bound) * tail.side() > 0.0);
            let surprise =
                (missed - tail.chance()) / (tail.chance() * (1.0 - tail.chance())).sqrt();
            let moved = *widening + ADAPTATION * surprise / overlap;
            *widening = moved.clamp(LEAST_WIDENING, MOST_WIDENING);
        }
    }

    fn issue(&mut self, row: usize, phase: usize) {
        let lag = self.prior.calibration.volatility.lag;
        let volatility = self.character.volatility(&self.series.sound()[..=row], lag);
        self.issued.push(Issued {
            row,
            phase,
            volatility,
        });
        let limits = if row < self.limited_until {
            self.character.limits()
        } else {
            Limits::NONE
        };
        let floor = floor_of_total(&self.series.sound()[..=row]);
        let factors = self.phases.factors();
        for step in 0..self.horizon() {
            let index = self.result.len();
            let point = limits.hold(self.made.points[index]);
            // A point below the floor expects the total to start again.
            let limits = limits.with_floor(floor.filter(|&floor| floor <= point));
            let factor = factors[(phase + step + 1) % factors.len()];
            self.result.points.push(point);
            self.factors.push(factor);
            let shape = self.shape(index);
            let first = self.result.quantiles.len();
            for (at, tail) in self.prior.tails.iter().enumerate() {
                let bound = shape.value(factor * self.bound_score(step, at));

                let leaves_point_out = tail.holding_zero(bound - point) == 0.0;
                self.result.quantiles.push(if leaves_point_out {
                    point
                } else {
                    limits.hold(bound)
                });
            }
            self.result.quantiles[first..].sort_by(f64::total_cmp);
        }
    }

    fn bound_score(&self, step: usize, at: usize) -> f64 {
        let tail = &self.prior.tails[at];
        let pool = &self.pools[step];
        let has_own = !self.own_scores.is_empty();
        if !has_own && (self.character.is_still || pool.is_mostly_zero()) {
            let least = tail
                .fitted(STILL_SIZE * ((step + 1) as f64).sqrt(), f64::INFINITY)
                .abs();
            let outward = pool.observed(tail).unwrap_or(0.0) * tail.side();
            return outward.max(least) * tail.side();
        }
        let quantile = if has_own {
            Pool::corrected_quantile
        } else {
            Pool::quantile
        };
        let score = quantile(pool, tail, self.prior.guesses[step], self.overlap(step));
        let widening = self.widening[step * self.prior.tails.len() + at];
        score + tail.side() * score.abs() * widening.exp_m1()
    }
}

//! Exponential smoothing, with its errors, trend and season chosen by AICc (Hyndman and others, 2008).

use serde::{Deserialize, Serialize};

use super::classical::{self, Decomposition, Effect, Method, Sample, between, least_squares};
use crate::models::contract::Kind;
use crate::statistics::mean;

pub(crate) const KIND: Kind = classical::kind::<Ets>();

// The usual bounds of a damped trend's factor.
const LEAST_DAMPING: f64 = 0.8;
const MOST_DAMPING: f64 = 0.98;

// Where the search starts, before `between`: 0.38 on the level, 12% of that on the slope, 18% of
// the rest on the season, and a damping of 0.96.
const START_LEVEL: f64 = -0.5;
const START_SLOPE: f64 = -2.0;
const START_SEASON: f64 = -1.5;
const START_DAMPING: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Trend {
    None,
    Straight,
    Damped,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Form {
    errors: Effect,
    trend: Trend,
    /// 1 for none.
    season: usize,
    effect: Effect,
}

#[derive(Debug, Serialize, Deserialize)]
struct Ets {
    form: Form,
    alpha: f64,
    beta: f64,
    gamma: f64,
    phi: f64,
}

struct State {
    level: f64,
    slope: f64,
    indices: Vec<f64>,
}

struct Estimate {
    ets: Ets,
    aicc: f64,
}

impl Form {
    fn indices(self, values: &[f64]) -> Vec<f64> {
        match self.season {
            1 => vec![0.0],
            season => Decomposition::of(values, season, self.effect).indices,
        }
    }

    fn with(self, free: &[f64]) -> Ets {
        let mut free = free.iter();
        let mut next = |is_used: bool, low: f64, high: f64| {
            if is_used {
                free.next().map(|&free| between(low, high, free))
            } else {
                None
            }
        };
        let alpha = next(true, 0.0, 1.0).unwrap_or(0.0);
        Ets {
            form: self,
            alpha,
            beta: next(self.trend != Trend::None, 0.0, alpha).unwrap_or(0.0),
            gamma: next(self.season > 1, 0.0, 1.0 - alpha).unwrap_or(0.0),
            phi: next(self.trend == Trend::Damped, LEAST_DAMPING, MOST_DAMPING).unwrap_or(1.0),
        }
    }

    fn estimate(self, sample: Sample) -> Option<Estimate> {
        let values = sample.values;
        let multiplies = [self.errors, self.effect].contains(&Effect::Multiplies);
        if values.len() < 2 * self.season
            || (multiplies && Effect::Multiplies.within(values) == Effect::Adds)
        {
            return None;
        }
        let has_trend = self.trend != Trend::None;
        let start = [
            Some(START_LEVEL),
            has_trend.then_some(START_SLOPE),
            (self.season > 1).then_some(START_SEASON),
            (self.trend == Trend::Damped).then_some(START_DAMPING),
        ];
        let indices = self.indices(values);
        let errors_at = |free: &[f64]| {
            let mut expected = vec![0.0; values.len()];
            self.with(free).filter(values, &indices, &mut expected);
            sample.counted(self.errors_of(values, expected))
        };
        let solution = least_squares(start.into_iter().flatten().collect(), errors_at)?;
        Some(Estimate {
            aicc: solution.aicc(self.season + usize::from(has_trend)),
            ets: self.with(&solution.parameters),
        })
    }

    /// Relative errors are scaled by the forecasts' geometric mean, so that least squares gives the
    /// greatest likelihood, and the two kinds of error compare.
    fn errors_of(self, values: &[f64], mut expected: Vec<f64>) -> Vec<f64> {
        let scale = (self.errors == Effect::Multiplies).then(|| geometric_mean(&expected));
        for (expected, value) in expected.iter_mut().zip(values) {
            *expected = (value - *expected) * scale.map_or(1.0, |scale| scale / *expected);
        }
        expected
    }
}

/// A logarithm is slow, so it is taken of a few values' product at a time.
fn geometric_mean(values: &[f64]) -> f64 {
    let unit = values[0].abs().recip();
    let logs = values.chunks(16).map(|few| {
        few.iter()
            .map(|value| value.abs() * unit)
            .product::<f64>()
            .ln()
    });
    (logs.sum::<f64>() / values.len() as f64).exp() / unit
}

impl Ets {
    /// The state after `values`, with each one's forecast written to `expected`. The first state is
    /// found by running backward through them.
    fn filter(&self, values: &[f64], indices: &[f64], expected: &mut [f64]) -> State {
        let season = indices.len();
        let rows = values.len();
        let adjusted = |row: usize| self.form.effect.remove(values[row], indices[row % season]);
        let reach = (rows - 1).min((2 * season).max(10));
        let slope = if self.form.trend == Trend::None {
            0.0
        } else {
            (adjusted(rows - 1 - reach) - adjusted(rows - 1)) / reach as f64
        };
        let level = mean(
            (1..=reach.min(season.max(2))).map(|back| adjusted(rows - back) - slope * back as f64),
        );
        let mut state = State {
            level,
            slope,
            indices: indices.to_vec(),
        };

        let mut phase = rows % season;
        for &value in values.iter().rev() {
            phase = if phase == 0 { season } else { phase } - 1;
            self.learn(&mut state, phase, value);
        }
        state.level += self.phi * state.slope;
        state.slope = -state.slope;
        for (expected, &value) in expected.iter_mut().zip(values) {
            *expected = self.learn(&mut state, phase, value);
            phase = if phase + 1 == season { 0 } else { phase + 1 };
        }
        state
    }

    /// Returns what was expected of `value`.
    #[inline]
    fn learn(&self, state: &mut State, phase: usize, value: f64) -> f64 {
        let effect = self.form.effect;
        let index = state.indices[phase];
        let level = state.level + self.phi * state.slope;
        let surprise = effect.remove(value, index) - level;
        state.level = level + self.alpha * surprise;
        state.slope = self.phi * state.slope + self.beta * surprise;
        state.indices[phase] += self.gamma * (effect.remove(value, level) - index);
        effect.apply(level, index)
    }
}

impl Method for Ets {
    const NAME: &'static str = "ets";

    fn choose(sample: Sample) -> Option<Self> {
        let mut forms = Vec::new();
        for trend in [Trend::None, Trend::Damped, Trend::Straight] {
            for errors in [Effect::Adds, Effect::Multiplies] {
                let plain = Form {
                    errors,
                    trend,
                    season: 1,
                    effect: Effect::Adds,
                };
                forms.push(plain);
                if sample.season > 1 {
                    let seasonal = Form {
                        season: sample.season,
                        ..plain
                    };
                    forms.push(seasonal);
                    // With errors that add, a season that multiplies is unstable.
                    forms.extend((errors == Effect::Multiplies).then_some(Form {
                        effect: errors,
                        ..seasonal
                    }));
                }
            }
        }
        let estimates = forms.into_iter().filter_map(|form| form.estimate(sample));
        Some(estimates.min_by(|a, b| a.aicc.total_cmp(&b.aicc))?.ets)
    }

    fn estimate_again(&self, sample: Sample) -> Option<Self> {
        Some(self.form.estimate(sample)?.ets)
    }

    fn season(&self) -> usize {
        self.form.season
    }

    fn forecast(&self, history: &[f64], horizon: usize) -> Vec<f64> {
        let form = Form {
            effect: self.form.effect.within(history),
            ..self.form
        };
        let mut state = Self { form, ..*self }.filter(
            history,
            &form.indices(history),
            &mut vec![0.0; history.len()],
        );
        let next = |step: usize| {
            state.slope *= self.phi;
            state.level += state.slope;
            form.effect.apply(
                state.level,
                state.indices[(history.len() + step) % form.season],
            )
        };
        (0..horizon).map(next).collect()
    }

    fn describe(&self) -> String {
        let Form {
            errors,
            trend,
            season,
            effect,
        } = self.form;
        let letter = |effect| if effect == Effect::Adds { "A" } else { "M" };
        let trend = match trend {
            Trend::None => "N",
            Trend::Straight => "A",
            Trend::Damped => "Ad",
        };
        let seasonal = if season > 1 { letter(effect) } else { "N" };
        let flat = if trend == "N" && season == 1 {
            "; it found no trend or season, so it forecasts a flat line"
        } else {
            ""
        };
        format!(
            "ETS({},{trend},{seasonal}), with a weight of {:.2} on the newest value{flat}",
            letter(errors),
            self.alpha
        )
    }
}

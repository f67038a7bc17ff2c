//! The usual size of a series' recent changes, which errors are measured in.

use indexmap::IndexMap;

use crate::data::{Panel, Seasons, Series, floor_of_total, wanders};
use crate::statistics::{changes, mean, quantile};

/// RiskMetrics' daily decay, over enough rows to hold 97% of its weight.
const DECAY: f64 = 0.94;
const RECENT_ROWS: usize = 60;

/// The rest is on the typical change, so that a calm spell is not taken to last for ever.
const RECENT_WEIGHT: f64 = 0.8;

/// The typical change is that of the latest rows: two years of market days.
const TYPICAL_ROWS: usize = 500;

/// A change counts for at most this many usual ones, so that one shock cannot set the scale. A
/// lasting storm still raises it by a sixth a row.
const LARGEST_CHANGE: f64 = 4.0;

/// The quantile of the changes that stands for a usual one while the typical change is not known.
/// For normal changes it is about 1.4 times their mean size.
const USUAL_QUANTILE: f64 = 0.75;

/// The log-likelihood a row by which the rows must speak against changes in proportion to the
/// level. Over a narrow range they cannot tell, and for a wandering positive series it is the rule.
const EVIDENCE_AGAINST_PROPORTION: f64 = 0.05;

/// A lone value shows no change, and is taken to move by this share of itself.
const LONE_VALUE_CHANGE: f64 = 0.25;

/// A series that peaks at a full scale this often does not do so by chance.
const LEAST_FULL_ROWS: usize = 3;

#[derive(Clone, Debug)]
pub(crate) struct Volatility {
    /// Changes are taken over a season, if there is one.
    pub lag: usize,
    pub by_series: IndexMap<String, Character>,
}

/// What one series' training rows showed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Character {
    /// The mean size of a change.
    pub typical: f64,
    /// Whether changes are shares of the level, as a price's are.
    pub is_proportional: bool,
    /// Whether it mostly stands still. It then has no volatility to follow: each move would look
    /// like a storm.
    pub is_still: bool,
    pub is_never_negative: bool,
    /// 100 or 1, for a share that is often full and never more.
    pub ceiling: Option<f64>,
}

#[derive(Clone, Copy)]
pub(super) struct Limits {
    floor: f64,
    ceiling: f64,
}

impl Limits {
    pub(super) const NONE: Self = Self {
        floor: f64::NEG_INFINITY,
        ceiling: f64::INFINITY,
    };

    pub(super) fn with_floor(self, floor: Option<f64>) -> Self {
        Self {
            floor: floor.map_or(self.floor, |floor| floor.max(self.floor)),
            ..self
        }
    }

    pub(super) fn hold(self, value: f64) -> f64 {
        value.max(self.floor).min(self.ceiling)
    }
}

impl Volatility {
    pub(crate) fn fit(training: &Panel, seasons: Seasons) -> Self {
        let lag = seasons.main.unwrap_or(1);
        let seen = training.series.iter().filter(|series| series.len() > 0);
        let characters = seen.map(|series| (series.name.to_string(), Character::of(series, lag)));
        Self {
            lag,
            by_series: characters.collect(),
        }
    }

    /// A series that was not trained on is judged by its rows up to `row`.
    pub(super) fn character(&self, series: &Series, row: usize) -> Character {
        let known = self.by_series.get(&*series.name).copied();
        known.unwrap_or_else(|| Character::of(&series.slice(0..row + 1), self.lag))
    }

    pub(crate) fn at(&self, series: &Series, row: usize) -> f64 {
        self.character(series, row)
            .volatility(&series.sound()[..=row], self.lag)
    }
}

impl Character {
    fn of(series: &Series, lag: usize) -> Self {
        let values = series.sound();
        let lag = if values.len() > lag { lag } else { 1 };
        let recent = &values[values.len().saturating_sub(TYPICAL_ROWS + lag)..];
        let is_still = mean(
            changes(recent, lag)
                .filter(|change| !change.is_nan())
                .map(|change| f64::from(change == 0.0)),
        ) > 0.5;
        let mut character = Self {
            typical: 0.0,
            is_proportional: lag == 1 && !is_still && moves_in_proportion(series.target()),
            is_still,
            is_never_negative: series.is_never_negative(),
            ceiling: ceiling(series.actuals()),
        };
        let sizes: Vec<f64> = character.sizes(recent, lag).collect();
        character.typical = if let [only] = values {
            LONE_VALUE_CHANGE * only.abs()
        } else if is_still {
            // A rate that has been pegged for years may move again as it once did.
            mean(sizes).max(mean(character.sizes(values, lag)))
        } else {
            let cap = LARGEST_CHANGE * quantile(sizes.clone(), USUAL_QUANTILE);
            mean(sizes.iter().map(|size| size.min(cap))).max(0.0)
        };
        character
    }

    /// The least and the most that it may be forecast to be.
    pub(super) fn limits(self) -> Limits {
        Limits {
            floor: if self.is_never_negative {
                0.0
            } else {
                f64::NEG_INFINITY
            },
            ceiling: self.ceiling.unwrap_or(f64::INFINITY),
        }
    }

    fn sizes(self, values: &[f64], lag: usize) -> impl Iterator<Item = f64> {
        let pairs = values
            .iter()
            .skip(lag)
            .zip(values)
            .filter(|(later, earlier)| !(*later - *earlier).is_nan());
        pairs.map(move |(later, earlier)| match (later - earlier).abs() {
            size if self.is_proportional && size > 0.0 => {
                2.0 * size / (later.abs() + earlier.abs())
            }
            size => size,
        })
    }

    /// After the last of `values`.
    pub(super) fn volatility(self, values: &[f64], lag: usize) -> f64 {
        if self.is_still && self.typical > 0.0 {
            return self.typical;
        }
        let recent = &values[values.len().saturating_sub(RECENT_ROWS + lag)..];
        let blended =
            |smoothed: f64| RECENT_WEIGHT * smoothed + (1.0 - RECENT_WEIGHT) * self.typical;
        let smoothed = self
            .sizes(recent, lag)
            .fold(self.typical, |smoothed, size| {
                let cap = if self.typical > 0.0 {
                    LARGEST_CHANGE * blended(smoothed)
                } else {
                    size
                };
                DECAY * smoothed + (1.0 - DECAY) * size.min(cap)
            });
        if !self.is_proportional {
            return blended(smoothed);
        }
        let level = recent
            .iter()
            .rev()
            .map(|value| value.abs())
            .find(|&level| level > 0.0);
        blended(smoothed) * level.unwrap_or(0.0)
    }
}

/// A name such as `%` would not show one: debt and inflation pass 100.
fn ceiling(values: &[f64]) -> Option<f64> {
    let highest = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    // A count of 0s and 1s may yet reach 2.
    let is_fraction = || values.iter().any(|value| value.fract() > 0.0);
    let is_full_scale = highest == 100.0 || (highest == 1.0 && is_fraction());
    let full_rows = values.iter().filter(|&&value| value == highest).count();
    (is_full_scale && full_rows >= LEAST_FULL_ROWS && full_rows < values.len()).then_some(highest)
}

fn moves_in_proportion(values: &[f64]) -> bool {
    // Where a meter stands says nothing of how fast it runs.
    if !values.iter().all(|&value| value > 0.0)
        || !wanders(values)
        || floor_of_total(values).is_some()
    {
        return false;
    }
    // Under either view a Laplace law's log-likelihood is minus the logarithm of its scale.
    let plain = mean(changes(values, 1).map(f64::abs)).ln();
    let shares = changes(values, 1)
        .zip(values)
        .map(|(change, level)| change.abs() / level);
    let proportional = mean(shares).ln() + mean(values.iter().map(|value| value.ln()));
    proportional < plain + EVIDENCE_AGAINST_PROPORTION
}

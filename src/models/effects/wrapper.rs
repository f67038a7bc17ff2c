//! Gives any model the use of known inputs.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::Result;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fitted::{Effects, MOST_ROWS, POOLED_ROWS, Path, width};
use super::guess::Guess;
use super::regression::Link;
use crate::data::{DAY, Panel, Role, Series};
use crate::forecast::{Forecasts, Origin, Request};
use crate::models::contract::{
    Fit, Footprint, Forecaster, Loader, Needs, Spec, Stored, Summary, Task,
};
use crate::nn::Tensors;
use crate::statistics::mean;
use crate::validation::{HELD_OUT_SHARE, Holdout};
use crate::words::list;
use crate::{limits, parallel};

/// Stands where a kind's name would in a model file.
pub(crate) const NAME: &str = "with-effects";

/// A row whose factor is less than this, as on a closed day, says nothing of the level.
const LEAST_FACTOR: f64 = 0.1;

/// Holidays on fewer than this share of the rows are hidden from the model, so that not even one of
/// unknown effect is echoed.
const RARE_SHARE: f64 = 0.1;

/// A number in a model file.
const NUMBER_BYTES: usize = 14;

/// A series' link, usual values and weekdays.
const SERIES_BYTES: usize = 400;

/// A design, and the same filtered and turned, in double precision.
const FLOATS_A_CELL: usize = 6;

const MOST_NAMED: usize = 8;

#[derive(Debug)]
pub(crate) struct WithEffects(pub Arc<dyn Spec>);

#[derive(Debug)]
struct Fitted {
    adjustment: Adjustment,
    inner: Arc<dyn Forecaster>,
}

/// This is part of the file format.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Adjustment {
    effects: Effects,
    /// The holidays that were found in the rows, where the user named none.
    guess: Option<Guess>,
    /// The seasons by which a gap is filled.
    cycles: Vec<usize>,
    hides_holidays: bool,
    /// By input: the series on which it has an effect, out of `series`.
    reach: IndexMap<String, usize>,
    series: usize,
}

#[derive(Serialize, Deserialize)]
struct StoredFitted {
    adjustment: Adjustment,
    inner: Stored,
}

/// A panel without the effects, and each series' path of them.
struct Adjusted {
    panel: Panel,
    paths: Vec<Option<Path>>,
}

impl Adjustment {
    fn fit(training: &Panel, task: &Task, guess: Option<&Guess>) -> Result<Self> {
        let training = &*with_guess(training, guess)?;
        let effects = Effects::fit(training, task.seasons);
        let holidays = training
            .with_role(Role::Holidays)
            .filter(|_| training.calendar.spacing.ticks() <= DAY);
        let share = |column: usize| {
            mean(
                training
                    .series
                    .iter()
                    .flat_map(|series| series.column(column))
                    .map(|&code| f64::from(code != 0.0)),
            )
        };
        Ok(Self {
            guess: guess.cloned(),
            cycles: task.seasons.all().collect(),
            hides_holidays: holidays.is_some_and(|column| share(column) < RARE_SHARE),
            reach: effects.reach(training),
            series: training.series.len(),
            effects,
        })
    }

    fn remove(&self, panel: &Panel, horizon: usize, left_out: Option<usize>) -> Result<Adjusted> {
        let panel = &*with_guess(panel, self.guess.as_ref())?;
        let paths = parallel::try_map(&panel.series, |series| {
            self.effects.path(panel, series, horizon, left_out)
        })?;
        let holidays = panel
            .with_role(Role::Holidays)
            .filter(|&column| self.hides_holidays && Some(column) != left_out);
        let series = parallel::map(panel.series.iter().zip(&paths), |(series, path)| {
            self.without(panel, series, path.as_ref(), holidays)
        });
        Ok(Adjusted {
            panel: panel.with_series(series),
            paths,
        })
    }

    fn without(
        &self,
        panel: &Panel,
        series: &Series,
        path: Option<&Path>,
        holidays: Option<usize>,
    ) -> Series {
        if path.is_none() && holidays.is_none() {
            return series.clone();
        }
        // A gap needs a season before it to be filled from.
        let first_hidden = self.cycles.first().copied().unwrap_or(1);
        let value = |(row, &actual): (usize, &f64)| {
            let is_closed = path.is_some_and(|path| {
                path.link == Link::Multiplied && path.effects[row] < LEAST_FACTOR.ln()
            });
            let is_holiday = holidays.is_some_and(|column| series.column(column)[row] != 0.0);
            match path {
                _ if row >= first_hidden && (is_closed || is_holiday) => f64::NAN,
                // The first row has nothing to be filled from.
                _ if row == 0 && actual.is_nan() => series.target()[0],
                Some(path) => path.link.with(actual, -path.effects[row]),
                None => actual,
            }
        };
        series.with_target(
            panel,
            series.actuals().iter().enumerate().map(value).collect(),
            &self.cycles,
        )
    }

    fn describe(&self) -> String {
        let found = self
            .reach
            .iter()
            .filter(|&(_, &series)| series > 0)
            .map(|(name, series)| match self.series {
                1 => name.clone(),
                all => format!("{name} (on {series} of {all} series)"),
            });
        let idle = self
            .reach
            .iter()
            .filter(|&(_, &series)| series == 0)
            .map(|(name, _)| name);
        let parts = [
            ("with the effects of", list(found, MOST_NAMED)),
            ("no clear effect was found of", list(idle, MOST_NAMED)),
        ];
        let parts = parts
            .into_iter()
            .filter(|(_, names)| !names.is_empty())
            .map(|(lead, names)| format!("; {lead} {names}"));
        let guess = self
            .guess
            .iter()
            .map(|guess| format!("; {}", guess.describe()));
        parts.chain(guess).collect()
    }
}

impl Adjusted {
    /// Puts the effects back into forecasts from `origins`.
    fn restore(&self, origins: &[Origin], forecasts: &mut Forecasts) {
        let horizon = forecasts.len() / origins.len().max(1);
        let each = forecasts.probabilities.len();
        for (at, point) in forecasts.points.iter_mut().enumerate() {
            let origin = origins[at / horizon];
            let Some(Path { link, effects }) = &self.paths[origin.series] else {
                continue;
            };
            let effect = effects[origin.row + 1 + at % horizon];
            // The errors of a quiet day shrink as a count's do, by less than its level.
            let stretch = if *link == Link::Multiplied {
                link.with(1.0, effect.max(effect / 2.0))
            } else {
                1.0
            };
            let restored = link.with(*point, effect);
            for quantile in &mut forecasts.quantiles[at * each..][..each] {
                *quantile = restored + stretch * (*quantile - *point);
            }
            *point = restored;
        }
    }
}

fn with_guess<'a>(panel: &'a Panel, guess: Option<&Guess>) -> Result<Cow<'a, Panel>> {
    Ok(match guess {
        Some(guess) => Cow::Owned(panel.with_holidays(guess.holidays()?)),
        None => Cow::Borrowed(panel),
    })
}

fn has_known(panel: &Panel) -> bool {
    panel.known().next().is_some()
}

impl WithEffects {
    fn guess(&self, training: &Panel, task: &Task) -> Option<Guess> {
        self.0
            .finds_holidays()
            .then(|| Guess::of(training, task.seasons))?
    }
}

impl Spec for WithEffects {
    /// The intervals are sized with effects that were found without the held-out rows.
    fn fit(&self, training: &Panel, task: &Task) -> Result<Fit> {
        let guess = self.guess(training, task);
        if guess.is_none() && !has_known(training) {
            return self.0.fit(training, task);
        }
        let share = self.0.held_out_share().max(HELD_OUT_SHARE);
        let early = training
            .slice(|series| 0..Holdout::cut(training.series[series].len(), 0, task.horizon, share));
        let on = |rows| Adjustment::fit(rows, task, guess.as_ref());
        let (understudy, adjustment) = parallel::join(|| on(&early), || on(training));
        let adjustment = adjustment?;
        let adjusted = understudy?.remove(training, task.horizon, None)?;
        let Fit {
            forecaster,
            mut out_of_sample,
        } = self.0.fit(&adjusted.panel, task)?;
        adjusted.restore(&out_of_sample.origins, &mut out_of_sample.forecasts);
        Ok(Fit {
            forecaster: Arc::new(Fitted {
                adjustment,
                inner: forecaster,
            }),
            out_of_sample,
        })
    }

    fn refit(
        &self,
        judged: &dyn Forecaster,
        rows: &Panel,
        task: &Task,
    ) -> Result<Arc<dyn Forecaster>> {
        let Ok(judged) = judged.as_kind::<Fitted>() else {
            return self.0.refit(judged, rows, task);
        };
        let adjustment = Adjustment::fit(rows, task, judged.adjustment.guess.as_ref())?;
        let inner = self.0.refit(
            &*judged.inner,
            &adjustment.remove(rows, 0, None)?.panel,
            task,
        )?;
        Ok(Arc::new(Fitted { adjustment, inner }))
    }

    fn footprint(&self, training: &Panel, task: &Task) -> Result<Footprint> {
        let inner = self.0.footprint(training, task)?;
        let training = &*with_guess(training, self.guess(training, task).as_ref())?;
        if !has_known(training) {
            return Ok(inner);
        }
        let width = width(training);
        limits::ensure_effects(width)?;
        let rows = training.rows();
        let regressed = rows.min(POOLED_ROWS.max(MOST_ROWS * rayon::current_num_threads()));
        Ok(inner.and(Footprint {
            weights: 0,
            metadata_bytes: training.series.len() * (SERIES_BYTES + width * NUMBER_BYTES),
            working_floats: 2 * FLOATS_A_CELL * regressed * width,
        }))
    }

    fn needs(&self, horizon: usize, season: Option<usize>) -> Needs {
        self.0.needs(horizon, season)
    }

    fn named_features(&self) -> &[String] {
        self.0.named_features()
    }

    fn features(&self, panel: &Panel) -> Result<Vec<usize>> {
        Ok(self
            .0
            .features(panel)?
            .into_iter()
            .chain(panel.known())
            .collect())
    }
}

impl Forecaster for Fitted {
    fn first_origin(&self, panel: &Panel, series: usize) -> Option<usize> {
        self.inner.first_origin(panel, series)
    }

    /// A known column is not shuffled: its worth is what is lost without its effect.
    fn forecast(&self, request: &Request) -> Result<Forecasts> {
        let left_out = request.shuffle.map(|shuffle| shuffle.column);
        let adjusted = self
            .adjustment
            .remove(request.panel, request.horizon, left_out)?;
        let mut forecasts = self.inner.forecast(&Request {
            panel: &adjusted.panel,
            ..*request
        })?;
        adjusted.restore(request.origins, &mut forecasts);
        Ok(forecasts)
    }

    fn summary(&self) -> Summary {
        let mut summary = self.inner.summary();
        summary.description += &self.adjustment.describe();
        summary
    }

    fn store(&self, prefix: &str, tensors: &mut Tensors) -> Result<Stored> {
        Stored::new(
            NAME,
            StoredFitted {
                adjustment: self.adjustment.clone(),
                inner: self.inner.store(prefix, tensors)?,
            },
        )
    }
}

pub(crate) fn load(state: Value, loader: &Loader) -> Result<Arc<dyn Forecaster>> {
    let stored: StoredFitted = serde_json::from_value(state)?;
    Ok(Arc::new(Fitted {
        adjustment: stored.adjustment,
        inner: loader.nested("", stored.inner)?,
    }))
}

//! The best that we can do with no settings: the pretrained network, blended with an LSTM that is
//! trained on the rows where there are enough of them, or inputs that only it can read.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::lstm;
use super::pretrained::PretrainedSpec;
use crate::data::Panel;
use crate::forecast::{Forecasts, Origin, Request, Shuffle};
use crate::keys::{Document, Section};
use crate::models::contract::{
    Fit, Footprint, Forecaster, Kind, Loader, Spec, Stored, Summary, Task,
};
use crate::models::intermittent::are_mostly_intermittent;
use crate::nn::Tensors;
use crate::statistics::inverse;
use crate::validation::{Volatility, blend_share};
use crate::words::first_line;
use crate::{limits, parallel};

pub(crate) const KIND: Kind = Kind {
    name: "auto",
    is_baseline: false,
    read,
    load,
};

// Trained from scratch, an LSTM adds nothing on fewer rows in all, or on shorter series.
const LEAST_ROWS: usize = 1_000;
const LEAST_SERIES_ROWS: usize = 200;

/// The window of a longer season takes minutes to train on, and is too long for a ridge start.
const LONGEST_SEASON: usize = limits::LINEAR_INPUTS / 2;

/// Earlier rows of a series than these would cost the LSTM minutes.
const MOST_SERIES_ROWS: usize = 50_000;

/// The LSTM keeps a scale for each input of each series, and a model file has room for this many.
const MOST_SCALES: usize = 300_000;

/// The LSTM's share until held-out rows show otherwise.
const USUAL_SHARE: f64 = 0.4;

// What a blend's variance gains for each squared interquartile range between its parts, and what it
// loses by averaging them, before both are multiplied by the two shares.
const DISAGREEMENT: f64 = 2.0;
const AVERAGING: f64 = 0.7;

// The prefixes of the parts' tensors.
const PRETRAINED: &str = "pretrained.";
const LSTM: &str = "lstm.";

#[derive(Debug)]
struct AutoSpec {
    pretrained: PretrainedSpec,
    alone: Arc<dyn Spec>,
    /// The blend does the averaging that an ensemble would, and gains nothing from a longer patience.
    blended: Arc<dyn Spec>,
    finds_holidays: bool,
}

#[derive(Debug)]
struct Auto {
    pretrained: Arc<dyn Forecaster>,
    lstm: Option<Arc<dyn Forecaster>>,
    choices: Choices,
}

/// This is part of the file format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Choices {
    /// The LSTM's, in each series that it can forecast. At 1 the intervals are its own too.
    share: f64,
    /// Why there is no LSTM, though one was wanted.
    failure: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct StoredAuto {
    pretrained: Stored,
    lstm: Option<Stored>,
    choices: Choices,
}

fn read(keys: &Section) -> Result<Arc<dyn Spec>> {
    let lstm_with = |keys: &str| {
        (lstm::KIND.read)(&Section::root(&Document::parse(
            KIND.name,
            keys.to_owned(),
            Path::new(""),
        )?))
    };
    Ok(Arc::new(AutoSpec {
        pretrained: PretrainedSpec::read(keys)?,
        finds_holidays: keys.flag("find_holidays")?.unwrap_or(true),
        alone: lstm_with("")?,
        blended: lstm_with("ensemble = 1\npatience = 10")?,
    }))
}

impl AutoSpec {
    fn lstm(&self, panel: &Panel) -> &dyn Spec {
        if panel.is_price() {
            &*self.alone
        } else {
            &*self.blended
        }
    }

    fn fit_lstm(&self, training: &Panel, task: &Task) -> Result<Fit> {
        let mut fit = self.lstm(training).fit(&latest(training), task)?;
        for origin in &mut fit.out_of_sample.origins {
            origin.row += training.series[origin.series]
                .len()
                .saturating_sub(MOST_SERIES_ROWS);
        }
        Ok(fit)
    }
}

/// The rows that the LSTM trains on.
fn latest(panel: &Panel) -> Panel {
    let series = panel.series.iter();
    panel.with_series(series.map(|own| own.latest(MOST_SERIES_ROWS)).collect())
}

fn wants_lstm(training: &Panel, task: &Task) -> bool {
    let rows = training.rows();
    let has_rows = rows >= LEAST_ROWS && training.median_len() >= LEAST_SERIES_ROWS;
    let has_long_season = task
        .seasons
        .main
        .is_some_and(|season| season > LONGEST_SEASON);
    let is_of_use = training.is_price()
        || training.default_features.len() > 1
        || (has_rows && !has_long_season && !are_mostly_intermittent(training));
    is_of_use && training.series.len() * (training.default_features.len() + 1) <= MOST_SCALES
}

/// Moves a forecast `share` of the way to the `other` point. Its quantiles move along, draw in as an
/// average's errors do, and widen where the two disagree.
fn blend(forecasts: &mut Forecasts, at: usize, other: f64, share: f64) {
    if !other.is_finite() {
        return;
    }
    let each = forecasts.probabilities.len();
    let quantiles = &mut forecasts.quantiles[at * each..][..each];
    let gap = other - forecasts.points[at];
    let median = quantiles[each / 2];
    let middle_width = quantiles[each / 2 + 1] - quantiles[each / 2 - 1];
    let disagreement = (gap * inverse(middle_width)).powi(2);
    let stretch = (1.0 + share * (1.0 - share) * (DISAGREEMENT * disagreement - AVERAGING)).sqrt();
    for quantile in quantiles {
        *quantile = median + share * gap + stretch * (*quantile - median);
    }
    forecasts.points[at] = if share == 1.0 {
        other
    } else {
        forecasts.points[at] + share * gap
    };
}

impl Spec for AutoSpec {
    fn fit(&self, training: &Panel, task: &Task) -> Result<Fit> {
        let (tried, lstm) = parallel::join(
            || self.pretrained.try_out(training, task),
            || wants_lstm(training, task).then(|| self.fit_lstm(training, task)),
        );
        let tried = tried?;
        let mut auto = Auto {
            pretrained: Arc::new(tried.fitted.clone()),
            lstm: None,
            choices: Choices::default(),
        };
        let lstm = match lstm.transpose() {
            Ok(Some(lstm)) if training.is_price() || !lstm.out_of_sample.origins.is_empty() => lstm,
            without => {
                auto.choices.failure = without.err().as_ref().map(first_line);
                return Ok(Fit {
                    forecaster: Arc::new(auto),
                    out_of_sample: tried.out_of_sample(training, task)?,
                });
            }
        };
        auto.lstm = Some(lstm.forecaster);
        // On a price, only the LSTM knows to keep a move just as far as it has earned trust.
        if training.is_price() {
            auto.choices.share = 1.0;
            return Ok(Fit {
                forecaster: Arc::new(auto),
                out_of_sample: lstm.out_of_sample,
            });
        }
        let theirs = lstm
            .out_of_sample
            .only(|origin| tried.held_out.binary_search(&origin).is_ok());
        let mut made =
            auto.pretrained
                .out_of_sample(training, theirs.origins.clone(), task.horizon)?;
        let volatility = Volatility::fit(training, task.seasons);
        auto.choices.share = blend_share(&made, &theirs, training, USUAL_SHARE, |origin| {
            volatility.at(&training.series[origin.series], origin.row)
        });
        for (at, &other) in theirs.forecasts.points.iter().enumerate() {
            blend(&mut made.forecasts, at, other, auto.choices.share);
        }
        Ok(Fit {
            forecaster: Arc::new(auto),
            out_of_sample: made,
        })
    }

    fn refit(
        &self,
        judged: &dyn Forecaster,
        rows: &Panel,
        task: &Task,
    ) -> Result<Arc<dyn Forecaster>> {
        let judged = judged.as_kind::<Auto>()?;
        let pretrained = self.pretrained.refit(&*judged.pretrained, rows, task)?;
        let lstm = judged
            .lstm
            .as_ref()
            .map(|lstm| self.lstm(rows).refit(&**lstm, &latest(rows), task));
        let mut auto = Auto {
            pretrained,
            lstm: None,
            choices: judged.choices.clone(),
        };
        match lstm.transpose() {
            Ok(lstm) => auto.lstm = lstm,
            // The intervals were sized for the LSTM alone.
            Err(error) if auto.choices.share == 1.0 => return Err(error),
            Err(error) => auto.choices.failure = Some(first_line(&error)),
        }
        Ok(Arc::new(auto))
    }

    fn finds_holidays(&self) -> bool {
        self.finds_holidays
    }

    fn takes_known(&self) -> bool {
        true
    }

    fn takes_increments(&self) -> bool {
        true
    }

    fn footprint(&self, training: &Panel, task: &Task) -> Result<Footprint> {
        let lstm = wants_lstm(training, task)
            .then(|| self.lstm(training).footprint(&latest(training), task).ok());
        Ok(self
            .pretrained
            .footprint(training, task)?
            .and(lstm.flatten().unwrap_or_default()))
    }

    /// The LSTM's inputs, but for a target that the pretrained network reads too.
    fn features(&self, panel: &Panel) -> Result<Vec<usize>> {
        let mut columns = self.lstm(panel).features(panel)?;
        columns.retain(|&column| column > 0 || panel.is_price());
        Ok(columns)
    }
}

impl Forecaster for Auto {
    fn first_origin(&self, panel: &Panel, series: usize) -> Option<usize> {
        self.pretrained.first_origin(panel, series)
    }

    fn forecast(&self, request: &Request) -> Result<Forecasts> {
        let Some(lstm) = &self.lstm else {
            return self.pretrained.forecast(request);
        };
        let firsts: Vec<Option<usize>> = (0..request.panel.series.len())
            .map(|series| lstm.first_origin(request.panel, series))
            .collect();
        let is_covered =
            |origin: Origin| firsts[origin.series].is_some_and(|first| first <= origin.row);
        let is_alone = self.choices.share == 1.0;
        let places = (0..request.origins.len()).filter(|&place| is_covered(request.origins[place]));
        let places: Vec<usize> = places.collect();
        let origins: Vec<Origin> = places.iter().map(|&place| request.origins[place]).collect();
        // A donor whose history is too short for the LSTM is replaced by the origin itself.
        let donor = |shuffle: Shuffle, place: usize| {
            Some(shuffle.donors[place])
                .filter(|&donor| is_covered(donor))
                .unwrap_or(request.origins[place])
        };
        let donors: Option<Vec<Origin>> = request
            .shuffle
            .map(|shuffle| places.iter().map(|&place| donor(shuffle, place)).collect());
        let shuffle = request
            .shuffle
            .zip(donors.as_deref())
            .map(|(shuffle, donors)| Shuffle { donors, ..shuffle });
        let theirs = lstm.forecast(&Request {
            origins: &origins,
            shuffle,
            ..*request
        })?;
        if is_alone && places.len() == request.origins.len() {
            return Ok(theirs);
        }

        let mut forecasts = self.pretrained.forecast(request)?;
        let cells = places
            .iter()
            .flat_map(|place| place * request.horizon..(place + 1) * request.horizon);
        for (at, other) in cells.zip(theirs.points) {
            blend(&mut forecasts, at, other, self.choices.share);
        }
        Ok(if is_alone {
            Forecasts::of_points(forecasts.points)
        } else {
            forecasts
        })
    }

    fn summary(&self) -> Summary {
        let mut summary = self.pretrained.summary();
        let share = self.choices.share;
        summary.warnings.extend(
            self.choices
                .failure
                .iter()
                .map(|cause| format!("it does without an LSTM of its own, which failed: {cause}")),
        );
        let Some(lstm) = self.lstm.as_ref().map(|lstm| lstm.summary()) else {
            return summary;
        };
        summary.description = match share {
            1.0 => format!("an LSTM alone, as on any price ({})", lstm.description),
            _ => format!(
                "{:.2} × {}; plus {share:.2} × an LSTM ({})",
                1.0 - share,
                summary.description,
                lstm.description
            ),
        };
        summary.weights = IndexMap::from([
            ("pretrained".to_owned(), 1.0 - share),
            ("lstm".to_owned(), share),
        ]);
        Summary {
            curve: lstm.curve,
            ..summary
        }
    }

    fn store(&self, prefix: &str, tensors: &mut Tensors) -> Result<Stored> {
        let pretrained = self
            .pretrained
            .store(&format!("{prefix}{PRETRAINED}"), tensors)?;
        let lstm = self
            .lstm
            .as_ref()
            .map(|lstm| lstm.store(&format!("{prefix}{LSTM}"), tensors))
            .transpose()?;
        Stored::new(
            KIND.name,
            StoredAuto {
                pretrained,
                lstm,
                choices: self.choices.clone(),
            },
        )
    }
}

fn load(state: Value, loader: &Loader) -> Result<Arc<dyn Forecaster>> {
    let stored: StoredAuto = serde_json::from_value(state)?;
    Ok(Arc::new(Auto {
        pretrained: loader.nested(PRETRAINED, stored.pretrained)?,
        lstm: stored
            .lstm
            .map(|lstm| loader.nested(LSTM, lstm))
            .transpose()?,
        choices: stored.choices,
    }))
}

//! What a model sees: its features, its window, and the scaling fitted to the training rows.

use anyhow::{Result, ensure};
use indexmap::IndexMap;

use super::scaling::{Scale, Treatment};
use super::{InputSpec, Scaling};
use crate::data::{Panel, Role, Seasons, Series};
use crate::forecast::Origin;
use crate::models::contract::{Footprint, Task};
use crate::parallel;
use crate::statistics::{mean_absolute_change, root_mean_square};
use crate::validation::Holdout;
use crate::words::list;

/// A window of days or hours then holds the weekly cycle too.
const MOST_SEASONS: usize = 7;

/// Longer windows cost more than they gain, though one must hold two seasons.
const MOST_SEASONAL_ROWS: usize = 1_000;

/// A window grows to hold a longer season up to a week of five-minute rows.
const MOST_LONGER_ROWS: usize = 2_016;

const MOST_ROWS_WITH_YEAR: usize = 100;

/// Without a season, little but the latest rows matters.
const PLAIN_ROWS: std::ops::RangeInclusive<usize> = 5..=100;

// In a model file: the windows' settings with the kind's own, and one scale's three numbers.
const OWN_BYTES: usize = 400;
const SCALE_BYTES: usize = 125;

/// An origin stands in a few lists, and in the order of an epoch.
const FLOATS_AN_ORIGIN: usize = 16;

#[derive(Clone, Debug)]
pub(crate) struct Windows {
    pub window: usize,
    pub horizon: usize,
    pub scaling: Scaling,
    pub season: Option<usize>,
    pub features: Vec<Feature>,
    /// Whether each row also has its place in the year, which is too long for a window to hold.
    pub has_year: bool,
    /// The column whose last value relative forecasts start from.
    pub anchor: String,
    pub scales: IndexMap<String, SeriesScales>,
}

#[derive(Clone, Debug)]
pub(crate) struct Feature {
    pub name: String,
    pub treatment: Treatment,
}

#[derive(Clone, Debug)]
pub(crate) struct SeriesScales {
    pub features: Vec<Scale>,
    /// The anchor's scale.
    pub target: Scale,
    /// Under relative scaling, the unit of the first step; under per-window scaling, the seasonal
    /// naive error.
    pub first_step: f64,
}

impl Windows {
    pub(crate) fn fit(spec: &InputSpec, training: &Panel, task: &Task) -> Result<Self> {
        Self::choose(spec, training, task)?.scaled_to(training)
    }

    /// All but the series' scales.
    pub(crate) fn choose(spec: &InputSpec, training: &Panel, task: &Task) -> Result<Self> {
        let columns = spec.columns(training)?;
        let season = task.seasons.main;
        let scaling = spec
            .scaling
            .unwrap_or_else(|| Scaling::choose(training, task.seasons));
        let is_relative = scaling == Scaling::Relative;
        let close = training
            .with_role(Role::Close)
            .filter(|close| columns.contains(close));
        let anchor = close
            .filter(|_| is_relative && training.is_price())
            .unwrap_or(0);
        let usable = complete_rows(training, &columns)?;
        let window = spec
            .window
            .unwrap_or_else(|| default_window(usable.median_len(), task.seasons, task.horizon));
        // Beside a long window, the year's two channels on every row would outweigh the data.
        let has_year = task.seasons.year.is_some()
            && !matches!(scaling, Scaling::DivideBy(_))
            && window <= MOST_ROWS_WITH_YEAR;
        let name = |column: usize| training.columns[column].name().to_owned();
        let feature = |&column: &usize| Feature {
            name: name(column),
            treatment: scaling.treatment(&usable, column),
        };
        Ok(Self {
            // One row holds no change.
            window: if is_relative { window.max(2) } else { window },
            horizon: task.horizon,
            features: columns.iter().map(feature).collect(),
            has_year,
            anchor: name(anchor),
            scales: IndexMap::new(),
            scaling,
            season,
        })
    }

    /// The same choices, with each series' scales taken from `training`.
    pub(crate) fn scaled_to(&self, training: &Panel) -> Result<Self> {
        let columns = self.columns(training)?;
        let anchor = training.position(&self.anchor)?;
        let usable = complete_rows(training, &columns)?;
        let target_treatment = self.scaling.treatment(&usable, 0);
        let scales_of = |series: &Series| {
            let target = Scale::fit(self.scaling, target_treatment, series.column(anchor));
            let features =
                columns
                    .iter()
                    .zip(&self.features)
                    .map(|(&column, feature)| match feature.treatment {
                        Treatment::FromAnchor => target,
                        treatment => Scale::fit(self.scaling, treatment, series.column(column)),
                    });
            let first_step = if self.scaling == Scaling::Relative {
                let pairs = series.target()[1..].iter().zip(series.column(anchor));
                root_mean_square(pairs.map(|(&next, &last)| target.warp(next) - target.warp(last)))
            } else {
                mean_absolute_change(series.sound(), self.season.unwrap_or(1)).max(0.0)
            };
            let scales = SeriesScales {
                features: features.collect(),
                target,
                first_step,
            };
            (series.name.to_string(), scales)
        };
        let scales = parallel::map(&usable.series, scales_of);
        Ok(Self {
            scales: scales.into_iter().collect(),
            ..self.clone()
        })
    }

    /// What the scales of the series of `training` take in a file, and their rows while they are cut.
    pub(crate) fn footprint(&self, training: &Panel) -> Footprint {
        let columns = self.features.len() + 1;
        let rows = training.rows();
        Footprint {
            weights: 0,
            metadata_bytes: OWN_BYTES + columns * SCALE_BYTES * (training.series.len() + 1),
            working_floats: rows * (2 * columns + FLOATS_AN_ORIGIN),
        }
    }

    /// Values in one row of a window.
    pub(crate) fn channels(&self) -> usize {
        let features = self.features.iter().map(|feature| feature.treatment);
        features
            .chain(self.has_year.then_some(Treatment::Cycle))
            .map(Treatment::channels)
            .sum()
    }

    pub(crate) fn len(&self) -> usize {
        self.window * self.channels()
    }

    pub(crate) fn describe(&self) -> String {
        let season = self.season.filter(|_| self.scaling == Scaling::Window);
        let season = season.map_or_default(|rows| format!(" for a season of {rows}"));
        let features = list(
            self.features
                .iter()
                .map(|feature| feature.name.as_str())
                .chain(self.has_year.then_some("the day of the year")),
            8,
        );
        format!(
            "{}{season}, window {} of {features}",
            self.scaling.describe(),
            self.window
        )
    }

    pub(super) fn columns(&self, panel: &Panel) -> Result<Vec<usize>> {
        panel.positions(self.features.iter().map(|feature| &feature.name))
    }

    pub(crate) fn first_origin(&self, panel: &Panel, series: usize) -> Option<usize> {
        let series = &panel.series[series];
        self.scales.get(&*series.name)?;
        Some(series.first_complete(&self.columns(panel).ok()?) + self.window - 1)
    }

    pub(crate) fn holdout(&self, training: &Panel, share: f64) -> Result<Holdout> {
        let holdout = Holdout::new(training, self.horizon, share, |series| {
            self.first_origin(training, series)
        });
        ensure!(
            !holdout.early.is_empty(),
            "it needs {} training rows that have all of its features (window {} + {} to train \
             on)\n\
             help: lower `window` or `split.test`, or use longer files",
            self.window + self.horizon,
            self.window,
            self.horizon
        );
        Ok(holdout)
    }

    /// Every origin whose outcomes are all among the training rows.
    pub(crate) fn all_origins(&self, training: &Panel) -> Result<Vec<Origin>> {
        Ok(self.holdout(training, 0.0)?.early)
    }
}

/// The rows from the first on which all of `columns` have a value.
fn complete_rows(panel: &Panel, columns: &[usize]) -> Result<Panel> {
    let complete =
        |index: usize| panel.series[index].first_complete(columns)..panel.series[index].len();
    let usable = panel.slice(complete).without_empty();
    ensure!(
        !usable.series.is_empty(),
        "no training row has all of its features"
    );
    Ok(usable)
}

/// Whole seasons, or a few rows. It leaves two thirds of the rows to train on, or half of them
/// where only that holds a season.
pub(crate) fn default_window(rows: usize, seasons: Seasons, horizon: usize) -> usize {
    let spare = rows.saturating_sub(horizon);
    let room = (spare / 3).max(1);
    match seasons.main {
        Some(season) if season <= spare / 2 => {
            let affordable = (MOST_SEASONAL_ROWS / season).clamp(2, MOST_SEASONS);
            let for_longer = seasons
                .longer
                .filter(|&longer| longer <= MOST_LONGER_ROWS)
                .map_or(0, |longer| longer.div_ceil(season));
            season * affordable.max(for_longer).min(room / season).max(1)
        }
        _ => (2 * horizon)
            .clamp(*PLAIN_ROWS.start(), *PLAIN_ROWS.end())
            .min(room),
    }
}

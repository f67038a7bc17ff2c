//! The config with which one command judges `auto` on a file's recent rows, and forecasts.

use anyhow::Result;

use super::data_keys::data_keys;
use super::{Experiment, Models};
use crate::data::{Calendar, DataSpec, Dataset, Panel, Seasons, Spacing};
use crate::report::Evaluation;
use crate::scoring::TestOptions;
use crate::statistics::thin;

/// Its one model.
const MODEL: &str = "forecast";

/// The first line of the saved config, by which it is known again.
pub(crate) const HEADING: &str =
    "# Written by each `lstm-forecast forecast FILE`. To change it, edit a copy.";

// The test has room for several horizons and many origins, within a share of the rows.
const TEST_HORIZONS: usize = 12;
const TEST_ORIGINS: usize = 100;
const TEST_PARTS: usize = 4;

/// More test forecasts than these would take long, and add little.
const MOST_FORECASTS: usize = 200_000;

/// Fewer rows to train on would judge another model than the one that forecasts.
const LEAST_TRAINING: usize = 8;

// Horizons for rows with no cycle to follow.
const PLAIN_HORIZON: usize = 10;
const YEARS_AHEAD: usize = 5;

/// A default horizon has at most this many rows: a day of five-minute ones.
const LONGEST_HORIZON: usize = 288;

pub(crate) struct Plan {
    pub config: String,
    pub data: Dataset,
}

impl Plan {
    pub(crate) fn of(spec: &DataSpec, horizon: Option<usize>) -> Result<Self> {
        let files = spec.read_files()?;
        let data = spec.assemble(&files, &[])?;
        let keys = data_keys(spec, &files[0].table, Seasons::default())?;
        let panel = &data.panel;
        let horizon = horizon
            .or_else(|| planned_rows(panel))
            .unwrap_or_else(|| usual_horizon(&panel.calendar).min(panel.median_len().div_ceil(2)));
        let wanted = (TEST_HORIZONS * horizon).max(horizon + TEST_ORIGINS - 1);
        let test = wanted.min(panel.median_len() / TEST_PARTS).max(horizon);
        let origins = test - horizon + 1;
        let affordable = (MOST_FORECASTS / (horizon * panel.series.len())).max(1);
        let stride = origins.div_ceil(affordable);
        let config = format!(
            "{HEADING}\n\n[data]\n{keys}\n[split]\ntest = {test}\nhorizon = {horizon}\nstride = \
             {stride}\n\n[models.{MODEL}]\nkind = \"auto\"\n"
        );
        Ok(Self { config, data })
    }
}

impl Experiment<'_> {
    /// Whether the config's test leaves enough rows to train on.
    pub(crate) fn can_judge(&self) -> bool {
        let rows = self.panel().median_len();
        let cutter = self.config.split.cutter(self.panel());
        cutter.is_ok_and(|cutter| rows >= cutter.length + cutter.length.max(LEAST_TRAINING))
            && self.test_fold(&self.config.models).is_ok()
    }

    /// Scores `models` on an even sample of the series, where those are very many.
    pub(crate) fn judge(&self, models: &mut Models) -> Result<Evaluation> {
        let all = &self.panel().series;
        let panel = self.panel().with_series(
            thin(all, MOST_FORECASTS / self.config.split.horizon)
                .cloned()
                .collect(),
        );
        let mut data = Dataset {
            panel,
            ..(*self.data).clone()
        };
        if data.panel.series.len() < all.len() {
            let note = format!(
                "{}: tested on {} of its {} series",
                data.name,
                data.panel.series.len(),
                all.len()
            );
            self.observer.note(&note);
            data.notes.push(note);
        }
        let sample = Self {
            data: data.into(),
            config: self.config.clone(),
            ..*self
        };
        sample.evaluate(models, &TestOptions::default())
    }
}

/// A day of shorter rows, two weeks of days, a quarter of weeks, a year of months, or two of quarters.
fn usual_horizon(calendar: &Calendar) -> usize {
    let Some(cycle) = calendar.cycles().first().copied() else {
        return if matches!(calendar.spacing, Spacing::Months(_)) {
            YEARS_AHEAD
        } else {
            PLAIN_HORIZON
        };
    };
    let rows = match cycle.rows {
        ..8.0 => 2.0 * cycle.rows,
        25.0.. if cycle.is_year => cycle.rows / 4.0,
        _ => cycle.rows,
    };
    (rows.round() as usize).min(LONGEST_HORIZON)
}

/// How far ahead the known columns reach, if they do.
fn planned_rows(panel: &Panel) -> Option<usize> {
    let reaches = panel.planned().flat_map(|column| {
        panel
            .series
            .iter()
            .map(move |series| series.known(column).len() - series.len())
    });
    // A series that is a row late has one more planned row than the others.
    reaches.filter(|&rows| rows > 0).min()
}

//! Forecasts past the end of the data.

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;
use serde::Serialize;

use super::{Experiment, Models};
use crate::data::{Series, Time};
use crate::models::{Forecasts, Model, Task, fit_all};
use crate::scoring::{ForecastTable, ModelColumn, Row};
use crate::words::list;

#[derive(Serialize)]
pub(crate) struct Outlook {
    pub data: String,
    pub target: String,
    /// The last date of the target.
    pub origin: Time,
    /// The date of the last value used of each covariate.
    pub covariates: IndexMap<String, Time>,
    pub trained_until: IndexMap<String, Option<Time>>,
    /// Always true: future dates follow the data's spacing, and know no holidays.
    pub dates_are_estimates: bool,
    pub notes: Vec<String>,
    #[serde(skip)]
    pub table: ForecastTable,
    /// The table's first series.
    #[serde(skip)]
    pub history: Series,
}

impl Experiment<'_> {
    /// A model that cannot forecast is left out, and its error joins `models.failures`.
    pub(crate) fn forecast(&self, models: &mut Models) -> Result<Outlook> {
        let panel = self.panel();
        let mut columns = Vec::new();
        for (name, model) in &models.fitted {
            let own = model.settings.horizon;
            let configured = self.config.split.horizon;
            if own != configured {
                self.observer.warn(&format!("model `{name}` was trained for a horizon of {own}, not {configured}; `train --final` trains it anew"));
            }
            match self.ahead(model).with_context(|| format!("model `{name}`")) {
                Ok(forecasts) => {
                    columns.push((name.clone(), model.settings.spec.is_baseline(), forecasts))
                }
                Err(error) => models.failures.push(error),
            }
        }
        let Some(horizon) = columns
            .iter()
            .flat_map(|(.., each)| each.iter().flatten())
            .map(|own| own.values.len())
            .max()
        else {
            return Err(models
                .failures
                .pop()
                .context("there is no model to forecast with")?);
        };
        let trained = models
            .fitted
            .iter()
            .filter(|(name, _)| columns.iter().any(|column| column.0 == *name));
        let trained_until = trained
            .map(|(name, model)| (name.clone(), model.last_training_date()))
            .collect();
        let (covered, left_out): (Vec<usize>, Vec<usize>) = (0..panel.series.len())
            .partition(|&series| columns.iter().any(|(.., each)| each[series].is_some()));
        self.warn_left_out(
            left_out.into_iter(),
            "that no model was trained on, or with too few rows",
        );
        // A baseline that the rows given are too few for is simply absent.
        let baselines = self.baselines();
        let run = |index: usize, model: Result<&Model>| {
            Some((
                baselines[index].0.clone(),
                true,
                self.ahead(model.ok()?).ok()?,
            ))
        };
        columns.extend(
            fit_all(
                &baselines,
                panel,
                &Task {
                    horizon,
                    ..self.task()
                },
                run,
            )
            .into_iter()
            .flatten(),
        );

        let column = |(name, is_baseline, each): &(String, bool, Vec<Option<Forecasts>>)| {
            let mut column = ModelColumn::empty(name, *is_baseline);
            for mut forecasts in covered
                .iter()
                .map(|&series| each[series].clone().unwrap_or_default())
            {
                forecasts.values.resize(horizon, f64::NAN);
                forecasts.radii.resize(horizon, Default::default());
                column.append(&forecasts);
            }
            column
        };
        let rows = covered.iter().enumerate().flat_map(|(index, &series)| {
            let times = panel.series[series].times();
            let target = panel.series[series].target();
            let origin = times[times.len() - 1];
            let last = target[target.len() - 1];
            let row = move |(step, date)| Row {
                series: index,
                fold: 0,
                origin,
                date,
                step,
                actual: f64::NAN,
                last,
                scale: f64::NAN,
            };
            (1..).zip(panel.spacing.future(times, horizon)).map(row)
        });
        let table = ForecastTable {
            data: self.data.name.clone(),
            target: panel.columns[0].name().to_owned(),
            series: covered
                .iter()
                .map(|&series| panel.label(series).to_owned())
                .collect(),
            rows: rows.collect(),
            models: columns.iter().map(column).collect(),
        };
        let origin = table
            .rows
            .iter()
            .map(|row| row.origin)
            .max()
            .context("there is nothing to forecast")?;
        for (name, end, _) in self
            .data
            .covariate_ends
            .iter()
            .filter(|(.., is_due)| *is_due)
        {
            self.observer.warn(&format!("covariate `{name}` ends on {end}, before the target's {origin}; unless that was a holiday, update its file"));
        }
        let ended = table
            .rows
            .iter()
            .filter(|row| row.step == 1 && row.origin < origin && !origin.is_step());
        let ended = list(
            ended.map(|row| format!("{} ({})", table.series[row.series], row.origin)),
            5,
        );
        if !ended.is_empty() {
            self.observer.warn(&format!(
                "series that end before {origin} are forecast from their own last row: {ended}"
            ));
        }
        let lacks_interval = |model: &&ModelColumn| {
            let lacks = |interval: &crate::scoring::Interval| {
                interval
                    .bounds
                    .iter()
                    .zip(&model.values)
                    .any(|(bounds, value)| value.is_finite() && bounds[0].is_nan())
            };
            model.intervals.iter().any(lacks)
        };
        let note = |model: &ModelColumn| {
            format!(
                "An interval of {} is undefined: too few errors are known (80% needs 4, 95% needs 19).",
                model.name
            )
        };
        Ok(Outlook {
            data: table.data.clone(),
            target: table.target.clone(),
            covariates: self
                .data
                .covariate_ends
                .iter()
                .map(|(name, end, _)| (name.clone(), *end))
                .collect(),
            dates_are_estimates: true,
            notes: table
                .models
                .iter()
                .filter(lacks_interval)
                .map(note)
                .collect(),
            history: panel.series[covered[0]].clone(),
            origin,
            trained_until,
            table,
        })
    }

    /// Forecasts from each series' last row.
    fn ahead(&self, model: &Model) -> Result<Vec<Option<Forecasts>>> {
        let panel = self.panel();
        model.ensure_fits(panel)?;
        let last_rows: Vec<_> = panel
            .series
            .iter()
            .map(|series| series.len() - 1..series.len())
            .collect();
        let forecasts = model.forecast(panel, &last_rows)?;
        if forecasts.iter().any(Option::is_some) {
            return Ok(forecasts);
        }
        match (0..panel.series.len())
            .find_map(|series| Some((series, model.first_origin(panel, series)?)))
        {
            Some((series, first)) => {
                bail!(
                    "it needs {} recent rows, but {} has {}",
                    first + 1,
                    self.data.name,
                    panel.series[series].len()
                )
            }
            None => bail!("it was trained on none of the series in {}", self.data.name),
        }
    }
}

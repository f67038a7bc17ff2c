//! Forecasts past the end of the data.

use anyhow::{Context, Result, bail};

use super::folder::Folder;
use super::run::Entry;
use super::{Experiment, Failure, Models};
use crate::data::{Fold, Time};
use crate::forecast::ForecastTable;
use crate::models::{Model, Task, fit_all, registry};
use crate::observer::Silent;
use crate::report::{Evaluation, Outlook};
use crate::words::count;
use crate::words::list;
use anyhow::ensure;

impl Experiment<'_> {
    /// A model that cannot forecast is left out, and its error joins `models.failures`.
    /// `test` is how they did on recent rows.
    pub(crate) fn forecast(
        &self,
        models: &mut Models,
        test: Option<Evaluation>,
    ) -> Result<Outlook> {
        let panel = self.panel();
        let horizon = models
            .fitted
            .values()
            .map(|model| model.settings.horizon)
            .max()
            .unwrap_or(1);
        self.ensure_future_is_known(horizon)?;
        let fold = Fold::whole(panel);
        let mut entries = models.entries(|name, model| self.ahead(name, model, &fold))?;
        let is_covered = |series: usize| {
            entries
                .iter()
                .any(|entry| entry.runs[0].forecasts[series].is_some())
        };
        let covered: Vec<bool> = (0..panel.series.len()).map(is_covered).collect();
        entries.extend(self.baselines_ahead(&fold, horizon, &covered)?);

        let table = self.tabulate(&[fold], &mut entries);
        let origin = table
            .rows
            .iter()
            .map(|row| row.origin)
            .max()
            .context("there is nothing to forecast")?;
        self.warn_absent(&table, "that no model was trained on, or with too few rows");
        self.warn_of_early_ends(&table, origin);
        let by_label = panel.by_label();
        let preferred = test
            .as_ref()
            .and_then(|test| table.model(&test.scores.recommended));
        let first_own = table.models.iter().find(|model| !model.is_baseline);
        let descriptions = models
            .fitted
            .iter()
            .map(|(name, model)| (name.clone(), model.summary().description));
        let trained_until = models
            .fitted
            .iter()
            .map(|(name, model)| (name.clone(), model.last_training_date()));
        Ok(Outlook {
            data: table.data.clone(),
            target: table.target.clone(),
            covariates: self
                .data
                .covariate_ends
                .iter()
                .map(|(name, end)| (name.clone(), end.dated))
                .collect(),
            trained_until: trained_until.collect(),
            dates_are_estimates: true,
            data_notes: self.data.said(),
            notes: entries
                .iter()
                .flat_map(Entry::notes)
                .chain(models.failures.iter().map(Failure::note))
                .collect(),
            histories: table
                .series
                .iter()
                .map(|name| by_label[name.as_str()].clone())
                .collect(),
            recommended: preferred
                .or(first_own)
                .unwrap_or(&table.models[0])
                .name
                .clone(),
            descriptions: descriptions.collect(),
            extent: self.extent(),
            provenance: self.provenance(),
            test,
            origin,
            totals: self.totals(&table, &entries),
            table: table.into(),
        })
    }

    /// How the models that `train` saved in `out` do on the test rows, if they can be scored.
    pub(crate) fn test_of_saved(&self, out: &Folder) -> Option<Evaluation> {
        let quiet = Experiment {
            config: self.config.clone(),
            data: self.data.clone(),
            device: self.device,
            observer: &Silent,
        };
        quiet.judge(&mut quiet.fresh_models(out).ok()?).ok()
    }

    fn extent(&self) -> String {
        let panel = self.panel();
        let series = if panel.series.len() > 1 {
            format!("{} of about ", count(panel.series.len(), "series"))
        } else {
            String::new()
        };
        format!(
            "The data spans {series}{}, {}. Future dates are estimates from that calendar.",
            count(panel.median_len(), "period"),
            panel.calendar.describe()
        )
    }

    /// Fails, naming the column and the dates, if a known column does not reach through `horizon`.
    pub(crate) fn ensure_future_is_known(&self, horizon: usize) -> Result<()> {
        let panel = self.panel();
        for column in panel.planned() {
            for series in panel.running() {
                let values = &series.known(column)[series.len()..];
                let future = panel
                    .calendar
                    .following(series.times()[series.len() - 1])
                    .take(horizon)
                    .enumerate();
                let missing =
                    future.filter(|(step, _)| values.get(*step).is_none_or(|value| value.is_nan()));
                let dates = list(missing.map(|(_, time)| time), 5);
                let whose = if series.name.is_empty() {
                    String::new()
                } else {
                    format!(" of series `{}`", series.name)
                };
                ensure!(
                    dates.is_empty(),
                    "the known column `{}`{whose} has no value for {dates}\nhelp: add a row for each future date, with that value and an empty target; or lower the horizon",
                    panel.columns[column].label
                );
            }
        }
        Ok(())
    }

    /// Forecasts from each series' last row.
    fn ahead(&self, name: &str, model: &Model, fold: &Fold) -> Result<Entry> {
        let panel = self.panel();
        let entry = self.entry(name, model, fold)?;
        if entry.runs[0].forecasts.iter().any(Option::is_some) {
            return Ok(entry);
        }
        for (index, series) in panel.series.iter().enumerate() {
            if let Some(first) = model.first_origin(panel, index) {
                bail!(
                    "it needs {} recent rows, but {} has {}",
                    first + 1,
                    self.data.name,
                    series.len()
                );
            }
        }
        bail!("it was trained on none of the series in {}", self.data.name)
    }

    /// For the series that some model `covers`. A baseline that the rows are too few for is absent.
    fn baselines_ahead(&self, fold: &Fold, horizon: usize, covered: &[bool]) -> Result<Vec<Entry>> {
        let task = Task {
            horizon,
            ..self.task(self.panel())
        };
        let baselines = registry::baselines(self.panel(), task.seasons)?;
        let fitted = fit_all(&baselines, self.panel(), &task, |index, model| {
            self.ahead(&baselines[index].name, &model?, fold)
        });
        let mut entries: Vec<Entry> = fitted.into_iter().flatten().collect();
        for entry in &mut entries {
            for (forecasts, &is_covered) in entry.runs[0].forecasts.iter_mut().zip(covered) {
                forecasts.take_if(|_| !is_covered);
            }
        }
        Ok(entries)
    }

    fn warn_of_early_ends(&self, table: &ForecastTable, origin: Time) {
        for (name, end) in self
            .data
            .covariate_ends
            .iter()
            .filter(|(_, end)| end.is_overdue)
        {
            self.observer.warn(&format!(
                "covariate `{name}` ends on {}, before the target's {origin}; unless that was a holiday, update its file",
                end.dated
            ));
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
    }
}

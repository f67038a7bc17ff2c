//! Forecasts past the end of the data.

use anyhow::{Context, Result, bail, ensure};

use super::folder::Folder;
use super::run::Entry;
use super::{Experiment, Failure, Models};
use crate::data::{Fold, Series, Time, is_running_total};
use crate::models::{Model, Task, fit_all, registry};
use crate::observer::Silent;
use crate::report::{Evaluation, Outlook};
use crate::words::{count, list};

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
        self.ensure_forecastable(horizon)?;
        let fold = Fold::whole(panel);
        let mut entries = models.entries(|name, model| self.ahead(name, model, &fold))?;
        let cautions = self.cautions(&mut entries, horizon);
        cautions.iter().for_each(|note| self.observer.warn(note));
        entries.extend(self.baselines_ahead(&fold, horizon, &self.covered(&entries))?);

        let table = self.tabulate(&[fold], &mut entries);
        let origin = table
            .rows
            .iter()
            .map(|row| row.origin)
            .max()
            .context("there is nothing to forecast")?;
        self.warn_of_late_covariates(origin);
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
            data_notes: [self.data.said(), cautions].concat(),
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
            is_testable: self.can_judge(),
            test,
            origin,
            totals: self.totals(&table, &entries),
            table: table.into(),
        })
    }

    /// For each series, whether some entry forecasts it.
    fn covered(&self, entries: &[Entry]) -> Vec<bool> {
        let has = |entry: &Entry, series: usize| entry.runs[0].forecasts[series].is_some();
        let is_covered = |series| entries.iter().any(|entry| has(entry, series));
        (0..self.panel().series.len()).map(is_covered).collect()
    }

    /// What to know before going by the forecasts of `entries`. Those that cannot stand are dropped.
    fn cautions(&self, entries: &mut [Entry], horizon: usize) -> Vec<String> {
        let panel = self.panel();
        let covered = self.covered(entries);
        let uncovered = (0..covered.len()).filter(|&series| !covered[series]);
        let why = if self.config.totals.joins_series() {
            "that no model was trained on, or with too few rows, from the totals too"
        } else {
            "that no model was trained on, or with too few rows"
        };
        [
            Vec::from_iter(self.left_out(uncovered, why)),
            self.note_early_ends(entries, horizon),
            panel.warnings_on_plans(horizon),
            Vec::from_iter(panel.warning_on_unfinished_rows()),
            Vec::from_iter(self.warning_on_summed_readings()),
        ]
        .concat()
    }

    fn warning_on_summed_readings(&self) -> Option<String> {
        let only_rises = |series: &Series| is_running_total(series.sound());
        let is_suspect =
            self.config.totals.over_horizon && self.panel().series.iter().all(only_rises);
        is_suspect.then(|| {
        "the target only rises; if it is a running total, its sum over the horizon means nothing, \
         and the amount to come is its last forecast less its last value".to_owned()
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

    /// Fails, before any training, on what could not be forecast through `horizon` as it is asked for.
    pub(crate) fn ensure_forecastable(&self, horizon: usize) -> Result<()> {
        let panel = self.panel();
        let remedy = "lower the horizon, or forecast fewer series at a time";
        self.ensure_room_for(panel.series.len() * horizon, remedy)?;
        let is_numbered = panel.calendar.is_numbered();
        for (series, lag) in panel.series.iter().zip(panel.lags()) {
            if let Some(gap) = self
                .gap_in_plan(series, horizon)
                .filter(|_| lag == 0 || is_numbered)
            {
                bail!(
                    "{gap}\n\
                     help: add a row for each future date, with that value and an empty target; \
                     or lower the horizon"
                );
            }
            let is_late = lag > 0 && (lag < horizon || is_numbered);
            ensure!(
                !is_late || !self.config.totals.joins_series(),
                "series `{}` ends {} before the others, so totals over series would lack it\n\
                 help: add its last rows, or remove it if it has ended; --missing zero takes \
                 absent rows as 0",
                series.name,
                count(lag, "period")
            );
        }
        Ok(())
    }

    /// Names the column and the dates, if a known column does not reach through `horizon`.
    fn gap_in_plan(&self, series: &Series, horizon: usize) -> Option<String> {
        let panel = self.panel();
        panel.planned().find_map(|column| {
            let values = &series.known(column)[series.len()..];
            let future = panel
                .calendar
                .following(*series.times().last()?)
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
            (!dates.is_empty()).then(|| {
                format!(
                    "the known column `{}`{whose} has no value for {dates}",
                    panel.columns[column].label
                )
            })
        })
    }

    /// What to know of series that end before the others. One without a plan gets no forecast.
    fn note_early_ends(&self, entries: &mut [Entry], horizon: usize) -> Vec<String> {
        let panel = self.panel();
        let mut unplanned = Vec::new();
        let mut ended = Vec::new();
        for (index, (series, lag)) in panel.series.iter().zip(panel.lags()).enumerate() {
            let Some(last) = series
                .times()
                .last()
                .filter(|last| lag > 0 && !last.is_step())
            else {
                continue;
            };
            let named = format!("{} ({last})", series.name);
            if self.gap_in_plan(series, horizon).is_none() {
                ended.push(named);
                continue;
            }
            entries
                .iter_mut()
                .for_each(|entry| entry.runs[0].forecasts[index] = None);
            unplanned.push(named);
        }
        let totals = if self.config.totals.joins_series() {
            ", and are in no total over series"
        } else {
            ""
        };
        let notes = [
            (
                ended,
                format!("are forecast from their own last row{totals}"),
            ),
            (
                unplanned,
                "have no known values after that, and are left out".to_owned(),
            ),
        ];
        let notes = notes.into_iter().filter(|(names, _)| !names.is_empty());
        notes
            .map(|(names, fate)| {
                format!(
                    "series that end before the others {fate}: {}",
                    list(names, 5)
                )
            })
            .collect()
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

    fn warn_of_late_covariates(&self, origin: Time) {
        for (name, end) in self
            .data
            .covariate_ends
            .iter()
            .filter(|(_, end)| end.is_overdue)
        {
            self.observer.warn(&format!(
                "covariate `{name}` ends on {}, before the target's {origin}; unless that was a \
                 holiday, update its file",
                end.dated
            ));
        }
    }
}

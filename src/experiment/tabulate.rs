//! From the models' runs to the forecast table, and on to its scores.

use anyhow::{Result, ensure};
use indexmap::IndexMap;

use super::run::Entry;
use super::{Experiment, Failure};
use crate::data::{Fold, Time};
use crate::forecast::{ForecastTable, Forecasts, Margins, ModelColumn, Row, Totals};
use crate::report::{Evaluation, Provenance};
use crate::scoring::{Scores, TestOptions, TotalScores, mase_scale};
use crate::validation::Importance;

impl Experiment<'_> {
    /// The test rows that every entry has forecast, or the future rows that any has. The forecasts
    /// move out of the entries, so that they are not held twice.
    pub(super) fn tabulate(&self, folds: &[Fold], entries: &mut [Entry]) -> ForecastTable {
        let panel = self.panel();
        let columns = entries
            .iter()
            .map(|entry| ModelColumn::new(&entry.name, entry.is_baseline, &self.config.levels));
        let mut table =
            ForecastTable::new(&self.data.name, panel.columns[0].name(), columns.collect());
        table.reserve(entries.iter().map(Entry::forecast_count).max().unwrap_or(0));
        let origins: Vec<_> = folds
            .iter()
            .map(|fold| fold.origins(&self.config.split))
            .collect();
        for (index, series) in panel.series.iter().enumerate() {
            for (number, fold) in folds.iter().enumerate() {
                let each: Vec<Option<Forecasts>> = entries
                    .iter_mut()
                    .map(|entry| entry.runs[number].forecasts[index].take())
                    .collect();
                let Some(longest) = each.iter().flatten().map(|own| own.len()).max() else {
                    continue;
                };
                if !fold.looks_ahead && each.contains(&None) {
                    continue;
                }
                let origins = origins[number][index];
                let horizon = longest / origins.count;
                let scale = mase_scale(
                    &series.sound()[fold.training[index].clone()],
                    self.config.data.season(),
                );
                let last_origin = origins.rows().last().unwrap_or(0);
                let mut times: Vec<Time> = series
                    .slice(origins.first..series.len())
                    .times_onward(&panel.calendar)
                    .take(last_origin - origins.first + horizon + 1)
                    .collect();
                // A forecast that lies wholly in the hour that the clocks skip is of the hour that comes.
                let is_skipped = |time: &Time| fold.looks_ahead && panel.calendar.skips(*time);
                if times[1..].iter().all(is_skipped) {
                    for time in &mut times {
                        *time = panel.calendar.on_the_clock(*time);
                    }
                }
                let cells = origins
                    .rows()
                    .flat_map(|origin| (1..=horizon).map(move |step| (origin, step)));
                for (at, (origin, step)) in cells.enumerate() {
                    let row = Row {
                        series: index,
                        fold: number,
                        origin: series.times()[origin],
                        date: times[origin + step - origins.first],
                        step,
                        actual: series
                            .actuals()
                            .get(origin + step)
                            .copied()
                            .unwrap_or(f64::NAN),
                        last: series.actuals()[origin],
                        scale,
                    };
                    // A filled value is never scored, and nothing is forecast on a day without a row.
                    if !fold.looks_ahead && (row.actual.is_nan() || row.last.is_nan()) {
                        continue;
                    }
                    if is_skipped(&row.date) {
                        continue;
                    }
                    let forecasts = each.iter().map(|own| {
                        own.as_ref()
                            .filter(|own| at < own.len())
                            .map(|own| own.get(at))
                    });
                    table.push(panel.label(index), row, forecasts);
                }
            }
        }
        table
    }

    /// `None` unless some are asked for.
    pub(super) fn totals(&self, table: &ForecastTable, entries: &[Entry]) -> Option<Totals> {
        let config = &self.config;
        let margins: Vec<Vec<&Margins>> = entries
            .iter()
            .map(|entry| entry.runs.iter().flat_map(|run| &run.margins).collect())
            .collect();
        (!config.totals.is_empty()).then(|| {
            Totals::of(
                table,
                &self.data,
                &config.totals.sums(&self.data),
                &margins,
                &config.levels,
            )
        })
    }

    /// Names the series that `table` lacks.
    fn untested_series(&self, table: &ForecastTable) -> Option<String> {
        let present: std::collections::HashSet<&str> =
            table.series.iter().map(String::as_str).collect();
        let all = 0..self.panel().series.len();
        self.left_out(
            all.filter(|&series| !present.contains(self.panel().label(series))),
            "from the test, with too few rows to score",
        )
    }

    /// Scores the rows that every entry has forecast.
    pub(super) fn score(
        &self,
        folds: &[Fold],
        entries: &mut [Entry],
        failures: &[Failure],
        options: &TestOptions,
    ) -> Result<Evaluation> {
        let table = self.tabulate(folds, entries);
        ensure!(
            !table.rows.is_empty(),
            "{} has no test rows that every model can forecast\n\
             help: lower `split.test` or the window",
            self.data.name
        );
        let untested = self.untested_series(&table);
        untested.iter().for_each(|note| self.observer.warn(note));
        let mut scores = Scores::of(&table, options)?;
        self.add_trading(&table, &mut scores);
        let mut curves = IndexMap::new();
        for (entry, own) in entries.iter().zip(scores.models.values_mut()) {
            let Some(last) = entry.runs.last() else {
                continue;
            };
            own.importance = Importance::rises(entry.runs.iter().map(|run| &run.importance));
            own.weights = last.summary.weights.clone();
            own.description = Some(last.summary.description.clone());
            curves.extend(
                last.summary
                    .curve
                    .clone()
                    .map(|curve| (entry.name.clone(), curve)),
            );
        }
        scores.notes.extend(entries.iter().flat_map(Entry::notes));
        scores.notes.extend(failures.iter().map(Failure::note));
        scores.left_out = failures
            .iter()
            .map(|failure| (failure.model.clone(), failure.cause()))
            .collect();
        let totals = self.totals(&table, entries);
        scores.totals = totals.iter().flat_map(TotalScores::of).collect();
        Ok(Evaluation {
            scores,
            totals,
            provenance: self.provenance(),
            data_notes: self.data.said().into_iter().chain(untested).collect(),
            table: table.into(),
            curves,
        })
    }

    pub(super) fn provenance(&self) -> Provenance {
        let document = &self.config.document;
        Provenance {
            version: env!("CARGO_PKG_VERSION"),
            data_digest: self
                .panel()
                .digest(&Vec::from_iter(0..self.panel().columns.len())),
            config: document.text.clone(),
            overrides: document
                .overrides
                .iter()
                .map(|set| set.cause.clone())
                .collect(),
        }
    }
}

//! What the data behind another tool's forecasts adds to their table.

use std::collections::HashMap;

use anyhow::{Context, Result, bail};

use crate::data::{DataSpec, Series, Time};
use crate::forecast::{ForecastFile, ForecastTable, Row};
use crate::limits;
use crate::scoring::mase_scale;
use crate::words::plain;

/// Actuals may differ from the history by rounding, but not by more than this share.
const ROUNDING: f64 = 1e-3;

/// Rows that show which season a file's seasonal-naive forecasts repeat.
const COMPARED_ROWS: usize = 500;

/// The past of each of a table's series.
pub(super) struct History {
    series: Vec<Series>,
    season: Option<usize>,
    pub said: Vec<String>,
}

impl History {
    pub(super) fn read(spec: &DataSpec, table: &ForecastTable) -> Result<Self> {
        let files = spec.read_files()?;
        let mut spec = spec.clone();
        if spec.targets.is_empty() {
            // Our own predictions name a lone series after its column.
            let names = table
                .series
                .first()
                .map(String::as_str)
                .into_iter()
                .chain(["actual"]);
            spec.targets.extend(
                names
                    .filter(|name| files[0].table.has(name))
                    .take(1)
                    .map(str::to_owned),
            );
        }
        let data = spec.assemble(&files, &[])?;
        let by_name: HashMap<&str, &Series> = data
            .panel
            .series
            .iter()
            .map(|series| (&*series.name, series))
            .collect();
        let lone = by_name.get("").filter(|_| table.series.len() == 1);
        let find = |name: &String| {
            let series = by_name.get(name.as_str()).or(lone).copied().cloned();
            series.with_context(|| format!("{} has no series `{name}`", data.name))
        };
        Ok(Self {
            series: table.series.iter().map(find).collect::<Result<_>>()?,
            season: spec.season(),
            said: data.said(),
        })
    }

    /// Gives the rows their origins if they have none, the actuals there, and their MASE scale.
    pub(super) fn complete(&self, file: &mut ForecastFile) -> Result<()> {
        let table = &mut file.table;
        self.ensure_same_actuals(table)?;
        let mut last_series = None;
        for row in &mut table.rows {
            let series = &self.series[row.series];
            let is_first = last_series.replace(row.series) != Some(row.series);
            // Without an origin, a forecast was made one row before its date.
            let before = series.times()[..series.rows_until_beside(row.date.shifted(-1))].last();
            if let Some(before) = before
                .filter(|_| !file.has_origins)
                .map(|time| time.like(row.date))
            {
                row.origin = if is_first {
                    before
                } else {
                    row.origin.max(before)
                };
            }
            row.last = value_at(series, row.origin).unwrap_or(f64::NAN);
        }
        let season = self.season.or_else(|| self.seasonal_naive_lag(table));
        for rows in table.rows.chunk_by_mut(|a, b| a.series == b.series) {
            let series = &self.series[rows[0].series];
            let scale = mase_scale(
                &series.sound()[..series.rows_until_beside(rows[0].origin)],
                season,
            );
            rows.iter_mut().for_each(|row| row.scale = scale);
        }
        Ok(())
    }

    fn ensure_same_actuals(&self, table: &ForecastTable) -> Result<()> {
        let differs = |row: &&Row| {
            let known = value_at(&self.series[row.series], row.date);
            known.is_some_and(|known| {
                (known - row.actual).abs() > ROUNDING * known.abs().max(row.actual.abs())
            })
        };
        let differing: Vec<&Row> = table.rows.iter().filter(differs).collect();
        // A few rows may have been revised since.
        if let Some(row) = differing
            .first()
            .filter(|_| 4 * differing.len() > table.rows.len())
        {
            bail!(
                "the history differs from the actuals of {}, as on {}\n\
                 help: name the history's column with --target",
                table.data,
                row.date
            );
        }
        Ok(())
    }

    /// The season that the table's seasonal-naive forecasts were made with, if it has any.
    fn seasonal_naive_lag(&self, table: &ForecastTable) -> Option<usize> {
        let model = table
            .models
            .iter()
            .find(|model| plain(&model.name) == "seasonalnaive")?;
        let is_known =
            |&index: &usize| model.values[index].is_finite() && table.rows[index].last.is_finite();
        let known: Vec<usize> = (0..table.rows.len())
            .filter(is_known)
            .take(COMPARED_ROWS)
            .collect();
        let repeats = |lag: usize, index: usize| {
            let row = &table.rows[index];
            let series = &self.series[row.series];
            let value = model.values[index];
            let source =
                (series.rows_until_beside(row.origin) + (row.step - 1) % lag).checked_sub(lag);
            source
                .is_some_and(|source| (series.target()[source] - value).abs() <= 1e-6 * value.abs())
        };
        (1..=limits::WINDOW)
            .find(|&lag| !known.is_empty() && known.iter().all(|&index| repeats(lag, index)))
    }
}

fn value_at(series: &Series, time: Time) -> Option<f64> {
    Some(series.actuals()[series.row_at(time)?])
}

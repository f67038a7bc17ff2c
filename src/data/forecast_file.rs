//! A table of forecasts beside their actuals, as this program or another wrote it.

use anyhow::{Context, Result, ensure};
use indexmap::IndexSet;
use rayon::prelude::*;

use super::read::{Kind, ReadOptions, Sheet, Source};
use super::{Spacing, Time};
use crate::limits;
use crate::words::plain;

pub(crate) struct ForecastFile {
    pub name: String,
    pub target: String,
    pub series: Vec<String>,
    /// In order of series, origin and date.
    pub rows: Vec<ForecastRow>,
    pub models: Vec<ForecastColumn>,
    pub spacing: Spacing,
}

pub(crate) struct ForecastRow {
    pub series: usize,
    pub origin: Option<Time>,
    pub date: Time,
    pub step: usize,
    /// NaN where missing, as are forecasts and bounds.
    pub actual: f64,
}

pub(crate) struct ForecastColumn {
    pub name: String,
    pub values: Vec<f64>,
    /// By level in percent.
    pub intervals: Vec<(f64, Vec<[f64; 2]>)>,
}

impl ForecastFile {
    pub(crate) fn read(source: &Source, options: &ReadOptions) -> Result<Self> {
        let mut sheet = Sheet::open(source, options)?;
        let any = |sheet: &Sheet, names: &[&str]| names.iter().find_map(|name| sheet.find(name));
        let actual = any(&sheet, &["actual", "y", "actuals", "observed", "y_true"]).with_context(|| {
            format!(
                "{} has no column `actual` or `y`\nhelp: the file needs a date, the actual values and a column a model",
                sheet.name
            )
        })?;
        let date = options
            .date
            .clone()
            .or_else(|| any(&sheet, &["date", "ds"]).map(|at| sheet.labels[at].clone()));
        let timeline = sheet.timeline(&ReadOptions {
            date,
            ..options.clone()
        })?;
        let dates = timeline.times;
        ensure!(!dates.is_empty(), "{} has no rows", sheet.name);
        let id = options
            .series
            .as_deref()
            .map(|name| sheet.column(name))
            .transpose()?
            .or_else(|| any(&sheet, &["series", "unique_id"]));
        let origin = any(&sheet, &["origin", "cutoff"]);
        let step = any(&sheet, &["step"]).filter(|at| !timeline.columns.contains(at));
        let origins = origin
            .map(|at| sheet.times(at, dates[0], options))
            .transpose()?;
        let steps = step
            .filter(|_| origin.is_some())
            .map(|at| sheet.numbers(at))
            .transpose()?;

        let (names, owners) = sheet.groups(id);
        let names: Vec<&str> = names.into_iter().map(unquoted).collect();
        let key = |row: usize| {
            (
                owners[row],
                origins.as_ref().map(|origins| origins[row]),
                dates[row],
            )
        };
        let mut order = Vec::from_iter(0..sheet.len());
        order.sort_by_key(|&row| key(row));
        let actuals = sheet.numbers(actual)?;
        let mut rows: Vec<ForecastRow> = Vec::new();
        for (at, &row) in order.iter().enumerate() {
            let (series, origin, date) = key(row);
            let line = sheet.line(row);
            let before = order[..at].last().copied();
            if let Some(before) = before.filter(|&before| key(before) == key(row)) {
                let help = "help: remove one, name the series' id column with --series, or add an `origin` column";
                anyhow::bail!(
                    "{}: lines {} and {line} both forecast {date}\n{help}",
                    sheet.name,
                    sheet.line(before)
                );
            }
            ensure!(
                origin.is_none_or(|origin| origin < date),
                "{}, line {line}: the origin is not before the date",
                sheet.name
            );
            let counted = rows
                .last()
                .filter(|last| origin.is_some() && (last.series, last.origin) == (series, origin))
                .map_or(1, |last| last.step + 1);
            let step = steps
                .as_ref()
                .map(|steps| steps[row] as usize)
                .filter(|&step| step >= counted)
                .unwrap_or(counted);
            ensure!(
                step <= limits::HORIZON,
                "{}, line {line}: the horizon is past the limit of {}",
                sheet.name,
                limits::HORIZON
            );
            rows.push(ForecastRow {
                series,
                origin,
                date,
                step,
                actual: actuals[row],
            });
        }

        let taken = [
            Some(actual),
            id,
            origin,
            step,
            any(&sheet, &["column 1"]).filter(|_| sheet.has_header),
            any(&sheet, &["index"]),
            any(&sheet, &["fold"]),
        ];
        let is_forecast = |at: &usize| {
            sheet.kinds[*at] == Kind::Number
                && !taken.contains(&Some(*at))
                && !timeline.columns.contains(at)
        };
        let read = |at: usize| {
            let values = sheet.numbers(at)?;
            Ok((
                unquoted(&sheet.labels[at]),
                order.iter().map(|&row| values[row]).collect(),
            ))
        };
        let columns: Vec<Result<_>> = (0..sheet.labels.len())
            .into_par_iter()
            .filter(is_forecast)
            .map(read)
            .collect();
        let models = models(columns.into_iter().collect::<Result<_>>()?);
        ensure!(
            !models.is_empty(),
            "{} has no column of forecasts",
            sheet.name
        );
        ensure!(
            models.len() <= limits::MODELS,
            "{} has more models than the limit of {}",
            sheet.name,
            limits::MODELS
        );
        let distinct: IndexSet<&String> = models.iter().map(|model| &model.name).collect();
        ensure!(
            distinct.len() == models.len(),
            "{}: two columns of forecasts have the same name",
            sheet.name
        );

        let lone = names
            .first()
            .filter(|name| names.len() == 1 && !name.is_empty());
        let target = lone
            .map_or(sheet.labels[actual].as_str(), |name| name)
            .to_owned();
        Ok(Self {
            name: sheet.name.clone(),
            series: names
                .iter()
                .map(|&name| {
                    if name.is_empty() {
                        target.clone()
                    } else {
                        name.to_owned()
                    }
                })
                .collect(),
            spacing: Spacing::of([&rows
                .iter()
                .take_while(|row| row.series == 0)
                .map(|row| row.date)
                .collect::<Vec<_>>()[..]]),
            target,
            rows,
            models,
        })
    }
}

/// Undoes the apostrophe that keeps a name such as `=1+1` text in a spreadsheet.
fn unquoted(name: &str) -> &str {
    name.strip_prefix('\'')
        .filter(|rest| rest.starts_with(['=', '+', '-', '@']))
        .unwrap_or(name)
}

/// `NAME-lo-80` as its model, whether it is the upper bound, and its level.
fn bound(label: &str) -> Option<(&str, bool, f64)> {
    let (rest, level) = label.rsplit_once(['-', '_'])?;
    let (model, side) = rest.rsplit_once(['-', '_'])?;
    let upper = ["lo", "hi"]
        .iter()
        .position(|known| side.eq_ignore_ascii_case(known))?
        == 1;
    Some((
        model,
        upper,
        level
            .parse()
            .ok()
            .filter(|level| *level > 0.0 && *level < 100.0)?,
    ))
}

/// Gives each model its interval columns. A column with no values at all is no model.
fn models(columns: Vec<(&str, Vec<f64>)>) -> Vec<ForecastColumn> {
    let bounds: Vec<_> = columns
        .iter()
        .filter_map(|(label, values)| {
            bound(label).map(|(model, upper, level)| (plain(model), upper, level, values))
        })
        .collect();
    let model = |(name, values): &(&str, Vec<f64>)| {
        // neuralforecast names the point forecast of a quantile model NAME-median.
        let stem = plain(name.strip_suffix("-median").unwrap_or(name));
        let own = || bounds.iter().filter(|bound| bound.0 == stem);
        let interval = |&(_, _, level, lows): &(String, bool, f64, &Vec<f64>)| {
            let highs = own().find(|other| other.1 && other.2 == level)?.3;
            Some((
                level,
                lows.iter()
                    .zip(highs)
                    .map(|(&low, &high)| [low, high])
                    .collect(),
            ))
        };
        let mut intervals: Vec<_> = own()
            .filter(|bound| !bound.1)
            .filter_map(interval)
            .collect();
        intervals.sort_by(|a, b| a.0.total_cmp(&b.0));
        ForecastColumn {
            name: (*name).to_owned(),
            values: values.clone(),
            intervals,
        }
    };
    columns
        .iter()
        .filter(|(label, values)| {
            bound(label).is_none() && values.iter().any(|value| value.is_finite())
        })
        .map(model)
        .collect()
}

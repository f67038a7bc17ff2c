//! Scoring forecasts that any tool made.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};

use crate::data::{DataSpec, ForecastFile, ReadOptions, Series, Source, Table, Time};
use crate::digest::Digest;
use crate::forecast::{ForecastTable, Interval, ModelColumn, Row};
use crate::observer::Observer;
use crate::report::{Evaluation, Provenance};
use crate::scoring::{Scores, TestLoss, TestOptions, mase_scale};
use crate::words::{count, plain};

/// Our baselines' names and statsforecast's, without case or punctuation.
const BASELINES: [&str; 9] = [
    "naive",
    "smoothedmean",
    "lastclose",
    "seasonalnaive",
    "drift",
    "mean",
    "rwd",
    "randomwalkwithdrift",
    "historicaverage",
];

/// The data that the forecasts were made from.
pub(crate) struct History {
    pub source: Source,
    pub read: ReadOptions,
    pub target: Option<String>,
    pub season: Option<usize>,
}

pub(crate) fn score(
    source: &Source,
    read: &ReadOptions,
    history: Option<&History>,
    options: &TestOptions,
    observer: &dyn Observer,
) -> Result<Evaluation> {
    let file = ForecastFile::read(source, read)?;
    let past = history
        .map(|history| {
            past_actuals(history, &file)
                .context("the history (whose options start with --history-)")
        })
        .transpose()?;
    let mut table = forecast_table(file, past.as_deref());
    if let Some(past) = &past {
        set_scales(&mut table, past, history.and_then(|history| history.season))?;
    }
    match table.naive() {
        Some(naive) => {
            let unknown = table.rows.iter_mut().zip(&table.models[naive].values).filter(|(row, _)| row.last.is_nan());
            unknown.for_each(|(row, &value)| row.last = value);
        }
        // A bare point has no quantiles, and would be a straw man.
None if options.loss == TestLoss::Pinball => observer.warn("the file has no intervals of naive, so there is none to compare with under --loss pinball"),
None if table.rows.iter().any(|row| row.last.is_finite()) => {
            let values = table.rows.iter().map(|row| row.last).collect();
            table.models.push(ModelColumn { name: "naive".into(), is_baseline: true, values, intervals: Vec::new() });
        }
        None => observer
            .warn("the actual at no origin is known, so there is no naive forecast to compare with; give --history"),
    }
    let all = table.rows.len();
    let left_out = keep_common_rows(&mut table);
    ensure!(
        left_out < all,
        "{} has no row with an actual and every model's forecast",
        table.data
    );
    let mut scores = Scores::of(&table, options)?;
    if left_out > 0 {
        let left_out = format!("{} of {all} left out", count(left_out, "row"));
        scores.notes.push(format!(
            "{left_out}: each lacks its actual, a forecast, or the earlier actual that naive needs."
        ));
    }
    let mut digest = Digest::default();
    table
        .rows
        .iter()
        .map(|row| row.actual)
        .chain(
            table
                .models
                .iter()
                .flat_map(|model| model.values.iter().copied()),
        )
        .for_each(|value| digest.add(&value.to_le_bytes()));
    let provenance = Provenance {
        version: env!("CARGO_PKG_VERSION"),
        data_digest: digest.finish(),
        config: String::new(),
        overrides: Vec::new(),
    };
    Ok(Evaluation {
        scores,
        provenance,
        table,
        curves: Default::default(),
    })
}

/// The history of each of the file's series.
fn past_actuals(history: &History, file: &ForecastFile) -> Result<Vec<Series>> {
    let table = Table::read(&history.source.first_file()?, &history.read, true)?;
    // Our own predictions name a lone series after its column.
    let target = history
        .target
        .clone()
        .or_else(|| file.series.first().filter(|name| table.has(name)).cloned());
    let target = target.or_else(|| table.has("actual").then(|| "actual".to_owned()));
    let read = ReadOptions {
        series: table.series_column,
        ..history.read.clone()
    };
    let panel = DataSpec {
        source: history.source.clone(),
        target,
        season: None,
        read,
        covariates: Vec::new(),
    }
    .load(&[])?
    .panel;
    let by_name: HashMap<&str, &Series> = panel
        .series
        .iter()
        .map(|series| (&*series.name, series))
        .collect();
    let lone = by_name.get("").filter(|_| file.series.len() == 1);
    let find = |name: &String| {
        by_name
            .get(name.as_str())
            .or(lone)
            .copied()
            .cloned()
            .with_context(|| format!("{} has no series `{name}`", table.name))
    };
    file.series.iter().map(find).collect()
}

fn value_at(series: &Series, time: Time) -> Option<f64> {
    series
        .times()
        .binary_search(&time)
        .ok()
        .map(|row| series.target()[row])
}

fn forecast_table(file: ForecastFile, past: Option<&[Series]>) -> ForecastTable {
    let actuals: HashMap<(usize, i64), f64> = file
        .rows
        .iter()
        .filter(|row| row.actual.is_finite())
        .map(|row| ((row.series, row.date.ticks()), row.actual))
        .collect();
    let row = |(index, own): (usize, &crate::data::ForecastRow)| {
        let history = past.map(|past| &past[own.series]);
        // Without an origin, a forecast was made one row before its date.
        let in_file = file.rows[..index]
            .last()
            .filter(|before| before.series == own.series)
            .map(|before| before.date);
        let in_history = history.and_then(|history| {
            history.times()[..history.rows_until(own.date.shifted(-1))]
                .last()
                .copied()
        });
        let origin = own
            .origin
            .or(in_file.max(in_history))
            .unwrap_or(own.date.shifted(-file.spacing.ticks()));
        let last = actuals
            .get(&(own.series, origin.ticks()))
            .copied()
            .or_else(|| value_at(history?, origin));
        Row {
            series: own.series,
            fold: 0,
            origin,
            date: own.date,
            step: own.step,
            actual: own.actual,
            last: last.unwrap_or(f64::NAN),
            scale: f64::NAN,
        }
    };
    let rows = file.rows.iter().enumerate().map(row).collect();
    let models = file.models.into_iter().map(|model| ModelColumn {
        is_baseline: BASELINES.contains(&plain(&model.name).as_str()),
        intervals: model
            .intervals
            .into_iter()
            .map(|(level, bounds)| Interval { level, bounds })
            .collect(),
        name: model.name,
        values: model.values,
    });
    ForecastTable {
        data: file.name,
        target: file.target,
        series: file.series,
        rows,
        models: models.collect(),
    }
}

/// Takes each series' MASE scale from its history up to its first origin.
fn set_scales(table: &mut ForecastTable, past: &[Series], season: Option<usize>) -> Result<()> {
    let disagrees = |row: &&Row| {
        value_at(&past[row.series], row.date).is_some_and(|known| {
            (known - row.actual).abs() > 1e-3 * known.abs().max(row.actual.abs())
        })
    };
    let differing: Vec<&Row> = table.rows.iter().filter(disagrees).collect();
    if let Some(row) = differing
        .first()
        .filter(|_| 4 * differing.len() > table.rows.len())
    {
        anyhow::bail!(
            "the history differs from the actuals of {}, as on {}\nhelp: name the history's column with --target",
            table.data,
            row.date
        );
    }
    let season = season.or_else(|| seasonal_naive_lag(table, past));
    for rows in table.rows.chunk_by_mut(|a, b| a.series == b.series) {
        let history = &past[rows[0].series];
        let scale = mase_scale(
            &history.target()[..history.rows_until(rows[0].origin)],
            season,
        );
        rows.iter_mut().for_each(|row| row.scale = scale);
    }
    Ok(())
}

/// The season that the file's seasonal-naive forecasts were made with, if it has any.
fn seasonal_naive_lag(table: &ForecastTable, past: &[Series]) -> Option<usize> {
    let model = table
        .models
        .iter()
        .find(|model| plain(&model.name) == "seasonalnaive")?;
    let known = table.rows.iter().zip(&model.values).filter(|(row, value)| {
        value.is_finite() && value_at(&past[row.series], row.origin).is_some()
    });
    let known: Vec<_> = known.take(500).collect();
    let repeats = |lag: usize, (row, &value): (&Row, &f64)| {
        let history = &past[row.series];
        let source = (history.rows_until(row.origin) + (row.step - 1) % lag).checked_sub(lag);
        source.is_some_and(|source| (history.target()[source] - value).abs() <= 1e-6 * value.abs())
    };
    (1..=crate::limits::WINDOW)
        .find(|&lag| !known.is_empty() && known.iter().all(|&pair| repeats(lag, pair)))
}

/// Returns how many rows went.
fn keep_common_rows(table: &mut ForecastTable) -> usize {
    let keep: Vec<bool> = (0..table.rows.len())
        .map(|row| (0..table.models.len()).all(|model| table.error(model, row).is_finite()))
        .collect();
    fn retain<T>(items: &mut Vec<T>, keep: &[bool]) {
        let mut keep = keep.iter();
        items.retain(|_| keep.next() == Some(&true));
    }
    retain(&mut table.rows, &keep);
    for model in &mut table.models {
        retain(&mut model.values, &keep);
        model
            .intervals
            .iter_mut()
            .for_each(|interval| retain(&mut interval.bounds, &keep));
    }
    keep.len() - table.rows.len()
}

//! Which columns of a file of forecasts are models, and which are their bounds.

use anyhow::{Result, ensure};
use indexmap::IndexSet;

use super::{Forecasts, Levels};
use crate::data::{Kind, Sheet};
use crate::words::plain;
use crate::{limits, parallel};

pub(super) struct FileModel {
    pub name: String,
    pub levels: Levels,
    /// In the sheet's order, and NaN where missing.
    pub forecasts: Forecasts,
}

struct Column<'a> {
    label: &'a str,
    values: Vec<f64>,
}

/// What a label such as `NAME-lo-80` says.
struct Bound<'a> {
    model: &'a str,
    is_upper: bool,
    level: f64,
}

impl<'a> Bound<'a> {
    fn of(label: &'a str) -> Option<Self> {
        let (rest, level) = label.rsplit_once(['-', '_'])?;
        let (model, side) = rest.rsplit_once(['-', '_'])?;
        Some(Self {
            model,
            is_upper: ["lo", "hi"]
                .iter()
                .position(|known| side.eq_ignore_ascii_case(known))?
                == 1,
            level: level
                .parse()
                .ok()
                .filter(|level| *level > 0.0 && *level < 100.0)?,
        })
    }
}

/// Undoes the apostrophe that keeps a name such as `=1+1` text in a spreadsheet.
pub(super) fn unquoted(name: &str) -> &str {
    name.strip_prefix('\'')
        .filter(|rest| rest.starts_with(['=', '+', '-', '@']))
        .unwrap_or(name)
}

/// Columns such as Prophet's `yhat_lower` and `yhat_upper`, which are bounds of no stated level.
pub(super) fn bare_bounds(sheet: &Sheet) -> Vec<usize> {
    let ending_in = |word: &str| {
        let columns = sheet.of_kind(Kind::Number);
        Vec::from_iter(columns.filter(|&at| plain(&sheet.labels[at]).ends_with(word)))
    };
    let lower = ending_in("lower");
    let upper = ending_in("upper");
    if lower.len() == upper.len() {
        [lower, upper].concat()
    } else {
        Vec::new()
    }
}

/// Every column of numbers that is not `taken`, an index, a bound or empty.
pub(super) fn models(sheet: &Sheet, taken: &[usize]) -> Result<Vec<FileModel>> {
    let places: Vec<usize> = sheet
        .of_kind(Kind::Number)
        .filter(|at| !taken.contains(at) && !sheet.is_index(*at))
        .collect();
    let read = |at: usize| {
        Ok(Column {
            label: unquoted(&sheet.labels[at]),
            values: sheet.numbers(at)?,
        })
    };
    let columns = parallel::try_map(places, read)?;
    let bounds: Vec<(Bound, &Column)> = columns
        .iter()
        .filter_map(|column| Some((Bound::of(column.label)?, column)))
        .collect();
    let is_model = |column: &&Column| {
        Bound::of(column.label).is_none() && column.values.iter().any(|value| value.is_finite())
    };
    let points: Vec<&Column> = columns.iter().filter(is_model).collect();

    ensure!(
        !points.is_empty(),
        "{} has no column of forecasts",
        sheet.name
    );
    ensure!(
        points.len() <= limits::MODELS,
        "{} has more models than the limit of {}",
        sheet.name,
        limits::MODELS
    );
    let distinct: IndexSet<&str> = points.iter().map(|column| column.label).collect();
    ensure!(
        distinct.len() == points.len(),
        "{}: two columns of forecasts have the same name",
        sheet.name
    );
    Ok(points
        .into_iter()
        .map(|column| with_bounds(column, &bounds, &distinct))
        .collect())
}

/// `names` are those of all models.
fn with_bounds(points: &Column, bounds: &[(Bound, &Column)], names: &IndexSet<&str>) -> FileModel {
    // neuralforecast names the point forecast of a quantile model NAME-median.
    let model = points.label.trim_suffix("-median");
    // Case and punctuation count only where they tell models apart.
    let is_own = |bound: &Bound| {
        bound.model == model || (!names.contains(bound.model) && plain(bound.model) == plain(model))
    };
    let bounds = Vec::from_iter(bounds.iter().filter(|(bound, _)| is_own(bound)));
    let find = |is_upper: bool, level: f64| {
        bounds
            .iter()
            .find(|(bound, _)| bound.is_upper == is_upper && bound.level == level)
            .map(|(_, column)| &column.values)
    };
    let levels = bounds
        .iter()
        .map(|(bound, _)| bound.level)
        .filter(|&level| find(false, level).and(find(true, level)).is_some());
    let levels = Levels::new(levels.collect()).unwrap_or(Levels::NONE);
    let lower = levels
        .percents()
        .iter()
        .rev()
        .filter_map(|&level| find(false, level));
    let upper = levels
        .percents()
        .iter()
        .filter_map(|&level| find(true, level));
    let columns: Vec<&Vec<f64>> = lower.chain(upper).collect();
    let quantiles =
        (0..points.values.len()).flat_map(|row| columns.iter().map(move |values| values[row]));
    FileModel {
        name: points.label.to_owned(),
        forecasts: Forecasts {
            points: points.values.clone(),
            probabilities: levels.probabilities(),
            quantiles: quantiles.collect(),
        },
        levels,
    }
}

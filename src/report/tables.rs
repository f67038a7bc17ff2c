//! The tables that the terminal and the HTML report share.

use super::figures::{UNDEFINED, decimals_for, fixed, p_value, percent};
use crate::scoring::{Metrics, ModelScores, Scores};
use crate::words::count;

/// The first column names the rows; the others hold figures.
pub(crate) struct TextTable {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl TextTable {
    pub(crate) fn new<S: ToString>(
        header: impl IntoIterator<Item = S>,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        Self {
            header: header.into_iter().map(|name| name.to_string()).collect(),
            rows: rows.into_iter().collect(),
        }
    }
}

fn by_model<S: ToString>(
    scores: &Scores,
    header: impl IntoIterator<Item = S>,
    cells: impl Fn(&ModelScores) -> Vec<String>,
) -> TextTable {
    let header = ["model".to_owned()]
        .into_iter()
        .chain(header.into_iter().map(|name| name.to_string()));
    TextTable::new(
        header,
        scores
            .models
            .iter()
            .map(|(name, model)| [vec![name.clone()], cells(model)].concat()),
    )
}

/// Decimals that suit the smallest figure of a column that is not zero.
fn decimals(scores: &Scores, figure: fn(&Metrics) -> f64, digits: i32) -> usize {
    let figures = scores.models.values().map(|model| figure(&model.metrics));
    decimals_for(
        figures
            .filter(|&value| value > 0.0)
            .fold(f64::INFINITY, f64::min),
        digits,
    )
}

pub(super) fn scope(scores: &Scores) -> String {
    let series = if scores.series > 1 {
        format!(" in {} series", scores.series)
    } else {
        String::new()
    };
    let folds = if scores.folds.is_empty() {
        String::new()
    } else {
        format!(" in {} folds", scores.folds.len())
    };
    let origins = count(scores.origins, "origin");
    let steps = count(scores.horizon, "step");
    format!(
        "{}: {}{series}, {} to {} ({origins}{folds}, {steps} ahead)",
        scores.data, scores.target, scores.first_date, scores.last_date
    )
}

pub(super) fn accuracy(scores: &Scores) -> TextTable {
    let naive = scores
        .models
        .keys()
        .find(|name| crate::words::plain(name) == "naive")
        .or(scores.strongest_baseline.as_ref());
    let error = decimals(scores, |m| m.mae, 5);
    let squared = decimals(scores, |m| m.mse, 4);
    let header = [
        "MAE", "RMSE", "MAPE %", "MDA", "MASE", "DM", "p", "MSE", "R²", "hit rate",
    ];
    by_model(scores, header, |ModelScores { metrics, dm, .. }| {
        let test = naive.and_then(|name| dm.get(name));
        vec![
            fixed(metrics.mae, error),
            fixed(metrics.rmse, error),
            fixed(metrics.mape, 3),
            fixed(metrics.mda, 3),
            fixed(metrics.mase, 3),
            fixed(test.and_then(|test| test.statistic), 2),
            p_value(test.and_then(|test| test.p_value)),
            fixed(metrics.mse, squared),
            fixed(metrics.r2, 3),
            fixed(metrics.hit_rate, 3),
        ]
    })
}

/// MAE by step, fold or series; for a panel, MASE. `None` where there is only one.
pub(super) fn breakdown(
    scores: &Scores,
    what: &str,
    part: fn(&ModelScores) -> &indexmap::IndexMap<String, Metrics>,
) -> Option<TextTable> {
    let first = scores.models.values().next()?;
    let scaled = scores.series > 1 && first.metrics.mase.is_some();
    let error = decimals(scores, |m| m.mae, 5);
    let header = [format!("{} by {what}", if scaled { "MASE" } else { "MAE" })]
        .into_iter()
        .chain(scores.models.keys().cloned());
    let row = |(index, key): (usize, &String)| {
        let dates = scores
            .folds
            .get(index)
            .filter(|_| what == "fold")
            .map(|[first, last]| format!(": {first} to {last}"));
        let cells = scores.models.values().map(|model| &part(model)[index]);
        let cells = cells.map(|metrics| {
            if scaled {
                fixed(metrics.mase, 3)
            } else {
                fixed(metrics.mae, error)
            }
        });
        [format!("{key}{}", dates.unwrap_or_default())]
            .into_iter()
            .chain(cells)
            .collect()
    };
    (!part(first).is_empty())
        .then(|| TextTable::new(header, part(first).keys().enumerate().map(row)))
}

pub(super) fn tests(scores: &Scores) -> TextTable {
    by_model(
        scores,
        ["confidence set p", "hit rate", "always up", "direction p"],
        |model| {
            vec![
                p_value(model.mcs_p_value),
                percent(model.metrics.hit_rate),
                percent(model.direction.always_up),
                p_value(model.direction.p_value),
            ]
        },
    )
}

pub(super) fn pairs(scores: &Scores) -> TextTable {
    let row = |pair: &crate::scoring::Pair| {
        let cells = [&pair.squared, &pair.absolute]
            .into_iter()
            .flat_map(|test| [fixed(test.statistic, 2), p_value(test.p_value)]);
        [format!("{} against {}", pair.first, pair.second)]
            .into_iter()
            .chain(cells)
            .collect()
    };
    TextTable::new(
        ["pair", "DM, squared", "p", "DM, absolute", "p"],
        scores.pairs.iter().map(row),
    )
}

pub(super) fn intervals(scores: &Scores) -> Option<TextTable> {
    let levels: indexmap::IndexSet<&String> = scores
        .models
        .values()
        .flat_map(|model| model.intervals.keys())
        .collect();
    let header = levels
        .iter()
        .flat_map(|level| [format!("{level}% covers"), format!("{level}% Winkler")]);
    let error = decimals(scores, |m| m.mae, 4);
    let cells = |model: &ModelScores| {
        let each = levels.iter().map(|&level| model.intervals.get(level));
        each.flat_map(|own| {
            [
                percent(own.and_then(|own| own.coverage)),
                fixed(own.and_then(|own| own.winkler), error),
            ]
        })
        .collect()
    };
    (!levels.is_empty()).then(|| by_model(scores, header, cells))
}

pub(super) fn residuals(scores: &Scores) -> TextTable {
    let error = decimals(scores, |m| m.mae, 4);
    by_model(
        scores,
        ["bias", "autocorrelation at lag 1", "Ljung-Box p"],
        |ModelScores { residuals, .. }| {
            vec![
                fixed(residuals.bias, error),
                fixed(residuals.autocorrelation.first().copied(), 2),
                p_value(residuals.ljung_box_p),
            ]
        },
    )
}

pub(super) fn importance(scores: &Scores) -> Option<TextTable> {
    let models: Vec<_> = scores
        .models
        .iter()
        .filter(|(_, model)| !model.importance.is_empty())
        .collect();
    let features: indexmap::IndexSet<&String> = models
        .iter()
        .flat_map(|(_, model)| model.importance.keys())
        .collect();
    let row = |&feature: &&String| {
        let cells = models.iter().map(|(_, model)| {
            model
                .importance
                .get(feature)
                .map_or(UNDEFINED.to_owned(), |rise| {
                    format!("{:+.1}%", 100.0 * rise)
                })
        });
        [feature.clone()].into_iter().chain(cells).collect()
    };
    let header = ["feature"]
        .into_iter()
        .chain(models.iter().map(|(name, _)| name.as_str()));
    (!models.is_empty()).then(|| TextTable::new(header, features.iter().map(row)))
}

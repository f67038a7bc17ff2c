//! The tables and sentences on a forecast that the terminal, the report and the workbook share.

use super::figures::{UNDEFINED, decimals_for, fixed, grouped};
use super::outlook::Outlook;
use super::roster::{Listed, decimals};
use super::tables::TextTable;
use crate::forecast::{ModelColumn, Total, Totals};
use crate::sorting;
use crate::statistics::mean;
use crate::words::{count, list};

/// The intervals that a table has room for.
const MOST_LEVELS: usize = 3;

fn figure_headings(model: &ModelColumn) -> impl Iterator<Item = String> {
    let levels = model
        .intervals
        .iter()
        .take(MOST_LEVELS)
        .map(|interval| format!("{}% interval", interval.level));
    ["forecast".to_owned()].into_iter().chain(levels)
}

fn figures(model: &ModelColumn, row: usize, decimals: usize) -> impl Iterator<Item = String> {
    let range = move |[low, high]: [f64; 2]| {
        format!("{} to {}", grouped(low, decimals), grouped(high, decimals))
    };
    let ranges = model
        .intervals
        .iter()
        .take(MOST_LEVELS)
        .map(move |interval| range(interval.bounds[row]));
    [grouped(model.values[row], decimals)]
        .into_iter()
        .chain(ranges)
}

/// One series' forecasts by its model, date by date.
pub(super) fn path(listed: &Listed) -> TextTable {
    let table = listed.view.table;
    let model = &table.models[listed.view.model];
    let line = |row: usize| {
        [table.rows[row].date.to_string()]
            .into_iter()
            .chain(figures(model, row, listed.decimals))
            .collect()
    };
    TextTable::new(
        ["date".to_owned()]
            .into_iter()
            .chain(figure_headings(model)),
        listed.view.rows.clone().map(line),
    )
}

/// One series' forecasts by each of the user's models and, where they are few, by the baselines.
pub(super) fn by_model(listed: &Listed) -> TextTable {
    /// With this many steps, the baselines are left to `forecast.csv`.
    const MANY_STEPS: usize = 4;
    let table = listed.view.table;
    let is_shown = |(index, model): &(usize, &ModelColumn)| {
        !model.is_baseline || *index == listed.view.model || listed.view.rows.len() < MANY_STEPS
    };
    let lines = listed.view.rows.clone().flat_map(|row| {
        let models = table
            .models
            .iter()
            .enumerate()
            .filter(is_shown)
            .filter(move |(_, model)| model.values[row].is_finite());
        models.map(move |(_, model)| {
            [model.name.clone(), table.rows[row].date.to_string()]
                .into_iter()
                .chain(figures(model, row, listed.decimals))
                .collect()
        })
    });
    TextTable::new(
        ["model", "date"]
            .map(String::from)
            .into_iter()
            .chain(figure_headings(&table.models[0])),
        lines,
    )
}

/// A line a series: its forecasts' mean beside that of as many of its last rows.
pub(super) fn summary(outlook: &Outlook, roster: &[Listed]) -> TextTable {
    let line = |listed: &Listed| {
        let past = outlook
            .history(listed)
            .actuals()
            .iter()
            .rev()
            .take(listed.view.rows.len());
        let before = mean(past.copied().filter(|value| value.is_finite()));
        let change = Some(100.0 * (listed.level - before) / before.abs())
            .filter(|change| change.is_finite());
        vec![
            listed.view.name().to_owned(),
            grouped(before, listed.decimals),
            grouped(listed.level, listed.decimals),
            change.map_or(UNDEFINED.to_owned(), |change| format!("{change:+.1}%")),
            listed.test.map_or(UNDEFINED.to_owned(), |test| {
                grouped(test.mae, listed.decimals)
            }),
        ]
    };
    let steps = outlook.table.horizon();
    let header = [
        "series".to_owned(),
        format!("mean of the last {steps}"),
        format!("of the next {steps}"),
        "change".to_owned(),
        "average miss".to_owned(),
    ];
    TextTable::new(header, roster.iter().map(line))
}

/// The recommended model's column of the totals.
pub(super) fn recommended_totals<'a>(outlook: &Outlook, totals: &'a Totals) -> &'a ModelColumn {
    totals
        .models
        .iter()
        .find(|model| model.name == outlook.recommended)
        .unwrap_or(&totals.models[0])
}

pub(super) fn total_decimals(model: &ModelColumn, row: usize) -> usize {
    decimals(model.values[row], model.width(row))
}

/// Those over the horizon and over the most series come first, and then the biggest.
pub(super) fn totals(outlook: &Outlook) -> Option<TextTable> {
    let totals = outlook.totals.as_ref()?;
    let model = recommended_totals(outlook, totals);
    let mut order = Vec::from_iter(0..totals.rows.len());
    let size = |row: usize| {
        if totals.rows[row].date < totals.rows[row].until {
            model.values[row].abs()
        } else {
            0.0
        }
    };
    sorting::by(&mut order, |&a, &b| size(b).total_cmp(&size(a)));
    let line = |row: usize| {
        let Total {
            by,
            series,
            date,
            until,
            ..
        } = &totals.rows[row];
        let column = by.trim_end_matches("horizon").trim_end_matches('+');
        let name = if column.is_empty() || column == series {
            series.clone()
        } else {
            format!("{column} {series}")
        };
        let dates = if date == until {
            date.to_string()
        } else {
            format!("{date} to {until}")
        };
        [name, dates]
            .into_iter()
            .chain(figures(model, row, total_decimals(model, row)))
            .collect()
    };
    Some(TextTable::new(
        ["total of", "dates"]
            .map(String::from)
            .into_iter()
            .chain(figure_headings(model)),
        order.into_iter().map(line),
    ))
}

/// How far to trust it.
pub(super) fn trust(outlook: &Outlook) -> Vec<String> {
    let name = &outlook.recommended;
    let Some((scores, model)) = outlook
        .test
        .as_ref()
        .and_then(|test| Some((&test.scores, test.scores.models.get(name)?)))
    else {
        return Vec::new();
    };
    let mae = model.metrics.mae;
    let share = model
        .metrics
        .mape
        .map(|mape| format!(" ({}%)", fixed(mape, 1)))
        .unwrap_or_default();
    let held = model.intervals.iter().filter_map(|(level, own)| {
        Some(format!(
            "its {level}% interval held {:.0}%",
            100.0 * own.coverage?
        ))
    });
    let mut sentences = vec![format!(
        "Tested on {} to {}, which it had not seen, {name} missed by {}{share} on average; {} of \
         the outcomes.",
        scores.first_date,
        scores.last_date,
        grouped(mae, decimals_for(mae, 3)),
        list(held, MOST_LEVELS)
    )];
    if model.is_baseline {
        sentences.extend(
            scores
                .models
                .values()
                .filter_map(|own| own.verdict.first())
                .cloned(),
        );
        sentences.push(format!(
            "So go by the baseline {name}, as the plot, the report and the workbook do."
        ));
    }
    sentences.extend(
        model
            .verdict
            .first()
            .into_iter()
            .chain(&model.after_entry)
            .cloned(),
    );
    sentences
}

pub(super) fn untested(outlook: &Outlook) -> String {
    if outlook.is_testable {
        return "No test of the model goes with this forecast. `train --evaluate` tests it on recent \
        rows, and `track` scores it as rows arrive.".to_owned();
    }
    format!(
        "There is too little history that the model has not seen to test a forecast of {}, so \
         take it and its intervals as a guess. `track` scores it as rows arrive.",
        count(outlook.table.horizon(), "step")
    )
}

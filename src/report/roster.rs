//! A table's series in the order in which people want them: the biggest first.

use anyhow::Result;

use super::chart::Chart;
use super::evaluation::Evaluation;
use super::figures::decimals_for;
use super::paths::View;
use super::png::charts_png;
use crate::forecast::ForecastTable;
use crate::scoring::{Metrics, Scores};
use crate::sorting;
use crate::statistics::mean;

/// The series that one picture shows.
const PLOTTED: usize = 4;

// A figure has the digits to show its series' size to three, and its interval's width to two.
const LEVEL_DIGITS: i32 = 3;
const WIDTH_DIGITS: i32 = 2;

pub(super) struct Listed<'a> {
    pub view: View<'a>,
    /// The mean of its forecasts.
    pub level: f64,
    /// How the model did on it.
    pub test: Option<&'a Metrics>,
    /// Those that its figures deserve.
    pub decimals: usize,
}

/// `model` is the name of the one that is shown.
pub(super) fn roster<'a>(
    table: &'a ForecastTable,
    model: &str,
    scores: Option<&'a Scores>,
) -> Vec<Listed<'a>> {
    let tested = scores.and_then(|scores| scores.models.get(model));
    let preferred = table
        .models
        .iter()
        .position(|own| own.name == model)
        .unwrap_or(0);
    let listed = |rows: std::ops::Range<usize>| {
        // Another model stands in for a series that this one could not take.
        let covers = |model: &usize| table.models[*model].values[rows.start].is_finite();
        let model = [preferred]
            .into_iter()
            .chain(0..table.models.len())
            .find(covers)
            .unwrap_or(preferred);
        let column = &table.models[model];
        let level = mean(
            column.values[rows.clone()]
                .iter()
                .copied()
                .filter(|value| value.is_finite()),
        );
        let width = column.width(rows.start);
        let view = View { table, rows, model };
        Listed {
            test: tested.and_then(|tested| {
                tested
                    .by_series
                    .get(view.name())
                    .or((table.series.len() == 1).then_some(&tested.metrics))
            }),
            decimals: decimals(level, width),
            view,
            level,
        }
    };
    let mut roster: Vec<Listed> = table.by_series().into_iter().map(listed).collect();
    sorting::by(&mut roster, |a, b| b.level.abs().total_cmp(&a.level.abs()));
    roster
}

impl Evaluation {
    pub(super) fn roster(&self) -> Vec<Listed<'_>> {
        roster(&self.table, &self.scores.recommended, Some(&self.scores))
    }
}

/// For figures of this `level` whose interval has this `width`.
pub(super) fn decimals(level: f64, width: Option<f64>) -> usize {
    let width = width.filter(|&width| width > 1e-6 * level.abs());
    // A median of zero says nothing of the size.
    let size = level.abs().max(width.unwrap_or(0.0));
    decimals_for(size, LEVEL_DIGITS).max(width.map_or(0, |width| decimals_for(width, WIDTH_DIGITS)))
}

/// The charts of the biggest series. `remark` ends the sentence that says which they are.
pub(super) fn picture(
    roster: &[Listed],
    remark: &str,
    chart: impl Fn(&Listed) -> Chart,
) -> Result<Vec<u8>> {
    let data = roster.first().map_or("", |own| &own.view.table.data);
    let subtitle = match roster.len() {
        all @ ..=PLOTTED => format!("{data}: all {all} series{remark}."),
        all => format!(
            "{data}: the {PLOTTED} biggest of {all} series{remark}. The report has the others."
        ),
    };
    charts_png(
        &subtitle,
        &Vec::from_iter(roster.iter().take(PLOTTED).map(chart)),
    )
}

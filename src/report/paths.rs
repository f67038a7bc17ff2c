//! The charts of one series: its forecasts beside the outcomes, or fanning out from its past.

use std::ops::Range;

use super::chart::{Band, Chart, INK, Line, Point, Span, Style};
use super::charts::{MOST_POINTS, model_lines, x};
use crate::data::Series;
use crate::forecast::{ForecastTable, Interval, Row};

const CHANGES_SHOWN: usize = 100;

// A fan follows this many horizons of history, and at least so many rows.
const HORIZONS_SHOWN: usize = 3;
const LEAST_HISTORY: usize = 20;

/// More forecasts than these get no dots.
const MOST_MARKED: usize = 30;

/// One series' rows of a table, and the model whose intervals are shown.
#[derive(Clone)]
pub(super) struct View<'a> {
    pub table: &'a ForecastTable,
    pub rows: Range<usize>,
    pub model: usize,
}

impl View<'_> {
    pub(super) fn first(&self) -> &Row {
        &self.table.rows[self.rows.start]
    }

    pub(super) fn name(&self) -> &str {
        &self.table.series[self.first().series]
    }

    /// In a panel the series' name, and otherwise the file's, followed by `remark`.
    fn subtitle(&self, remark: &str) -> String {
        if self.table.series.len() > 1 {
            self.name().to_owned()
        } else {
            format!("{}{remark}", self.table.data)
        }
    }

    /// The latest rows, each date once: beyond one step, whole paths end to end.
    fn shown_rows(&self, most: usize) -> Vec<usize> {
        let all = &self.table.rows;
        let mut rows: Vec<usize> = Vec::new();
        for index in self.rows.clone() {
            if rows.last().is_none_or(|&last| {
                all[last].origin == all[index].origin || all[last].date <= all[index].origin
            }) {
                rows.push(index);
            }
        }
        rows.split_off(rows.len().saturating_sub(most))
    }

    pub(super) fn remark(&self) -> String {
        match self.table.rows[self.rows.end - 1].step {
            1 => String::new(),
            horizon => format!(", forecasts of 1 to {horizon} steps, end to end"),
        }
    }

    /// Widest first, in the colour of the model's line among `lines`.
    fn bands(&self, rows: &[usize], from: Option<Point>, lines: &[Line]) -> Vec<Band> {
        let model = &self.table.models[self.model];
        let band = |interval: &Interval| {
            let span = |&row: &usize| {
                let [low, high] = interval.bounds[row];
                Span {
                    x: x(self.table.rows[row].date),
                    low,
                    high,
                }
            };
            let mut spans = Vec::from_iter(from.map(|Point { x, y }| Span { x, low: y, high: y }));
            spans.extend(rows.iter().map(span));
            // A lone step's band would be a sliver, so it goes on for another.
            if let (Some(from), &[_, only]) = (from, &spans[..]) {
                spans.push(Span {
                    x: 2.0 * only.x - from.x,
                    ..only
                });
            }
            spans.retain(|span| span.low.is_finite() && span.high.is_finite());
            Band {
                name: format!("{} {}%", model.name, interval.level),
                colour: lines
                    .iter()
                    .find(|line| line.name == model.name)
                    .map_or(INK, |line| line.colour),
                spans,
            }
        };
        model
            .intervals
            .iter()
            .rev()
            .take(2)
            .map(band)
            .filter(|band| band.spans.len() > 1)
            .collect()
    }

    fn against_actual(&self, rows: &[usize], baselines: bool, base: fn(&Row) -> f64) -> Vec<Line> {
        let table = self.table;
        let points = |value: &dyn Fn(usize) -> f64| {
            let point = |&row: &usize| {
                Point::new(x(table.rows[row].date), value(row) - base(&table.rows[row]))
            };
            rows.iter().map(point).collect::<Vec<_>>()
        };
        let mut lines = model_lines(table, baselines, Style::Solid, |model| {
            points(&|row| table.models[model].values[row])
        });
        let thin = lines
            .iter()
            .take_while(|line| line.style == Style::Thin)
            .count();
        lines.insert(thin, actual(points(&|row| table.rows[row].actual)));
        lines
    }

    /// Of at most `most` dates.
    pub(super) fn predictions(&self, most: usize) -> Chart {
        let rows = self.shown_rows(most);
        let shows_baselines =
            self.table.series.len() == 1 || self.table.models[self.model].is_baseline;
        let lines = self.against_actual(&rows, shows_baselines, |_| 0.0);
        Chart {
            title: format!("Actual and forecast {}", self.table.target),
            subtitle: self.subtitle(&self.remark()),
            time: Some(self.first().date),
            bands: self.bands(&rows, None, &lines),
            lines,
            ..Chart::default()
        }
    }

    pub(super) fn changes(&self) -> Chart {
        Chart {
            title: format!("Change in {} from its last known value", self.table.target),
            subtitle: self.subtitle(&format!(
                "{}. A model that only copies the last value stays at zero.",
                self.remark()
            )),
            time: Some(self.first().date),
            lines: self.against_actual(&self.shown_rows(CHANGES_SHOWN), false, |row| row.last),
            ..Chart::default()
        }
    }

    /// The recent rows of `history`, and the forecasts fanning out from the last of them.
    pub(super) fn fan(&self, history: &Series) -> Chart {
        let table = self.table;
        let rows = Vec::from_iter(self.rows.clone());
        let shown = (HORIZONS_SHOWN * rows.len()).clamp(LEAST_HISTORY, MOST_POINTS);
        let past = history
            .times()
            .iter()
            .zip(history.actuals())
            .skip(history.len().saturating_sub(shown));
        let last = Point::new(x(self.first().origin), self.first().last);
        let path = |model: usize| {
            let ahead = rows
                .iter()
                .map(|&row| Point::new(x(table.rows[row].date), table.models[model].values[row]));
            [last].into_iter().chain(ahead).collect()
        };
        let style = if rows.len() > MOST_MARKED || table.series.len() > 1 {
            Style::Solid
        } else {
            Style::Marked
        };
        let mut lines = model_lines(table, true, style, path);
        let is_shown =
            |line: &Line| line.style != Style::Thin || line.name == table.models[self.model].name;
        lines.retain(is_shown);
        lines.insert(
            0,
            actual(
                past.map(|(&time, &value)| Point::new(x(time), value))
                    .collect(),
            ),
        );
        Chart {
            title: format!("Forecast of {}", table.target),
            subtitle: self.subtitle(". Future dates are estimates."),
            time: Some(self.first().date),
            bands: self.bands(&rows, Some(last), &lines),
            lines,
            ..Chart::default()
        }
    }
}

fn actual(points: Vec<Point>) -> Line {
    Line {
        colour: INK,
        ..Line::new("actual", 0, Style::Solid, points)
    }
}

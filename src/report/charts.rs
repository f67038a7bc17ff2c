//! What each chart of a forecast table shows.

use super::Evaluation;
use super::chart::{Band, Chart, GREYS, INK, Line, Point, Span, Style, numbered};
use crate::data::{Series, Time};
use crate::forecast::{ForecastTable, Row};
use crate::nn::EpochLoss;
use crate::scoring::{Losses, Metrics, ModelScores, Scores};
use crate::statistics::thin;

/// More points, or more models, than these would not be legible.
const MOST_POINTS: usize = 300;
const MOST_MODELS: usize = 6;
const CHANGES_SHOWN: usize = 100;

fn x(time: Time) -> f64 {
    time.local_ticks() as f64
}

/// The first few models in colour, over the baselines in grey. A model keeps its colour throughout.
fn model_lines(
    table: &ForecastTable,
    baselines: bool,
    style: Style,
    points: impl Fn(usize) -> Vec<Point>,
) -> Vec<Line> {
    let (greyed, own): (Vec<usize>, Vec<usize>) =
        (0..table.models.len()).partition(|&model| table.models[model].is_baseline);
    let line = |index, model: usize, style| {
        Line::new(&table.models[model].name, index, style, points(model))
    };
    let greyed = greyed
        .into_iter()
        .filter(|_| baselines || own.is_empty())
        .zip(GREYS)
        .map(|(model, colour)| Line {
            colour,
            ..line(0, model, Style::Thin)
        });
    greyed
        .chain(
            own.iter()
                .take(MOST_MODELS)
                .enumerate()
                .map(|(index, &model)| line(index, model, style)),
        )
        .collect()
}

/// The intervals of the first of the user's own models, widest first.
fn bands(table: &ForecastTable, rows: &[usize], from: Option<Point>) -> Vec<Band> {
    let Some(model) = table.models.iter().find(|model| !model.is_baseline) else {
        return Vec::new();
    };
    let band = |interval: &crate::forecast::Interval| {
        let span = |&row: &usize| {
            let [low, high] = interval.bounds[row];
            Span {
                x: x(table.rows[row].date),
                low,
                high,
            }
        };
        let start = from.map(|Point { x, y }| Span { x, low: y, high: y });
        let spans = start
            .into_iter()
            .chain(rows.iter().map(span))
            .filter(|span| span.low.is_finite() && span.high.is_finite());
        Band {
            name: format!("{} {}%", model.name, interval.level),
            colour: Line::new("", 0, Style::Thin, []).colour,
            spans: spans.collect(),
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

/// The file, and of a panel the series, that a chart shows.
fn source(table: &ForecastTable) -> String {
    match table.series.len() {
        1 => table.data.clone(),
        all => format!(
            "{}, series {} (the first of {all})",
            table.data, table.series[table.rows[0].series]
        ),
    }
}

struct Shown {
    rows: Vec<usize>,
    subtitle: String,
}

/// The first series' latest rows, each date once: beyond one step, whole paths end to end.
fn shown_rows(table: &ForecastTable, most: usize) -> Shown {
    let own = table
        .rows
        .partition_point(|row| row.series == table.rows[0].series);
    let mut rows: Vec<usize> = Vec::new();
    for (index, row) in table.rows[..own].iter().enumerate() {
        if rows.last().is_none_or(|&last| {
            table.rows[last].origin == row.origin || table.rows[last].date <= row.origin
        }) {
            rows.push(index);
        }
    }
    let mut subtitle = source(table);
    if table.horizon() > 1 {
        subtitle += &format!(", forecasts of 1 to {} steps, end to end", table.horizon());
    }
    let most = most.max(table.horizon());
    if rows.len() > most {
        subtitle += &format!(", the last {most} dates");
    }
    Shown {
        rows: rows.split_off(rows.len().saturating_sub(most)),
        subtitle,
    }
}

fn against_actual(
    table: &ForecastTable,
    rows: &[usize],
    baselines: bool,
    base: fn(&Row) -> f64,
) -> Vec<Line> {
    let points = |value: &dyn Fn(usize) -> f64| {
        rows.iter()
            .map(|&row| Point::new(x(table.rows[row].date), value(row) - base(&table.rows[row])))
            .collect::<Vec<_>>()
    };
    let mut lines = model_lines(table, baselines, Style::Solid, |model| {
        points(&|row| table.models[model].values[row])
    });
    let actual = Line {
        colour: INK,
        ..Line::new(
            "actual",
            0,
            Style::Solid,
            points(&|row| table.rows[row].actual),
        )
    };
    lines.insert(
        lines
            .iter()
            .take_while(|line| line.style == Style::Thin)
            .count(),
        actual,
    );
    lines
}

pub(super) fn predictions(table: &ForecastTable) -> Chart {
    let Shown { rows, subtitle } = shown_rows(table, MOST_POINTS);
    Chart {
        title: format!("Actual and forecast {}", table.target),
        time: Some(table.rows[0].date),
        lines: against_actual(table, &rows, true, |_| 0.0),
        bands: bands(table, &rows, None),
        subtitle,
        ..Chart::default()
    }
}

pub(super) fn changes(table: &ForecastTable) -> Chart {
    let Shown { rows, subtitle } = shown_rows(table, CHANGES_SHOWN);
    Chart {
        title: format!("Change in {} from its last known value", table.target),
        subtitle: format!("{subtitle}. A model that only copies the last value stays at zero."),
        time: Some(table.rows[0].date),
        lines: against_actual(table, &rows, false, |row| row.last),
        ..Chart::default()
    }
}

pub(super) fn cumulative_loss(Evaluation { table, scores, .. }: &Evaluation) -> Option<Chart> {
    let name = scores
        .strongest_baseline
        .as_ref()
        .filter(|_| scores.origins > 1)?;
    let baseline = scores.models.get_index_of(name)?;
    let losses = Losses::of(table, scores.test.loss, scores.series > 1);
    let total: f64 = losses.by_model[baseline].iter().sum();
    let points = |model: usize| {
        let mut saved = 0.0;
        let gains = losses.by_model[baseline]
            .iter()
            .zip(&losses.by_model[model])
            .zip(&losses.origins)
            .map(|((theirs, own), &origin)| {
                saved += theirs - own;
                Point::new(x(origin), 100.0 * saved / total)
            });
        thin(&gains.collect::<Vec<_>>(), MOST_POINTS)
            .copied()
            .collect()
    };
    Some(Chart {
        title: format!("Loss saved against {name}"),
        subtitle: format!(
            "{}. Cumulative, in percent of that baseline's total loss; a line rises while its model wins.",
            table.data
        ),
        time: Some(table.rows[0].date),
        lines: model_lines(table, false, Style::Solid, points),
        ..Chart::default()
    })
}

pub(super) fn loss_curves(
    Evaluation {
        table,
        curves,
        scores,
        ..
    }: &Evaluation,
) -> Option<Chart> {
    let own = table
        .models
        .iter()
        .filter(|model| !model.is_baseline)
        .take(MOST_MODELS)
        .enumerate();
    let mut lines = Vec::new();
    for (index, name, curve) in
        own.filter_map(|(index, model)| Some((index, &model.name, curves.get(&model.name)?)))
    {
        let points = |losses: &[EpochLoss]| {
            losses
                .iter()
                .map(|point| Point::new(point.epoch as f64, f64::from(point.loss)))
                .collect::<Vec<_>>()
        };
        if curve.validation.is_empty() {
            lines.push(Line::new(
                name,
                index,
                Style::Solid,
                points(&curve.training),
            ));
        } else {
            lines.push(Line::new(
                &format!("{name}, training"),
                index,
                Style::Thin,
                points(&curve.training),
            ));
            lines.push(Line::new(
                &format!("{name}, validation"),
                index,
                Style::Marked,
                points(&curve.validation),
            ));
        }
    }
    let fold = if scores.folds.is_empty() {
        ""
    } else {
        ", last fold"
    };
    let subtitle = format!(
        "{}{fold}. In scaled units, on a log axis; of an ensemble, the first network.",
        table.data
    );
    (!lines.is_empty()).then(|| Chart {
        title: "Loss while training".into(),
        subtitle,
        x_label: "epoch".into(),
        log_y: true,
        lines,
        ..Chart::default()
    })
}

/// MAE, or for a panel MASE, by step or fold.
pub(super) fn breakdown(
    table: &ForecastTable,
    scores: &Scores,
    what: &str,
    part: fn(&ModelScores) -> &indexmap::IndexMap<String, Metrics>,
) -> Option<Chart> {
    let scaled = scores.series > 1 && scores.models[0].metrics.mase.is_some();
    let point = |(key, metrics): (&String, &Metrics)| {
        Some(Point::new(
            key.parse().ok()?,
            if scaled { metrics.mase? } else { metrics.mae },
        ))
    };
    let points = |model: usize| {
        thin(
            &part(&scores.models[model])
                .iter()
                .filter_map(point)
                .collect::<Vec<_>>(),
            MOST_POINTS,
        )
        .copied()
        .collect()
    };
    (!part(&scores.models[0]).is_empty()).then(|| Chart {
        title: format!("{} by {what}", if scaled { "MASE" } else { "MAE" }),
        subtitle: table.data.clone(),
        x_label: what.to_owned(),
        lines: model_lines(table, true, Style::Marked, points),
        ..Chart::default()
    })
}

pub(super) fn autocorrelation(table: &ForecastTable, scores: &Scores) -> Option<Chart> {
    let points = |model: usize| numbered(&scores.models[model].residuals.autocorrelation).collect();
    let lags = scores.models[0].residuals.autocorrelation.len();
    let chance = 1.96 / (scores.origins as f64).sqrt();
    let band = Band {
        name: "chance (95%)".into(),
        colour: GREYS[0],
        spans: [1.0, lags as f64]
            .map(|x| Span {
                x,
                low: -chance,
                high: chance,
            })
            .into(),
    };
    (lags > 1).then(|| Chart {
        title: "Autocorrelation of the one-step errors".into(),
        subtitle: format!(
            "{}. Points outside the band are structure that a model missed.",
            table.data
        ),
        x_label: "lag".into(),
        lines: model_lines(table, false, Style::Marked, points),
        bands: vec![band],
        ..Chart::default()
    })
}

/// The first series' recent rows, and its forecasts fanning out from the last of them.
pub(crate) fn fan_chart(table: &ForecastTable, history: &Series) -> Chart {
    let rows = shown_rows(table, MOST_POINTS).rows;
    let past = history.times().iter().zip(history.actuals()).skip(
        history
            .len()
            .saturating_sub((3 * rows.len()).clamp(30, MOST_POINTS)),
    );
    let last = Point::new(x(table.rows[0].origin), table.rows[0].last);
    let path =
        |model: usize| {
            [last]
                .into_iter()
                .chain(rows.iter().map(|&row| {
                    Point::new(x(table.rows[row].date), table.models[model].values[row])
                }))
                .collect()
        };
    let mut lines = vec![Line {
        colour: INK,
        ..Line::new(
            "actual",
            0,
            Style::Solid,
            past.map(|(&time, &value)| Point::new(x(time), value)),
        )
    }];
    lines.extend(model_lines(
        table,
        false,
        if rows.len() > 30 {
            Style::Solid
        } else {
            Style::Marked
        },
        path,
    ));
    Chart {
        title: format!("Forecast of {} from {}", table.target, table.rows[0].origin),
        subtitle: format!("{}. Future dates are estimates.", source(table)),
        time: Some(table.rows[0].date),
        bands: bands(table, &rows, Some(last)),
        lines,
        ..Chart::default()
    }
}

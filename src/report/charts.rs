//! The charts of a whole test: its losses, and its errors by step, fold and lag.

use super::Evaluation;
use super::chart::{Band, Chart, GREYS, Line, Point, Span, Style, numbered};
use super::tables::{HOLDING, idle_note};
use crate::data::Time;
use crate::forecast::ForecastTable;
use crate::nn::EpochLoss;
use crate::scoring::{Losses, Metrics, ModelScores, Performance, Scores};
use crate::statistics::thin;

/// More points, or more models, than these would not be legible.
pub(super) const MOST_POINTS: usize = 300;
const MOST_MODELS: usize = 6;

pub(super) fn x(time: Time) -> f64 {
    time.local_ticks() as f64
}

/// The first few models in colour, over the baselines in grey. A model keeps its colour throughout.
pub(super) fn model_lines(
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
            "{}. Cumulative, in percent of that baseline's total loss; a line rises while its \
             model wins.",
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
    let scaled = scores.breaks_down_by_mase();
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

pub(super) fn equity(Evaluation { table, scores, .. }: &Evaluation) -> Option<Chart> {
    let trading = scores.trading.as_ref()?;
    let points = |own: &Performance| {
        let all = trading
            .dates
            .iter()
            .zip(&own.equity)
            .map(|(&date, &wealth)| Point::new(x(date), wealth));
        Vec::from_iter(thin(&Vec::from_iter(all), MOST_POINTS).copied())
    };
    let mut lines = model_lines(table, false, Style::Solid, |model| {
        trading
            .models
            .get(&table.models[model].name)
            .map(points)
            .unwrap_or_default()
    });
    lines.insert(
        0,
        Line {
            colour: GREYS[0],
            ..Line::new(HOLDING, 0, Style::Solid, points(&trading.buy_and_hold))
        },
    );
    Some(Chart {
        title: "What 1 would have become".into(),
        subtitle: format!(
            "{}. Trading from {}, at {} bp a round trip.{}",
            table.data,
            trading.entry,
            trading.cost_bp,
            idle_note(trading)
        ),
        time: Some(table.rows[0].date),
        lines,
        ..Chart::default()
    })
}

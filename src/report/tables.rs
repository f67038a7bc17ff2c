//! The tables that the terminal and the HTML report share.

use super::figures::{UNDEFINED, decimals_for, fixed, p_value, percent};
use crate::scoring::{Metrics, ModelScores, Performance, Scores, TailTest, TotalScores, Trading};
use crate::words::{count, list, plain};

pub(super) const TEST_NOTE: &str = "DM is the textbook Diebold-Mariano test against naive \
                                    (negative is better), and p its two-sided p-value. The \
                                    verdicts' p also allows for errors that persist, and for the \
                                    number of models.";

pub(super) const PANEL_NOTE: &str = "MAE and RMSE pool series of different sizes; the first \
                                     column, MASE, DM and the verdicts are free of scale.";

/// The models that a note names.
const MOST_NAMED: usize = 4;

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
fn decimals(scores: &Scores, figure: fn(&ModelScores) -> f64, digits: i32) -> usize {
    let figures = scores.models.values().map(figure);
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

/// One column of the table of accuracy.
struct Figure<'a> {
    heading: &'a str,
    cell: Box<dyn Fn(&ModelScores) -> String + 'a>,
}

fn figure<'a>(heading: &'a str, cell: impl Fn(&ModelScores) -> String + 'a) -> Figure<'a> {
    Figure {
        heading,
        cell: Box::new(cell),
    }
}

/// It always shows the measure that the verdicts quote.
pub(super) fn accuracy(scores: &Scores) -> TextTable {
    let naive = scores
        .models
        .keys()
        .find(|name| plain(name) == "naive")
        .or(scores.strongest_baseline.as_ref());
    let test = |model: &ModelScores| model.scaled_dm.as_ref().or(model.dm.get(naive?)).cloned();
    let error = decimals(scores, |model| model.metrics.mae, 5);
    let squared = decimals(scores, |model| model.metrics.mse, 4);
    let judged = decimals(scores, |model| model.measure, 4);
    let mut figures = vec![
        figure("MAE", |model| fixed(model.metrics.mae, error)),
        figure("RMSE", |model| fixed(model.metrics.rmse, error)),
        figure("MAPE %", |model| fixed(model.metrics.mape, 3)),
        figure("MDA", |model| fixed(model.metrics.mda, 3)),
        figure("MASE", |model| fixed(model.metrics.mase, 3)),
        figure("DM", |model| {
            fixed(test(model).and_then(|test| test.statistic), 2)
        }),
        figure("p", |model| {
            p_value(test(model).and_then(|test| test.p_value))
        }),
    ];
    let is_shown = |model: &ModelScores| {
        [model.metrics.mae, model.metrics.rmse]
            .iter()
            .any(|shown| (shown - model.measure).abs() <= 1e-9 * shown)
    };
    if scores.series == 1 && scores.models.values().all(is_shown) {
        figures.push(figure("MSE", |model| fixed(model.metrics.mse, squared)));
        figures.push(figure("R²", |model| fixed(model.metrics.r2, 3)));
    } else {
        figures.insert(
            0,
            figure(&scores.measure, |model| fixed(model.measure, judged)),
        );
    }
    figures.push(figure("hit rate", |model| fixed(model.metrics.hit_rate, 3)));
    let cells = |model: &ModelScores| figures.iter().map(|figure| (figure.cell)(model)).collect();
    by_model(scores, figures.iter().map(|figure| figure.heading), cells)
}

/// MAE by step, fold or series; for a panel, MASE. `None` where there is only one.
pub(super) fn breakdown(
    scores: &Scores,
    what: &str,
    part: fn(&ModelScores) -> &indexmap::IndexMap<String, Metrics>,
) -> Option<TextTable> {
    let first = scores.models.values().next()?;
    let scaled = scores.breaks_down_by_mase();
    let error = decimals(scores, |model| model.metrics.mae, 5);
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
    let header = levels.iter().flat_map(|level| {
        [
            format!("{level}% covers"),
            "below".to_owned(),
            "above".to_owned(),
            "Winkler".to_owned(),
        ]
    });
    let error = decimals(scores, |model| model.metrics.mae, 4);
    let cells = |model: &ModelScores| {
        let of_level = |&level: &&String| match model.intervals.get(level) {
            Some(own) => [
                percent(own.coverage),
                percent(own.below),
                percent(own.above),
                fixed(own.winkler, error),
            ],
            None => [UNDEFINED; 4].map(String::from),
        };
        levels
            .iter()
            .flat_map(of_level)
            .chain([fixed(model.metrics.pinball, error)])
            .collect()
    };
    (!levels.is_empty()).then(|| by_model(scores, header.chain(["pinball".to_owned()]), cells))
}

pub(super) fn residuals(scores: &Scores) -> TextTable {
    let error = decimals(scores, |model| model.metrics.mae, 4);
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

pub(super) fn totals(scores: &Scores) -> Option<TextTable> {
    let levels = scores
        .totals
        .first()?
        .coverage
        .keys()
        .map(|level| format!("{level}% covers"));
    let row = |own: &TotalScores| {
        let figures = [
            format!("{}, by {}", own.model, own.by),
            own.n.to_string(),
            fixed(own.mae, decimals_for(own.mae, 4)),
        ];
        figures
            .into_iter()
            .chain(own.coverage.values().map(|&share| percent(share)))
            .collect()
    };
    Some(TextTable::new(
        ["totals", "tested", "MAE"]
            .map(String::from)
            .into_iter()
            .chain(levels),
        scores.totals.iter().map(row),
    ))
}

/// Of the levels `above` this one.
pub(super) fn tails(scores: &Scores, above: f64) -> Option<TextTable> {
    let mut rows = Vec::new();
    for (name, model) in scores.models.iter().filter(|(_, model)| !model.is_baseline) {
        for (level, interval) in model
            .intervals
            .iter()
            .filter(|(level, _)| level.parse().is_ok_and(|level: f64| level > above))
        {
            let row = |side: &str, test: &TailTest| {
                vec![
                    format!("{name}, {side} its {level}% interval"),
                    test.exceedances.to_string(),
                    fixed(test.expected, 1),
                    p_value(Some(test.kupiec_p)),
                    p_value(Some(test.independence_p)),
                    p_value(Some(test.christoffersen_p)),
                ]
            };
            rows.extend(interval.lower_tail.as_ref().map(|test| row("below", test)));
            rows.extend(interval.upper_tail.as_ref().map(|test| row("above", test)));
        }
    }
    (!rows.is_empty()).then(|| {
        TextTable::new(
            [
                "one-step outcomes",
                "seen",
                "expected",
                "Kupiec p",
                "clustering p",
                "Christoffersen p",
            ],
            rows,
        )
    })
}

pub(super) const HOLDING: &str = "buy and hold";

pub(super) fn trading(trading: &Trading) -> TextTable {
    let row = |name: &str, own: &Performance| {
        vec![
            name.to_owned(),
            percent(own.total_return),
            percent(own.annual_return),
            fixed(own.sharpe, 2),
            own.sharpe_interval
                .map_or(UNDEFINED.to_owned(), |[low, high]| {
                    format!("{low:.1} to {high:.1}")
                }),
            percent(own.max_drawdown),
            fixed(own.turnover, 0),
            fixed(own.break_even_bp.filter(|_| name != HOLDING), 1),
        ]
    };
    let rows = trading
        .models
        .iter()
        .map(|(name, own)| row(name, own))
        .chain([row(HOLDING, &trading.buy_and_hold)]);
    TextTable::new(
        [
            "trading",
            "return",
            "a year",
            "Sharpe",
            "95% interval",
            "drawdown",
            "turnover",
            "break-even bp",
        ],
        rows,
    )
}

pub(super) fn trading_note(trading: &Trading) -> String {
    let active = trading.models.iter().filter(|(_, own)| own.has_traded());
    let on_paper = active.map(|(name, own)| {
        format!(
            "{} for {name} ({} from its own entry)",
            fixed(own.sharpe_from_origin, 1),
            fixed(own.sharpe_before_costs, 1)
        )
    });
    let on_paper = list(on_paper, MOST_NAMED);
    let mut note = format!(
        "Long or short by the sign of the one-step forecast, from {}, over {} at {} bp a round \
         trip.",
        trading.entry,
        count(trading.periods, "period"),
        trading.cost_bp
    );
    if !on_paper.is_empty() {
        note += &format!(
            " Before costs, and from the origin's price, which nobody can get, the Sharpe ratio \
             would be {on_paper}."
        );
    }
    note + &idle_note(trading)
}

/// A sentence to add, on the models that took no position.
pub(super) fn idle_note(trading: &Trading) -> String {
    let idle = trading.models.iter().filter(|(_, own)| !own.has_traded());
    match list(idle.map(|(name, _)| name), MOST_NAMED) {
        names if names.is_empty() => names,
        names => format!(" With no move forecast, {names} never traded."),
    }
}

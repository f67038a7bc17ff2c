//! The prices at which a forecast could really have been traded.

use super::setup::Experiment;
use crate::data::{DAY, DAYS_A_YEAR, Panel, Role, Series, copied_opens};
use crate::forecast::ForecastTable;
use crate::scoring::{Market, Scores, Trade, Trading};
use crate::statistics::{mean, thin};

/// The latest rows that show whether opens copy a close, and how many rows a year has.
const RECENT_ROWS: usize = 1_000;
const SERIES_TRIED: usize = 20;

/// Oil has closed below zero once. Returns do so on far more of the rows than this.
const MOST_NEGATIVE: f64 = 0.01;

/// Rows that are only numbered are taken for market days.
const MARKET_DAYS: f64 = 252.0;

/// The columns of a session's first and last price.
#[derive(Clone, Copy)]
struct Session {
    open: usize,
    close: usize,
}

impl Experiment<'_> {
    /// Says of each win on a price whether it can be traded, and adds the trading table if it is asked for.
    pub(super) fn add_trading(&self, table: &ForecastTable, scores: &mut Scores) {
        let cost = self.config.cost_bp;
        if cost.is_none() && !self.panel().is_price() {
            return;
        }
        let Some(trading) = Trading::of(table, &market(self.panel(), table), cost.unwrap_or(0.0))
        else {
            scores.notes.extend(cost.map(|_| {
                "Nothing could be traded: that takes positive prices, not returns.".to_owned()
            }));
            return;
        };
        scores.qualify_wins(&trading);
        scores.trading = cost.map(|_| trading);
    }
}

impl Session {
    fn of(panel: &Panel, series: &Series) -> Option<Self> {
        let session = Self {
            open: panel.with_role(Role::Open)?,
            close: panel.with_role(Role::Close)?,
        };
        let recent = series.latest(RECENT_ROWS);
        let opens = recent.column(session.open);
        let copies = |lag| copied_opens(opens, recent.column(session.close), lag).is_some();
        (panel.is_price() && !copies(0) && !copies(1)).then_some(session)
    }
}

fn market(panel: &Panel, table: &ForecastTable) -> Market {
    let by_name = panel.by_label();
    let mut trades = Vec::new();
    for (index, rows) in table.group_by(|row| row.series) {
        let Some(series) = by_name.get(table.series[index].as_str()) else {
            continue;
        };
        let unpriced = series.actuals().iter().map(|&value| f64::from(value < 0.0));
        if mean(unpriced) > MOST_NEGATIVE {
            continue;
        }
        let session = Session::of(panel, series);
        let first_steps = rows.into_iter().filter(|&row| table.rows[row].step == 1);
        trades.extend(first_steps.filter_map(|row| trade(panel, series, session, table, row)));
    }
    // Origins may be rows apart, and only those are traded.
    let origin_row = |trade: &Trade| {
        by_name[table.series[table.rows[trade.row].series].as_str()]
            .rows_until(table.rows[trade.row].origin)
    };
    let gaps = trades
        .windows(2)
        .filter_map(|pair| origin_row(&pair[1]).checked_sub(origin_row(&pair[0])));
    let stride = gaps.filter(|&gap| gap > 0).min().unwrap_or(1);
    Market {
        trades,
        periods_a_year: rows_a_year(panel) / stride as f64,
    }
}

/// With a session, from its next open to its close. Otherwise from the next price to the one after.
fn trade(
    panel: &Panel,
    series: &Series,
    session: Option<Session>,
    table: &ForecastTable,
    row: usize,
) -> Option<Trade> {
    let time = table.rows[row].origin;
    let origin = series.rows_until(time).checked_sub(1)?;
    let price = |column: usize, ahead: usize| {
        let values = if column == 0 {
            series.actuals()
        } else {
            series.column(column)
        };
        values
            .get(origin + ahead)
            .copied()
            .filter(|&price| price > 0.0)
    };
    let last = session.map_or(0, |session| session.close);
    // A high is nearly always above the last close, so it is a rise only against the last high.
    let reference = price(
        if panel.columns[0].role.is_traded() {
            last
        } else {
            0
        },
        0,
    )?;
    let gain_on_paper = price(last, 1)? / price(last, 0)? - 1.0;
    let gain = match session {
        // An open that is missing holds the one before, which was never on offer.
        Some(Session { open, close }) => {
            price(close, 1)? / price(open, 1).filter(|&next| Some(next) != price(open, 0))? - 1.0
        }
        None => price(0, 2)? / price(0, 1)? - 1.0,
    };
    Some(Trade {
        period: panel.calendar.position(time),
        gain_held: if session.is_some() {
            gain_on_paper
        } else {
            gain
        },
        is_closed_out: session.is_some(),
        row,
        reference,
        gain,
        gain_on_paper,
    })
}

fn rows_a_year(panel: &Panel) -> f64 {
    let of_series = |series: Series| {
        let (first, last) = series
            .times()
            .first()
            .zip(series.times().last())
            .filter(|(first, _)| !first.is_step())?;
        let years = (last.ticks() - first.ticks()) as f64 / DAY as f64 / DAYS_A_YEAR;
        Some((series.len() - 1) as f64 / years).filter(|rows| rows.is_finite())
    };
    let rows = mean(
        thin(&panel.series, SERIES_TRIED)
            .map(|series| series.latest(RECENT_ROWS))
            .filter_map(of_series),
    );
    if rows.is_finite() { rows } else { MARKET_DAYS }
}

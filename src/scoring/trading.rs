//! What trading the sign of each one-step forecast would have earned.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::comparison::{ALPHA, holm};
use crate::data::Time;
use crate::forecast::ForecastTable;
use crate::statistics::{Moments, inverse, mean};

const BASIS_POINT: f64 = 1e-4;

/// Fewer periods give no Sharpe ratio.
const LEAST_PERIODS: usize = 10;

/// The trade that one forecast could lead to. Returns are shares of the price at their start.
pub(crate) struct Trade {
    /// Of the forecast table.
    pub row: usize,
    /// The origin's place on the calendar.
    pub period: i64,
    /// The latest price at the origin, above which a forecast means a rise.
    pub reference: f64,
    /// From the first price after the origin to the exit.
    pub gain: f64,
    /// From the origin's own price, which nobody can get.
    pub gain_on_paper: f64,
    /// Of holding through the same period.
    pub gain_held: f64,
    /// Whether the position ends at the close; otherwise it runs on into the next trade.
    pub is_closed_out: bool,
}

/// The trades of a forecast table.
pub(crate) struct Market {
    pub trades: Vec<Trade>,
    pub periods_a_year: f64,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Trading {
    pub cost_bp: f64,
    /// Where a position starts, as in "the next open".
    pub entry: &'static str,
    pub periods: usize,
    pub models: IndexMap<String, Performance>,
    pub buy_and_hold: Performance,
    /// Of each period's forecast.
    #[serde(skip)]
    pub dates: Vec<Time>,
}

/// After costs, and by the year, unless it says otherwise.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Performance {
    /// Over the whole test, compounded.
    pub total_return: f64,
    pub annual_return: f64,
    pub sharpe: Option<f64>,
    /// At 95%.
    pub sharpe_interval: Option<[f64; 2]>,
    /// Two-sided, for no profit; after Holm's correction over the user's own models.
    pub p_value: Option<f64>,
    pub sharpe_before_costs: Option<f64>,
    /// Before costs, had the origin's own price been on offer.
    pub sharpe_from_origin: Option<f64>,
    /// The largest fall from a peak, as a share of it.
    pub max_drawdown: f64,
    /// Round trips a year.
    pub turnover: f64,
    /// The cost of a round trip at which the profit is gone.
    pub break_even_bp: Option<f64>,
    /// What 1 had become after each period.
    #[serde(skip)]
    pub equity: Vec<f64>,
}

impl Performance {
    pub(crate) fn has_traded(&self) -> bool {
        self.turnover > 0.0
    }
}

/// One trade as it was made, or the mean of one period's.
#[derive(Clone, Copy)]
struct Booked {
    gain: f64,
    gain_on_paper: f64,
    round_trips: f64,
}

impl Performance {
    pub(crate) fn is_profitable(&self) -> bool {
        self.sharpe > Some(0.0) && self.p_value.is_some_and(|p| p < ALPHA)
    }

    fn of(periods: &[Booked], cost: f64, periods_a_year: f64) -> Self {
        let each = |figure: &dyn Fn(&Booked) -> f64| Vec::from_iter(periods.iter().map(figure));
        let returns = each(&|period| period.gain - cost * period.round_trips);
        let yearly = |sharpe: &Sharpe| sharpe.ratio * periods_a_year.sqrt();
        let sharpe = Sharpe::of(&returns);
        let mut equity = Vec::new();
        let mut wealth = 1.0_f64;
        let mut peak = 1.0_f64;
        let mut max_drawdown = 0.0_f64;
        for gain in &returns {
            wealth *= (1.0 + gain).max(0.0);
            peak = peak.max(wealth);
            max_drawdown = max_drawdown.max(1.0 - wealth / peak);
            equity.push(wealth);
        }
        let round_trips = mean(each(&|period| period.round_trips));
        let gains = each(&|period| period.gain);
        Self {
            total_return: wealth - 1.0,
            annual_return: wealth.powf(periods_a_year / periods.len() as f64) - 1.0,
            sharpe: sharpe.as_ref().map(yearly),
            sharpe_interval: sharpe
                .as_ref()
                .map(|sharpe| sharpe.interval.map(|end| end * periods_a_year.sqrt())),
            p_value: sharpe.map(|sharpe| sharpe.p_value),
            sharpe_before_costs: Sharpe::of(&gains).as_ref().map(yearly),
            sharpe_from_origin: Sharpe::of(&each(&|period| period.gain_on_paper))
                .as_ref()
                .map(yearly),
            turnover: round_trips * periods_a_year,
            break_even_bp: Some(mean(gains) * inverse(round_trips) / BASIS_POINT)
                .filter(|&cost| cost > 0.0),
            max_drawdown,
            equity,
        }
    }
}

/// Of one period.
struct Sharpe {
    ratio: f64,
    interval: [f64; 2],
    p_value: f64,
}

impl Sharpe {
    /// The standard error is Mertens' (2002), which allows for skew and heavy tails.
    fn of(returns: &[f64]) -> Option<Self> {
        let moments = Moments::of(returns);
        let ratio = Some(moments.mean / moments.deviation)
            .filter(|ratio| ratio.is_finite() && returns.len() >= LEAST_PERIODS)?;
        let moment = |power: i32| {
            mean(
                returns
                    .iter()
                    .map(|value| ((value - moments.mean) / moments.deviation).powi(power)),
            )
        };
        let freedom = (returns.len() - 1) as f64;
        let error = ((1.0 - moment(3) * ratio + (moment(4) - 1.0) * ratio * ratio / 4.0).max(1.0)
            / freedom)
            .sqrt();
        let law = StudentsT::new(0.0, 1.0, freedom).ok()?;
        let margin = error * law.inverse_cdf(1.0 - ALPHA / 2.0);
        Some(Self {
            ratio,
            interval: [ratio - margin, ratio + margin],
            p_value: 2.0 * law.sf((ratio / error).abs()),
        })
    }
}

impl Trading {
    /// A panel's series get equal shares of each period. `None` without a trade.
    pub(crate) fn of(table: &ForecastTable, market: &Market, cost_bp: f64) -> Option<Self> {
        let trades = &market.trades;
        let mut by_period = BTreeMap::<i64, Vec<usize>>::new();
        for (index, trade) in trades.iter().enumerate() {
            by_period.entry(trade.period).or_default().push(index);
        }
        let performance = |booked: Vec<Booked>| {
            let pooled = |own: &Vec<usize>| {
                let over = |figure: fn(&Booked) -> f64| {
                    mean(own.iter().map(|&trade| figure(&booked[trade])))
                };
                Booked {
                    gain: over(|own| own.gain),
                    gain_on_paper: over(|own| own.gain_on_paper),
                    round_trips: over(|own| own.round_trips),
                }
            };
            Performance::of(
                &Vec::from_iter(by_period.values().map(pooled)),
                cost_bp * BASIS_POINT,
                market.periods_a_year,
            )
        };
        let held = |(index, trade): (usize, &Trade)| Booked {
            gain: trade.gain_held,
            gain_on_paper: trade.gain_held,
            round_trips: f64::from(
                index == 0
                    || table.rows[trades[index - 1].row].series != table.rows[trade.row].series,
            ),
        };
        let entry = if trades.first()?.is_closed_out {
            "the next open"
        } else {
            "the next row's price"
        };
        let own = table.models.iter().filter(|model| !model.is_baseline);
        let mut models: IndexMap<String, Performance> = own
            .map(|model| {
                (
                    model.name.clone(),
                    performance(book(table, trades, &model.values)),
                )
            })
            .collect();
        let corrected = holm(&Vec::from_iter(
            models.values().map(|own| own.p_value.unwrap_or(1.0)),
        ));
        for (own, corrected) in models.values_mut().zip(corrected) {
            own.p_value = own.p_value.map(|_| corrected);
        }
        Some(Self {
            periods: by_period.len(),
            buy_and_hold: performance(trades.iter().enumerate().map(held).collect()),
            dates: by_period
                .values()
                .map(|own| table.rows[trades[own[0]].row].date)
                .collect(),
            cost_bp,
            entry,
            models,
        })
    }
}

/// Long above the reference, short below it, and out where the forecast is the reference.
fn book(table: &ForecastTable, trades: &[Trade], forecasts: &[f64]) -> Vec<Booked> {
    let position = |trade: &Trade| {
        f64::from(forecasts[trade.row] > trade.reference)
            - f64::from(forecasts[trade.row] < trade.reference)
    };
    let booked = |(index, trade): (usize, &Trade)| {
        let runs_on = |earlier: &&Trade| {
            !earlier.is_closed_out
                && table.rows[earlier.row].date == table.rows[trade.row].origin
                && table.rows[earlier.row].series == table.rows[trade.row].series
        };
        let before = trades[..index].last().filter(runs_on).map_or(0.0, position);
        let own = position(trade);
        // A round trip is paid for as it is opened.
        Booked {
            gain: own * trade.gain,
            gain_on_paper: own * trade.gain_on_paper,
            round_trips: if own == before { 0.0 } else { own.abs() },
        }
    };
    trades.iter().enumerate().map(booked).collect()
}

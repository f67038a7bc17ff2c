//! Shows the network a series the way up that it knows.

use std::borrow::Cow;
use std::ops::Range;

use super::cycles::Cycles;
use super::reading::Past;
use crate::data::Panel;
use crate::forecast::{Forecasts, Origin};

/// A series up to an origin, turned over if it is mostly negative, since the network learned from
/// series that were not.
pub(super) struct Upright<'a> {
    values: Cow<'a, [f64]>,
    outcomes: Cow<'a, [f64]>,
    position: i64,
    cycles: Cycles,
    /// -1 if it was turned over, and otherwise 1.
    pub sign: f64,
}

impl<'a> Upright<'a> {
    pub(super) fn at(panel: &'a Panel, origin: Origin, cycles: Cycles) -> Self {
        let series = &panel.series[origin.series];
        let read = (origin.row + 1).saturating_sub(cycles.rows_read())..=origin.row;
        let is_negative = series.target()[read.clone()].iter().sum::<f64>() < 0.0;
        let upright = |values: &'a [f64]| match is_negative {
            true => values[read.clone()]
                .iter()
                .map(|value| 0.0 - value)
                .collect(),
            false => Cow::Borrowed(&values[..=origin.row]),
        };
        Self {
            values: upright(series.target()),
            outcomes: upright(series.sound()),
            position: panel.calendar.position(series.times()[origin.row]),
            sign: if is_negative { -1.0 } else { 1.0 },
            cycles,
        }
    }

    pub(super) fn past(&self) -> Past<'_> {
        Past {
            values: &self.values,
            outcomes: &self.outcomes,
            position: self.position,
            cycles: self.cycles,
        }
    }

    /// Turns the forecasts at `places` back.
    pub(super) fn restore(&self, forecasts: &mut Forecasts, places: Range<usize>) {
        let each = forecasts.probabilities.len();
        for at in places.filter(|_| self.sign < 0.0) {
            let quantiles = &mut forecasts.quantiles[at * each..][..each];
            quantiles.reverse();
            quantiles
                .iter_mut()
                .chain([&mut forecasts.points[at]])
                .for_each(|value| *value = 0.0 - *value);
        }
    }
}

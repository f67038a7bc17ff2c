//! A line chart as plain data, and its axes. The PNG and the SVG are drawn from the same one.

use chrono::{DateTime, Datelike, Months, NaiveDate};

use super::figures::{decimals_for, fixed};
use crate::data::{DAY, Time};

pub(crate) type Colour = [u8; 3];

pub(super) const INK: Colour = [0x22, 0x22, 0x22];
pub(super) const GREYS: [Colour; 3] = [[0x9a, 0x9a, 0x9a], [0xc0, 0xa8, 0x80], [0x8f, 0xa8, 0xb8]];

/// Okabe and Ito's colours, which stay apart under colour blindness.
const PALETTE: [Colour; 7] = [
    [0x00, 0x72, 0xb2],
    [0xd5, 0x5e, 0x00],
    [0x00, 0x9e, 0x73],
    [0xcc, 0x79, 0xa7],
    [0xe6, 0x9f, 0x00],
    [0x56, 0xb4, 0xe9],
    [0x55, 0x55, 0x55],
];

#[derive(Default)]
pub(crate) struct Chart {
    pub title: String,
    pub subtitle: String,
    /// What the x axis counts; empty where it shows times.
    pub x_label: String,
    /// A time in the form of those on the x axis, whose values are then local ticks.
    pub time: Option<Time>,
    pub log_y: bool,
    pub lines: Vec<Line>,
    pub bands: Vec<Band>,
}

pub(crate) struct Line {
    pub name: String,
    pub colour: Colour,
    pub style: Style,
    pub points: Vec<(f64, f64)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    Solid,
    Thin,
    /// Solid, with a dot on each point.
    Marked,
    Dots,
}

pub(crate) struct Band {
    pub name: String,
    pub colour: Colour,
    /// `(x, [low, high])`
    pub points: Vec<(f64, [f64; 2])>,
}

impl Line {
    /// In the `index`th colour. Points that are not finite are dropped.
    pub(crate) fn new(
        name: &str,
        index: usize,
        style: Style,
        points: impl IntoIterator<Item = (f64, f64)>,
    ) -> Self {
        let points = points
            .into_iter()
            .filter(|point| point.1.is_finite())
            .collect();
        Self {
            name: name.to_owned(),
            colour: PALETTE[index % PALETTE.len()],
            style,
            points,
        }
    }

    pub(super) fn has_dots(&self) -> bool {
        matches!(self.style, Style::Marked | Style::Dots) || self.points.len() == 1
    }
}

pub(super) struct Axis {
    low: f64,
    high: f64,
    log: bool,
    /// Each tick's place along the axis, from 0 to 1, and its label.
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    fn spanning(values: impl Iterator<Item = f64>, log: bool, margin: f64) -> Self {
        let values = values
            .map(|value| if log { value.log10() } else { value })
            .filter(|value| value.is_finite());
        let (low, high) = values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| {
            (low.min(value), high.max(value))
        });
        let (low, high) = if low <= high { (low, high) } else { (0.0, 1.0) };
        let room = if high - low > 1e-13 * high.abs() {
            margin * (high - low)
        } else {
            (0.01 * high.abs()).max(1.0)
        };
        Self {
            low: low - room,
            high: high + room,
            log,
            ticks: Vec::new(),
        }
    }

    pub(super) fn place(&self, value: f64) -> f64 {
        let value = if self.log {
            value.max(f64::MIN_POSITIVE).log10()
        } else {
            value
        };
        ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }

    fn with_ticks(mut self, ticks: Vec<(f64, String)>) -> Self {
        self.ticks = ticks
            .into_iter()
            .map(|(value, label)| (self.place(value), label))
            .collect();
        self
    }

    fn round_ticks(&self, most: usize, least_step: f64) -> Vec<(f64, String)> {
        if self.log && self.high - self.low >= 2.0 {
            let stride = ((self.high - self.low) / most as f64).ceil();
            return multiples(self.low, self.high, stride)
                .map(|power| (10f64.powf(power), format!("1e{power}")))
                .collect();
        }
        let (low, high) = if self.log {
            (10f64.powf(self.low), 10f64.powf(self.high))
        } else {
            (self.low, self.high)
        };
        let rough = ((high - low) / most as f64).max(least_step);
        let unit = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0]
            .map(|factor| factor * unit)
            .into_iter()
            .find(|&step| step >= rough)
            .unwrap_or(10.0 * unit);
        multiples(low, high, step)
            .map(|value| (value, fixed(value, decimals_for(step, 1))))
            .collect()
    }

    fn time_ticks(&self, most: usize, least_step: f64) -> Vec<(f64, String)> {
        let days = ((self.high - self.low) / most as f64).max(least_step) / DAY as f64;
        let at = |ticks: f64| {
            DateTime::from_timestamp_micros(ticks as i64)
                .unwrap_or_default()
                .naive_utc()
        };
        let seconds = [
            1, 5, 15, 60, 300, 900, 3_600, 10_800, 21_600, 43_200, 86_400, 172_800, 604_800,
            1_209_600,
        ];
        if let Some(step) = seconds
            .into_iter()
            .find(|&step| f64::from(step) >= days * 86_400.0)
        {
            let format = if step < 60 {
                "%H:%M:%S"
            } else if step < 86_400 {
                "%m-%d %H:%M"
            } else {
                "%Y-%m-%d"
            };
            return multiples(self.low, self.high, f64::from(step) * 1e6)
                .map(|ticks| (ticks, at(ticks).format(format).to_string()))
                .collect();
        }
        let months = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600]
            .into_iter()
            .find(|&months| f64::from(months) * 30.4 >= days)
            .unwrap_or(6_000);
        let year = at(self.low).year();
        let first =
            NaiveDate::from_ymd_opt(year - year.rem_euclid((months as i32 / 12).max(1)), 1, 1);
        let starts =
            std::iter::successors(first, |date| date.checked_add_months(Months::new(months)));
        let ticks = starts.map(|date| {
            (
                Time::date(date).ticks() as f64,
                date.format(if months < 12 { "%Y-%m" } else { "%Y" })
                    .to_string(),
            )
        });
        ticks
            .skip_while(|tick| tick.0 < self.low)
            .take_while(|tick| tick.0 <= self.high)
            .collect()
    }
}

fn multiples(low: f64, high: f64, step: f64) -> impl Iterator<Item = f64> {
    ((low / step).ceil() as i64..=(high / step).floor() as i64)
        .take(50)
        .map(move |count| count as f64 * step)
}

impl Chart {
    /// The x and the y axis, with at most about `x_ticks` ticks across.
    pub(super) fn axes(&self, x_ticks: usize) -> (Axis, Axis) {
        let banded = self
            .bands
            .iter()
            .flat_map(|band| &band.points)
            .flat_map(|&(x, bounds)| bounds.map(|y| (x, y)));
        let points = self
            .lines
            .iter()
            .flat_map(|line| line.points.iter().copied())
            .chain(banded);
        let x = Axis::spanning(points.clone().map(|point| point.0), false, 0.015);
        let y = Axis::spanning(points.map(|point| point.1), self.log_y, 0.05);
        let across = match self.time {
            Some(time) if !time.is_step() => {
                x.time_ticks(x_ticks, if time.is_date() { DAY as f64 } else { 0.0 })
            }
            _ => x.round_ticks(x_ticks, 1.0),
        };
        let up = y.round_ticks(8, 0.0);
        (x.with_ticks(across), y.with_ticks(up))
    }

    pub(super) fn x_text(&self, x: f64) -> String {
        self.time.map_or_else(
            || format!("{} {x}", self.x_label),
            |time| time.shifted(x as i64 - time.local_ticks()).to_string(),
        )
    }
}

//! A chart's axis: where a value lies on it, and its ticks.

use chrono::{DateTime, Datelike, Months, NaiveDate};

use super::figures::{decimals_for, fixed, grouped};
use crate::data::{DAY, Time};

pub(super) struct Tick {
    /// Along the axis, from 0 to 1.
    pub place: f64,
    pub label: String,
}

pub(super) struct Axis {
    low: f64,
    high: f64,
    log: bool,
    pub ticks: Vec<Tick>,
}

impl Axis {
    pub(super) fn spanning(values: impl Iterator<Item = f64>, log: bool, margin: f64) -> Self {
        let values = values
            .map(|value| if log { value.log10() } else { value })
            .filter(|value| value.is_finite());
        let values: Vec<f64> = values.collect();
        let low = values.iter().copied().reduce(f64::min).unwrap_or(0.0);
        let high = values.iter().copied().reduce(f64::max).unwrap_or(1.0);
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

    fn tick(&self, value: f64, label: String) -> Tick {
        Tick {
            place: self.place(value),
            label,
        }
    }

    pub(super) fn round_ticks(&self, most: usize, least_step: f64) -> Vec<Tick> {
        if self.log && self.high - self.low >= 2.0 {
            let stride = ((self.high - self.low) / most as f64).ceil();
            return multiples(self.low, self.high, stride)
                .map(|power| self.tick(10f64.powf(power), format!("1e{power}")))
                .collect();
        }
        let [low, high] =
            [self.low, self.high].map(|end| if self.log { 10f64.powf(end) } else { end });
        // A year has no comma.
        let label = |value: f64, decimals| {
            if high.abs() < 1e4 {
                fixed(value, decimals)
            } else {
                grouped(value, decimals)
            }
        };
        let rough = ((high - low) / most as f64).max(least_step);
        let unit = 10f64.powf(rough.log10().floor());
        let steps = [1.0, 2.0, 5.0, 10.0].map(|factor| factor * unit);
        // One tick shows no scale.
        let is_readable = |&step: &f64| multiples(low, high, step).count() >= 2;
        let wide_enough = steps
            .iter()
            .position(|&step| step >= rough)
            .unwrap_or(steps.len() - 1);
        let narrower = steps[..=wide_enough].iter().rev().copied();
        let step = narrower
            .filter(|&step| step >= least_step)
            .find(is_readable)
            .unwrap_or(steps[wide_enough]);
        multiples(low, high, step)
            .map(|value| self.tick(value, label(value, decimals_for(step, 1))))
            .collect()
    }

    pub(super) fn time_ticks(&self, most: usize, least_step: f64) -> Vec<Tick> {
        let days = ((self.high - self.low) / most as f64).max(least_step) / DAY as f64;
        let at = |ticks: f64| {
            DateTime::from_timestamp_micros(ticks as i64)
                .unwrap_or_default()
                .naive_utc()
        };
        let seconds = [
            1, 5, 15, 60, 300, 900, 3_600, 10_800, 21_600, 43_200, 86_400, 172_800, 604_800,
            1_209_600, 1_814_400,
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
                .map(|ticks| self.tick(ticks, at(ticks).format(format).to_string()))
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
        let value = |date: NaiveDate| Time::date(date).ticks() as f64;
        let format = if months < 12 { "%Y-%m" } else { "%Y" };
        starts
            .skip_while(|&date| value(date) < self.low)
            .take_while(|&date| value(date) <= self.high)
            .map(|date| self.tick(value(date), date.format(format).to_string()))
            .collect()
    }
}

fn multiples(low: f64, high: f64, step: f64) -> impl Iterator<Item = f64> {
    ((low / step).ceil() as i64..=(high / step).floor() as i64)
        .take(50)
        .map(move |count| count as f64 * step)
}

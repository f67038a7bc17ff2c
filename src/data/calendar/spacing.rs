//! How far apart the rows are.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use crate::data::{DAY, HOUR, SECOND, Time};
use crate::statistics::{mean, quantile};
use crate::words::count;

const DAYS_A_MONTH: f64 = 30.44;

/// Gaps of a long series that are looked at.
const SAMPLED_GAPS: usize = 50_000;

/// Just under the middle, so that a weekend among a few daily rows does not count.
const USUAL_QUANTILE: f64 = 0.45;

/// Where most periods are absent, one gap in this many is still a single period.
const SHORT_QUANTILE: f64 = 0.1;

/// A gap within this share of a period from a whole number of them is on the calendar: a holiday
/// moves a weekly row by a day, and a logger's clock wobbles.
const TOLERANCE: f64 = 0.2;

/// Rows are regular if this share of their gaps is on the calendar. Random times give a third.
const REGULAR_SHARE: f64 = 0.8;

const HALF_MONTH_DAYS: std::ops::Range<f64> = 13.0..17.5;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) enum Spacing {
    Steps(i64),
    Microseconds(i64),
    HalfMonths,
    Months(u32),
}

/// A spacing, and the share of the gaps that are whole multiples of it.
#[derive(Clone, Copy)]
pub(crate) struct Regularity {
    pub spacing: Spacing,
    share: f64,
}

impl Regularity {
    pub(crate) fn is_regular(self) -> bool {
        self.share >= REGULAR_SHARE
    }
}

/// The gaps within some series, sampled if they are long.
struct Gaps {
    ticks: Vec<f64>,
    is_numbered: bool,
}

impl Gaps {
    fn of<'a>(series: impl IntoIterator<Item = &'a [Time]>) -> Self {
        let mut gaps = Self {
            ticks: Vec::new(),
            is_numbered: false,
        };
        for times in series {
            gaps.is_numbered |= times.first().is_some_and(|time| time.is_step());
            let pairs = times.windows(2).step_by((times.len() / SAMPLED_GAPS) | 1);
            gaps.ticks.extend(
                pairs
                    .map(|pair| pair[1].ticks() as f64 - pair[0].ticks() as f64)
                    .filter(|&gap| gap > 0.0),
            );
        }
        gaps
    }

    /// The spacing of the gap at a quantile. Without gaps it is a day.
    fn at(&self, share: f64) -> Spacing {
        let gap = quantile(self.ticks.clone(), share);
        let days = gap / DAY as f64;
        let whole_days = Spacing::Microseconds(days.round() as i64 * DAY);
        // Months differ in length, so gaps that never do are a number of days.
        let is_exact = || {
            self.ticks.len() > 3
                && mean(self.ticks.iter().map(|other| f64::from(other % gap == 0.0))) >= 0.9
        };
        // Half of the gaps between a 1st and a 15th are a fortnight too.
        let exceeds_fortnight = || {
            let all = self.ticks.iter().map(|gap| gap / DAY as f64);
            mean(all.filter(|days| HALF_MONTH_DAYS.contains(days)))
                > 14.0f64.midpoint(DAYS_A_MONTH / 2.0)
        };
        match days {
            _ if self.is_numbered => Spacing::Steps((gap as i64).max(1)),
            _ if HALF_MONTH_DAYS.contains(&days) && !is_exact() && exceeds_fortnight() => {
                Spacing::HalfMonths
            }
            27.0..360.0 if is_exact() => whole_days,
            27.0.. => Spacing::Months((days / DAYS_A_MONTH).round() as u32),
            0.9.. => whole_days,
            0.0.. => Spacing::Microseconds(without_wobble(gap)),
            _ => Spacing::Microseconds(DAY),
        }
    }

    fn regularity(&self, spacing: Spacing) -> Regularity {
        let is_whole = |gap: &f64| {
            let periods = gap / spacing.mean_ticks();
            periods.round() >= 1.0 && (periods - periods.round()).abs() <= TOLERANCE
        };
        let share = if self.ticks.is_empty() {
            1.0
        } else {
            mean(self.ticks.iter().map(|gap| f64::from(is_whole(gap))))
        };
        Regularity { spacing, share }
    }
}

/// A gap within 3% of a usual interval is that interval.
fn without_wobble(gap: f64) -> i64 {
    let seconds = [
        1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1_200, 1_800, 3_600, 7_200, 10_800, 14_400,
        21_600, 28_800, 43_200,
    ];
    let near = seconds
        .into_iter()
        .map(|seconds| seconds * SECOND)
        .find(|&usual| (gap / usual as f64 - 1.0).abs() <= 0.03);
    near.unwrap_or((gap as i64).max(1))
}

impl Spacing {
    /// The usual gap within the series.
    pub(crate) fn of<'a>(series: impl IntoIterator<Item = &'a [Time]>) -> Self {
        Gaps::of(series).at(USUAL_QUANTILE)
    }

    /// The longest period that nearly all gaps are multiples of; or else the usual gap.
    pub(crate) fn with_regularity<'a>(series: impl IntoIterator<Item = &'a [Time]>) -> Regularity {
        let gaps = Gaps::of(series);
        let usual = gaps.at(USUAL_QUANTILE);
        let least = if gaps.is_numbered {
            Self::Steps(1)
        } else {
            Self::Microseconds(DAY)
        };
        let shorter = [gaps.at(SHORT_QUANTILE), least]
            .into_iter()
            .filter(|spacing| spacing.ticks() < usual.ticks());
        let mut tried = std::iter::once(usual)
            .chain(shorter)
            .map(|spacing| gaps.regularity(spacing));
        tried
            .find(|regularity| regularity.is_regular())
            .unwrap_or(gaps.regularity(usual))
    }

    /// As `--every` takes it.
    pub(crate) fn abbreviated(self) -> String {
        let units = [(7 * DAY, "w"), (DAY, "d"), (HOUR, "h"), (60 * SECOND, "m")];
        match (
            self,
            units
                .into_iter()
                .find(|(length, _)| self.ticks() % length == 0),
        ) {
            (Self::Months(months), _) => format!("{months}mo"),
            (_, Some((length, unit))) => format!("{}{unit}", self.ticks() / length),
            (_, None) => format!("{}s", self.ticks() / SECOND),
        }
    }

    /// The longest that one period is, in ticks.
    pub(crate) fn ticks(self) -> i64 {
        match self {
            Self::Steps(ticks) | Self::Microseconds(ticks) => ticks,
            Self::HalfMonths => 16 * DAY,
            Self::Months(months) => i64::from(months) * 31 * DAY,
        }
    }

    fn mean_ticks(self) -> f64 {
        match self {
            Self::Steps(ticks) | Self::Microseconds(ticks) => ticks as f64,
            Self::HalfMonths => DAYS_A_MONTH / 2.0 * DAY as f64,
            Self::Months(months) => f64::from(months) * DAYS_A_MONTH * DAY as f64,
        }
    }
}

/// As `--every` takes it.
impl FromStr for Spacing {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let expected = "a period such as 15m, 1h, 1d, 1w, 1mo, 1q or 1y";
        let text = text.trim();
        let (digits, unit) =
            text.split_at(text.find(|c: char| !c.is_ascii_digit()).ok_or(expected)?);
        let number = if digits.is_empty() {
            Some(1)
        } else {
            digits.parse::<u16>().ok()
        };
        let number = u32::from(number.filter(|&number| number > 0).ok_or(expected)?);
        let fixed = |unit: i64| Ok(Self::Microseconds(i64::from(number) * unit));
        // pandas means a month by `M`, and we a minute by `m`, so a capital is not guessed at.
        match if unit == "M" {
            String::new()
        } else {
            unit.trim().to_lowercase()
        }
        .as_str()
        {
            "s" => fixed(SECOND),
            "m" | "min" => fixed(60 * SECOND),
            "h" => fixed(HOUR),
            "d" => fixed(DAY),
            "w" => fixed(7 * DAY),
            "mo" => Ok(Self::Months(number)),
            "q" => Ok(Self::Months(3 * number)),
            "y" => Ok(Self::Months(12 * number)),
            _ => Err(expected),
        }
    }
}

impl fmt::Display for Spacing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [
            (7 * DAY, "week"),
            (DAY, "day"),
            (HOUR, "hour"),
            (60 * SECOND, "minute"),
            (SECOND, "second"),
        ];
        let (number, unit) = match *self {
            Self::Steps(steps) => (steps, "step"),
            Self::HalfMonths => return f.write_str("half a month"),
            Self::Months(months) => (i64::from(months), "month"),
            Self::Microseconds(gap) => units
                .into_iter()
                .find(|(length, _)| gap % length == 0)
                .map_or((gap, "microsecond"), |(length, unit)| (gap / length, unit)),
        };
        f.write_str(&count(number as usize, unit))
    }
}

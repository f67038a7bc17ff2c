//! Gathers rows, such as order lines or events, into periods.

use std::ops::Range;

use anyhow::{Result, bail, ensure};
use chrono::NaiveDate;
use indexmap::IndexSet;

use super::Table;
use super::columns::{Numbers, Stretch};
use crate::data::calendar::MonthDay;
use crate::data::time::FIRST_MONDAY;
use crate::data::{DAY, Role, Spacing, Time};
use crate::limits;
use crate::statistics::{mean, quantile, thin};
use crate::words::count;

/// The column that counting rows adds.
pub(super) const COUNT: &str = "count";

pub(crate) const GATHER_HELP: &str = "if its rows are orders or events, gather them into periods, \
                                      as with --every 1d --aggregate sum (`data.every` and \
                                      `data.aggregate`)";

/// The first or last period is only partly there if fewer of the others than this leave as much
/// of their own start or end without rows.
const RARE_SHARE: f64 = 0.02;

/// A meter's total is unknown where it has less than this share of its readings. The day on which the
/// clocks go forward has more.
const LEAST_READ: f64 = 0.95;

/// Enough for a median.
const SAMPLED_GAPS: usize = 1_000;

/// Fewer periods do not show what a whole one looks like.
const LEAST_PERIODS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Aggregate {
    Sum,
    Mean,
    Last,
    Count,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Gathering {
    /// `None` gathers only the rows of one time.
    pub every: Option<Spacing>,
    pub aggregate: Option<Aggregate>,
    /// Whether the user says that even a meter's absent readings are 0.
    pub absent_is_zero: bool,
}

/// The rows of one series in one period.
struct Bin {
    period: i64,
    rows: Range<usize>,
    is_outage: bool,
}

/// The periods whose totals are whole.
struct Kept {
    periods: Range<i64>,
    /// By column: the period from which it has no total, where planned rows go on after its values.
    ends: Vec<Option<i64>>,
    /// The starts of those that the rows cover only in part.
    partial: IndexSet<NaiveDate>,
}

/// The periods from the first to the last, but for `partial` ones at either end.
struct Span {
    whole: Range<i64>,
    partial: Vec<NaiveDate>,
}

impl Aggregate {
    pub(crate) const NAMED: [(&str, Self); 4] = [
        ("sum", Self::Sum),
        ("mean", Self::Mean),
        ("last", Self::Last),
        ("count", Self::Count),
    ];

    /// Whether an empty period is 0, and a part of a period is less than the whole.
    fn adds_up(self) -> bool {
        matches!(self, Self::Sum | Self::Count)
    }

    /// Under `last`, prices make the period's bar.
    fn of(self, values: &[f64], role: Role) -> f64 {
        let mut known = values.iter().copied().filter(|value| value.is_finite());
        match (self, role) {
            // A price must not grow with the number of rows.
            (_, Role::Known) => mean(known),
            (_, Role::Category) => known.rfind(|&code| code != 0.0).unwrap_or(0.0),
            (Self::Count, _) => known.count() as f64,
            (Self::Sum, _) if values.is_empty() => 0.0,
            (Self::Sum, _) | (Self::Last, Role::Volume) => {
                known.reduce(|sum, value| sum + value).unwrap_or(f64::NAN)
            }
            (Self::Mean, _) => mean(known),
            (Self::Last, Role::Open) => known.next().unwrap_or(f64::NAN),
            (Self::Last, Role::High) => known.fold(f64::NAN, f64::max),
            (Self::Last, Role::Low) => known.fold(f64::NAN, f64::min),
            (Self::Last, _) => known.next_back().unwrap_or(f64::NAN),
        }
    }
}

impl Gathering {
    pub(crate) fn new(
        every: Option<Spacing>,
        aggregate: Option<Aggregate>,
        absent_is_zero: bool,
    ) -> Option<Self> {
        (every.is_some() || aggregate.is_some()).then_some(Self {
            every,
            aggregate,
            absent_is_zero,
        })
    }

    /// `is_running_total` is of the target.
    pub(super) fn apply(self, mut table: Table, is_running_total: bool) -> Result<Table> {
        ensure!(!table.times.is_empty(), "{} has no values", table.name);
        let is_numbered = table.times[0].is_step();
        ensure!(
            self.every.is_none() || !is_numbered,
            "--every needs dates, and the rows of {} are only numbered",
            table.name
        );
        let mut bins: Vec<Vec<Bin>> = table
            .series
            .iter()
            .map(|own| self.bins(&table.times, own.rows.clone()))
            .collect();
        let aggregate = match self.aggregate {
            Some(aggregate) => aggregate,
            None if bins.iter().flatten().all(|bin| bin.rows.len() == 1) => Aggregate::Last,
            None => bail!(
                "{} has several rows in a period\n\
                 help: say how to gather them, with --aggregate sum, mean, last or count",
                table.name
            ),
        };
        let mut ends = vec![None; table.columns.len()];
        if is_running_total && aggregate == Aggregate::Sum && self.every.is_some() {
            table.warnings.push(format!(
                "{}: the target only rises, as a meter's readings do; if it is a running total, \
                 gather it with --aggregate last, not sum",
                table.name
            ));
        }
        let needs_whole_periods = aggregate.adds_up() || is_running_total;
        if self.every.is_some() && needs_whole_periods {
            let kept = self.periods_to_keep(&table);
            bins = with_empty_periods(bins, kept.periods, table.columns.len())?;
            ends = kept.ends;
            table.warnings.extend(kept.partial.iter().map(|start| {
                format!(
                    "{}: left out the period from {start}, which its rows cover only in part",
                    table.name
                )
            }));
        }
        let time = |bin: &Bin| {
            if self.every.is_some() {
                self.start(bin.period)
            } else {
                table.times[bin.rows.start]
            }
        };
        let mut times: Vec<Time> = bins.iter().flatten().map(time).collect();
        Time::simplify(&mut times);
        let may_have_outages =
            self.every.is_some() && aggregate == Aggregate::Sum && !self.absent_is_zero;
        if may_have_outages {
            for own in &mut bins {
                self.mark_outages(&table.times, own);
            }
        }
        for (numbers, end) in table.columns.iter_mut().zip(ends) {
            let role = numbers.column.role;
            numbers.values = bins
                .iter()
                .flatten()
                .map(|bin| {
                    let is_unread = bin.is_outage && !role.is_known();
                    if !is_unread && end.is_none_or(|end| bin.period < end) {
                        aggregate.of(&numbers.values[bin.rows.clone()], role)
                    } else {
                        f64::NAN
                    }
                })
                .collect();
        }
        let mut start = 0;
        for (Stretch { rows, .. }, own) in table.series.iter_mut().zip(&bins) {
            *rows = start..start + own.len();
            start = rows.end;
        }
        table.notes.push(format!(
            "{}: gathered {} into {}",
            table.name,
            count(table.times.len(), "row"),
            count(times.len(), "period")
        ));
        Ok(Table { times, ..table })
    }

    /// Orders come when they will. A meter is read round the clock, so that most periods are full, and
    /// one that is not was not measured.
    fn mark_outages(self, times: &[Time], bins: &mut [Bin]) {
        let gaps = thin(bins, SAMPLED_GAPS).filter_map(|bin| match times[bin.rows.clone()] {
            [first, second, ..] => Some((second.ticks() - first.ticks()) as f64),
            _ => None,
        });
        let gap = quantile(gaps.collect(), 0.5);
        let share_read = |bin: &Bin| {
            let length = self.start(bin.period + 1).ticks() - self.start(bin.period).ticks();
            bin.rows.len() as f64 * gap / length as f64
        };
        let full = mean(bins.iter().map(|bin| f64::from(share_read(bin) == 1.0)));
        if gap < DAY as f64 && full > 0.5 {
            for bin in bins {
                bin.is_outage = share_read(bin) < LEAST_READ;
            }
        }
    }

    fn periods_to_keep(self, table: &Table) -> Kept {
        let mut times = table.times.clone();
        times.sort();
        let shorter_span = |numbers: &Numbers| {
            let rows = table.times.iter().zip(&numbers.values);
            let written = rows.filter(|(_, value)| value.is_finite());
            let last = written.map(|(&time, _)| time).max()?;
            let own = &times[..times.partition_point(|&time| time <= last)];
            let ends_early = own.len() < times.len() && !numbers.column.role.is_known();
            ends_early.then(|| self.span(own))
        };
        let shorter: Vec<Option<Span>> = table.columns.iter().map(shorter_span).collect();
        let ends = shorter
            .iter()
            .map(|span| Some(span.as_ref()?.whole.end))
            .collect();
        let all = self.span(&times);
        let has_known = table
            .columns
            .iter()
            .any(|numbers| numbers.column.role.is_known());
        if has_known && shorter.iter().any(Option::is_some) {
            // A plan is a mean, which needs no whole period.
            return Kept {
                periods: all.whole.start..self.period(times[times.len() - 1]) + 1,
                partial: shorter
                    .into_iter()
                    .flatten()
                    .flat_map(|span| span.partial)
                    .collect(),
                ends,
            };
        }
        Kept {
            periods: all.whole,
            partial: all.partial.into_iter().collect(),
            ends,
        }
    }

    /// Periods go by the local clock.
    fn period(self, time: Time) -> i64 {
        match self.every {
            Some(Spacing::Months(months)) => time.month_number().div_euclid(months.into()),
            Some(every) => (time.local_ticks() - FIRST_MONDAY).div_euclid(every.ticks()),
            None => time.ticks(),
        }
    }

    fn start(self, period: i64) -> Time {
        let zero = Time::clock(chrono::DateTime::UNIX_EPOCH.naive_utc(), None);
        match self.every {
            Some(Spacing::Months(months)) => {
                let month = period * i64::from(months);
                MonthDay::Number(1).date(month).map_or(zero, Time::date)
            }
            Some(every) => zero.shifted(FIRST_MONDAY + period * every.ticks()),
            None => zero.shifted(period),
        }
    }

    fn bins(self, times: &[Time], rows: Range<usize>) -> Vec<Bin> {
        let mut bins: Vec<Bin> = Vec::new();
        for row in rows {
            let period = self.period(times[row]);
            // When the clocks go back, the repeated hour joins the period that it interrupts.
            match bins.last_mut().filter(|bin| bin.period >= period) {
                Some(bin) => bin.rows.end = row + 1,
                None => bins.push(Bin {
                    period,
                    rows: row..row + 1,
                    is_outage: false,
                }),
            }
        }
        bins
    }

    /// The total of a period that the rows cover only in part would look like a collapse.
    fn span(self, times: &[Time]) -> Span {
        let bins = self.bins(times, 0..times.len());
        let mut span = Span {
            whole: bins[0].period..bins[bins.len() - 1].period + 1,
            partial: Vec::new(),
        };
        let [first, inner @ .., last] = &bins[..] else {
            return span;
        };
        let before = |bin: &Bin| {
            (times[bin.rows.start].local_ticks() - self.start(bin.period).ticks()) as f64
        };
        let after = |bin: &Bin| {
            (self.start(bin.period + 1).ticks() - times[bin.rows.end - 1].local_ticks()) as f64
        };
        let is_partial = |bin: &Bin, empty: &dyn Fn(&Bin) -> f64| {
            bins.len() >= LEAST_PERIODS
                && empty(bin) > quantile(inner.iter().map(empty).collect(), 1.0 - RARE_SHARE)
        };
        let first_day = |bin: &Bin| self.start(bin.period).local().date();
        if is_partial(first, &before) {
            span.partial.push(first_day(first));
            span.whole.start += 1;
        }
        if is_partial(last, &after) {
            span.partial.push(first_day(last));
            span.whole.end -= 1;
        }
        span
    }
}

/// Each series from its first period to the last of `whole`.
fn with_empty_periods(
    bins: Vec<Vec<Bin>>,
    whole: Range<i64>,
    columns: usize,
) -> Result<Vec<Vec<Bin>>> {
    let span = |own: &[Bin]| own[0].period.max(whole.start)..whole.end;
    let periods: i64 = bins
        .iter()
        .map(|own| (whole.end - span(own).start).max(0))
        .sum();
    limits::ensure_periods(
        periods as usize,
        columns,
        "choose a longer period with --every",
    )?;
    let filled = |own: Vec<Bin>| {
        let rows_of = |period: i64| {
            own.binary_search_by_key(&period, |bin| bin.period)
                .map_or(0..0, |at| own[at].rows.clone())
        };
        span(&own)
            .map(|period| Bin {
                period,
                rows: rows_of(period),
                is_outage: false,
            })
            .collect()
    };
    Ok(bins.into_iter().map(filled).collect())
}

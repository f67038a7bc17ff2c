//! Decides, once, what the calendar is and what a period without a row means.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Result, ensure};
use chrono::NaiveDate;
use chrono_tz::Tz;

use super::periods::Survey;
use super::{Cleaning, Rows};
use crate::data::holidays::Holidays;
use crate::data::seasons::USUAL_SEASONS;
use crate::data::table::GATHER_HELP;
use crate::data::time::DAY;
use crate::data::{
    Calendar, Column, Panel, Role, SERIES_EXAMINED, Seasons, Series, Spacing, Time, wanders,
};
use crate::limits;
use crate::statistics::{mean, thin};

/// Fewer rows may look irregular by chance.
const LEAST_IRREGULAR_ROWS: usize = 12;

/// With more of the rows than this off the calendar, it is not theirs.
const MOST_MISPLACED: f64 = 0.05;

// Counts that lack this share of their periods, in so many places, may lack just their zeros.
const MANY_ABSENT: f64 = 0.1;
const MANY_GAPS: usize = 5;

/// With more absent periods than this for each row, the rows are observations made now and then.
const MOST_ABSENT_A_ROW: usize = 4;

/// What an absent period is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Missing {
    /// Unknown: it keeps its place, is filled as an input, and is never trained on or scored.
    Gap,
    Zero,
    /// No step at all, as a trading holiday.
    Skip,
}

impl Missing {
    pub(crate) const NAMED: [(&str, Self); 3] = [
        ("gap", Self::Gap),
        ("zero", Self::Zero),
        ("skip", Self::Skip),
    ];
}

/// What is known of the rows besides themselves.
pub(crate) struct Situation<'a> {
    /// The file's name.
    pub name: &'a str,
    /// Whether they come from a table of a market's prices.
    pub is_market: bool,
    pub missing: Option<Missing>,
    pub every: Option<Spacing>,
    pub zone: Option<Tz>,
    pub has_declared_season: bool,
}

pub(crate) struct Layout {
    pub calendar: Arc<Calendar>,
    pub missing: Missing,
    /// Whether absent periods are skipped only because they could not be placed.
    is_irregular: bool,
    survey: Survey,
    last: Time,
}

impl Layout {
    pub(crate) fn decide(series: &[Rows], situation: &Situation) -> Result<Self> {
        let by_series = series.iter().map(|own| &own.times[..]);
        let times = match series {
            [only] if only.times.is_sorted_by(|earlier, later| earlier < later) => {
                Cow::Borrowed(&only.times[..])
            }
            _ => Cow::Owned(Time::union(by_series.clone())),
        };
        let regularity = Spacing::with_regularity(by_series.clone());
        let is_trading = situation.is_market
            && situation
                .missing
                .is_none_or(|missing| missing == Missing::Skip);
        let spacing = situation.every.unwrap_or(regularity.spacing);
        let calendar = Arc::new(Calendar::of(&times, spacing, situation.zone, is_trading));
        let mut layout = Self {
            survey: Survey::default(),
            missing: Missing::Skip,
            is_irregular: false,
            last: times[times.len() - 1],
            calendar,
        };
        if is_trading || situation.missing == Some(Missing::Skip) {
            return Ok(layout);
        }
        layout.survey = Survey::of(series, &layout.calendar);
        let Survey {
            rows,
            misplaced,
            absent,
            gaps,
        } = layout.survey;
        let name = situation.name;
        let is_regular = situation.every.is_some() || regularity.is_regular();
        ensure!(
            is_regular || rows < LEAST_IRREGULAR_ROWS,
            "{name}: its rows come at irregular times\n\
             help: {GATHER_HELP}; --missing skip takes each row as one step"
        );
        ensure!(
            situation.missing.is_some() || !layout.may_lack_zeros(series),
            "{name}: {absent} of its {} periods have no value, and no value is 0, so they may be \
             zeros\n\
             help: say what they are with --missing (`data.missing`): zero; gap, if they are \
             unknown; or skip, if they do not count",
            rows + absent
        );
        let is_sparse = absent > MOST_ABSENT_A_ROW * rows || 2 * gaps > rows;
        layout.is_irregular = !is_regular
            || misplaced as f64 > MOST_MISPLACED * rows as f64
            || (is_sparse && situation.missing.is_none());
        if layout.is_irregular {
            layout.calendar = Arc::new(Calendar::of(
                &times,
                Spacing::of(by_series),
                situation.zone,
                true,
            ));
            return Ok(layout);
        }
        let to_the_end = |own: &Rows| {
            let end = own.times[own.times.len() - 1];
            layout.calendar.periods_between(end, layout.last).max(0) as usize
        };
        let trailing = series
            .iter()
            .filter(|_| situation.missing == Some(Missing::Zero))
            .map(to_the_end);
        limits::ensure_periods(
            trailing.chain([absent]).fold(rows, usize::saturating_add),
            series[0].columns.len(),
            "use --missing skip, or gather the rows with --every",
        )?;
        layout.missing = match situation.missing {
            Some(missing) => missing,
            None if absent > 0 && !situation.has_declared_season && layout.trades(series) => {
                Missing::Skip
            }
            None => Missing::Gap,
        };
        Ok(layout)
    }

    fn may_lack_zeros(&self, series: &[Rows]) -> bool {
        let Survey {
            rows, absent, gaps, ..
        } = self.survey;
        let are_counts = || {
            series
                .iter()
                .flat_map(|own| &own.columns[0])
                .all(|value| *value > 0.0 && value.fract() == 0.0)
        };
        gaps >= MANY_GAPS
            && absent as f64 >= MANY_ABSENT * rows.saturating_add(absent) as f64
            && are_counts()
    }

    /// Whether the rows behave as a market's do, whatever their name: they close for the weekend,
    /// wander, and have no season. Their earlier half decides, which is not scored.
    fn trades(&self, series: &[Rows]) -> bool {
        let earlier_half = |own: &Rows| {
            let placed = own.on_calendar(&self.calendar, f64::NAN, None, &mut Cleaning::default());
            let alone = Rows {
                columns: placed.columns[..1].to_vec(),
                ..placed
            };
            let whole: Series = alone.into_series(
                &[Column::new("", Role::Other)],
                &[],
                true,
                &mut Cleaning::default(),
            );
            whole.slice(0..whole.len().div_ceil(2))
        };
        let panel = Panel {
            columns: [Column::new("", Role::Other)].into(),
            default_features: [0].into(),
            series: thin(series, SERIES_EXAMINED)
                .filter(|_| self.calendar.closes())
                .map(earlier_half)
                .collect(),
            calendar: self.calendar.clone(),
            is_market: false,
        };
        let wandering = mean(
            panel
                .series
                .iter()
                .map(|series| f64::from(wanders(series.target()))),
        );
        wandering >= 0.5 && Seasons::of(&panel, &[]).all().next().is_none()
    }

    /// The lengths of the seasons that the rows may have.
    pub(crate) fn cycles(&self, declared: &[usize]) -> Vec<usize> {
        let mut cycles: Vec<usize> = self
            .calendar
            .cycles()
            .iter()
            .map(|cycle| cycle.rows.round() as usize)
            .collect();
        if self.calendar.is_numbered() {
            cycles.extend(USUAL_SEASONS);
        }
        cycles.extend(declared.iter().filter(|&&season| season > 1));
        cycles
    }

    pub(crate) fn warnings(&self, name: &str, cleaning: &Cleaning, has_known: bool) -> Vec<String> {
        let fate = if self.missing == Missing::Zero {
            "each is taken as 0"
        } else {
            "each keeps its place, is filled from the past as an input, and is never scored"
        };
        let irregular = "its rows follow no regular calendar, so each is taken as one step; \
                         --missing or --every says otherwise";
        let unless = if has_known {
            "unless a known input explains it, "
        } else {
            ""
        };
        let warnings = [
            self.is_irregular.then(|| irregular.to_owned()),
            cleaning
                .absent
                .describe("period")
                .map(|periods| format!("there is no value for {periods}; {fate}")),
            cleaning.left_out.describe("row").map(|rows| {
                format!("left out {rows}: off the calendar, or a second row for one period")
            }),
            cleaning.spikes.describe("row").map(|rows| {
                format!(
                    "the target lies far from all recent values on {rows}; {unless}models see a \
                     usual value there, and scores the one written"
                )
            }),
        ];
        warnings
            .into_iter()
            .flatten()
            .map(|warning| format!("{name}: {warning}"))
            .collect()
    }

    /// A holiday is no period where absent ones are skipped, and most past holidays have no row.
    pub(crate) fn observe(&mut self, holidays: Holidays, series: &[Rows]) {
        let times = &series[0].times;
        let days = times[0]
            .local()
            .date()
            .iter_days()
            .take_while(|&day| day <= self.last.local().date());
        let open_days: HashSet<NaiveDate> = times.iter().map(|time| time.local().date()).collect();
        let due =
            days.filter(|&day| holidays.contains(day) && self.calendar.includes(self.last.on(day)));
        let is_mostly_open = mean(due.map(|day| f64::from(open_days.contains(&day)))) > 0.5;
        let calendar = Arc::make_mut(&mut self.calendar);
        calendar.skips_holidays =
            self.missing == Missing::Skip && calendar.spacing.ticks() <= DAY && !is_mostly_open;
        calendar.holidays = Some(holidays);
    }

    pub(crate) fn place(&self, rows: Rows, cleaning: &mut Cleaning) -> Rows {
        match self.missing {
            Missing::Skip => rows.without_repeated_times(cleaning),
            Missing::Gap if self.survey.absent + self.survey.misplaced == 0 => rows,
            Missing::Gap => rows.on_calendar(&self.calendar, f64::NAN, None, cleaning),
            // A series that sold nothing of late has not ended.
            Missing::Zero => rows.on_calendar(&self.calendar, 0.0, Some(self.last), cleaning),
        }
    }
}

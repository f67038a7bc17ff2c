//! Gives each period of the calendar a row of its own.

use super::{Cleaning, Rows};
use crate::data::{Calendar, Time};
use crate::statistics::retain;

/// How a panel's rows lie on its calendar.
#[derive(Default)]
pub(super) struct Survey {
    pub rows: usize,
    /// Rows that are no period, or a second row for one.
    pub misplaced: usize,
    pub absent: usize,
    /// Runs of absent periods.
    pub gaps: usize,
}

/// For each of `times`, the periods since the last row that has a place; `None` if it has none.
fn advances(times: &[Time], calendar: &Calendar) -> impl Iterator<Item = Option<usize>> {
    let mut last = None;
    times.iter().map(move |&time| {
        let periods = last.map_or(1, |last| calendar.periods_between(last, time));
        let has_place = periods > 0 && calendar.includes(time);
        last = if has_place { Some(time) } else { last };
        has_place.then_some(periods as usize)
    })
}

impl Survey {
    pub(super) fn of(series: &[Rows], calendar: &Calendar) -> Self {
        let mut survey = Self::default();
        for advance in series.iter().flat_map(|own| advances(&own.times, calendar)) {
            survey.rows += 1;
            match advance {
                None => survey.misplaced += 1,
                Some(1) => {}
                Some(periods) => {
                    survey.absent = survey.absent.saturating_add(periods - 1);
                    survey.gaps += 1;
                }
            }
        }
        survey
    }
}

impl Rows {
    /// With a row for each absent period, up to `until` if that is given. Its target is `absent`,
    /// and its other values are missing.
    pub(super) fn on_calendar(
        &self,
        calendar: &Calendar,
        absent: f64,
        until: Option<Time>,
        cleaning: &mut Cleaning,
    ) -> Self {
        let mut sources: Vec<Option<usize>> = Vec::new();
        let mut times: Vec<Time> = Vec::new();
        let mut add_absent =
            |periods: usize, times: &mut Vec<Time>, sources: &mut Vec<Option<usize>>| {
                let Some(&last) = times.last() else { return };
                for period in 1..=periods {
                    times.push(calendar.after(last, period as i64));
                    sources.push(None);
                    cleaning.absent.add(&self.name, times[times.len() - 1]);
                }
            };
        for (row, advance) in advances(&self.times, calendar).enumerate() {
            match advance {
                Some(periods) => {
                    add_absent(periods - 1, &mut times, &mut sources);
                    times.push(self.times[row]);
                    sources.push(Some(row));
                }
                None => cleaning.left_out.add(&self.name, self.times[row]),
            }
        }
        if let Some((&last, until)) = times.last().zip(until) {
            add_absent(
                calendar.periods_between(last, until).max(0) as usize,
                &mut times,
                &mut sources,
            );
        }
        let column = |(index, values): (usize, &Vec<f64>)| {
            let absent = if index == 0 { absent } else { f64::NAN };
            sources
                .iter()
                .map(|source| source.map_or(absent, |row| values[row]))
                .collect()
        };
        Self {
            name: self.name.clone(),
            schedules: self.schedules.clone(),
            groups: self.groups.clone(),
            columns: self.columns.iter().enumerate().map(column).collect(),
            times,
        }
    }

    /// Without the second row of an hour that came twice, where the two share their time.
    pub(super) fn without_repeated_times(mut self, cleaning: &mut Cleaning) -> Self {
        let is_new: Vec<bool> = (0..self.times.len())
            .map(|row| row == 0 || self.times[row] != self.times[row - 1])
            .collect();
        if is_new.contains(&false) {
            for row in (0..is_new.len()).filter(|&row| !is_new[row]) {
                cleaning.left_out.add(&self.name, self.times[row]);
            }
            self.times.dedup();
            for values in &mut self.columns {
                retain(values, &is_new);
            }
        }
        self
    }
}

//! Which columns tell a long table's series apart.

use std::collections::HashSet;

use anyhow::Result;

use crate::data::read::{Groups, Timeline};
use crate::data::roles::{describes_rows, names_series, suggests_series, target_rank};
use crate::data::{HOUR, Kind, ReadOptions, Sheet, Spacing, Time};
use crate::sorting;
use crate::statistics::mean;
use crate::words::{list, plain};

/// The columns that are tried, likeliest first.
const MOST_CANDIDATES: usize = 12;

/// Ids may leave this share of the rows sharing a time with another, as slips do.
const MOST_REPEATED: f64 = 0.01;

/// A column of numbers with no telling name is an id only if its series have rows at this share
/// of the times that they span. Values that happen to differ on each date have far fewer.
const LEAST_DENSITY: f64 = 0.5;

/// Rows that show whether a column's groups take turns.
const SAMPLED_ROWS: usize = 200;

/// Series that take turns differ in level if a change within one is under this share of a change
/// from row to row.
const LEVEL_SEPARATION: f64 = 0.2;

/// The id columns that the user named, or else those that are found, which is then said.
pub(super) fn choose(
    sheet: &mut Sheet,
    timeline: &Timeline,
    options: &ReadOptions,
    targets: &[String],
    is_gathered: bool,
) -> Result<Vec<usize>> {
    if let Some(names) = &options.series {
        return names.iter().map(|name| sheet.column(name)).collect();
    }
    let values = [targets, &options.known].concat();
    let ids = Finder::new(sheet, timeline, &values, is_gathered).find();
    if !ids.is_empty() {
        let labels = list(
            ids.iter()
                .map(|&column| format!("`{}`", sheet.labels[column])),
            MOST_CANDIDATES,
        );
        sheet.notes.push(format!(
            "{}: took {labels} to tell its series apart; --series names other columns",
            sheet.name
        ));
    }
    Ok(ids)
}

struct Finder<'a> {
    sheet: &'a Sheet,
    times: &'a [Time],
    has_times: bool,
    is_gathered: bool,
    candidates: Vec<usize>,
    /// The columns of numbers beside the dates.
    values: Vec<usize>,
}

/// Some columns, and the series that they make.
#[derive(Clone)]
struct Division {
    columns: Vec<usize>,
    groups: Groups,
    /// The pairs of a series and a time.
    distinct: usize,
}

impl<'a> Finder<'a> {
    fn new(
        sheet: &'a Sheet,
        timeline: &'a Timeline,
        targets: &[String],
        is_gathered: bool,
    ) -> Self {
        let free = (0..sheet.labels.len())
            .filter(|column| !timeline.columns.contains(column) && !sheet.is_index(*column));
        let values: Vec<usize> = free
            .clone()
            .filter(|&column| sheet.kinds[column] == Kind::Number)
            .collect();
        let named: Vec<usize> = targets
            .iter()
            .filter_map(|target| sheet.find(target))
            .collect();
        let may_be_id = |&column: &usize| {
            let label = &sheet.labels[column];
            let may_be_value =
                values == [column] || (target_rank(label).is_some() && !suggests_series(label));
            sheet.kinds[column] == Kind::Text
                || (sheet.kinds[column] == Kind::Number
                    && !may_be_value
                    && sheet.holds_codes(column))
        };
        let mut candidates: Vec<usize> = free
            .filter(|column| !named.contains(column))
            .filter(may_be_id)
            .collect();
        sorting::by_key(&mut candidates, |&column| {
            let label = &sheet.labels[column];
            (
                !names_series(label),
                sheet.kinds[column] != Kind::Text && !suggests_series(label),
            )
        });
        candidates.truncate(MOST_CANDIDATES);
        Self {
            sheet,
            times: &timeline.times,
            has_times: !timeline.columns.is_empty(),
            is_gathered,
            candidates,
            values,
        }
    }

    fn find(&self) -> Vec<usize> {
        if self.candidates.is_empty() {
            return Vec::new();
        }
        let whole = self.divided(&[], self.sheet.groups(&[]));
        if self.tells_apart(&whole) {
            // In a log of events, a column of customers or shops is no reason to split the totals.
            let is_id = |&column: &usize| {
                self.names_whole_series(column) || (!self.is_gathered && self.takes_turns(column))
            };
            return Vec::from_iter(self.candidates.iter().copied().find(is_id));
        }
        let found = self.making_times_unique(whole);
        // Events are as good as unique by their customer or product too, but no series runs on.
        let is_panel =
            |found: &Division| !self.is_gathered || self.density(&found.groups) >= LEAST_DENSITY;
        found
            .filter(is_panel)
            .map(|found| found.columns)
            .unwrap_or_default()
    }

    fn divided(&self, columns: &[usize], groups: Groups) -> Division {
        Division {
            columns: columns.to_vec(),
            distinct: self.distinct_pairs(&groups),
            groups,
        }
    }

    /// Of a group and a time.
    fn distinct_pairs(&self, groups: &Groups) -> usize {
        if self.times.is_sorted_by(|earlier, later| earlier < later) {
            return self.times.len();
        }
        let key = |row: &u32| (groups.of_rows[*row as usize], self.times[*row as usize]);
        let mut rows = Vec::from_iter(0..self.times.len() as u32);
        rows.sort_by_key(key);
        rows.dedup_by_key(|row| key(row));
        rows.len()
    }

    fn tells_apart(&self, division: &Division) -> bool {
        division.distinct as f64 >= (1.0 - MOST_REPEATED) * self.times.len() as f64
    }

    fn has_series_of_some_length(&self, groups: &Groups) -> bool {
        groups.names.len() > 1 && 2 * groups.names.len() <= self.times.len()
    }

    /// Adds the column that tells the most rows apart, until all are; then drops any not needed.
    fn making_times_unique(&self, mut found: Division) -> Option<Division> {
        let mut candidates = Vec::new();
        for &column in &self.candidates {
            let groups = self.sheet.groups(&[column]);
            let is_named = self.sheet.kinds[column] == Kind::Text
                || suggests_series(&self.sheet.labels[column]);
            if self.has_series_of_some_length(&groups)
                && (is_named || self.density(&groups) >= LEAST_DENSITY)
            {
                let alone = self.divided(&[column], groups);
                if self.tells_apart(&alone) {
                    return Some(alone);
                }
                candidates.push(alone);
            }
        }
        while !self.tells_apart(&found) {
            let with = |more: &Division| {
                self.divided(
                    &[&found.columns[..], &more.columns].concat(),
                    found.groups.within(&more.groups),
                )
            };
            let unused = candidates
                .iter()
                .filter(|more| !found.columns.contains(&more.columns[0]));
            found = unused
                .rev()
                .map(with)
                .max_by_key(|next| next.distinct)
                .filter(|next| next.distinct > found.distinct)?;
        }
        found.columns.sort_unstable();
        for column in found.columns.clone().into_iter().rev() {
            let rest: Vec<usize> = found
                .columns
                .iter()
                .copied()
                .filter(|&other| other != column)
                .collect();
            let without = self.divided(&rest, self.sheet.groups(&rest));
            if without.distinct == found.distinct {
                found = without;
            }
        }
        let leaves_values = self
            .values
            .iter()
            .any(|column| !found.columns.contains(column));
        (leaves_values && self.has_series_of_some_length(&found.groups)).then_some(found)
    }

    /// The share of the table's times, within each series' span, at which it has a row.
    fn density(&self, groups: &Groups) -> f64 {
        let all = Time::union([self.times]);
        let mut spans = vec![all.len()..0; groups.names.len()];
        let mut filled = HashSet::new();
        for (&group, time) in groups.of_rows.iter().zip(self.times) {
            let place = all.partition_point(|other| other < time);
            let span = &mut spans[group as usize];
            *span = span.start.min(place)..span.end.max(place + 1);
            filled.insert((group, place));
        }
        filled.len() as f64 / spans.iter().map(ExactSizeIterator::len).sum::<usize>() as f64
    }

    /// Whether a column is surely an id, though no two of its series share a time. A ticker that
    /// changes as one contract follows another is not.
    fn names_whole_series(&self, column: usize) -> bool {
        let label = &self.sheet.labels[column];
        let may_roll =
            self.has_times && ["ticker", "symbol", "code"].contains(&plain(label).as_str());
        names_series(label)
            && !may_roll
            && !self.is_gathered
            && self.has_series_of_some_length(&self.sheet.groups(&[column]))
    }

    /// Whether a column's groups are logged in turn, as sensors are, and are not merely the
    /// weekdays or shifts of one series.
    fn takes_turns(&self, column: usize) -> bool {
        let label = &self.sheet.labels[column];
        let sample = self.sheet.sample(column, SAMPLED_ROWS);
        let names: HashSet<_> = sample.iter().collect();
        let is_named = suggests_series(label);
        if !self.has_times
            || (!is_named && (describes_rows(label) || 2 * names.len() > sample.len()))
        {
            return false;
        }
        let groups = self.sheet.groups(&[column]);
        let order = sorting::order(self.times.len(), &|a, b| self.times[a].cmp(&self.times[b]));
        let switches = order
            .windows(2)
            .filter(|pair| groups.of_rows[pair[0]] != groups.of_rows[pair[1]])
            .count();
        if !self.has_series_of_some_length(&groups) || 2 * switches < order.len() {
            return false;
        }
        let mut by_group = vec![Vec::new(); groups.names.len()];
        for &row in &order {
            by_group[groups.of_rows[row] as usize].push(row);
        }
        let together = [order];
        let regularity = |parts: &[Vec<usize>]| {
            let times: Vec<Vec<Time>> = parts
                .iter()
                .map(|rows| rows.iter().map(|&row| self.times[row]).collect())
                .collect();
            Spacing::with_regularity(times.iter().map(Vec::as_slice))
        };
        let mixed = regularity(&together);
        let is_brief = !self.times[0].is_step() && mixed.spacing.ticks() < HOUR;
        let apart = regularity(&by_group);
        let mends_the_clock = apart.is_regular()
            && (!mixed.is_regular()
                || apart.spacing.ticks() > mixed.spacing.ticks() * 3 * by_group.len() as i64);
        let is_subdaily = !self.times[0].is_step() && mixed.spacing.ticks() < 20 * HOUR;
        mends_the_clock
            || (is_named && apart.is_regular() && is_subdaily)
            || (is_brief && self.separates_levels(column, &together, &by_group))
    }

    fn separates_levels(&self, id: usize, together: &[Vec<usize>], apart: &[Vec<usize>]) -> bool {
        let column = self.values.iter().copied().find(|&column| column != id);
        let Some(values) = column.and_then(|column| self.sheet.numbers(column).ok()) else {
            return false;
        };
        let change = |parts: &[Vec<usize>]| {
            let sizes = parts
                .iter()
                .flat_map(|rows| rows.windows(2))
                .map(|pair| (values[pair[1]] - values[pair[0]]).abs());
            mean(sizes.filter(|size| size.is_finite()))
        };
        change(apart) < LEVEL_SEPARATION * change(together)
    }
}

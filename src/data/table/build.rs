//! Makes a table of a file: decides its layout, reads its values, and puts its rows in order.

use anyhow::{Result, bail, ensure};

use super::columns::{ColumnUse, Stretch};
use super::gather::{COUNT, GATHER_HELP};
use super::repeats::drop_repeats;
use super::{Aggregate, Gathering, Numbers, Table, Usage, codes, ids};
use crate::data::read::{Groups, Timeline, Values};
use crate::data::{Column, Kind, ReadOptions, Role, Sheet, Source, Time};
use crate::words::{excerpt, list};

impl Table {
    /// `targets` are the columns that the user named, which are therefore no ids and no periods.
    pub(crate) fn read(
        source: &Source,
        options: &ReadOptions,
        targets: &[String],
        gathering: Option<Gathering>,
    ) -> Result<Self> {
        let parts = targets
            .iter()
            .flat_map(|name| name.split(','))
            .map(str::to_owned);
        let targets = &Vec::from_iter(targets.iter().cloned().chain(parts));
        let mut sheet = Sheet::open(source, options)?.lengthened(targets, options)?;
        let mut timeline = sheet.timeline(options)?;
        ensure!(sheet.len() > 0, "{} has no dated rows", sheet.name);
        let mut warnings = timeline_warnings(&sheet, &timeline);
        drop_remarks(&mut sheet, &mut timeline.times, &mut warnings);
        timeline.set_clock(options.timezone);
        let ids = ids::choose(&mut sheet, &timeline, options, targets, gathering.is_some())?;

        let is_value = |at: &usize| !ids.contains(at) && !timeline.columns.contains(at);
        let known: Vec<usize> = options
            .known
            .iter()
            .filter_map(|name| sheet.find(name))
            .collect();
        if let Some(&column) = known.iter().find(|&column| !is_value(column)) {
            bail!(
                "{}: `{}` dates its rows or tells its series apart, so it cannot be a known input",
                sheet.name,
                sheet.labels[column]
            );
        }
        let categories: Vec<usize> = known
            .iter()
            .copied()
            .filter(|&column| sheet.holds_text(column))
            .collect();
        let numeric: Vec<usize> = sheet
            .of_kind(Kind::Number)
            .filter(|at| is_value(at) && !categories.contains(at))
            .collect();
        let kept = [&numeric[..], &categories].concat();
        let counts_rows =
            gathering.is_some_and(|gathering| gathering.aggregate == Some(Aggregate::Count));
        ensure!(
            counts_rows || !numeric.is_empty(),
            "{} has no column of numbers beside its dates\nhelp: {GATHER_HELP}",
            sheet.name
        );
        let usage = |at: usize| match kept.iter().position(|&column| column == at) {
            Some(index) => Usage::Numbers(index),
            None if timeline.columns.contains(&at) => Usage::Date,
            None if ids.contains(&at) => Usage::Series,
            None => Usage::Unused,
        };
        let uses = sheet
            .labels
            .iter()
            .enumerate()
            .map(|(at, label)| ColumnUse {
                label: label.clone(),
                usage: usage(at),
            });
        let uses = uses.collect();
        let groups = sheet.groups(&ids);
        let groupings = options
            .groupings
            .iter()
            .map(|name| Grouping::of(&sheet, name))
            .collect::<Result<Vec<_>>>()?;
        let mut table = Self {
            name: sheet.name.clone(),
            worksheet: sheet.worksheet.clone(),
            zone: options.timezone.or(sheet.zone),
            uses,
            columns: read_columns(&mut sheet, &numeric)?,
            date_format: timeline.format,
            times: timeline.times,
            series: Vec::new(),
            empty_rows: 0,
            repeated_rows: 0,
            notes: std::mem::take(&mut sheet.notes),
            warnings,
        };
        table.columns.extend(
            categories
                .iter()
                .map(|&column| Numbers::categories(&sheet, column, gathering.is_some())),
        );
        for &column in known.iter().filter(|column| !categories.contains(column)) {
            if let Usage::Numbers(index) = usage(column) {
                table.columns[index].make_known(&sheet.name)?;
            }
        }
        if counts_rows && !table.has(COUNT) {
            table
                .columns
                .push(Numbers::plain(COUNT, vec![1.0; sheet.len()]));
        }
        table.order_rows(&sheet, &groups, &groupings, options, gathering.is_some())?;
        if timeline.columns.is_empty() {
            table.times = table
                .series
                .iter()
                .flat_map(|own| (1..=own.rows.len() as i64).map(Time::step))
                .collect();
        }
        codes::blank_all(&mut table);
        match gathering {
            Some(gathering) => gathering.apply(table),
            None => Ok(table),
        }
    }

    /// Sorts the rows that have a value by series and time.
    fn order_rows(
        &mut self,
        sheet: &Sheet,
        groups: &Groups,
        groupings: &[Grouping],
        options: &ReadOptions,
        may_repeat: bool,
    ) -> Result<()> {
        let has_value = |&row: &usize| {
            self.columns
                .iter()
                .any(|numbers| !numbers.is_index && numbers.values[row].is_finite())
        };
        let mut rows = Vec::from_iter(0..sheet.len());
        rows.retain(has_value);
        self.empty_rows = sheet.len() - rows.len();
        // Rows of one time stay in the order in which they happened.
        if self.times.first() > self.times.last() {
            rows.reverse();
        }
        let key = |row: usize| (groups.of_rows[row], self.times[row]);
        let is_in_order = rows.is_sorted_by(|&earlier, &later| key(earlier) < key(later));
        if !is_in_order {
            rows.sort_by_key(|&row| key(row));
        }
        if !may_repeat && !is_in_order {
            drop_repeats(self, sheet, groups, &mut rows, options.timezone)?;
        }
        let mut start = 0;
        for own in rows.chunk_by(|&a, &b| groups.of_rows[a] == groups.of_rows[b]) {
            let name = groups.names[groups.of_rows[own[0]] as usize].clone();
            self.series.push(Stretch {
                name,
                rows: start..start + own.len(),
                groups: groupings
                    .iter()
                    .map(|grouping| grouping.only_value(&sheet.name, own))
                    .collect::<Result<_>>()?,
            });
            start += own.len();
        }
        self.select(&rows);
        Ok(())
    }
}

/// A column that totals go by.
struct Grouping {
    label: String,
    groups: Groups,
}

impl Grouping {
    fn of(sheet: &Sheet, name: &str) -> Result<Self> {
        let column = sheet.column(name)?;
        Ok(Self {
            label: sheet.labels[column].clone(),
            groups: sheet.groups(&[column]),
        })
    }

    /// The cell that one series' `rows` have, where they have any.
    fn only_value(&self, file: &str, rows: &[usize]) -> Result<String> {
        let mut cells = rows
            .iter()
            .map(|&row| self.groups.names[self.groups.of_rows[row] as usize].as_str())
            .filter(|cell| !cell.is_empty());
        let first = cells.next().unwrap_or_default();
        if let Some(other) = cells.find(|&cell| cell != first) {
            bail!(
                "{file}: totals cannot go by `{}`, which is both `{}` and `{}` within one \
                 series\n\
                 help: name it among the id columns, with --series",
                self.label,
                excerpt(first),
                excerpt(other)
            );
        }
        Ok(first.to_owned())
    }
}

fn timeline_warnings(sheet: &Sheet, timeline: &Timeline) -> Vec<String> {
    let name = &sheet.name;
    let mut warnings = Vec::new();
    if !timeline.undated_lines.is_empty() {
        warnings.push(format!(
            "{name}: left out line {}, which has no date",
            list(&timeline.undated_lines, 5)
        ));
    }
    if timeline.columns.is_empty() {
        warnings.push(format!(
            "{name} has no date column, so its rows are taken to run from oldest to newest"
        ));
    }
    warnings
}

fn read_columns(sheet: &mut Sheet, numeric: &[usize]) -> Result<Vec<Numbers>> {
    let is_index: Vec<bool> = numeric
        .iter()
        .map(|&column| sheet.is_index(column) && numeric.len() > 1)
        .collect();
    let values = sheet.take_numbers(numeric)?;
    let labels: Vec<&str> = numeric
        .iter()
        .map(|&at| sheet.labels[at].as_str())
        .collect();
    let roles = Role::assign(&labels);
    let column = |(index, read): (usize, Values)| {
        let label = labels[index];
        let bounds = read.has_bounds.then(|| {
            format!(
                "{}: `{label}` has values such as `<1`, each taken as half its bound",
                sheet.name
            )
        });
        Numbers {
            column: Column::new(label, roles[index]),
            values: read.values,
            stray: read.stray,
            is_index: is_index[index],
            remarks: Vec::from_iter(bounds),
        }
    };
    let mut columns: Vec<Numbers> = values.into_iter().enumerate().map(column).collect();
    if !sheet.has_header {
        name_bare_prices(&mut columns);
    }
    Ok(columns)
}

/// Drops rows such as `2020-02-13, 2.055 Dividend` that only annotate a neighbour of their date.
fn drop_remarks(sheet: &mut Sheet, times: &mut Vec<Time>, warnings: &mut Vec<String>) {
    let numeric: Vec<usize> = sheet.of_kind(Kind::Number).collect();
    let is_remark = |row: usize| {
        let mut neighbours = [row.wrapping_sub(1), row + 1].into_iter();
        neighbours.any(|other| times.get(other) == Some(&times[row]))
            && numeric.len() > 1
            && !sheet.has_number(row)
            && numeric
                .iter()
                .filter(|&&at| !sheet.text(row, at).is_empty())
                .count()
                == 1
    };
    let keep: Vec<bool> = (0..sheet.len()).map(|row| !is_remark(row)).collect();
    if keep.contains(&false) {
        let lines = (0..sheet.len())
            .filter(|&row| !keep[row])
            .map(|row| sheet.line(row));
        warnings.push(format!(
            "{}: left out the remarks on line {}, which hold text and no numbers",
            sheet.name,
            list(lines, 5)
        ));
        sheet.retain(&keep);
        *times = times
            .iter()
            .zip(keep)
            .filter(|(_, keep)| *keep)
            .map(|(time, _)| *time)
            .collect();
    }
}

/// Four unnamed columns, of which the second and third bound the others, are prices.
fn name_bare_prices(columns: &mut [Numbers]) {
    let [open, high, low, close, ..] = &*columns else {
        return;
    };
    let bounded = |row: usize| {
        [open, close]
            .iter()
            .all(|inner| (low.values[row]..=high.values[row]).contains(&inner.values[row]))
    };
    if (0..open.values.len()).all(bounded) {
        for (numbers, role) in columns.iter_mut().zip(Role::PRICES) {
            numbers.column = Column::new(&numbers.column.label, role);
        }
    }
}

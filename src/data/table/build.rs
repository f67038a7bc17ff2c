//! Makes a table of a file: decides its layout, reads its values, and puts its rows in order.

use anyhow::{Result, ensure};

use super::gather::{COUNT, GATHER_HELP};
use super::uses::Uses;
use super::{Aggregate, Gathering, Numbers, Table, bars, codes, ids};
use crate::data::read::{Timeline, Values};
use crate::data::{Column, Kind, ReadOptions, Role, Sheet, Source, Time, is_running_total};
use crate::words::list;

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
        let mut sheet = sheet.stacked(&mut timeline, targets, options)?;
        let ids = ids::choose(&mut sheet, &timeline, options, targets, gathering.is_some())?;

        let uses = Uses::of(&sheet, &timeline.columns, &ids, &options.known)?;
        let counts_rows =
            gathering.is_some_and(|gathering| gathering.aggregate == Some(Aggregate::Count));
        ensure!(
            counts_rows || !uses.numeric.is_empty(),
            "{} has no column of numbers beside its dates\nhelp: {GATHER_HELP}",
            sheet.name
        );
        let mut table = Self {
            name: sheet.name.clone(),
            worksheet: sheet.worksheet.clone(),
            zone: options.timezone.or(sheet.zone),
            uses: uses.all,
            columns: read_columns(&mut sheet, &uses.numeric, targets)?,
            date_format: timeline.format,
            times: timeline.times,
            series: Vec::new(),
            empty_rows: 0,
            repeated_rows: 0,
            notes: std::mem::take(&mut sheet.notes),
            warnings,
        };
        table.columns.extend(
            uses.categories
                .iter()
                .map(|&column| Numbers::categories(&sheet, column, gathering.is_some())),
        );
        for index in uses.known {
            let note = table.columns[index].make_known(&sheet.name)?;
            table.notes.extend(note);
        }
        if counts_rows && !table.has(COUNT) {
            table
                .columns
                .push(Numbers::plain(COUNT, vec![1.0; sheet.len()]));
        }
        table.order_rows(&sheet, &ids, options, gathering.is_some())?;
        if timeline.columns.is_empty() {
            table.times = table
                .series
                .iter()
                .flat_map(|own| (1..=own.rows.len() as i64).map(Time::step))
                .collect();
        }
        codes::blank_all(&mut table);
        let Some(gathering) = gathering else {
            return Ok(table);
        };
        let target = table.target(targets.last().map(String::as_str), &mut Vec::new());
        let only_rises = target.is_ok_and(|target| is_running_total(&target.values));
        gathering.apply(table, only_rises)
    }
}

fn timeline_warnings(sheet: &Sheet, timeline: &Timeline) -> Vec<String> {
    let name = &sheet.name;
    let mut warnings = Vec::new();
    if !timeline.undated.outside.is_empty() {
        warnings.push(format!(
            "{name}: left out line {}, which has no date",
            list(&timeline.undated.outside, 5)
        ));
    }
    if !timeline.undated.summaries.is_empty() {
        warnings.push(format!(
            "{name}: left out line {}, whose period is longer than the other rows'",
            list(&timeline.undated.summaries, 5)
        ));
    }
    if timeline.columns.is_empty() {
        warnings.push(format!(
            "{name} has no date column, so its rows are taken to run from oldest to newest"
        ));
    }
    warnings
}

fn read_columns(sheet: &mut Sheet, numeric: &[usize], targets: &[String]) -> Result<Vec<Numbers>> {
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
    if sheet.has_header {
        bars::name_tickers_prices(&mut columns, &labels, targets);
        bars::doubt_names(&mut columns);
    } else {
        bars::name_bare_prices(&mut columns);
    }
    Ok(columns)
}

/// Drops rows such as `2020-02-13, 2.055 Dividend` that only annotate a neighbour of their date.
fn drop_remarks(sheet: &mut Sheet, times: &mut Vec<Time>, warnings: &mut Vec<String>) {
    if times.array_windows().all(|[first, next]| first != next) {
        return;
    }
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

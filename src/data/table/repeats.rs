//! Rows that share their series and their time.

use anyhow::{Result, bail, ensure};
use chrono::{Datelike, Timelike, Weekday};
use chrono_tz::Tz;

use super::Table;
use super::gather::GATHER_HELP;
use crate::data::read::Groups;
use crate::data::{HOUR, Sheet, Time};
use crate::sorting;
use crate::words::count;

/// A few identical rows are a slip. More than one row in this many are events that look alike.
const ROWS_A_SLIP: usize = 20;
const MOST_SLIPS: usize = 2;

/// Counts identical rows once. Rows that differ are an error, but for the hour that comes twice
/// when the clocks go back. `rows` are sorted by series and time.
pub(super) fn drop_repeats(
    table: &mut Table,
    sheet: &Sheet,
    groups: &Groups,
    rows: &mut Vec<usize>,
    zone: Option<Tz>,
) -> Result<()> {
    let key = |times: &[Time], row: usize| (groups.of_rows[row], times[row]);
    if rows
        .windows(2)
        .all(|pair| key(&table.times, pair[0]) != key(&table.times, pair[1]))
    {
        return Ok(());
    }
    let mut kept = Vec::with_capacity(rows.len());
    let mut second_hours = Vec::new();
    let mut look_like_events = false;
    let runs: Vec<&[usize]> = rows
        .chunk_by(|&a, &b| key(&table.times, a) == key(&table.times, b))
        .collect();
    for (index, &run) in runs.iter().enumerate() {
        kept.push(run[0]);
        if run.len() == 1 {
            continue;
        }
        let before = runs[..index].last().map(|earlier| table.times[earlier[0]]);
        if run.len() == 2 && is_repeated_hour(table.times[run[0]], before) {
            kept.push(run[1]);
            second_hours.push(run[1]);
            continue;
        }
        ensure_identical(table, sheet, run)?;
        // A stretch that was pasted twice repeats far away, and only once.
        look_like_events |= run.len() > 2 || run[0].abs_diff(run[1]) == 1;
    }
    table.repeated_rows = rows.len() - kept.len();
    ensure!(
        !look_like_events
            || table.has_prices()
            || table.repeated_rows <= MOST_SLIPS.max(rows.len() / ROWS_A_SLIP),
        "{}: {} of its {} repeat another row exactly, so they may be events that look alike\n\
         help: {GATHER_HELP}; --aggregate last counts each once",
        table.name,
        table.repeated_rows,
        count(rows.len(), "row")
    );
    if let Some(zone) = zone {
        for row in second_hours {
            table.times[row] = table.times[row].placed_in(zone, true);
        }
        sorting::by_key(&mut kept, |&row| key(&table.times, row));
    }
    *rows = kept;
    Ok(())
}

/// Clocks go back on a night of an autumn weekend, in either hemisphere.
fn is_repeated_hour(time: Time, before: Option<Time>) -> bool {
    let local = time.local();
    let is_night = (local.weekday() == Weekday::Sun && local.hour() <= 3)
        || (local.weekday() == Weekday::Sat && local.hour() == 23);
    let is_hourly =
        before.is_some_and(|before| (1..=HOUR).contains(&(time.ticks() - before.ticks())));
    !time.is_step() && is_night && is_hourly && [3, 4, 9, 10, 11].contains(&local.month())
}

fn ensure_identical(table: &Table, sheet: &Sheet, run: &[usize]) -> Result<()> {
    let values = table
        .columns
        .iter()
        .filter(|numbers| !numbers.is_index)
        .map(|numbers| &numbers.values);
    let differs = |&&row: &&usize| {
        values
            .clone()
            .any(|values| values[row].total_cmp(&values[run[0]]).is_ne())
    };
    let Some(&other) = run.iter().find(differs) else {
        return Ok(());
    };
    bail!(
        "{}: lines {} and {} are different rows for {}\n\
         help: {GATHER_HELP}; if the file holds several series, name their id columns in \
         `data.series` (or --series); if one row is a mistake, remove it",
        table.name,
        sheet.line(run[0].min(other)),
        sheet.line(run[0].max(other)),
        table.times[other]
    )
}

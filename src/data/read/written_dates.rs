//! Chooses the one format in which a column's dates are written.

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::dates::Format;
use super::years::{SPELLINGS, Spelling};
use super::{Sheet, weeks};
use crate::data::Time;
use crate::statistics::quantile;
use crate::words::excerpt;

pub(super) const FORMAT_HELP: &str = "help: write every date alike, as in 2025-01-23 or with \
                                      English month names; `data.date_format` (or --date-format) \
                                      gives another format, such as \"%d/%m/%Y\"";

/// Cells that show which formats are worth trying on all.
pub(super) const SAMPLED_DATES: usize = 100;

/// A reading whose longest gap is this many times more uneven than another's is the wrong one.
const UNEVENNESS_RATIO: f64 = 4.0;

/// A column's times in one format.
pub(super) struct Reading {
    pub times: Vec<Option<Time>>,
    pub format: String,
}

impl Sheet {
    pub(super) fn parse_column(&self, column: usize, format: &Format) -> Reading {
        let cells = (0..self.len())
            .into_par_iter()
            .map(|row| self.key(row, column));
        let times = match format.has_weeks() {
            true => weeks::starts(&cells.map(|cell| format.week(&cell)).collect::<Vec<_>>()),
            false => cells.map(|cell| format.parse(&cell)).collect(),
        };
        Reading {
            times,
            format: format.pattern.clone(),
        }
    }

    /// The column's times, if all of it has one of these spellings, and not just plain years.
    pub(super) fn labelled_years(&self, column: usize) -> Option<Reading> {
        let mut sample = self.sample_keys(column, SAMPLED_DATES);
        sample.retain(|cell| cell.starts_with(char::is_numeric));
        let is_telling = sample.iter().any(|cell| cell.len() > 4)
            && sample.iter().any(|cell| *cell != sample[0]);
        let fits = |spelling: &&Spelling| {
            is_telling && sample.iter().all(|cell| (spelling.read)(cell).is_some())
        };
        let Spelling { name, read } = SPELLINGS.iter().find(fits)?;
        Some(Reading {
            times: (0..self.len())
                .map(|row| read(&self.key(row, column)))
                .collect(),
            format: (*name).to_owned(),
        })
    }

    /// In the one of `formats` that fits the most cells, and then gives the most orderly times.
    pub(super) fn best_reading(&self, column: usize, formats: &[Format]) -> Result<Reading> {
        let sample = self.sample_keys(column, SAMPLED_DATES);
        let formats = best_by(formats.iter(), |format| {
            sample.iter().filter_map(|cell| format.parse(cell)).count()
        });
        let readings = formats
            .into_iter()
            .map(|format| self.parse_column(column, format));
        let mut readings = best_by(readings, |reading| reading.times.iter().flatten().count());
        readings.dedup_by(|a, b| a.times == b.times);
        if readings.len() > 1 {
            readings = best_by(readings.into_iter(), |reading| is_ordered(&reading.times));
            let least = readings
                .iter()
                .map(|reading| unevenness(&reading.times))
                .fold(f64::INFINITY, f64::min);
            readings.retain(|reading| unevenness(&reading.times) <= UNEVENNESS_RATIO * least);
        }
        let name = &self.name;
        let label = &self.labels[column];
        let first = (0..self.len())
            .find(|&row| self.has_number(row))
            .unwrap_or(0);
        let example = excerpt(&self.text(first, column));
        match &readings[..] {
            [] => bail!(
                "{name}, line {}: `{example}` in column `{label}` is not a date in a known \
                 format\n{FORMAT_HELP}",
                self.line(first)
            ),
            [_] => Ok(readings.remove(0)),
            [
                Reading { format: first, .. },
                Reading { format: second, .. },
                ..,
            ] => bail!(
                "{name}: dates such as `{example}` in column `{label}` fit both {first} and \
                 {second}\n\
                 help: set `data.date_format` (or --date-format) to \"{first}\" or \"{second}\""
            ),
        }
    }
}

/// The items that share the highest score; none if that is the default score.
fn best_by<T, S: Ord + Default + Copy>(
    items: impl Iterator<Item = T>,
    score: impl Fn(&T) -> S,
) -> Vec<T> {
    let scored: Vec<(S, T)> = items.map(|item| (score(&item), item)).collect();
    let best = scored
        .iter()
        .map(|(score, _)| *score)
        .max()
        .filter(|best| *best != S::default());
    scored
        .into_iter()
        .filter(|(score, _)| Some(*score) == best)
        .map(|(_, item)| item)
        .collect()
}

/// `Some(true)` if the times only rise or only fall.
fn is_ordered(times: &[Option<Time>]) -> Option<bool> {
    Some(times.iter().flatten().is_sorted() || times.iter().flatten().rev().is_sorted())
}

/// The longest gap between times, relative to the median gap.
fn unevenness(times: &[Option<Time>]) -> f64 {
    let mut ticks: Vec<i64> = times.iter().flatten().map(|time| time.ticks()).collect();
    ticks.sort_unstable();
    ticks.dedup();
    let gaps: Vec<f64> = ticks
        .windows(2)
        .map(|pair| (pair[1] - pair[0]) as f64)
        .collect();
    (quantile(gaps.clone(), 1.0) / quantile(gaps, 0.5)).max(1.0)
}

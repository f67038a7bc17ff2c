//! Chooses the one format in which a column's dates are written.

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::dates::Format;
use super::sheet::Sheet;
use super::timeline::{FORMAT_HELP, Reading};
use crate::data::Time;
use crate::statistics::{quantile, thin};
use crate::words::excerpt;

impl Sheet {
    pub(super) fn parse_column(&self, column: usize, format: &Format) -> Reading {
        let times = self
            .rows
            .par_iter()
            .map(|&row| format.parse(self.grid.cell(row, column)));
        (times.collect(), format.pattern.clone())
    }

    pub(super) fn written_times(&self, column: usize) -> Result<Reading> {
        let sample = thin(&self.rows, 100).map(|&row| self.grid.cell(row, column));
        let formats = best_by(Format::known().iter(), |format| {
            sample.clone().filter_map(|cell| format.parse(cell)).count()
        });
        let readings = formats
            .into_iter()
            .map(|format| self.parse_column(column, format));
        let mut readings = best_by(readings, |(times, _)| times.iter().flatten().count());
        readings.dedup_by(|a, b| a.0 == b.0);
        if readings.len() > 1 {
            readings = best_by(readings.into_iter(), |(times, _)| is_ordered(times));
            let evenness: Vec<f64> = readings
                .iter()
                .map(|(times, _)| unevenness(times))
                .collect();
            let bound = 4.0 * evenness.iter().copied().fold(f64::INFINITY, f64::min);
            let mut evenness = evenness.into_iter();
            readings.retain(|_| evenness.next().is_some_and(|value| value <= bound));
        }
        let name = &self.name;
        let label = &self.labels[column];
        let example = excerpt(self.text(self.len() / 2, column));
        match &readings[..] {
            [] => bail!(
                "{name}, line {}: `{example}` in column `{label}` is not a date in a known format\n{FORMAT_HELP}",
                self.line(self.len() / 2)
            ),
            [_] => Ok(readings.remove(0)),
            [(_, first), (_, second), ..] => bail!(
                "{name}: dates such as `{example}` in column `{label}` fit both {first} and {second}\n\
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

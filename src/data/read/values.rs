//! A sheet's columns as numbers.

use anyhow::{Result, bail};

use super::cells::Typed;
use super::numbers::{self, Evidence, Mark};
use super::{Kind, Sheet, Stray, Values};
use crate::parallel;
use crate::words::excerpt;

/// Rows whose numbers are parsed together, so that their text is fetched from memory once.
const STRIPE: usize = 1_024;

/// Rows that show a column's decimal mark.
const SAMPLED_ROWS: usize = 200;

/// One column's part of a stripe.
struct Slot<'a> {
    column: usize,
    mark: Mark,
    values: &'a mut [f64],
    has_bounds: bool,
}

impl Sheet {
    /// As [`Self::lenient_numbers`]. Typed columns are moved out, and read as empty afterwards.
    pub(crate) fn take_numbers(&mut self, columns: &[usize]) -> Result<Vec<Values>> {
        let rows = self.len();
        let taken: Vec<Option<Values>> = columns
            .iter()
            .map(|&column| self.cells.take_reals(column, rows))
            .collect();
        let rest: Vec<usize> = columns
            .iter()
            .zip(&taken)
            .filter(|(_, taken)| taken.is_none())
            .map(|(&column, _)| column)
            .collect();
        let mut rest = self.lenient_numbers(&rest)?.into_iter();
        Ok(taken
            .into_iter()
            .filter_map(|taken| taken.or_else(|| rest.next()))
            .collect())
    }

    pub(crate) fn lenient_numbers(&self, columns: &[usize]) -> Result<Vec<Values>> {
        let marks = self.decimal_marks(columns)?;
        let mut values: Vec<Vec<f64>> = columns.iter().map(|_| vec![0.0; self.len()]).collect();
        let mut stripes: Vec<Vec<Slot>> = self.rows.chunks(STRIPE).map(|_| Vec::new()).collect();
        for ((values, &column), mark) in values.iter_mut().zip(columns).zip(marks) {
            for (stripe, values) in stripes.iter_mut().zip(values.chunks_mut(STRIPE)) {
                stripe.push(Slot {
                    column,
                    mark,
                    values,
                    has_bounds: false,
                });
            }
        }
        let with_rows = stripes.iter_mut().zip(self.rows.chunks(STRIPE));
        parallel::for_each(with_rows, |(stripe, rows)| {
            stripe.iter_mut().for_each(|slot| self.fill(slot, rows));
        });
        let has_bounds: Vec<bool> = (0..columns.len())
            .map(|at| stripes.iter().any(|stripe| stripe[at].has_bounds))
            .collect();
        let finish = |(at, values): (usize, Vec<f64>)| {
            let column = columns[at];
            let is_stray = |&row: &usize| {
                values[row].is_nan() && !numbers::is_missing(&self.text(row, column))
            };
            let stray = (0..self.len()).find(is_stray).map(|row| Stray {
                line: self.line(row),
                text: excerpt(&self.text(row, column)),
            });
            Values {
                values,
                stray,
                has_bounds: has_bounds[at],
            }
        };
        Ok(parallel::map(values.into_iter().enumerate(), finish))
    }

    fn fill(&self, slot: &mut Slot, rows: &[usize]) {
        let typed = self.cells.typed(slot.column);
        for (value, &row) in slot.values.iter_mut().zip(rows) {
            *value = match typed {
                Some(Typed::Reals(reals)) => reals.values[row],
                Some(Typed::Wholes(values)) => values[row].map_or(f64::NAN, |value| value as f64),
                _ => {
                    let cell = self.cells.text(row, slot.column);
                    let value = numbers::parse(&cell, slot.mark);
                    slot.has_bounds |= cell.starts_with('<') && value.is_some();
                    value.unwrap_or(f64::NAN)
                }
            };
        }
    }

    /// A column's values, NaN where a cell is missing.
    pub(crate) fn numbers(&self, column: usize) -> Result<Vec<f64>> {
        let Values { values, stray, .. } = self.lenient_numbers(&[column])?.remove(0);
        match stray {
            Some(stray) => bail!(stray.message(&self.name, &self.labels[column])),
            None => Ok(values),
        }
    }

    /// A column's own cells decide, then the other columns', then the separator if it can.
    fn decimal_marks(&self, columns: &[usize]) -> Result<Vec<Mark>> {
        let evidence = |column: usize| {
            Evidence::of(self.sample(column, SAMPLED_ROWS).iter().map(|cell| &**cell))
        };
        let file_lead = std::cell::LazyCell::new(|| {
            self.of_kind(Kind::Number)
                .map(|column| evidence(column).lead)
                .sum::<isize>()
        });
        let by_lead = |lead: isize| if lead > 0 { Mark::Point } else { Mark::Comma };
        let decide = |&column: &usize| {
            let own = evidence(column);
            Ok(match (self.decimal, self.cells.delimiter()) {
                (Some(mark), Some(_)) => mark,
                _ if own.lead != 0 => by_lead(own.lead),
                (_, None) => Mark::Point,
                _ if *file_lead != 0 => by_lead(*file_lead),
                (_, Some(delimiter)) => match own.ambiguous {
                    Some(cell)
                        if delimiter == b';'
                            || (delimiter != b',' && (cell.contains(',') || own.has_bare)) =>
                    {
                        bail!(
                            "{}: `{cell}` in column `{}` may have a decimal mark or a thousands \
                             separator\n\
                             help: set `data.decimal` (or --decimal) to \".\" or \",\"",
                            self.name,
                            self.labels[column]
                        )
                    }
                    _ => Mark::Point,
                },
            })
        };
        columns.iter().map(decide).collect()
    }
}

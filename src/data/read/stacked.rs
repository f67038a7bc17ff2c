//! Several tickers' prices side by side, turned into a row a ticker and time.

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};

use super::cells::{Typed, TypedTable};
use super::numbers::is_missing;
use super::{Kind, ReadOptions, Sheet, Timeline, Values};
use crate::data::tickers::Ticker;
use crate::limits;

/// The name of the column that holds the tickers.
const TICKER: &str = "ticker";

/// A value as it is read, and as it is stacked.
const FLOATS_A_CELL: usize = 4;

/// One of the sheet's columns, as a stretch of a stacked one.
struct Part<'a> {
    field: &'a str,
    column: usize,
    first_row: usize,
}

impl Sheet {
    /// One ticker's rows after another's, if it holds nothing but their columns and its dates.
    pub(crate) fn stacked(
        self,
        timeline: &mut Timeline,
        targets: &[String],
        options: &ReadOptions,
    ) -> Result<Self> {
        let is_value =
            |column: &usize| !timeline.columns.contains(column) && !self.is_index(*column);
        let columns: Vec<usize> = (0..self.labels.len()).filter(is_value).collect();
        let labels: Vec<&str> = columns.iter().map(|&at| self.labels[at].as_str()).collect();
        let tickers = Ticker::all_in(&labels);
        if tickers.len() < 2
            || self.is_asked_for_as_it_is(targets, options)
            || Ticker::other_columns(&tickers, labels.len()).any(|at| !self.is_empty(columns[at]))
        {
            return Ok(self);
        }
        let mut table = self.stack(&tickers, &columns)?;
        timeline.times = timeline.times.repeat(tickers.len());
        for column in &mut timeline.columns {
            table.labels.push(self.labels[*column].clone());
            table.columns.push(Typed::Unread);
            *column = table.columns.len() - 1;
        }
        let mut long = Self::of_typed(self.name, table);
        // Tokyo's tickers are numbers.
        let ids = long.column(TICKER)?;
        long.kinds[ids] = Kind::Text;
        Ok(Self {
            worksheet: self.worksheet,
            notes: self.notes,
            ..long
        })
    }

    /// Whether the user named one of its own columns, or other ids than the ticker.
    fn is_asked_for_as_it_is(&self, targets: &[String], options: &ReadOptions) -> bool {
        let is_ticker = |ids: &[String]| matches!(ids, [id] if id.eq_ignore_ascii_case(TICKER));
        let mut named = targets.iter().chain(&options.known);
        named.any(|name| self.find(name).is_some())
            || !options.series.as_deref().is_none_or(is_ticker)
    }

    fn is_empty(&self, column: usize) -> bool {
        (0..self.len()).all(|row| is_missing(&self.text(row, column)))
    }

    /// `columns` are those among whose labels the `tickers` were found.
    fn stack(&self, tickers: &[Ticker], columns: &[usize]) -> Result<TypedTable> {
        let each = self.len();
        let rows = each * tickers.len();
        let mut parts = Vec::new();
        for (place, ticker) in tickers.iter().enumerate() {
            parts.extend(ticker.fields.iter().map(|field| Part {
                field: field.name,
                column: columns[field.column],
                first_row: place * each,
            }));
        }
        parts.retain(|part| self.kinds[part.column] == Kind::Number);
        let names: IndexSet<&str> = parts.iter().map(|part| part.field).collect();
        limits::ensure_memory(rows * names.len() * FLOATS_A_CELL, "use a smaller file")?;
        let missing = |name| (name, Values::from(vec![f64::NAN; rows]));
        let mut fields: IndexMap<&str, Values> = names.into_iter().map(missing).collect();
        let read = self.lenient_numbers(&Vec::from_iter(parts.iter().map(|part| part.column)))?;
        for (part, own) in parts.iter().zip(read) {
            let all = &mut fields[part.field];
            all.values[part.first_row..][..each].copy_from_slice(&own.values);
            all.stray = all.stray.take().or(own.stray);
            all.has_bounds |= own.has_bounds;
        }
        let ids = Typed::Words {
            words: tickers.iter().map(|own| own.name.to_owned()).collect(),
            codes: (0..rows).map(|row| (row / each) as u32).collect(),
        };
        let labels = std::iter::once(&TICKER).chain(fields.keys());
        Ok(TypedTable {
            labels: labels.map(|&label| label.to_owned()).collect(),
            columns: std::iter::once(ids)
                .chain(fields.into_values().map(Typed::Reals))
                .collect(),
            rows,
            lines: Some((0..rows).map(|row| self.line(row % each) as u32).collect()),
            zone: self.zone,
        })
    }
}

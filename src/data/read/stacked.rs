//! Several tickers' prices side by side, turned into a row a ticker and time.

use anyhow::Result;
use indexmap::IndexMap;

use super::cells::{Typed, TypedTable};
use super::{Kind, ReadOptions, Sheet, Timeline};
use crate::data::tickers::Ticker;
use crate::limits;

/// The name of the column that holds the tickers.
const TICKER: &str = "ticker";

/// A value as it is read, and as it is stacked.
const FLOATS_A_CELL: usize = 4;

impl Sheet {
    /// One ticker's rows after another's, if it holds nothing but their columns and its dates.
    /// A table in which one of `targets` names a column stays as it is.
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
        let names_other_ids = options.series.as_ref().is_some_and(
            |names| !matches!(&names[..], [name] if name.eq_ignore_ascii_case(TICKER)),
        );
        if tickers.len() < 2
            || !Ticker::fill(&tickers, labels.len())
            || names_other_ids
            || targets.iter().any(|target| self.find(target).is_some())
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
        long.kinds[0] = Kind::Text;
        Ok(Self {
            worksheet: self.worksheet,
            notes: self.notes,
            ..long
        })
    }

    /// `columns` are those among whose labels the `tickers` were found.
    fn stack(&self, tickers: &[Ticker], columns: &[usize]) -> Result<TypedTable> {
        let each = self.len();
        let rows = each * tickers.len();
        let mut fields = IndexMap::<&str, Vec<f64>>::new();
        for (place, ticker) in tickers.iter().enumerate() {
            for field in &ticker.fields {
                if !fields.contains_key(field.name) {
                    limits::ensure_memory(rows * FLOATS_A_CELL, "use a smaller file")?;
                    fields.insert(field.name, vec![f64::NAN; rows]);
                }
                let values = self.numbers(columns[field.column])?;
                fields[field.name][place * each..][..each].copy_from_slice(&values);
            }
        }
        let names = Typed::Words {
            words: tickers.iter().map(|own| own.name.to_owned()).collect(),
            codes: (0..rows).map(|row| (row / each) as u32).collect(),
        };
        let labels = std::iter::once(&TICKER).chain(fields.keys());
        Ok(TypedTable {
            labels: labels.map(|&label| label.to_owned()).collect(),
            columns: std::iter::once(names)
                .chain(fields.into_values().map(Typed::Reals))
                .collect(),
            rows,
            lines: Some((0..rows).map(|row| self.line(row % each) as u32).collect()),
            zone: self.zone,
        })
    }
}

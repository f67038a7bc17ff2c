//! Tables with a column a period, turned into a row a period.

use std::borrow::Cow;

use anyhow::{Result, bail};
use chrono::{Datelike, NaiveTime};

use super::cells::{Typed, TypedTable};
use super::date_parts::{MONTH_NAMES, YEAR_NAMES, month_number};
use super::dates::{is_clock, is_date, parse_clock};
use super::fiscal::{LabelledMonth, YearStart};
use super::layout::LEAST_PERIODS;
use super::numbers::is_missing;
use super::years::{marked_year, quarter_start, split_year};
use super::{Kind, ReadOptions, Sheet};
use crate::data::Time;
use crate::data::roles::{names_series, names_total};
use crate::limits;
use crate::words::list;

/// The name of the values that had a column a period, or a column a target.
pub(crate) const VALUE: &str = "value";

/// Fewer columns such as `x1` to `x5` are features, not steps.
const LEAST_STEPS: usize = 12;

const QUARTERS: usize = 4;

const MOST_NAMED: usize = 5;

/// A value with its time, its line and its series, twice over.
const FLOATS_A_CELL: usize = 24;

/// The columns that stand for periods.
struct Periods {
    columns: Vec<usize>,
    headings: Headings,
}

/// Some columns, and what each one's label says.
struct Headed<T> {
    columns: Vec<usize>,
    headings: Vec<T>,
}

enum Headings {
    /// Each column is one time, and a row is a series.
    Times(Vec<Time>),
    /// Each column is the month with this number, of the year in the row's column.
    Months { year: usize, months: Vec<u32> },
    /// Each column is a year, and the row's column has a month or a quarter of it.
    Years { month: usize, years: Vec<Time> },
    /// Each column is a time of day, on the row's date.
    Clocks { date: usize, clocks: Vec<NaiveTime> },
}

impl Sheet {
    /// The same table with a row a period and a column [`VALUE`], if it has a column a period.
    /// A table in which one of `targets` names a column stays as it is.
    pub(crate) fn lengthened(self, targets: &[String], options: &ReadOptions) -> Result<Self> {
        if !self.has_header || targets.iter().any(|target| self.find(target).is_some()) {
            return Ok(self);
        }
        match self.periods(options)? {
            Some(periods) => self.melt(&periods, options),
            None => Ok(self),
        }
    }

    fn periods(&self, options: &ReadOptions) -> Result<Option<Periods>> {
        let dated = self.headed(LEAST_PERIODS, |label| {
            is_date(label).then(|| label.to_owned())
        });
        // `2005/06` may be a month, but not beside `2006/07`.
        let dated = dated.filter(|dated| {
            dated
                .headings
                .iter()
                .any(|label| split_year(label).is_none())
        });
        if let Some(Headed {
            columns,
            headings: labels,
        }) = dated
        {
            let table = TypedTable {
                rows: labels.len(),
                columns: vec![Typed::words(labels.into_iter().map(Cow::from))],
                labels: vec!["the header".to_owned()],
                lines: None,
                zone: None,
            };
            let times = Self::of_typed(self.name.clone(), table).times(0, options)?;
            return Ok(Some(Periods {
                columns,
                headings: Headings::Times(times),
            }));
        }
        if let Some(Headed {
            columns,
            headings: times,
        }) = self.headed(LEAST_PERIODS, year_heading)
        {
            let headings = match self.month_column(columns[0]) {
                Some(month) => Headings::Years {
                    month,
                    years: times,
                },
                None => Headings::Times(times),
            };
            return Ok(Some(Periods { columns, headings }));
        }
        let Some(date) = self.named_date_column().or_else(|| self.bare_year_column()) else {
            return Ok(self.step_headings());
        };

        if self.holds_years(date)
            && let Some(Headed {
                columns,
                headings: months,
            }) = self
                .headed(12, month_number)
                .or_else(|| self.headed(QUARTERS, quarter_heading))
        {
            return Ok(Some(Periods {
                columns,
                headings: Headings::Months { year: date, months },
            }));
        }
        let clocks = self.headed(LEAST_STEPS, |label| {
            is_clock(label)
                .then(|| parse_clock(label))?
                .map(|clock| clock.time)
        });
        Ok(clocks.map(
            |Headed {
                 columns,
                 headings: clocks,
             }| Periods {
                columns,
                headings: Headings::Clocks { date, clocks },
            },
        ))
    }

    /// The columns of numbers whose labels `read` takes, and what it makes of them, if there are `least`.
    fn headed<T>(&self, least: usize, read: impl Fn(&str) -> Option<T>) -> Option<Headed<T>> {
        let headed = self
            .of_kind(Kind::Number)
            .filter_map(|column| Some((column, read(&self.labels[column])?)));
        let (columns, headings): (Vec<_>, Vec<_>) = headed.unzip();
        (columns.len() >= least).then_some(Headed { columns, headings })
    }

    /// One before `end` that names the months or quarters of a year, and at most a total besides.
    fn month_column(&self, end: usize) -> Option<usize> {
        (0..end).find(|&column| {
            let may_hold =
                self.kinds[column] == Kind::Text || self.find_any(&MONTH_NAMES) == Some(column);
            let names = self.groups(&[column]).names;
            let months = names.iter().filter_map(|name| part_of_year(name)).count();
            may_hold && months >= QUARTERS && months + 1 >= names.len()
        })
    }

    /// The month with which the years of a table of `headings` start.
    fn year_start(&self, headings: &Headings) -> YearStart {
        YearStart::of_each_year(&match headings {
            Headings::Months { months, .. } => months.clone(),
            Headings::Years { month, .. } => {
                let names = self.groups(&[*month]).names;
                names.iter().filter_map(|name| part_of_year(name)).collect()
            }
            Headings::Times(_) | Headings::Clocks { .. } => Vec::new(),
        })
    }

    fn holds_years(&self, column: usize) -> bool {
        self.sample_keys(column, 20)
            .iter()
            .filter(|cell| year_heading(cell).is_none())
            .count()
            <= 1
    }

    fn bare_year_column(&self) -> Option<usize> {
        self.find_any(&YEAR_NAMES)
            .or(Some(0)
                .filter(|&first| self.kinds[first] == Kind::Number && self.holds_years(first)))
    }

    /// Columns such as `d_1`, `d_2` and so on, beside a column of names.
    fn step_headings(&self) -> Option<Periods> {
        let last = &self.labels[self.of_kind(Kind::Number).last()?];
        let prefix = last.trim_end_matches(|c: char| c.is_ascii_digit());
        let Headed {
            columns,
            headings: numbers,
        } = self.headed(LEAST_STEPS, |label| {
            label.strip_prefix(prefix)?.parse::<i64>().ok()
        })?;
        let has_names = (0..self.kinds.len())
            .any(|column| self.kinds[column] == Kind::Text || names_series(&self.labels[column]));
        let counts_up = numbers
            .windows(2)
            .all(|pair| pair[0].abs_diff(pair[1]) == 1);
        let first = *numbers.iter().min()?;
        let times = numbers
            .iter()
            .map(|number| Time::step(number.saturating_sub(first) + 1))
            .collect();
        (has_names && counts_up).then_some(Periods {
            columns,
            headings: Headings::Times(times),
        })
    }

    fn melt(mut self, periods: &Periods, options: &ReadOptions) -> Result<Self> {
        limits::ensure_memory(
            self.len() * periods.columns.len() * FLOATS_A_CELL,
            "use a smaller file",
        )?;
        self.drop_rows_without_numbers(&periods.columns);
        let read = self.lenient_numbers(&periods.columns)?;
        let strays = read
            .iter()
            .zip(&periods.columns)
            .filter_map(|(own, &column)| Some((own.stray.as_ref()?, column)));
        if let Some((stray, column)) = strays.min_by_key(|(stray, _)| stray.line) {
            bail!(stray.message(&self.name, &self.labels[column]));
        }
        let days = match periods.headings {
            Headings::Clocks { date, .. } => self.times(date, options)?,
            _ => Vec::new(),
        };
        let start = self.year_start(&periods.headings);
        let month_in = |year: Time, month: u32| {
            start
                .date(LabelledMonth {
                    year: year.local().year(),
                    month,
                })
                .map(Time::date)
        };
        let time = |row: usize, at: usize| match &periods.headings {
            Headings::Times(times) => Some(times[at]),
            Headings::Months { year, months } => {
                month_in(year_heading(&self.key(row, *year))?, months[at])
            }
            Headings::Years { month, years } => {
                month_in(years[at], part_of_year(&self.key(row, *month))?)
            }
            Headings::Clocks { clocks, .. } => Some(Time::clock(
                days[row].local().date().and_time(clocks[at]),
                None,
            )),
        };
        let mut rows = Vec::new();
        let mut times = Vec::new();
        let mut values = Vec::new();
        let has_total = self.len() > 1
            && self
                .of_kind(Kind::Text)
                .any(|column| names_total(&self.text(self.len() - 1, column)));
        for row in 0..self.len() - usize::from(has_total) {
            for (at, own) in read
                .iter()
                .enumerate()
                .filter(|(_, own)| own.values[row].is_finite())
            {
                rows.push(row);
                times.push(time(row, at));
                values.push(own.values[row]);
            }
        }
        let ids = self.naming_columns(periods, options)?;
        let of_column = |&column: &usize| {
            let groups = self.groups(&[column]);
            Typed::Words {
                codes: rows.iter().map(|&row| groups.of_rows[row]).collect(),
                words: groups.names,
            }
        };
        let table = TypedTable {
            labels: ids
                .iter()
                .map(|&column| self.labels[column].clone())
                .chain(["date", VALUE].map(String::from))
                .collect(),
            columns: ids
                .iter()
                .map(of_column)
                .chain([
                    Typed::Times(Box::new(move |row| times[row])),
                    Typed::Reals(values.into()),
                ])
                .collect(),
            lines: Some(rows.iter().map(|&row| self.line(row) as u32).collect()),
            rows: rows.len(),
            zone: None,
        };
        let mut long = Self::of_typed(self.name.clone(), table);
        long.kinds[..ids.len()].fill(Kind::Text);
        let ends = [
            periods.columns[0],
            periods.columns[periods.columns.len() - 1],
        ]
        .map(|column| format!("`{}`", self.labels[column]));
        let total = has_total.then(|| {
            format!(
                "{}: left out the total on line {}",
                self.name,
                self.line(self.len() - 1)
            )
        });
        long.notes = self.notes;
        long.notes.extend(total);
        long.notes.push(format!(
            "{}: took its {} columns between {} as periods of `{VALUE}`",
            self.name,
            periods.columns.len(),
            list(ends, 2)
        ));
        Ok(Self {
            worksheet: self.worksheet,
            ..long
        })
    }

    /// Such as a repeated header, or a product that is `discontinued` in each of `columns`.
    fn drop_rows_without_numbers(&mut self, columns: &[usize]) {
        let keep = Vec::from_iter((0..self.len()).map(|row| self.has_number(row)));
        let has_text = |row: usize| columns.iter().any(|&at| !is_missing(&self.text(row, at)));
        let worded = (0..self.len()).filter(|&row| !keep[row] && has_text(row));
        let lines = list(worded.map(|row| self.line(row)), MOST_NAMED);
        if !lines.is_empty() {
            let note = format!("{}: left out line {lines}, which has no numbers", self.name);
            self.notes.push(note);
        }
        self.retain(&keep);
    }

    /// The columns that may say whose values a row holds.
    fn naming_columns(&self, periods: &Periods, options: &ReadOptions) -> Result<Vec<usize>> {
        if let Some(names) = &options.series {
            return names.iter().map(|name| self.column(name)).collect();
        }
        let time = match periods.headings {
            Headings::Times(_) => None,
            Headings::Months { year: column, .. }
            | Headings::Years { month: column, .. }
            | Headings::Clocks { date: column, .. } => Some(column),
        };
        // A number after the periods is a summary of them, such as their total.
        let is_code = |column: usize| column < periods.columns[0] && self.holds_codes(column);
        let may_name = |&column: &usize| {
            Some(column) != time && (self.kinds[column] == Kind::Text || is_code(column))
        };
        Ok((0..self.kinds.len()).filter(may_name).collect())
    }
}

/// R and some offices put a letter first, as in `X1980`.
fn year_heading(label: &str) -> Option<Time> {
    let label = label.trim_start_matches(['X', 'F', 'Y']);
    marked_year(label).or_else(|| split_year(label))
}

fn quarter_heading(label: &str) -> Option<u32> {
    quarter_start(label).filter(|_| label.starts_with(['Q', 'q']))
}

/// The month that a label names, or with which its quarter starts.
fn part_of_year(label: &str) -> Option<u32> {
    quarter_heading(label).or_else(|| month_number(label))
}

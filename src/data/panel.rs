//! The rows that models see: one or more series over the same columns, the target first.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::{Calendar, Role, Time};
use crate::digest::Digest;
use crate::words::matching;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Column {
    /// The name in the file's header.
    pub label: String,
    pub role: Role,
    /// How late a covariate's values are published, in ticks.
    pub delay: Option<i64>,
    /// Whether the label says whose price it is, which the role does not.
    pub has_ticker: bool,
}

impl Column {
    pub(crate) fn new(label: &str, role: Role) -> Self {
        Self {
            label: label.to_owned(),
            role,
            delay: None,
            has_ticker: false,
        }
    }

    /// The name that finds this column in any export of the same data.
    pub(crate) fn name(&self) -> &str {
        let of_role = self.role.name().filter(|_| !self.has_ticker);
        of_role.unwrap_or(&self.label)
    }

    /// The places of the columns that `name` may mean, by their label or their role.
    pub(crate) fn matching(columns: &[&Self], name: &str) -> Vec<usize> {
        let labels: Vec<&str> = columns.iter().map(|column| column.label.as_str()).collect();
        let role = Role::named(name).filter(|_| !name.contains(['(', '[']));
        matching(name, &labels, |at| Some(columns[at].role) == role)
    }
}

/// A stretch of one series. Rows outside the stretch cannot be reached through it, which is what
/// keeps a fit from seeing its test rows.
#[derive(Clone, Debug)]
pub(crate) struct Series {
    /// Empty for the only series of a plain file.
    pub name: Arc<str>,
    times: Arc<Vec<Time>>,
    columns: Arc<[Arc<Vec<f64>>]>,
    /// `None` where the target needed no cleaning.
    written: Option<Arc<Written>>,
    rows: Range<usize>,
}

/// A target before it was cleaned.
#[derive(Debug)]
struct Written {
    actuals: Vec<f64>,
    sound: Vec<f64>,
}

impl Written {
    fn new(actuals: Vec<f64>, target: &[f64]) -> Arc<Self> {
        let kept =
            |(&actual, &input): (&f64, &f64)| if actual == input { actual } else { f64::NAN };
        Arc::new(Self {
            sound: actuals.iter().zip(target).map(kept).collect(),
            actuals,
        })
    }
}

impl Series {
    /// `actuals` are the target as it was written, if that is not the first of `columns`.
    pub(crate) fn new(
        name: &str,
        times: Vec<Time>,
        columns: Vec<Vec<f64>>,
        actuals: Option<Vec<f64>>,
    ) -> Self {
        let written = actuals.map(|actuals| Written::new(actuals, &columns[0]));
        Self {
            name: name.into(),
            rows: 0..times.len(),
            times: times.into(),
            columns: columns.into_iter().map(Arc::from).collect(),
            written,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(crate) fn times(&self) -> &[Time] {
        &self.times[self.rows.clone()]
    }

    /// A feature is NaN before its first value, and nowhere else.
    pub(crate) fn column(&self, index: usize) -> &[f64] {
        &self.columns[index][self.rows.clone()]
    }

    /// A known column from the first of these rows on, through all later ones and into the future.
    /// NaN where it has no value.
    pub(crate) fn known(&self, index: usize) -> &[f64] {
        &self.columns[index][self.rows.start..]
    }

    /// The times of these rows and of all later ones, without end.
    pub(crate) fn times_onward(&self, calendar: &Calendar) -> impl Iterator<Item = Time> {
        let future = self
            .times
            .last()
            .into_iter()
            .flat_map(|&last| calendar.following(last));
        self.times[self.rows.start..].iter().copied().chain(future)
    }

    /// The target as an input: with its gaps filled, and its spikes tamed.
    pub(crate) fn target(&self) -> &[f64] {
        self.column(0)
    }

    /// The target as it was written, which is what gets scored. NaN in a gap.
    pub(crate) fn actuals(&self) -> &[f64] {
        self.written
            .as_ref()
            .map_or(self.target(), |written| &written.actuals[self.rows.clone()])
    }

    /// The target as it was written, with only its gaps filled.
    pub(crate) fn filled_actuals(&self) -> Vec<f64> {
        let pairs = self.actuals().iter().zip(self.target());
        pairs
            .map(|(&actual, &filled)| if actual.is_nan() { filled } else { actual })
            .collect()
    }

    /// The target to train on and to take scales from. NaN in a gap, and at a spike.
    pub(crate) fn sound(&self) -> &[f64] {
        self.written
            .as_ref()
            .map_or(self.target(), |written| &written.sound[self.rows.clone()])
    }

    /// The number of rows up to and including a time of another file.
    pub(crate) fn rows_until_beside(&self, time: Time) -> usize {
        self.times()
            .partition_point(|&own| own.ticks_beside(time) <= time.ticks_beside(own))
    }

    /// The row at a time of another file.
    pub(crate) fn row_at(&self, time: Time) -> Option<usize> {
        let row = self.rows_until_beside(time).checked_sub(1)?;
        let own = self.times()[row];
        (own.ticks_beside(time) == time.ticks_beside(own)).then_some(row)
    }

    /// The number of rows up to and including `time`.
    pub(crate) fn rows_until(&self, time: Time) -> usize {
        self.times().partition_point(|&own| own <= time)
    }

    /// The first row on which all of `columns` have a value.
    pub(crate) fn first_complete(&self, columns: &[usize]) -> usize {
        columns
            .iter()
            .map(|&index| self.column(index).partition_point(|value| value.is_nan()))
            .max()
            .unwrap_or(0)
    }

    pub(crate) fn slice(&self, rows: Range<usize>) -> Self {
        assert!(
            rows.start <= rows.end && rows.end <= self.len(),
            "a slice cannot reach past its series"
        );
        Self {
            rows: self.rows.start + rows.start..self.rows.start + rows.end,
            ..self.clone()
        }
    }

    /// Its last `rows` rows, or all if it has fewer.
    pub(crate) fn latest(&self, rows: usize) -> Self {
        self.slice(self.len().saturating_sub(rows)..self.len())
    }

    pub(crate) fn is_never_negative(&self) -> bool {
        !self.actuals().iter().any(|&value| value < 0.0)
    }

    /// With one more column, which has a value for each of these rows.
    pub(super) fn with_column(&self, values: Vec<f64>) -> Self {
        let added = Arc::new(self.padded(values));
        Self {
            columns: self.columns.iter().cloned().chain([added]).collect(),
            ..self.clone()
        }
    }

    /// With another target on these rows. `actuals` are as in [`Self::new`].
    pub(super) fn with_first_column(&self, target: Vec<f64>, actuals: Option<Vec<f64>>) -> Self {
        let target = self.padded(target);
        let others = self.columns[1..].iter().cloned();
        Self {
            written: actuals.map(|actuals| Written::new(self.padded(actuals), &target)),
            columns: std::iter::once(Arc::new(target)).chain(others).collect(),
            ..self.clone()
        }
    }

    /// The values of these rows, at their places in a whole column.
    fn padded(&self, mut values: Vec<f64>) -> Vec<f64> {
        values.splice(0..0, std::iter::repeat_n(f64::NAN, self.rows.start));
        values
    }

    /// Identifies the times and the values of `columns`.
    pub(crate) fn digest(&self, columns: &[usize]) -> String {
        let mut digest = Digest::default();
        digest.add(
            &self
                .times()
                .iter()
                .flat_map(|time| time.ticks().to_le_bytes())
                .collect::<Vec<_>>(),
        );
        for &index in columns {
            let values = if index == 0 {
                self.actuals()
            } else {
                self.column(index)
            };
            digest.add(
                &values
                    .iter()
                    .flat_map(|value| value.to_le_bytes())
                    .collect::<Vec<_>>(),
            );
        }
        digest.finish()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Panel {
    pub columns: Arc<[Column]>,
    /// The columns that a model takes when its `features` are omitted.
    pub default_features: Arc<[usize]>,
    pub series: Vec<Series>,
    pub calendar: Arc<Calendar>,
    /// Whether the targets are a market's prices or volumes, whose spikes are real.
    pub is_market: bool,
}

impl Panel {
    pub(crate) fn position(&self, name: &str) -> Result<usize> {
        let exact = self.columns.iter().position(|column| column.label == name);
        let found = exact.or_else(|| {
            Column::matching(&Vec::from_iter(&*self.columns), name)
                .first()
                .copied()
        });
        found.with_context(|| format!("the data has no column `{name}`"))
    }

    pub(crate) fn positions<'a>(
        &self,
        names: impl IntoIterator<Item = &'a String>,
    ) -> Result<Vec<usize>> {
        names.into_iter().map(|name| self.position(name)).collect()
    }

    /// Of all its series.
    pub(crate) fn rows(&self) -> usize {
        self.series.iter().map(Series::len).sum()
    }

    pub(crate) fn with_role(&self, role: Role) -> Option<usize> {
        self.columns.iter().position(|column| column.role == role)
    }

    /// The columns whose future is known.
    pub(crate) fn known(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.columns.len()).filter(|&column| self.columns[column].role.is_known())
    }

    /// The known columns whose future the user must give.
    pub(crate) fn planned(&self) -> impl Iterator<Item = usize> + Clone {
        self.known()
            .filter(|&column| self.columns[column].role != Role::Holidays)
    }

    /// For each series, the periods by which it ends before the last to end.
    pub(crate) fn lags(&self) -> Vec<usize> {
        let end = |series: &Series| series.times().last().copied();
        let last = self.series.iter().filter_map(end).max();
        let lag = |series| {
            end(series).zip(last).map_or(usize::MAX, |(own, last)| {
                self.calendar.periods_between(own, last).max(0) as usize
            })
        };
        self.series.iter().map(lag).collect()
    }

    pub(crate) fn with_series(&self, series: Vec<Series>) -> Self {
        Self {
            columns: self.columns.clone(),
            default_features: self.default_features.clone(),
            series,
            calendar: self.calendar.clone(),
            is_market: self.is_market,
        }
    }

    /// Whether the target is named as a market's price is. A lone high or low may be a temperature.
    pub(crate) fn is_price(&self) -> bool {
        self.columns[0].role.is_price() && self.columns.iter().any(|column| column.role.is_traded())
    }

    /// A panel of that series alone.
    pub(crate) fn only(&self, series: &Series) -> Self {
        self.with_series(vec![series.clone()])
    }

    /// Without the series that have no rows.
    pub(crate) fn without_empty(mut self) -> Self {
        self.series.retain(|series| series.len() > 0);
        self
    }

    /// Each series cut to the rows that `rows` gives for its index.
    pub(crate) fn slice(&self, rows: impl Fn(usize) -> Range<usize>) -> Self {
        self.with_series(
            self.series
                .iter()
                .enumerate()
                .map(|(index, series)| series.slice(rows(index)))
                .collect(),
        )
    }

    /// The name under which a series appears in results.
    pub(crate) fn label(&self, series: usize) -> &str {
        Some(&*self.series[series].name)
            .filter(|name| !name.is_empty())
            .unwrap_or(&self.columns[0].label)
    }

    /// The series by their [`Self::label`].
    pub(crate) fn by_label(&self) -> HashMap<&str, &Series> {
        self.series
            .iter()
            .enumerate()
            .map(|(index, series)| (self.label(index), series))
            .collect()
    }

    pub(crate) fn median_len(&self) -> usize {
        crate::statistics::quantile(
            self.series
                .iter()
                .map(|series| series.len() as f64)
                .collect(),
            0.5,
        ) as usize
    }

    /// Identifies every series' name, times and values of `columns`.
    pub(crate) fn digest(&self, columns: &[usize]) -> String {
        let mut digest = Digest::default();
        for series in &self.series {
            digest.add(series.name.as_bytes());
            digest.add(series.digest(columns).as_bytes());
        }
        digest.finish()
    }
}

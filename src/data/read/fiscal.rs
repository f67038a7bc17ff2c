//! Months under a year that need not start in January.

use chrono::NaiveDate;

/// As a table labels it: March 2020 may stand under 2019, or under 2019/20.
#[derive(Clone, Copy)]
pub(super) struct LabelledMonth {
    pub year: i32,
    pub month: u32,
}

/// The month with which a table's years start.
#[derive(Clone, Copy)]
pub(super) struct YearStart(u32);

impl YearStart {
    /// From months in the table's order, oldest or newest first. It is January unless the label
    /// stays from a December to a January, and changes between two other months.
    pub(super) fn of(months: &[LabelledMonth]) -> Self {
        let neighbours = months
            .windows(2)
            .flat_map(|pair| [[pair[0], pair[1]], [pair[1], pair[0]]]);
        let mut consecutive =
            neighbours.filter(|[earlier, later]| earlier.month % 12 + 1 == later.month);
        let spans_new_year = consecutive
            .clone()
            .any(|[earlier, later]| later.month == 1 && earlier.year == later.year);
        let change =
            consecutive.find(|[earlier, later]| earlier.year.checked_add(1) == Some(later.year));
        Self(
            change
                .filter(|_| spans_new_year)
                .map_or(1, |[_, later]| later.month),
        )
    }

    /// From the months that each year of a wide table has.
    pub(super) fn of_each_year(months: &[u32]) -> Self {
        let of_year = |year| {
            months
                .iter()
                .map(move |&month| LabelledMonth { year, month })
        };
        Self::of(&Vec::from_iter(of_year(0).chain(of_year(1))))
    }

    /// A year is named after its first month.
    pub(super) fn date(self, LabelledMonth { year, month }: LabelledMonth) -> Option<NaiveDate> {
        NaiveDate::from_ymd_opt(year.checked_add(i32::from(month < self.0))?, month, 1)
    }
}

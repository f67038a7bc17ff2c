//! Which columns an experiment loads.

use anyhow::{Result, bail, ensure};
use chrono::Datelike;

use super::read::VALUE;
use super::{Column, Covariate, DAY, Role, Table, Time};
use crate::words::plain;

/// A feature that says where in a cycle of the calendar a row falls, from 0 to 1.
#[derive(Clone, Copy)]
pub(super) struct CalendarFeature {
    pub name: &'static str,
    pub phase: fn(Time) -> f64,
}

const CALENDAR_FEATURES: [CalendarFeature; 3] = [
    CalendarFeature {
        name: "weekday",
        phase: |time| f64::from(time.local().weekday().num_days_from_monday()) / 7.0,
    },
    CalendarFeature {
        name: "hour",
        phase: |time| time.local_ticks().rem_euclid(DAY) as f64 / DAY as f64,
    },
    CalendarFeature {
        name: "month",
        phase: |time| f64::from(time.local().month0()) / 12.0,
    },
];

pub(super) struct Selection {
    /// Several make a series each.
    pub targets: Vec<Column>,
    /// The file's other columns. The first `defaults` of them are features unless a model names its own.
    pub others: Vec<Column>,
    pub defaults: usize,
    pub calendar: Vec<CalendarFeature>,
    /// The file's columns whose future is known.
    pub known: Vec<Column>,
}

impl Selection {
    /// The targets, the prices beside a price, and `features`.
    pub(super) fn of(
        table: &Table,
        targets: Vec<Column>,
        features: &[String],
        covariates: &[Covariate],
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let others = match &targets[..] {
            [target] if target.role.is_price() => prices_beside(table, target, warnings),
            _ => Vec::new(),
        };
        let mut selection = Self {
            defaults: others.len(),
            targets,
            others,
            calendar: Vec::new(),
            known: table
                .columns
                .iter()
                .map(|numbers| numbers.column.clone())
                .filter(|column| column.role.is_known())
                .collect(),
        };
        if let Some(target) = selection
            .targets
            .iter()
            .find(|target| target.role.is_known())
        {
            bail!(
                "`{}` is the target, so it cannot be known in advance\n\
                 help: leave it out of `data.known` (--known), or name another target",
                target.label
            );
        }
        for Covariate { name, .. } in covariates {
            ensure!(
                !table.has(name),
                "covariate `{name}` has the name of a column of {}\nhelp: rename the covariate",
                table.name
            );
        }
        let target = selection.target();
        let is_there = |name: &&String| {
            plain(name) == plain(&target.label)
                || covariates
                    .iter()
                    .any(|covariate| plain(&covariate.name) == plain(name))
        };
        for name in features.iter().filter(|name| !is_there(name)) {
            match CALENDAR_FEATURES
                .into_iter()
                .find(|feature| feature.name == plain(name) && !table.has(name))
            {
                Some(feature)
                    if selection
                        .calendar
                        .iter()
                        .any(|known| known.name == feature.name) => {}
                Some(feature) => selection.calendar.push(feature),
                None => {
                    let column = &table.column(name)?.column;
                    if *column != target
                        && !column.role.is_known()
                        && !selection.others.contains(column)
                    {
                        selection.others.push(column.clone());
                    }
                }
            }
        }
        Ok(selection)
    }

    /// A high or a low is a price only beside an open or a close, so those stay for it.
    pub(super) fn retain_others(&mut self, is_wanted: impl Fn(&Column) -> bool) {
        if self.target().role.is_traded() {
            self.defaults = self.others[..self.defaults]
                .iter()
                .filter(|column| is_wanted(column))
                .count();
            self.others.retain(is_wanted);
        }
    }

    /// The panel's first column.
    pub(super) fn target(&self) -> Column {
        match &self.targets[..] {
            [target] => target.clone(),
            _ => Column::new(VALUE, Role::Other),
        }
    }
}

fn prices_beside(table: &Table, target: &Column, warnings: &mut Vec<String>) -> Vec<Column> {
    let prices = Role::PRICES
        .into_iter()
        .filter(|&role| role != target.role)
        .filter_map(|role| table.with_role(role));
    let prices = prices.filter(|numbers| numbers.values.iter().any(|value| value.abs() > 0.0));
    let mut prices: Vec<Column> = prices.map(|numbers| numbers.column.clone()).collect();
    if target.role.is_traded()
        && prices.iter().any(|column| !column.role.is_traded())
        && table.bars_run_ahead()
    {
        prices.retain(|column| column.role.is_traded());
        warnings.push(format!(
            "{}: its open and close are one quote, so its high and low run up to the next row's; \
             they would give it away, and are no default features",
            table.name
        ));
    }
    prices
}

//! A table of forecasts beside their actuals, as this program or another wrote it.

use anyhow::{Context, Result, bail, ensure};

use super::columns::{FileModel, bare_bounds, models, unquoted};
use super::{ForecastTable, ModelColumn, Row};
use crate::data::{ReadOptions, Sheet, Source, Spacing, Time};
use crate::limits;

/// A row's origin is the date before its own, unless the file has origins. Its last value and its
/// scale are unknown.
pub(crate) struct ForecastFile {
    pub table: ForecastTable,
    pub has_origins: bool,
    /// The labels of the bounds that state no level, and so cannot be scored.
    pub bare_bounds: Vec<String>,
}

/// The columns that say which row was forecast, and from when.
struct Keys {
    names: Vec<String>,
    series: Vec<u32>,
    origins: Option<Vec<Time>>,
    dates: Vec<Time>,
    steps: Option<Vec<f64>>,
    /// Their places in the sheet.
    columns: Vec<usize>,
}

impl ForecastFile {
    pub(crate) fn read(source: &Source, options: &ReadOptions) -> Result<Self> {
        let sheet = Sheet::open(source, options)?;
        let actual = sheet
            .find_any(&["actual", "y", "actuals", "observed", "y_true"])
            .with_context(|| {
                format!(
                    "{} has no column `actual` or `y`\n\
                     help: the file needs a date, the actual values and a column a model",
                    sheet.name
                )
            })?;
        Self::of_sheet(sheet, Some(actual), options)
    }

    /// A `forecast.csv`, whose actuals are not known yet.
    pub(crate) fn read_issued(source: &Source, options: &ReadOptions) -> Result<ForecastTable> {
        Ok(Self::of_sheet(Sheet::open(source, options)?, None, options)?.table)
    }

    fn of_sheet(mut sheet: Sheet, actual: Option<usize>, options: &ReadOptions) -> Result<Self> {
        let keys = Keys::read(&mut sheet, options)?;
        let actuals = actual.map(|column| sheet.numbers(column)).transpose()?;
        // What we issued has levels, whatever its models are called.
        let bare = actual.map_or_default(|_| bare_bounds(&sheet));
        let models = models(
            &sheet,
            &[&keys.columns[..], actual.as_slice(), &bare].concat(),
        )?;
        let target = match &keys.names[..] {
            [name] if !name.is_empty() => name,
            _ => actual.map_or("", |column| &sheet.labels[column]),
        };
        let column = |model: &FileModel| ModelColumn::new(&model.name, false, &model.levels);
        let mut table =
            ForecastTable::new(&sheet.name, target, models.iter().map(column).collect());

        let mut order = Vec::from_iter(0..sheet.len());
        order.sort_by_key(|&row| keys.of(row));
        let gap = keys.spacing(&order).ticks();
        let mut before = None;
        for index in order {
            let earlier =
                before.filter(|&before: &usize| keys.series[before] == keys.series[index]);
            let row = keys.row(
                &sheet,
                index,
                earlier,
                table.rows.last().map_or(0, |row| row.step),
                gap,
            )?;
            let name =
                Some(&keys.names[keys.series[index] as usize]).filter(|name| !name.is_empty());
            let forecasts = models.iter().map(|model| Some(model.forecasts.get(index)));
            table.push(
                name.map_or(target, String::as_str),
                Row {
                    actual: actuals.as_ref().map_or(f64::NAN, |actuals| actuals[index]),
                    ..row
                },
                forecasts,
            );
            before = Some(index);
        }
        Ok(Self {
            table,
            has_origins: keys.origins.is_some(),
            bare_bounds: bare.iter().map(|&at| sheet.labels[at].clone()).collect(),
        })
    }
}

impl Keys {
    fn read(sheet: &mut Sheet, options: &ReadOptions) -> Result<Self> {
        let date = options.date.clone().or_else(|| {
            sheet
                .find_any(&["date", "ds"])
                .map(|at| sheet.labels[at].clone())
        });
        let mut timeline = sheet.timeline(&ReadOptions {
            date,
            ..options.clone()
        })?;
        ensure!(!timeline.times.is_empty(), "{} has no rows", sheet.name);
        let ids: Vec<usize> = match &options.series {
            Some(names) => names
                .iter()
                .map(|name| sheet.column(name))
                .collect::<Result<_>>()?,
            None => Vec::from_iter(sheet.find_any(&["series", "unique_id", "item_id"])),
        };
        let origin = sheet.find_any(&["origin", "cutoff"]);
        let step = sheet
            .find("step")
            .filter(|at| !timeline.columns.contains(at));
        // The dates and the origins take one form together, so that they compare.
        timeline.times.extend(
            origin
                .map(|at| sheet.times(at, options))
                .transpose()?
                .into_iter()
                .flatten(),
        );
        timeline.set_clock(options.timezone);
        let first = timeline.times[0];
        let origins: Vec<Time> = timeline
            .times
            .split_off(sheet.len())
            .into_iter()
            .map(|time| time.like(first))
            .collect();
        let groups = sheet.groups(&ids);
        Ok(Self {
            names: groups
                .names
                .iter()
                .map(|name| unquoted(name).to_owned())
                .collect(),
            series: groups.of_rows,
            origins: origin.map(|_| origins),
            steps: step
                .filter(|_| origin.is_some())
                .map(|at| sheet.numbers(at))
                .transpose()?,
            columns: [origin, step, sheet.find("fold")]
                .into_iter()
                .flatten()
                .chain(ids)
                .chain(timeline.columns)
                .collect(),
            dates: timeline.times,
        })
    }

    /// What rows are sorted by.
    fn of(&self, row: usize) -> impl Ord + use<> {
        (self.series[row], self.origin(row), self.dates[row])
    }

    fn origin(&self, row: usize) -> Option<Time> {
        self.origins.as_ref().map(|origins| origins[row])
    }

    /// Of the first series' dates.
    fn spacing(&self, order: &[usize]) -> Spacing {
        let first = order
            .iter()
            .take_while(|&&row| self.series[row] == self.series[order[0]]);
        Spacing::of([&first.map(|&row| self.dates[row]).collect::<Vec<_>>()[..]])
    }

    /// `earlier` is the series' row before this one, and had the step `last_step`.
    fn row(
        &self,
        sheet: &Sheet,
        index: usize,
        earlier: Option<usize>,
        last_step: usize,
        gap: i64,
    ) -> Result<Row> {
        let name = &sheet.name;
        let line = sheet.line(index);
        let date = self.dates[index];
        let origin = self.origin(index);
        if let Some(earlier) = earlier.filter(|&earlier| self.of(earlier) == self.of(index)) {
            bail!(
                "{name}: lines {} and {line} both forecast {date}\n\
                 help: remove one, name the series' id column with --series, or add an `origin` \
                 column",
                sheet.line(earlier)
            );
        }
        ensure!(
            origin.is_none_or(|origin| origin < date),
            "{name}, line {line}: the origin is not before the date"
        );
        let goes_on =
            origin.is_some() && earlier.is_some_and(|earlier| self.origin(earlier) == origin);
        let counted = if goes_on { last_step + 1 } else { 1 };
        let step = self
            .steps
            .as_ref()
            .map_or(0, |steps| steps[index] as usize)
            .max(counted);
        ensure!(
            step <= limits::HORIZON,
            "{name}, line {line}: the horizon is past the limit of {}",
            limits::HORIZON
        );
        Ok(Row {
            series: 0,
            fold: 0,
            origin: origin
                .or(earlier.map(|earlier| self.dates[earlier]))
                .unwrap_or(date.shifted(-gap)),
            date,
            step,
            actual: f64::NAN,
            last: f64::NAN,
            scale: f64::NAN,
        })
    }
}

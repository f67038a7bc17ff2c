//! From files to the panel that an experiment runs on.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;

use super::calendar::Calendar;
use super::covariate::End;
use super::features::Selection;
use super::holidays::{HolidaySource, Holidays};
use super::observed::{File, observed_rows};
use super::prepare::{Cleaning, Layout, Rows, Situation};
use super::read::Part;
use super::table::Numbers;
use super::{
    Column, Covariate, Gathering, Missing, Panel, ReadOptions, Role, Series, Source, Table,
};
use crate::statistics::any;
use crate::words::{count, list, plain};
use crate::{parallel, sorting};

/// Warnings on the files of a glob that are given; the rest are counted.
const MOST_WARNINGS: usize = 8;

#[derive(Clone, Debug)]
pub(crate) struct DataSpec {
    /// A file, or a glob with a file a series.
    pub source: Source,
    /// None leaves the choice to the table. Several are the series of a panel.
    pub targets: Vec<String>,
    /// Shortest first.
    pub seasons: Vec<usize>,
    pub read: ReadOptions,
    pub gathering: Option<Gathering>,
    pub missing: Option<Missing>,
    pub covariates: Vec<Covariate>,
    pub holidays: Vec<HolidaySource>,
}

#[derive(Clone)]
pub(crate) struct Dataset {
    /// The data file's name.
    pub name: String,
    pub panel: Panel,
    pub missing: Missing,
    pub cleaning: Cleaning,
    /// What was chosen or assumed.
    pub notes: Vec<String>,
    /// What was suspect, filled or left out.
    pub warnings: Vec<String>,
    /// By covariate.
    pub covariate_ends: IndexMap<String, End>,
    /// By series: its value in each column that totals go by.
    pub groups: HashMap<String, Vec<String>>,
}

impl Dataset {
    /// All that was assumed, cleaned or left out.
    pub(crate) fn said(&self) -> Vec<String> {
        [&self.notes[..], &self.warnings].concat()
    }
}

impl DataSpec {
    pub(crate) fn new(source: Source, read: ReadOptions) -> Self {
        Self {
            source,
            read,
            targets: Vec::new(),
            seasons: Vec::new(),
            gathering: None,
            missing: None,
            covariates: Vec::new(),
            holidays: Vec::new(),
        }
    }

    /// The shortest declared season, which MASE is scaled over.
    pub(crate) fn season(&self) -> Option<usize> {
        self.seasons.first().copied()
    }

    /// Loads the target, the prices beside it, the covariates and any further `features`.
    pub(crate) fn load(&self, features: &[String]) -> Result<Dataset> {
        self.assemble(&self.read_files()?, features)
    }

    /// The files that it names.
    pub(crate) fn inputs(&self) -> Vec<PathBuf> {
        let covariates = self
            .covariates
            .iter()
            .map(|covariate| covariate.path.as_path());
        let others = covariates.chain(self.holidays.iter().filter_map(HolidaySource::path));
        self.source
            .paths()
            .into_iter()
            .chain(others.map(Path::to_owned))
            .collect()
    }

    /// At least one.
    pub(crate) fn read_files(&self) -> Result<Vec<File>> {
        let read = |Part { stem, source }| {
            Ok(File {
                stem,
                table: Table::read(&source, &self.read, &self.targets, self.gathering)?,
            })
        };
        parallel::try_map(self.source.parts()?, read)
    }

    pub(crate) fn targets_in<'a>(
        &self,
        table: &'a Table,
        notes: &mut Vec<String>,
    ) -> Result<Vec<&'a Numbers>> {
        if self.targets.is_empty() {
            return Ok(vec![table.target(None, notes)?]);
        }
        // A comma separates names, unless it is part of one.
        let names = self
            .targets
            .iter()
            .flat_map(|name| name.split(|c| c == ',' && !table.has(name)));
        names.map(|name| table.column(name)).collect()
    }

    pub(crate) fn assemble(&self, files: &[File], features: &[String]) -> Result<Dataset> {
        self.assemble_with(files, features, |_| true)
    }

    /// To describe the target: without the other columns that have nothing to be said of them.
    pub(crate) fn assemble_lean(&self, files: &[File]) -> Result<Dataset> {
        // A zero may stand for a missing price.
        let may_be_gap = |value: f64| value.is_nan() || value == 0.0;
        let has_gaps = |table: &Table, column: &Column| {
            let numbers = table.column(column.name());
            numbers.map_or(true, |numbers| any(&numbers.values, may_be_gap))
        };
        self.assemble_with(files, &[], |column| {
            files.iter().any(|file| has_gaps(&file.table, column))
        })
    }

    fn assemble_with(
        &self,
        files: &[File],
        features: &[String],
        is_wanted: impl Fn(&Column) -> bool,
    ) -> Result<Dataset> {
        let name = self.source.name();
        let first = &files[0].table;
        let mut notes = first.notes.clone();
        let mut warnings = Vec::new();
        for name in &self.read.known {
            if !self
                .covariates
                .iter()
                .any(|covariate| plain(&covariate.name) == plain(name))
            {
                first.column(name)?;
            }
        }
        let targets = self
            .targets_in(first, &mut notes)?
            .into_iter()
            .map(|numbers| numbers.column.clone());
        let mut selection = Selection::of(
            first,
            targets.collect(),
            features,
            &self.covariates,
            &mut warnings,
        )?;
        selection.retain_others(is_wanted);
        let rows = self.series_of(files, &selection, &mut notes, &mut warnings)?;

        let is_market = first.has_prices()
            && selection
                .targets
                .iter()
                .all(|target| target.role != Role::Other);
        let situation = Situation {
            name: &name,
            is_market,
            missing: self.missing,
            every: self.gathering.and_then(|gathering| gathering.every),
            zone: first.zone,
            has_declared_season: !self.seasons.is_empty(),
        };
        let mut layout = Layout::decide(&rows, &situation)?;
        warnings.extend(self.observe_holidays(&mut layout, &rows)?);
        let mut cleaning = Cleaning::default();
        let mut rows: Vec<Rows> = rows
            .into_iter()
            .map(|own| layout.place(own, &mut cleaning))
            .collect();
        rows.retain(|own| !own.times.is_empty());

        let mut columns = [vec![selection.target()], selection.others.clone()].concat();
        let covariates = columns.len()..columns.len() + self.covariates.len();
        let covariate_ends =
            self.join_covariates(&mut rows, &mut columns, &layout, &mut notes, &mut warnings)?;
        lay_calendar_features(&mut rows, &mut columns, &selection, &name)?;
        lay_known(&mut rows, &mut columns, &selection, &layout.calendar);
        let groups = rows
            .iter_mut()
            .filter(|own| !own.groups.is_empty())
            .map(|own| (own.name.clone(), std::mem::take(&mut own.groups)))
            .collect();
        let past_covariates = covariates.filter(|&column| !columns[column].role.is_known());
        let mut panel = Panel {
            series: self.cleaned(rows, &columns, &layout, is_market, &mut cleaning),
            default_features: (0..=selection.defaults).chain(past_covariates).collect(),
            columns: columns.into(),
            calendar: layout.calendar.clone(),
            is_market,
        };
        if let Some(holidays) = layout.calendar.holidays.clone() {
            panel = panel.with_holidays(holidays);
        }
        warnings.extend(layout.warnings(&name, &cleaning, panel.known().next().is_some()));
        warnings.extend(panel.warning_on_absent_holidays());
        notes.extend(note_on_known(&panel));
        Ok(Dataset {
            name,
            panel,
            missing: layout.missing,
            cleaning,
            notes,
            warnings,
            covariate_ends,
            groups,
        })
    }

    /// Returns a warning if the holidays do not suit the rows.
    fn observe_holidays(&self, layout: &mut Layout, rows: &[Rows]) -> Result<Option<String>> {
        if self.holidays.is_empty() {
            return Ok(None);
        }
        let times = &rows[0].times;
        ensure!(
            !times[0].is_step(),
            "holidays need dates, and the rows of {} are only numbered",
            self.source.name()
        );
        let holidays = Holidays::load(&self.holidays, &self.read)?;
        let end = layout.calendar.days_of(times[times.len() - 1]).end;
        let warning = holidays.warning(times[0].local().date()..end);
        layout.observe(holidays, rows);
        Ok(warning)
    }

    /// Every file's series, in an order that does not depend on that of the rows.
    fn series_of(
        &self,
        files: &[File],
        selection: &Selection,
        notes: &mut Vec<String>,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Rows>> {
        let mut series = Vec::new();
        for file in files {
            series.extend(observed_rows(file, selection, notes, warnings)?);
        }
        if files.len() > 1 && warnings.len() > MOST_WARNINGS {
            let more = warnings.split_off(MOST_WARNINGS).len();
            warnings.push(format!("{} like these", count(more, "more warning")));
        }
        // H2 comes before H10.
        sorting::by_key(&mut series, |own| {
            (
                own.name.trim_end_matches(char::is_numeric).to_owned(),
                own.name.len(),
                own.name.clone(),
            )
        });
        if let Some(pair) = series.windows(2).find(|pair| pair[0].name == pair[1].name) {
            bail!(
                "{}: two series are named `{}`",
                self.source.name(),
                pair[0].name
            );
        }
        ensure!(
            !series.is_empty(),
            "{}: the target has no values but zeros",
            self.source.name()
        );
        let numbered = series.iter().filter(|own| own.times[0].is_step()).count();
        ensure!(
            numbered == 0 || numbered == series.len(),
            "some files of {} have dates and others do not",
            self.source.name()
        );
        Ok(series)
    }

    fn join_covariates(
        &self,
        rows: &mut [Rows],
        columns: &mut Vec<Column>,
        layout: &Layout,
        notes: &mut Vec<String>,
        warnings: &mut Vec<String>,
    ) -> Result<IndexMap<String, End>> {
        let mut ends = IndexMap::new();
        for covariate in &self.covariates {
            let about = || format!("covariate `{}`", covariate.name);
            let file = covariate.read(notes, warnings).with_context(about)?;
            let mut latest = None;
            for own in rows.iter_mut() {
                let joined = file
                    .of(&own.name)
                    .and_then(|observations| observations.laid_on(&own.times, &layout.calendar))
                    .with_context(about)?;
                own.columns.push(joined.values);
                latest = latest.max(joined.end);
            }
            let latest = latest
                .with_context(|| format!("{} starts after all of the target's rows", about()))?;
            if !covariate.is_known {
                ends.insert(covariate.name.clone(), latest);
            }
            columns.push(Column {
                delay: Some(covariate.delay),
                ..Column::new(&covariate.name, file.role)
            });
        }
        Ok(ends)
    }

    fn cleaned(
        &self,
        rows: Vec<Rows>,
        columns: &[Column],
        layout: &Layout,
        is_market: bool,
        cleaning: &mut Cleaning,
    ) -> Vec<Series> {
        let cycles = layout.cycles(&self.seasons);
        let clean = |own: Rows| {
            let mut done = Cleaning::default();
            (
                own.into_series(columns, &cycles, is_market, &mut done),
                done,
            )
        };
        let (series, each): (Vec<Series>, Vec<Cleaning>) =
            parallel::map(rows, clean).into_iter().unzip();
        each.into_iter().for_each(|done| cleaning.join(done));
        series
    }
}

/// Adds features such as the weekday. `name` is the data's.
fn lay_calendar_features(
    rows: &mut [Rows],
    columns: &mut Vec<Column>,
    selection: &Selection,
    name: &str,
) -> Result<()> {
    for feature in &selection.calendar {
        ensure!(
            !rows[0].times[0].is_step(),
            "the feature `{}` needs dates, and the rows of {name} are only numbered",
            feature.name
        );
        for own in &mut *rows {
            let phases = own.times.iter().copied().map(feature.phase);
            own.columns.push(phases.collect());
        }
        columns.push(Column::new(feature.name, Role::Calendar));
    }
    Ok(())
}

/// Adds the file's known columns.
fn lay_known(
    rows: &mut [Rows],
    columns: &mut Vec<Column>,
    selection: &Selection,
    calendar: &Calendar,
) {
    columns.extend(selection.known.iter().cloned());

    parallel::for_each(rows, |own| {
        let schedules = std::mem::take(&mut own.schedules);
        own.columns.extend(
            schedules
                .iter()
                .map(|schedule| schedule.laid_on(&own.times, calendar)),
        );
    });
}

fn note_on_known(panel: &Panel) -> Option<String> {
    let columns = panel.planned().map(|column| &panel.columns[column]);
    let names = list(
        columns.map(|column| format!("`{}`", column.label)),
        MOST_WARNINGS,
    );
    (!names.is_empty()).then(|| {
        format!(
            "every test takes the later values of {names} as known; if yours are themselves \
             forecasts, expect larger errors"
        )
    })
}

//! Scoring the forecasts that were issued against the rows that have arrived since.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Result, bail};
use indexmap::{IndexMap, IndexSet};

use super::folder::Folder;
use super::log::{self, Issue};
use super::setup::Experiment;
use crate::data::{Series, Time};
use crate::forecast::{ForecastTable, Levels, ModelColumn, Row};
use crate::report::Evaluation;
use crate::scoring::{AgainstTest, Losses, Scores, TestLoss, TestOptions, mase_scale};
use crate::words::{count, list};

pub(crate) enum Tracked {
    Scored(Box<Evaluation>),
    /// Why there is nothing to score yet.
    Waiting(String),
}

/// One series' forecasts from one origin.
struct Path<'a> {
    issue: &'a Issue,
    rows: Range<usize>,
}

/// By series, and then by origin.
type Paths<'a> = IndexMap<&'a str, BTreeMap<Time, Path<'a>>>;

/// A logged row whose outcome has arrived.
struct Arrived<'a> {
    issue: &'a Issue,
    index: usize,
    series: &'a str,
    row: Row,
}

/// The rows that are scored, and where each came from.
struct Common<'a> {
    table: ForecastTable,
    scored: Vec<&'a Arrived<'a>>,
}

impl Experiment<'_> {
    pub(crate) fn track(&self, out: &Folder, options: &TestOptions) -> Result<Tracked> {
        let mut notes = Vec::new();
        let mut issues = Vec::new();
        for issue in log::read(out) {
            match issue {
                Ok(issue) if issue.about.subject == self.subject() => issues.push(issue),
                Ok(issue) => notes.push(format!(
                    "Left out the forecasts of {}.",
                    issue.about.subject
                )),
                Err(error) => notes.push(format!("{error:#}, and is left out.")),
            }
        }
        if issues.is_empty() {
            let lack = format!(
                "{} has no forecasts of {}",
                out.path().join(log::FOLDER).display(),
                self.subject()
            );
            match notes.last() {
                Some(note) => bail!(
                    "{lack}. {note}\n\
                     help: with no options on reading, a file is read as `forecast` last read it"
                ),
                None => bail!("{lack}\nhelp: run `forecast` first, or name its folder with --out"),
            }
        }
        let arrived = self.arrived(&standing(&issues, &mut notes));
        let Some(latest) = arrived.iter().max_by_key(|own| own.row.origin) else {
            let first = issues
                .iter()
                .flat_map(|issue| &issue.table.rows)
                .map(|row| row.date)
                .min();
            return Ok(Tracked::Waiting(format!(
                "Nothing to score yet: the log starts with a forecast for {}, and {} has no \
                 outcome for any.",
                list(first, 1),
                self.data.name
            )));
        };
        let Common { table, scored } = self.table_of(&arrived, latest.issue, &mut notes);
        let mut scores = Scores::of(&table, options)?;
        self.add_trading(&table, &mut scores);
        compare_with_tests(&table, &scored, &mut scores);
        scores.notes.extend(IndexSet::<String>::from_iter(notes));
        Ok(Tracked::Scored(Box::new(Evaluation {
            provenance: self.provenance(),
            data_notes: self.data.said(),
            table: table.into(),
            totals: None,
            curves: IndexMap::new(),
            scores,
        })))
    }

    fn arrived<'a>(&self, paths: &Paths<'a>) -> Vec<Arrived<'a>> {
        let panel = self.panel();
        let by_name = panel.by_label();
        // A series without a name is logged under its target's, which may be spelt anew.
        let lone = panel
            .series
            .first()
            .filter(|only| only.name.is_empty() && paths.len() == 1);
        let mut arrived = Vec::new();
        for (&name, paths) in paths {
            let Some((series, &first)) =
                by_name.get(name).copied().or(lone).zip(paths.keys().next())
            else {
                continue;
            };
            let before = series.rows_until_beside(first);
            let scale = mase_scale(&series.sound()[..before], self.config.data.season());
            for &Path { issue, ref rows } in paths.values() {
                let with_outcome = |index: usize| {
                    let row = with_outcome(
                        series,
                        Row {
                            scale,
                            ..issue.table.rows[index]
                        },
                    )?;
                    Some(Arrived {
                        series: name,
                        issue,
                        index,
                        row,
                    })
                };
                arrived.extend(rows.clone().filter_map(with_outcome));
            }
        }
        arrived
    }

    /// With the user's models of the `latest` issue, on the rows that all of those have forecast.
    fn table_of<'a>(
        &self,
        arrived: &'a [Arrived],
        latest: &Issue,
        notes: &mut Vec<String>,
    ) -> Common<'a> {
        let is_baseline = |name: &String| latest.about.baselines.contains(name);
        let has = |own: &Arrived, name: &str| {
            own.issue
                .table
                .model(name)
                .is_some_and(|model| model.values[own.index].is_finite())
        };
        let own_models = latest
            .table
            .models
            .iter()
            .filter(|model| !is_baseline(&model.name));
        let scored: Vec<&Arrived> = arrived
            .iter()
            .filter(|own| own_models.clone().all(|model| has(own, &model.name)))
            .collect();
        if scored.len() < arrived.len() {
            notes.push(format!(
                "Left out {} that some of today's models did not make.",
                count(arrived.len() - scored.len(), "forecast")
            ));
        }
        let common = latest
            .table
            .models
            .iter()
            .filter(|model| scored.iter().all(|own| has(own, &model.name)));
        let levels_of = |own: &&Arrived| own.issue.table.common_levels();
        let issued: Vec<Vec<f64>> = scored
            .iter()
            .filter(|own| own.row.step == 1)
            .chain(scored.first())
            .map(levels_of)
            .collect();
        if issued.iter().any(|levels| *levels != issued[0]) {
            notes.push(
                "Each interval is scored on the forecasts that were issued with its level."
                    .to_owned(),
            );
        }
        let levels = Levels::new(issued.concat()).unwrap_or(Levels::NONE);
        let columns =
            common.map(|model| ModelColumn::new(&model.name, is_baseline(&model.name), &levels));
        let mut table = ForecastTable::new(
            &self.data.name,
            self.panel().columns[0].name(),
            columns.collect(),
        );
        for own in &scored {
            table.push_from(own.series, own.row, &own.issue.table, own.index);
        }
        Common { table, scored }
    }
}

/// The forecasts that count. A rerun replaces one from the same origin, but none may come after a
/// later origin's, since its outcome was known by then.
fn standing<'a>(issues: &'a [Issue], notes: &mut Vec<String>) -> Paths<'a> {
    let mut paths = Paths::new();
    for issue in issues {
        for rows in issue.table.by_series() {
            let first = &issue.table.rows[rows.start];
            let own = paths.entry(&issue.table.series[first.series]).or_default();
            let origin = first.origin;
            if own
                .keys()
                .next_back()
                .is_some_and(|&latest| latest > origin)
            {
                notes.push(format!(
                    "Left out a forecast from {origin}, which was issued after a later one."
                ));
            } else {
                own.insert(origin, Path { issue, rows });
            }
        }
    }
    paths
}

/// Future dates were estimates, so steps count from the origin wherever the file still has that.
fn with_outcome(series: &Series, row: Row) -> Option<Row> {
    let origin = series.row_at(row.origin);
    let outcome = origin
        .map(|origin| origin + row.step)
        .or_else(|| series.row_at(row.date))?;
    Some(Row {
        date: *series.times().get(outcome)?,
        actual: Some(series.actuals()[outcome]).filter(|actual| actual.is_finite())?,
        last: origin.map_or(f64::NAN, |origin| series.actuals()[origin]),
        ..row
    })
}

fn compare_with_tests(table: &ForecastTable, scored: &[&Arrived], scores: &mut Scores) {
    let losses = Losses::of(table, TestLoss::Absolute, false);
    let independent = losses.origins.len() as f64 / losses.overlap as f64;
    for (model, (name, own)) in scores.models.iter_mut().enumerate() {
        let ratio = |(row, arrived): (usize, &&Arrived)| {
            let expected = arrived
                .issue
                .about
                .tested
                .get(name)?
                .expected(arrived.series, arrived.row.step)?;
            Some(table.error(model, row).abs() / expected)
        };
        own.compare_with_test(AgainstTest::of(
            scored.iter().enumerate().filter_map(ratio),
            independent,
        ));
    }
    if scores.models.values().all(|own| own.against_test.is_none()) {
        scores.notes.push(
            "No test came with these forecasts, so a fall in accuracy cannot be told; `train` \
             before `forecast` gives one."
                .to_owned(),
        );
    }
}

//! The effects of a panel's known inputs on each of its series.

use std::ops::Range;

use anyhow::Result;
use indexmap::IndexMap;
use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::filter::{Filter, LEAST_SHARE};
use super::inputs::{Input, usual_value};
use super::regression::{Link, Problem, solve};
use super::terms::{Term, Timeline, weekday};
use crate::data::{Panel, Seasons, Series};
use crate::models::intermittent::is_intermittent;
use crate::parallel;
use crate::statistics::{changes, mean, thin};

/// Effects are learned from a series' latest rows: some years of hours.
pub(super) const MOST_ROWS: usize = 30_000;

/// Fewer rows show no effect.
const LEAST_ROWS: usize = 12;

/// The rows in all, and the series, from which a panel's common effects are learned.
pub(super) const POOLED_ROWS: usize = 100_000;
const POOLED_SERIES: usize = 200;

/// A rare demand stops and starts by itself, so an input that changes less often may meet that by chance.
const LEAST_CHANGES: usize = 8;

/// An effect is taken as a factor, unless adding it leaves less than this share of that error.
const ADDED_ERROR: f64 = 0.98;

/// A measure such as humidity only stands in for the cause, and its effect drifts. Up to this share
/// of it is given up, as far as the effects leave the target unexplained.
const CAUTION: f64 = 0.3;

/// This is part of the file format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Effects {
    pub inputs: Vec<Input>,
    /// Only those on which some input has an effect.
    by_series: IndexMap<String, SeriesEffects>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SeriesEffects {
    link: Link,
    /// By input.
    usual: Vec<f64>,
    busyness: [f64; 7],
    /// Each term's in turn.
    coefficients: Vec<f32>,
}

/// The sum of one series' effects, row by row.
pub(super) struct Path {
    pub link: Link,
    pub effects: Vec<f64>,
}

/// What the regressions of all series share.
struct Fitter<'a> {
    training: &'a Panel,
    seasons: Seasons,
    inputs: &'a [Input],
    columns: Vec<usize>,
    terms: Vec<Term>,
}

/// Each term's place among the coefficients.
fn places(terms: &[Term]) -> Vec<Range<usize>> {
    let mut end = 0;
    let place = |term: &Term| {
        end += term.width;
        end - term.width..end
    };
    terms.iter().map(place).collect()
}

fn total_width(terms: &[Term]) -> usize {
    terms.iter().map(|term| term.width).sum()
}

fn inputs_of(training: &Panel) -> Vec<Input> {
    training
        .known()
        .map(|column| Input::of(training, column))
        .collect()
}

/// The columns of the regression on `training`.
pub(super) fn width(training: &Panel) -> usize {
    total_width(&Term::all(&inputs_of(training), &training.calendar))
}

impl Effects {
    pub(super) fn fit(training: &Panel, seasons: Seasons) -> Self {
        let inputs = inputs_of(training);
        let fitter = Fitter {
            columns: training.known().collect(),
            terms: Term::all(&inputs, &training.calendar),
            inputs: &inputs,
            training,
            seasons,
        };
        let long_enough = training
            .series
            .iter()
            .filter(|series| series.len() >= LEAST_ROWS);
        let latest: Vec<Series> = long_enough.map(|series| series.latest(MOST_ROWS)).collect();
        let common = fitter.common(&latest);
        let each = parallel::map(&latest, |series| {
            (series.name.to_string(), fitter.fit(series, &common))
        });
        let mut by_series: IndexMap<String, SeriesEffects> = each.into_iter().collect();
        by_series.retain(|_, own| own.coefficients.iter().any(|&value| value != 0.0));
        Self { inputs, by_series }
    }

    /// Over a series' rows and `ahead` more, without the effect of the column that is `left_out`.
    /// `None` for a series on which no input has an effect.
    pub(super) fn path(
        &self,
        panel: &Panel,
        series: &Series,
        ahead: usize,
        left_out: Option<usize>,
    ) -> Result<Option<Path>> {
        let Some(own) = self.by_series.get(&*series.name) else {
            return Ok(None);
        };
        let columns = panel.positions(self.inputs.iter().map(|input| &input.name))?;
        let timeline = own.timeline(&self.inputs, &columns, panel, series, ahead);
        let mut effects = vec![0.0; timeline.times.len()];
        let terms = Term::all(&self.inputs, &panel.calendar);
        for (term, place) in terms.iter().zip(places(&terms)) {
            let coefficients = own.coefficients.get(place).unwrap_or_default();
            if Some(columns[term.input]) == left_out
                || coefficients.iter().all(|&value| value == 0.0)
            {
                continue;
            }
            for (column, &coefficient) in timeline.columns_of(term).zip(coefficients) {
                effects
                    .iter_mut()
                    .zip(column)
                    .for_each(|(effect, value)| *effect += f64::from(coefficient) * value);
            }
        }
        Ok(Some(Path {
            link: own.link,
            effects,
        }))
    }

    /// By input: the number of series on which it has an effect.
    pub(super) fn reach(&self, panel: &Panel) -> IndexMap<String, usize> {
        let terms = Term::all(&self.inputs, &panel.calendar);
        let places = places(&terms);
        let has_effect = |own: &SeriesEffects, input: usize| {
            let places = terms
                .iter()
                .zip(&places)
                .filter(|(term, _)| term.input == input);
            places
                .flat_map(|(_, place)| &own.coefficients[place.clone()])
                .any(|&value| value != 0.0)
        };
        let of_input = |(index, input): (usize, &Input)| {
            (
                input.name.clone(),
                self.by_series
                    .values()
                    .filter(|own| has_effect(own, index))
                    .count(),
            )
        };
        self.inputs.iter().enumerate().map(of_input).collect()
    }
}

impl SeriesEffects {
    fn timeline<'a>(
        &'a self,
        inputs: &'a [Input],
        columns: &'a [usize],
        panel: &'a Panel,
        series: &'a Series,
        ahead: usize,
    ) -> Timeline<'a> {
        Timeline {
            times: series
                .times_onward(&panel.calendar)
                .take(series.len() + ahead)
                .collect(),
            usual: &self.usual,
            busyness: self.busyness,
            inputs,
            series,
            panel,
            columns,
        }
    }
}

fn can_be_multiplied(series: &Series) -> bool {
    series.is_never_negative() && series.target().iter().any(|&value| value > 0.0)
}

/// How far each weekday's mean lies above the quietest's.
fn busyness(series: &Series, link: Link) -> [f64; 7] {
    let least = LEAST_SHARE * mean(series.target().iter().copied());
    let levels: [f64; 7] = std::array::from_fn(|day| {
        let rows = series
            .times()
            .iter()
            .zip(series.target())
            .filter(|&(&time, _)| weekday(time) == day);
        let level = mean(rows.map(|(_, &value)| value));
        if link == Link::Multiplied {
            (level + least).ln()
        } else {
            level
        }
    });
    let quietest = levels.into_iter().fold(f64::INFINITY, f64::min);
    levels.map(|level| (level - quietest).max(0.0))
}

impl Fitter<'_> {
    /// With no coefficients yet.
    fn start(&self, series: &Series, link: Link) -> SeriesEffects {
        SeriesEffects {
            usual: self
                .columns
                .iter()
                .map(|&column| usual_value(series, column))
                .collect(),
            busyness: busyness(series, link),
            coefficients: Vec::new(),
            link,
        }
    }

    fn problem(&self, series: &Series, start: &SeriesEffects) -> Problem {
        let timeline = start.timeline(self.inputs, &self.columns, self.training, series, 0);
        let columns = self
            .terms
            .iter()
            .flat_map(|term| timeline.columns_of(term))
            .flatten();
        let design = DMatrix::from_iterator(series.len(), total_width(&self.terms), columns);
        let filter = Filter::new(&self.training.calendar, self.seasons, series.len());
        Problem::new(start.link, filter, series, design)
    }

    /// The coefficients that a series may have of its own.
    fn open_places(&self, series: &Series) -> Vec<Range<usize>> {
        let is_rare = is_intermittent(series.target());
        let is_open = |term: &Term| {
            let changes = changes(series.column(self.columns[term.input]), 1)
                .filter(|change| change.abs() > 0.0);
            !is_rare || changes.count() >= LEAST_CHANGES
        };
        self.terms
            .iter()
            .zip(places(&self.terms))
            .filter(|(term, _)| is_open(term))
            .map(|(_, place)| place)
            .collect()
    }

    /// The factors that the series share, which serve one that is short or sells little.
    fn common(&self, all: &[Series]) -> DVector<f64> {
        let none = DVector::zeros(total_width(&self.terms));
        let positive: Vec<&Series> = all
            .iter()
            .filter(|series| can_be_multiplied(series))
            .collect();
        if positive.len() < 2 {
            return none;
        }
        let affordable =
            (POOLED_ROWS / self.training.median_len().clamp(1, MOST_ROWS)).min(POOLED_SERIES);
        let sample: Vec<&Series> = thin(&positive, affordable).copied().collect();
        let problems = parallel::map(sample, |series| {
            self.problem(series, &self.start(series, Link::Multiplied))
        });
        solve(&problems, &none, &places(&self.terms))
    }

    fn fit(&self, series: &Series, common: &DVector<f64>) -> SeriesEffects {
        struct Attempt {
            effects: SeriesEffects,
            error: f64,
        }
        let attempt = |link: Link, prior: &DVector<f64>| {
            let mut effects = self.start(series, link);
            let problem = self.problem(series, &effects);
            let mut coefficients = solve(
                std::slice::from_ref(&problem),
                prior,
                &self.open_places(series),
            );
            let error = problem.error(&coefficients);
            let unexplained = (error / problem.error(&DVector::zeros(prior.len()))).min(1.0);
            for (term, place) in self.terms.iter().zip(places(&self.terms)) {
                if !self.inputs[term.input].form.bends().is_empty() {
                    coefficients
                        .rows_range_mut(place)
                        .scale_mut(1.0 - CAUTION * unexplained.powi(2));
                }
            }
            effects.coefficients = coefficients.iter().map(|&value| value as f32).collect();
            Attempt { effects, error }
        };
        let added = || attempt(Link::Added, &DVector::zeros(common.len()));
        if !can_be_multiplied(series) {
            return added().effects;
        }
        let multiplied = attempt(Link::Multiplied, common);
        // Adding would turn the zeros of a rare demand into something else.
        if is_intermittent(series.target()) {
            return multiplied.effects;
        }
        let added = added();
        if added.error < ADDED_ERROR * multiplied.error {
            added.effects
        } else {
            multiplied.effects
        }
    }
}

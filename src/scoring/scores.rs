//! Everything that is said about one forecast table. This is the layout of `metrics.json`.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use serde::Serialize;

use super::bootstrap::confidence_set;
use super::comparison::{Comparison, Outcome};
use super::direction::Direction;
use super::falling_off::AgainstTest;
use super::judgement::Judgement;
use super::metrics::IntervalScores;
use super::notes::{notes_on_measures, notes_on_tests};
use super::residuals::Residuals;
use super::totals::TotalScores;
use super::trading::Trading;
use super::verdict::{Wording, copies_last_value};
use super::{DieboldMariano, Losses, Metrics, TestLoss, TestOptions, verdict};
use crate::data::Time;
use crate::forecast::{ForecastTable, Interval, Row};
use crate::parallel;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Scores {
    pub data: String,
    pub target: String,
    pub first_date: Time,
    pub last_date: Time,
    pub series: usize,
    pub origins: usize,
    pub horizon: usize,
    pub test: TestOptions,
    /// What the verdicts quote, such as "RMSE".
    pub measure: String,
    /// The model with the lowest measure.
    pub best: String,
    /// The models that cannot be told apart from it.
    pub contenders: Vec<String>,
    /// The best of the user's own models or, if that is clearly worse than a baseline, the best of all.
    pub recommended: String,
    /// The best and its contenders, in a sentence.
    pub ranking: Option<String>,
    pub strongest_baseline: Option<String>,
    pub models: IndexMap<String, ModelScores>,
    /// Each fold's first and last date.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub folds: Vec<[Time; 2]>,
    pub pairs: Vec<Pair>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub totals: Vec<TotalScores>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trading: Option<Trading>,
    /// The models that could not be scored, each with the cause.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub left_out: IndexMap<String, String>,
    /// Why figures are undefined, and how they were got where that varies.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct ModelScores {
    #[serde(flatten)]
    pub metrics: Metrics,
    /// The plain two-sided test on squared loss, against each baseline.
    pub dm: IndexMap<String, DieboldMariano>,
    /// In a panel, the same test against naive on the scaled errors.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scaled_dm: Option<DieboldMariano>,
    pub is_baseline: bool,
    /// Its value of the measure that the verdicts quote.
    pub measure: f64,
    pub verdict: Vec<String>,
    /// What the verdict rests on.
    pub against: IndexMap<String, Comparison>,
    pub copies_last_value: bool,
    /// The verdict's sentence on whether a win on a price can be traded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after_entry: Option<String>,
    /// Of `track`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub against_test: Option<AgainstTest>,
    pub mcs_p_value: Option<f64>,
    pub direction: Direction,
    pub intervals: IndexMap<String, IntervalScores>,
    pub residuals: Residuals,
    /// The share by which MAE rises when a feature is shuffled.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub importance: IndexMap<String, f64>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub weights: IndexMap<String, f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub by_step: IndexMap<String, Metrics>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub by_fold: IndexMap<String, Metrics>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub by_series: IndexMap<String, Metrics>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Pair {
    pub first: String,
    pub second: String,
    pub squared: DieboldMariano,
    pub absolute: DieboldMariano,
}

/// Row numbers by step, fold or series.
type Groups = BTreeMap<usize, Vec<usize>>;

/// What the scores of all models share.
struct Scorer<'a> {
    table: &'a ForecastTable,
    loss: TestLoss,
    judgement: &'a Judgement,
    wording: Wording<'a>,
    squared: Losses,
    /// In a panel.
    scaled_squared: Option<Losses>,
    confidence_set: Option<Vec<f64>>,
    steps: Groups,
    folds: Groups,
    series: Groups,
}

impl Scores {
    pub(crate) fn of(table: &ForecastTable, options: &TestOptions) -> Result<Self> {
        let [first_date, last_date] =
            span(table.rows.iter()).context("there are no rows to score")?;
        let judgement = Judgement::of(table, options)?;
        let scorer = Scorer::new(table, &judgement, options);
        let each = parallel::map(0..table.models.len(), |model| scorer.model(model));
        let name = |model: usize| table.models[model].name.clone();
        let models: IndexMap<String, ModelScores> = (0..each.len()).map(name).zip(each).collect();
        let mut notes = notes_on_measures(table, &models[0].metrics, &models[0].by_series);
        notes.extend(notes_on_tests(
            models.iter().map(|(name, model)| (name, &model.dm)),
        ));
        Ok(Self {
            data: table.data.clone(),
            target: table.target.clone(),
            first_date,
            last_date,
            series: table.series.len(),
            origins: judgement.losses.origins.len(),
            horizon: table.horizon(),
            test: options.clone(),
            measure: scorer.wording.measure.clone(),
            best: name(judgement.best),
            contenders: judgement.contenders.iter().copied().map(name).collect(),
            recommended: name(judgement.recommended()),
            ranking: scorer.wording.ranking(),
            strongest_baseline: judgement.strongest.map(name),
            folds: scorer
                .folds
                .values()
                .filter_map(|rows| span(rows.iter().map(|&row| &table.rows[row])))
                .collect(),
            pairs: scorer.pairs(),
            totals: Vec::new(),
            trading: None,
            left_out: IndexMap::new(),
            notes,
            models,
        })
    }
}

impl Scores {
    /// Ends each verdict that claims a win with whether it can be traded.
    pub(crate) fn qualify_wins(&mut self, trading: &Trading) {
        for (name, own) in &mut self.models {
            let claims_win = own
                .against
                .values()
                .any(|result| result.outcome == Outcome::Beats);
            own.after_entry = trading
                .models
                .get(name)
                .filter(|_| claims_win)
                .map(|performance| verdict::after_entry(trading, performance));
            own.verdict.extend(own.after_entry.clone());
        }
    }
}

impl Scores {
    /// Whether errors by step, fold or series are shown as MASE, since series differ in size.
    pub(crate) fn breaks_down_by_mase(&self) -> bool {
        let first = self.models.values().next();
        self.series > 1 && first.is_some_and(|first| first.metrics.mase.is_some())
    }
}

impl ModelScores {
    pub(crate) fn beats_baselines(&self) -> bool {
        let mut results = self.against.values();
        !self.is_baseline && results.all(|result| result.outcome == Outcome::Beats)
    }

    pub(crate) fn compare_with_test(&mut self, result: Option<AgainstTest>) {
        self.verdict
            .extend(result.iter().map(verdict::against_test));
        self.against_test = result;
    }
}

impl<'a> Scorer<'a> {
    fn new(table: &'a ForecastTable, judgement: &'a Judgement, options: &TestOptions) -> Self {
        // No groups where there would be only one.
        let groups = |key: fn(&Row) -> usize| {
            Some(table.group_by(key))
                .filter(|groups| groups.len() > 1)
                .unwrap_or_default()
        };
        Self {
            table,
            loss: options.loss,
            judgement,
            wording: Wording::new(table, judgement, options),
            squared: Losses::of(table, TestLoss::Squared, false),
            scaled_squared: (table.series.len() > 1)
                .then(|| Losses::of(table, TestLoss::Squared, true)),
            confidence_set: judgement
                .losses
                .suffice()
                .then(|| confidence_set(&judgement.losses)),
            steps: groups(|row| row.step),
            folds: groups(|row| row.fold + 1),
            series: groups(|row| row.series),
        }
    }

    fn name(&self, model: usize) -> String {
        self.table.models[model].name.clone()
    }

    fn model(&self, model: usize) -> ModelScores {
        let Self {
            table, judgement, ..
        } = *self;
        let breakdown = |groups: &Groups, name: &dyn Fn(usize) -> String| {
            groups
                .iter()
                .map(|(&key, rows)| (name(key), Metrics::of(table, model, rows)))
                .collect()
        };
        let copies = copies_last_value(table, model);
        let baselines = judgement
            .baselines
            .iter()
            .filter(|&&baseline| baseline != model);
        let naive = table
            .naive()
            .or(judgement.strongest)
            .filter(|&naive| naive != model);
        let against = judgement.against[model]
            .iter()
            .map(|(&baseline, result)| (self.name(baseline), result.clone()));
        let interval = |interval: &Interval| {
            (
                interval.level.to_string(),
                IntervalScores::of(table, interval),
            )
        };
        ModelScores {
            metrics: Metrics::overall(table, model),
            dm: baselines
                .map(|&baseline| (self.name(baseline), self.squared.test(model, baseline)))
                .collect(),
            scaled_dm: self
                .scaled_squared
                .as_ref()
                .zip(naive)
                .map(|(losses, naive)| losses.test(model, naive)),
            is_baseline: judgement.baselines.contains(&model),
            measure: self.loss.measure(judgement.losses.mean(model)),
            verdict: self.wording.sentences(model, copies),
            against: against.collect(),
            copies_last_value: copies,
            after_entry: None,
            against_test: None,
            mcs_p_value: self.confidence_set.as_ref().map(|p_values| p_values[model]),
            direction: Direction::of(table, model, judgement.losses.origins.len()),
            intervals: table.models[model].intervals.iter().map(interval).collect(),
            residuals: Residuals::of(table, model),
            importance: IndexMap::new(),
            weights: IndexMap::new(),
            description: None,
            by_step: breakdown(&self.steps, &|step| step.to_string()),
            by_fold: breakdown(&self.folds, &|fold| fold.to_string()),
            by_series: breakdown(&self.series, &|series| table.series[series].clone()),
        }
    }

    fn pairs(&self) -> Vec<Pair> {
        let absolute = &Losses::of(self.table, TestLoss::Absolute, false);
        let models = self.table.models.len();
        let with_later = |first: usize| {
            (first + 1..models).map(move |second| Pair {
                first: self.name(first),
                second: self.name(second),
                squared: self.squared.test(first, second),
                absolute: absolute.test(first, second),
            })
        };
        parallel::flat_map(0..models, |first| with_later(first).collect())
    }
}

/// The first and the last date.
fn span<'a>(rows: impl Iterator<Item = &'a Row> + Clone) -> Option<[Time; 2]> {
    let dates = rows.map(|row| row.date);
    Some([dates.clone().min()?, dates.max()?])
}

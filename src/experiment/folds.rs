//! The folds that an experiment's models can be fitted on, and may be scored on.

use anyhow::{Result, ensure};

use super::Experiment;
use crate::data::{Fold, Walk};
use crate::limits;
use crate::models::{ModelSpec, Needs};
use crate::words::count;

/// A row of the forecast table, and its share of the losses by origin.
const FLOATS_A_ROW: usize = 40;

/// A point or bound as it was made, as it was calibrated, and in the table.
const FLOATS_A_FIGURE: usize = 6;

/// A series' rows in one fold, and the empty place for a model's forecasts of them.
const FLOATS_A_CUT: usize = 32;

/// The most that join a config's models.
const BASELINES: usize = 3;

impl Experiment<'_> {
    /// Walk-forward folds, oldest first, without the series that are too short for `models`.
    pub(super) fn folds(&self, models: &[ModelSpec], walk: Walk) -> Result<Vec<Fold>> {
        let least = models
            .iter()
            .map(|model| self.needs(model).rows())
            .max()
            .unwrap_or(0);
        ensure!(
            walk.window.is_none_or(|window| window >= least),
            "`backtest.train` must be at least {least} for these models"
        );
        let cutter = self.config.split.cutter(self.panel())?;
        let reserved = Reserved {
            folds: walk.folds + walk.skipped,
            length: cutter.length,
        };
        // The earliest fold is the shortest, and is tried before the others take any memory.
        let earliest = Walk {
            folds: 1,
            skipped: reserved.folds.saturating_sub(1),
            ..walk
        };
        self.leave_out_short_series(&mut cutter.folds(earliest)[0], models, reserved)?;
        let cuts = walk.folds * self.panel().series.len();
        let remedy = "lower the number of `folds`";
        ensure!(
            cuts <= limits::FORECAST_ROWS,
            "the folds would cut the series {cuts} times, past the limit of {}\nhelp: {remedy}",
            limits::FORECAST_ROWS
        );
        limits::ensure_memory(
            cuts * FLOATS_A_CUT * (self.config.models.len() + BASELINES),
            remedy,
        )?;
        let mut folds = cutter.folds(walk);
        for fold in &mut folds {
            self.leave_out_short_series(fold, models, reserved)?;
        }
        Ok(folds)
    }

    /// The training rows and the test rows.
    pub(super) fn test_fold(&self, models: &[ModelSpec]) -> Result<Fold> {
        Ok(self.folds(models, Walk::ONE)?.remove(0))
    }

    /// Every row, to train on.
    pub(super) fn final_fold(&self, models: &[ModelSpec]) -> Result<Fold> {
        let mut fold = Fold::whole(self.panel());
        self.leave_out_short_series(
            &mut fold,
            models,
            Reserved {
                folds: 0,
                length: 0,
            },
        )?;
        Ok(fold)
    }

    /// Up to `most` folds before the last `skipped`, so that half of the rows are only ever trained on.
    pub(super) fn default_folds(&self, most: usize, skipped: usize) -> Result<usize> {
        let length = self.config.split.cutter(self.panel())?.length;
        let rows = self.panel().median_len().saturating_sub(skipped * length);
        Ok((rows / (2 * length)).clamp(1, most))
    }

    fn needs(&self, model: &ModelSpec) -> Needs {
        model.needs(self.config.split.horizon, self.config.data.season())
    }

    /// If no series is left, the error says how many rows are needed.
    fn leave_out_short_series(
        &self,
        fold: &mut Fold,
        models: &[ModelSpec],
        reserved: Reserved,
    ) -> Result<()> {
        let Some(neediest) = models
            .iter()
            .rev()
            .max_by_key(|model| self.needs(model).rows())
        else {
            return Ok(());
        };
        let needed = self.needs(neediest).rows();
        ensure!(
            fold.training.iter().any(|rows| rows.len() >= needed),
            self.too_short(neediest, reserved)
        );
        for (training, test) in fold.training.iter_mut().zip(&mut fold.test) {
            if training.len() < needed {
                *training = 0..0;
                *test = 0..0;
            }
        }
        Ok(())
    }

    fn too_short(&self, model: &ModelSpec, Reserved { folds, length }: Reserved) -> String {
        let Needs { window, outcomes } = self.needs(model);
        let series = &self.panel().series;
        let longest = series.iter().map(|series| series.len()).max().unwrap_or(0);
        let test = match folds {
            0 | 1 => format!("test {length}"),
            _ => format!("{folds} folds of {length}"),
        };
        format!(
            "{} has {}{}, but model `{}` needs at least {} (window {window} + {test} + {outcomes} \
             to train on)\n\
             help: lower `split.test`{} or the window, or use a longer file",
            self.data.name,
            count(longest, "row"),
            if series.len() > 1 {
                " in its longest series"
            } else {
                ""
            },
            model.name,
            window + folds * length + outcomes,
            if folds > 1 {
                ", the number of `folds`"
            } else {
                ""
            },
        )
    }

    /// Refuses, before any work, folds that cannot or must not be scored.
    pub(super) fn ensure_scorable(&self, folds: &[Fold]) -> Result<()> {
        self.ensure_room(folds)?;
        self.ensure_untuned(folds)
    }

    /// Refuses folds whose forecasts would be too many.
    pub(super) fn ensure_room(&self, folds: &[Fold]) -> Result<()> {
        let split = &self.config.split;
        let origins = folds.iter().flat_map(|fold| fold.origins(split));
        let rows = origins
            .map(|rows| rows.count * split.horizon)
            .sum::<usize>();
        self.ensure_room_for(
            rows,
            "lower `split.test`, `split.horizon` or `backtest.folds`",
        )
    }

    /// Refuses a forecast table of so many `rows`, if that is too many.
    pub(super) fn ensure_room_for(&self, rows: usize, remedy: &str) -> Result<()> {
        ensure!(
            rows <= limits::FORECAST_ROWS,
            "there would be {rows} forecasts a model, past the limit of {}\nhelp: {remedy}",
            limits::FORECAST_ROWS
        );
        let figures =
            (self.config.models.len() + BASELINES) * (1 + self.config.levels.probabilities().len());
        limits::ensure_memory(rows * (FLOATS_A_ROW + FLOATS_A_FIGURE * figures), remedy)
    }

    /// Settings chosen on a row must not be scored on it.
    fn ensure_untuned(&self, folds: &[Fold]) -> Result<()> {
        for (index, series) in self.panel().series.iter().enumerate() {
            let tuned = self.config.tuned_until(&series.name);
            let first = folds
                .iter()
                .map(|fold| &fold.test[index])
                .find(|rows| !rows.is_empty())
                .map(|rows| series.times()[rows.start]);
            if let (Some(tuned), Some(first)) = (tuned, first) {
                ensure!(
                    first > tuned,
                    "these settings were tuned on rows up to {tuned}, so rows from {first} cannot \
                     be scored fairly\n\
                     help: lower `split.test` or `backtest.folds`, or tune again with them as \
                     they are now"
                );
            }
        }
        Ok(())
    }
}

/// The rows at the end of the data that the earliest fold does not train on.
#[derive(Clone, Copy)]
struct Reserved {
    folds: usize,
    length: usize,
}

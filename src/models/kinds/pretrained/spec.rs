//! What a user asks of the pretrained network, and how it is fitted.

use std::sync::Arc;

use anyhow::Result;

use super::cycles::Cycles;
use super::fitted::{Choices, Point, Pretrained, Tuning};
use super::network::{shipped, sizes};
use super::tuning::{KEPT_FLOATS, LEAST_STEPS, Tuner, steps_for};
use crate::data::Panel;
use crate::forecast::Origin;
use crate::keys::Section;
use crate::models::contract::{Fit, Footprint, Forecaster, Spec, Task};
use crate::models::intermittent::are_mostly_intermittent;
use crate::validation::{HELD_OUT_SHARE, Holdout, OutOfSample, spread_of_latest};

/// Forecasts from fewer rows than this are too wild to learn from.
const LEAST_HISTORY: usize = 8;

// Its own quantiles need few errors to be corrected. They come from each series' latest rows.
const TRIED_ORIGINS: usize = 256;
const TRIED_REACH: usize = 2_000;

/// An origin stands in a few lists.
const FLOATS_AN_ORIGIN: usize = 6;

#[derive(Debug)]
pub(crate) struct PretrainedSpec {
    /// `None` leaves it to the number of rows.
    finetune: Option<bool>,
    point: Option<Point>,
}

/// A network, and origins whose outcomes it was not trained on.
pub(crate) struct Tried {
    pub fitted: Pretrained,
    pub held_out: Vec<Origin>,
}

impl Tried {
    pub(crate) fn out_of_sample(&self, training: &Panel, task: &Task) -> Result<OutOfSample> {
        let origins = spread_of_latest(&self.held_out, TRIED_REACH, TRIED_ORIGINS);
        <dyn Forecaster>::out_of_sample(&self.fitted, training, origins, task.horizon)
    }
}

/// The first origin that is learned from or judged: one with little history says little of the last.
fn first_origin(rows: &Panel, series: usize, cycles: Cycles) -> Option<usize> {
    let rows = rows.series[series].len();
    Some(
        (rows / 4)
            .min(cycles.rows_read())
            .max((2 * cycles.season).min(rows / 2))
            .max(LEAST_HISTORY.min(rows / 2 + 1))
            - 1,
    )
}

impl PretrainedSpec {
    pub(crate) fn read(keys: &Section) -> Result<Self> {
        Ok(Self {
            finetune: keys.flag("finetune")?,
            point: keys.choice("point", &[("median", Point::Median), ("mean", Point::Mean)])?,
        })
    }

    pub(crate) fn try_out(&self, training: &Panel, task: &Task) -> Result<Tried> {
        let cycles = Cycles::of(training, task.seasons);
        let shipped = shipped()?;
        let mut choices = Choices {
            cycles,
            is_seasonal: task.seasons.all().next().is_some(),
            point: task.wants_means.then_some(Point::Mean).or(self.point),
            tuning: None,
        };
        let first = |series| first_origin(training, series, cycles);
        if self.finetune != Some(false) {
            let holdout = Holdout::new(training, task.horizon, HELD_OUT_SHARE, first);
            let steps = steps_for(holdout.early.len());
            // What there is to learn from a price's own past, or from rare demands, is noise.
            let is_noise = training.is_price() || are_mostly_intermittent(training);
            let is_wanted = self.finetune.unwrap_or(steps >= LEAST_STEPS && !is_noise);
            if is_wanted && !holdout.early.is_empty() && !holdout.late.is_empty() {
                let tuner = Tuner {
                    rows: training,
                    cycles,
                    task,
                };
                let steps = steps.max(LEAST_STEPS);
                let tuned = tuner.tune(&shipped, &holdout.early, steps);
                let share = tuner.supported_share(&shipped, &tuned, &holdout.late);
                choices.tuning = Some(Tuning { steps, share });
                let fitted = Pretrained {
                    network: shipped.toward(&tuned, share),
                    choices,
                };
                return Ok(Tried {
                    fitted,
                    held_out: holdout.tried,
                });
            }
        }
        let fitted = Pretrained {
            network: shipped,
            choices,
        };
        let rows = training
            .series
            .iter()
            .enumerate()
            .map(|(index, series)| first(index).unwrap_or(0)..series.len().saturating_sub(1));
        Ok(Tried {
            held_out: Origin::list(rows),
            fitted,
        })
    }
}

impl Spec for PretrainedSpec {
    fn fit(&self, training: &Panel, task: &Task) -> Result<Fit> {
        let tried = self.try_out(training, task)?;
        Ok(Fit {
            out_of_sample: tried.out_of_sample(training, task)?,
            forecaster: Arc::new(tried.fitted),
        })
    }

    /// The network reads the latest rows as it forecasts. Tuning on them too would leave no rows
    /// to check it on.
    fn refit(&self, judged: &dyn Forecaster, _: &Panel, _: &Task) -> Result<Arc<dyn Forecaster>> {
        Ok(Arc::new(judged.as_kind::<Pretrained>()?.clone()))
    }

    fn takes_known(&self) -> bool {
        true
    }

    fn takes_increments(&self) -> bool {
        true
    }

    fn footprint(&self, training: &Panel, task: &Task) -> Result<Footprint> {
        let sizes = sizes();
        let rows = training.rows();
        let inputs =
            sizes.window_len() * task.horizon.max(sizes.steps) * rayon::current_num_threads();
        let lessons = if self.finetune == Some(false) {
            0
        } else {
            KEPT_FLOATS
        };
        Ok(Footprint {
            weights: sizes.parameters(),
            metadata_bytes: sizes.tensors() * Footprint::TENSOR_BYTES,
            working_floats: FLOATS_AN_ORIGIN * rows + sizes.training_floats(0) + inputs + lessons,
        })
    }
}

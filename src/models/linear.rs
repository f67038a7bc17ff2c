//! Ridge regression on the same windows that a network sees.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::LinearSpec;
use super::cutter::Cutter;
use super::origins::Origin;
use super::predictor::{Fit, HOLDOUT, Predictor, Shuffle, Task};
use super::ridge::Ridge;
use super::windows::Windows;
use crate::data::Panel;
use crate::limits;
use crate::nn::{NamedTensor, Tensors};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Linear {
    pub windows: Windows,
    penalty: f64,
    /// `[output, input + intercept]`
    #[serde(skip)]
    weights: Vec<f32>,
}

impl Linear {
    /// The held-out rows choose the penalty and size the intervals; then all rows are fitted.
    pub(super) fn fit(spec: &LinearSpec, training: &Panel, task: &Task) -> Result<Fit> {
        let windows = Windows::fit(&spec.inputs, training, task)?;
        ensure!(
            windows.len() <= limits::LINEAR_INPUTS,
            "its window has {} values, past the limit of {} for a linear model\nhelp: lower `window`, or use fewer features",
            windows.len(),
            limits::LINEAR_INPUTS
        );
        let holdout = windows.holdout(training, HOLDOUT)?;
        let all = windows.holdout(training, 0.0)?.early;
        let cutter = Cutter::new(&windows, training, all.iter())?;
        let early = Ridge::new(&windows, &cutter, &holdout.early);
        let penalty = spec
            .penalty
            .unwrap_or_else(|| early.choose_penalty(&windows, &cutter, &holdout.late));
        let with = |ridge: Ridge| {
            Predictor::Linear(Self {
                windows: windows.clone(),
                penalty,
                weights: ridge.solve(penalty),
            })
        };
        let trial = Fit::tried_on(with(early), training, &holdout.late, task)?;
        Ok(Fit {
            predictor: with(Ridge::new(&windows, &cutter, &all)),
            ..trial
        })
    }

    pub(super) fn forecast(
        &self,
        panel: &Panel,
        origins: &[Origin],
        shuffle: Option<&Shuffle>,
    ) -> Result<Vec<f64>> {
        let len = self.windows.len();
        let output = |window: &[f32], row: &[f32]| {
            row[len]
                + window
                    .iter()
                    .zip(row)
                    .map(|(x, weight)| x * weight)
                    .sum::<f32>()
        };
        self.windows.forecast(panel, origins, shuffle, |inputs| {
            inputs
                .chunks(len)
                .flat_map(|window| {
                    self.weights
                        .chunks(len + 1)
                        .map(move |row| output(window, row))
                })
                .collect()
        })
    }

    pub(super) fn describe(&self) -> String {
        format!(
            "ridge regression with penalty {:e}; {}",
            self.penalty,
            self.windows.describe()
        )
    }

    fn shape(&self) -> Vec<usize> {
        vec![self.windows.horizon, self.windows.len() + 1]
    }

    pub(super) fn export(&self, prefix: &str, tensors: &mut Tensors) {
        tensors.insert(
            format!("{prefix}coefficients"),
            NamedTensor {
                shape: self.shape(),
                values: self.weights.clone(),
            },
        );
    }

    pub(super) fn import(&mut self, prefix: &str, tensors: &Tensors) -> Result<()> {
        let tensor = tensors
            .get(&format!("{prefix}coefficients"))
            .filter(|tensor| tensor.shape == self.shape());
        self.weights = tensor
            .context("its coefficients are missing")?
            .values
            .clone();
        Ok(())
    }
}

//! Ridge regression on the same windows that a network sees.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::windows::{Cutter, InputSpec, Ridge, StoredWindows, Windows, forecast_with};
use crate::data::Panel;
use crate::forecast::{Forecasts, Request};
use crate::keys::Section;
use crate::limits;
use crate::models::contract::{
    Fit, Footprint, Forecaster, Kind, Loader, Needs, Spec, Stored, Summary, Task,
};
use crate::nn::{NamedTensor, Tensors};
use crate::validation::HELD_OUT_SHARE;

pub(crate) const KIND: Kind = Kind {
    name: "linear",
    is_baseline: false,
    read,
    load,
};

#[derive(Debug)]
struct LinearSpec {
    inputs: InputSpec,
    penalty: Option<f64>,
}

#[derive(Debug)]
struct Linear {
    windows: Windows,
    penalty: f64,
    /// `[output, input + intercept]`
    weights: Vec<f32>,
}

fn read(keys: &Section) -> Result<Arc<dyn Spec>> {
    Ok(Arc::new(LinearSpec {
        inputs: InputSpec::read(keys)?,
        penalty: keys.number("penalty", "a number from 0 up", |n| n >= 0.0)?,
    }))
}

impl Spec for LinearSpec {
    /// The held-out rows choose the penalty and size the intervals; then all rows are fitted.
    fn fit(&self, training: &Panel, task: &Task) -> Result<Fit> {
        let windows = Windows::fit(&self.inputs, training, task)?;
        let holdout = windows.holdout(training, HELD_OUT_SHARE)?;
        let all = windows.all_origins(training)?;
        let cutter = Cutter::new(&windows, training, all.iter())?;
        let early = Ridge::new(&cutter, &holdout.early);
        let penalty = self
            .penalty
            .unwrap_or_else(|| early.choose_penalty(&cutter, &holdout.late));
        let solved = |ridge: Ridge| {
            anyhow::Ok(Linear {
                windows: windows.clone(),
                weights: ridge.solve(penalty)?,
                penalty,
            })
        };
        let linear = solved(Ridge::new(&cutter, &all))?;
        Fit::new(linear, &solved(early)?, &holdout.tried, training, task)
    }

    fn refit(
        &self,
        judged: &dyn Forecaster,
        rows: &Panel,
        _: &Task,
    ) -> Result<Arc<dyn Forecaster>> {
        let judged = judged.as_kind::<Linear>()?;
        let windows = judged.windows.scaled_to(rows)?;
        let all = windows.all_origins(rows)?;
        let cutter = Cutter::new(&windows, rows, all.iter())?;
        let weights = Ridge::new(&cutter, &all).solve(judged.penalty)?;
        Ok(Arc::new(Linear {
            windows,
            weights,
            penalty: judged.penalty,
        }))
    }

    fn takes_known(&self) -> bool {
        true
    }

    fn footprint(&self, training: &Panel, task: &Task) -> Result<Footprint> {
        let windows = Windows::choose(&self.inputs, training, task)?;
        ensure!(
            windows.len() <= limits::LINEAR_INPUTS,
            "its window has {} values, past the limit of {} for a linear model\n\
             help: lower `window`, or use fewer features",
            windows.len(),
            limits::LINEAR_INPUTS
        );
        Ok(windows.footprint(training).and(Footprint {
            weights: shape(&windows).iter().product(),
            metadata_bytes: Footprint::TENSOR_BYTES,
            working_floats: Ridge::working_floats(&windows),
        }))
    }

    fn needs(&self, horizon: usize, _: Option<usize>) -> Needs {
        self.inputs.needs(horizon)
    }

    fn named_features(&self) -> &[String] {
        self.inputs.named_features()
    }

    fn features(&self, panel: &Panel) -> Result<Vec<usize>> {
        self.inputs.columns(panel)
    }

    fn is_per_series(&self) -> bool {
        self.inputs.local
    }
}

impl Forecaster for Linear {
    fn first_origin(&self, panel: &Panel, series: usize) -> Option<usize> {
        self.windows.first_origin(panel, series)
    }

    fn forecast(&self, request: &Request) -> Result<Forecasts> {
        let len = self.windows.len();
        let output = |window: &[f32], weights: &[f32]| {
            let terms = window
                .iter()
                .zip(weights)
                .map(|(input, weight)| input * weight);
            weights[len] + terms.sum::<f32>()
        };
        forecast_with(&self.windows, request, |inputs| {
            let outputs = |window| {
                self.weights
                    .chunks(len + 1)
                    .map(move |weights| output(window, weights))
            };
            inputs.chunks(len).flat_map(outputs).collect()
        })
    }

    fn summary(&self) -> Summary {
        Summary::new(format!(
            "ridge regression with penalty {:e}; {}",
            self.penalty,
            self.windows.describe()
        ))
    }

    fn store(&self, prefix: &str, tensors: &mut Tensors) -> Result<Stored> {
        let tensor = NamedTensor {
            shape: shape(&self.windows),
            values: self.weights.clone(),
        };
        tensors.insert(format!("{prefix}{TENSOR}"), tensor);
        Stored::new(
            KIND.name,
            StoredLinear {
                windows: StoredWindows::of(&self.windows),
                penalty: self.penalty,
            },
        )
    }
}

const TENSOR: &str = "coefficients";

#[derive(Serialize, Deserialize)]
struct StoredLinear {
    windows: StoredWindows,
    penalty: f64,
}

fn shape(windows: &Windows) -> Vec<usize> {
    vec![windows.horizon, windows.len() + 1]
}

fn load(state: Value, loader: &Loader) -> Result<Arc<dyn Forecaster>> {
    let stored: StoredLinear = serde_json::from_value(state)?;
    let windows = stored.windows.restore();
    let tensor = loader.tensors.get(&format!("{}{TENSOR}", loader.prefix));
    let tensor = tensor
        .filter(|tensor| tensor.shape == shape(&windows))
        .context("its coefficients are missing")?;
    Ok(Arc::new(Linear {
        weights: tensor.values.clone(),
        penalty: stored.penalty,
        windows,
    }))
}

//! The defaults that go with each scaling. They were chosen on walk-forward folds that end before
//! the benchmarks' test rows.

use crate::models::kinds::windows::Scaling;
use crate::nn::Loss;

#[derive(Clone, Copy, Debug)]
pub(super) struct Preset {
    pub hidden: usize,
    pub skip: bool,
    pub ensemble: usize,
    pub loss: Loss,
    /// The default epochs are a budget of steps, so that a large panel does not take hours.
    pub steps: usize,
    pub patience: usize,
    pub learning_rate: f64,
    pub refit: bool,
    pub start: Start,
    /// Whether a step of the network takes a whole season of rows.
    pub feeds_seasons: bool,
    /// Whether its moves are kept only as far as they gained on the validation rows.
    pub must_earn_trust: bool,
}

/// What an untrained network forecasts. Early stopping may keep that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Start {
    /// Noise, from PyTorch's initial weights.
    Random,
    /// The centre of its scaling: the last close, or the mean.
    Centre,
    /// The ridge fit, through the skip connection.
    Ridge,
}

const STATIONARY: Preset = Preset {
    hidden: 32,
    skip: true,
    ensemble: 4,
    loss: Loss::Huber,
    steps: 2_000,
    patience: 8,
    learning_rate: 0.005,
    refit: false,
    start: Start::Centre,
    feeds_seasons: false,
    must_earn_trust: false,
};

/// On a wandering series most of what a network learns is noise.
const WANDERING: Preset = Preset {
    must_earn_trust: true,
    ..STATIONARY
};

/// A season is mostly linear, so the network starts from the ridge fit and learns the rest.
const SEASONAL: Preset = Preset {
    hidden: 64,
    loss: Loss::Mae,
    steps: 4_000,
    patience: 30,
    learning_rate: 0.002,
    refit: true,
    start: Start::Ridge,
    feeds_seasons: true,
    ..STATIONARY
};

/// The article's plain network: our additions are off unless asked for.
const ARTICLE: Preset = Preset {
    skip: false,
    ensemble: 1,
    start: Start::Random,
    ..STATIONARY
};

impl Preset {
    pub(super) fn of(scaling: Scaling) -> Self {
        match scaling {
            Scaling::Standard => STATIONARY,
            Scaling::Relative => WANDERING,
            Scaling::Window => SEASONAL,
            Scaling::DivideBy(_) => ARTICLE,
        }
    }
}

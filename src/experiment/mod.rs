//! The use cases that join the stages.

mod backtest;
mod evaluate;
mod folder;
mod folds;
mod forecast;
pub(crate) mod frechet;
pub(crate) mod init;
pub(crate) mod inspect;
mod jobs;
mod run;
mod saved;
pub(crate) mod score;
mod setup;
mod tabulate;
mod train;
mod tune;

pub(crate) use backtest::Backtested;
pub(crate) use folder::Folder;
pub(crate) use forecast::Outlook;
pub(crate) use jobs::{Jobs, Shard};
pub(crate) use setup::Experiment;
pub(crate) use train::Models;
pub(crate) use tune::{Candidate, Tuning};

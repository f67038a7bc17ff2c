//! The use cases that join the stages.

mod backtest;
mod data_keys;
mod evaluate;
mod folder;
mod folds;
mod forecast;
pub(crate) mod frechet;
mod history;
pub(crate) mod init;
pub(crate) mod inspect;
mod jobs;
mod log;
mod market;
mod models;
mod owner;
pub(crate) mod plan;
mod run;
mod saved;
pub(crate) mod score;
mod setup;
mod staging;
mod tabulate;
mod track;
mod train;
mod tune;

pub(crate) use backtest::Backtested;
pub(crate) use folder::Folder;
pub(crate) use jobs::{Jobs, Shard};
pub(crate) use models::{Failure, Models};
pub(crate) use owner::{Owner, real_path};
pub(crate) use saved::FINAL_FOLDER;
pub(crate) use setup::Experiment;
pub(crate) use track::Tracked;
pub(crate) use tune::{Candidate, Tuning};

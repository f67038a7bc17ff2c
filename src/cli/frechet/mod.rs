mod covariance;
mod fit;
mod simulate;

use anyhow::Result;
use clap::Subcommand;

use super::console::Console;

#[derive(Subcommand)]
pub(super) enum Frechet {
    Fit(fit::Fit),
    Simulate(simulate::Simulate),
    Covariance(covariance::Covariance),
}

impl Frechet {
    pub(super) fn run(self, console: &Console) -> Result<()> {
        match self {
            Self::Fit(command) => command.run(console),
            Self::Simulate(command) => command.run(console),
            Self::Covariance(command) => command.run(console),
        }
    }
}

const RIVALS_NOTE: &str = "AIC and BIC are the customary formulas, n ln s + 2k and n ln s + k ln n, not taken from the paper.\n";

fn weights_text(weights: &[f64]) -> String {
    weights
        .iter()
        .map(|weight| format!("{weight:.3}"))
        .collect::<Vec<_>>()
        .join(" ")
}

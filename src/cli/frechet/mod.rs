mod covariance;
mod fit;
mod simulate;
mod wording;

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

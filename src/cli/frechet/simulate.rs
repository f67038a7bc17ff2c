use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use clap::{Args, value_parser};

use super::wording::{RIVALS_NOTE, weights_text};
use crate::cli::console::Console;
use crate::cli::folders::out_folder;
use crate::frechet::{Simulation, simulate};
use crate::limits;
use crate::observer::Observer;
use crate::report::{self, Chart, File, Line, Style, TextTable, chart_png, fixed, numbered};

/// Repeat the article's simulation, beside rival weightings
#[derive(Args)]
pub(in crate::cli) struct Simulate {
    /// How many samples of 50 training and 100 test rows to draw
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = value_parser!(u32).range(1..=limits::REPLICATIONS as i64))]
    replications: u32,
    /// The seed of the samples
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The most models to average
    #[arg(long, value_name = "M", default_value_t = 6, value_parser = value_parser!(u8).range(1..=9))]
    models: u8,
    /// Where results go [default: outputs/frechet-simulation]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Simulate {
    pub(super) fn run(self, console: &Console) -> Result<()> {
        let started = Instant::now();
        let simulation = simulate(self.models.into(), self.replications as usize, self.seed)?;
        console.note(&format!(
            "Simulated in {:.1} ms",
            1e3 * started.elapsed().as_secs_f64()
        ));
        console.result(&simulation, || text(&simulation))?;
        let line = |(index, (name, errors)): (usize, (&&str, &Vec<f64>))| {
            Line::new(name, index, Style::Marked, numbered(errors))
        };
        let chart = Chart {
            title: "Final prediction error of the average of models 1 to M".into(),
            subtitle: format!(
                "Simulated 5 × 5 matrices, Cholesky distance, mean of {} replications",
                simulation.replications
            ),
            x_label: "M".into(),
            lines: simulation.fpe.iter().enumerate().map(line).collect(),
            ..Chart::default()
        };
        let files = [
            File::new("simulation.json", report::json(&simulation)?.into_bytes()),
            File::new("simulation.png", chart_png(&chart)?),
        ];
        console.save(
            &out_folder(self.out.as_ref(), "frechet-simulation", &[])?,
            &files,
            &[],
        )
    }
}

fn text(simulation: &Simulation) -> String {
    let weights = &simulation.weights[0];
    let header = ["weighting".to_owned()]
        .into_iter()
        .chain((1..=weights.len()).map(|models| format!("M = {models}")));
    let errors = simulation
        .fpe
        .iter()
        .zip(simulation.standard_error.values())
        .map(|((name, means), errors)| {
            let cells = means
                .iter()
                .zip(errors)
                .map(|(&mean, &error)| format!("{} ({})", fixed(mean, 2), fixed(error, 2)));
            [(*name).to_owned()].into_iter().chain(cells).collect()
        });
    let weights: String = weights
        .iter()
        .map(|own| format!("  M = {}: {}\n", own.len(), weights_text(own)))
        .collect();
    format!(
        "Final prediction error (standard error) over {} replications\n\n{}{RIVALS_NOTE}\nMean \
         cross-validated weights\n{weights}",
        simulation.replications,
        TextTable::new(header, errors)
    )
}

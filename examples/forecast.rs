//! Fits, scores and forecasts from Rust: `cargo run --example forecast`.

use lstm_forecast::{Data, Experiment};

fn main() -> anyhow::Result<()> {
    let week = [100.0, 100.0, 110.0, 120.0, 160.0, 220.0, 50.0];
    let sales: Vec<f64> = (0..350)
        .map(|day| week[day % 7] + (day * day % 11) as f64)
        .collect();
    let experiment = Experiment::builder(Data::from_values(&sales)?)
        .horizon(7)
        .test(56)
        .model("lstm", "lstm")
        .build()?;
    for score in experiment.train()?.evaluate()? {
        println!("{}: MAE {:.2}. {}", score.model, score.mae, score.verdict);
    }
    for forecast in experiment.train_final()?.forecast()? {
        let interval = forecast.intervals[0];
        println!(
            "step {}: {:.0}, and {}% within {:.0} to {:.0}",
            forecast.step, forecast.value, interval.level, interval.low, interval.high
        );
    }
    Ok(())
}

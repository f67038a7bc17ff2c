//! Fits, scores and forecasts from Rust: `cargo run --example forecast`.

use lstm_forecast::Experiment;

const CONFIG: &str = r#"
    data = { path = "data/nasdaq_sample.csv", target = "open" }
    split = { test = 200 }
    models.lstm = { kind = "lstm" }
"#;

fn main() -> anyhow::Result<()> {
    let experiment = Experiment::from_toml(CONFIG)?;
    for score in experiment.train()?.evaluate()? {
        println!("{}: MAE {:.2}. {}", score.model, score.mae, score.verdict);
    }
    for forecast in experiment.train_final()?.forecast()? {
        println!(
            "{} for {}: {:.2}, 80% within {:.2?}",
            forecast.model, forecast.date, forecast.value, forecast.interval_80
        );
    }
    Ok(())
}

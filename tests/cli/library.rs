//! The library, as another program would call it.

use lstm_forecast::polars::prelude::*;
use lstm_forecast::{Backtest, Data, Experiment, Partial, Trained};

use crate::sandbox::*;

fn shops(days: usize) -> DataFrame {
    let mut noise = noise(0);
    let rows = (0..days).flat_map(|day| [("north", day, 1.0), ("south", day, 3.0)]);
    let rows: Vec<_> = rows.chain([("new", days - 1, 1.0)]).collect();
    df! {
        "shop" => Vec::from_iter(rows.iter().map(|row| row.0)),
        "date" => Vec::from_iter(rows.iter().map(|row| day(row.1))),
        "sales" => Vec::from_iter(rows.iter().map(|row| row.2 * WEEK[row.1 % 7] + noise())),
    }
    .unwrap()
}

fn on_shops(days: usize) -> lstm_forecast::Builder {
    Experiment::builder(Data::from_frame(shops(days), "sales"))
        .series("shop")
        .horizon(7)
        .test(42)
        .model("m", "linear")
}

#[test]
fn a_frame_is_fitted_saved_and_forecast_from_newer_rows() {
    // The models outlive their experiment, and cross threads.
    let fit = || -> Trained<'static> { on_shops(210).build().unwrap().train().unwrap() };
    let mut trained = std::thread::spawn(fit).join().unwrap();
    assert_holds(&trained.warnings().concat(), &["left out 1 series", "new"]);
    assert!(trained.evaluate().unwrap()[0].mae < 2.0);

    let sandbox = Sandbox::empty();
    trained.save(sandbox.path("out")).unwrap();
    let later = on_shops(217).levels(&[50.0]).build().unwrap();
    let saturday = &later.load(sandbox.path("out")).unwrap().forecast().unwrap()[12];
    assert_eq!((&*saturday.series, saturday.step), ("south", 6));
    assert_eq!(saturday.date, day(222).to_string());
    assert!((saturday.value - 660.0).abs() < 3.0 && saturday.intervals[0].level == 50.0);

    let changed = on_shops(217).set("models.m.window", 14).build().unwrap();
    assert_holds(
        &changed.load(sandbox.path("out")).err().unwrap().to_string(),
        &["`window` changed"],
    );
}

#[test]
fn vectors_give_what_the_program_gives_for_their_file() {
    let mut noise = noise(1);
    let values: Vec<f64> = (0..300).map(|day| WEEK[day % 7] + 5.0 * noise()).collect();
    let sandbox = Sandbox::with_series(
        daily(300, |day| values[day]),
        "split.test = 40\nmodels.m.kind = 'linear'",
    );
    let theirs = sandbox.json("backtest -c my.toml");
    let data = Data::from_dated(&Vec::from_iter((0..300).map(day)), &values).unwrap();
    let built = Experiment::builder(data)
        .test(40)
        .model("m", "linear")
        .build()
        .unwrap();
    for experiment in [
        built,
        Experiment::from_file(sandbox.path("my.toml")).unwrap(),
    ] {
        assert_eq!(
            experiment.backtest().unwrap().scores[0].mae,
            number(&theirs["models"]["m"]["mae"])
        );
    }
    let wrong = Experiment::builder(Data::from_values(&values).unwrap())
        .model("m", "lienar")
        .build();
    assert_holds(
        &wrong.err().unwrap().to_string(),
        &["did you mean `linear`"],
    );
}

#[test]
fn loading_and_saving_leaves_the_judged_models_as_they_were() {
    let sandbox = Sandbox::with_series(
        daily(70, |day| WEEK[day % 7] + day as f64),
        "split.test = 14\nmodels.m.kind = 'linear'",
    );
    sandbox.run("train -c my.toml -o out");
    sandbox.run("train --final -c my.toml -o out");
    let judged = sandbox.bytes("out/models/m.safetensors");
    let experiment = Experiment::from_file(sandbox.path("my.toml")).unwrap();
    let out = sandbox.path("out");
    experiment.load(&out).unwrap().save(&out).unwrap();
    assert!(sandbox.bytes("out/models/m.safetensors") == judged);
}

#[test]
fn a_model_that_fails_leaves_the_others_in_the_error() {
    let experiment = on_shops(210)
        .model("wild", "lstm")
        .set("models.wild.learning_rate", 1e30)
        .set("models.wild.clip", 0)
        .set("models.wild.validation", 0)
        .build()
        .unwrap();
    let error = experiment.train().err().unwrap();
    assert_holds(&error.to_string(), &["model `wild`"]);
    let mut partial: Partial<Trained> = error.downcast().unwrap();
    assert_eq!(partial.failed, ["wild"]);
    let alone = on_shops(210).build().unwrap().train().unwrap().evaluate();
    assert_eq!(
        partial.rest.evaluate().unwrap()[0].mae,
        alone.unwrap()[0].mae
    );

    let partial: Partial<Backtest> = experiment.backtest().unwrap_err().downcast().unwrap();
    assert_eq!(partial.rest.scores[0].model, "m");
}

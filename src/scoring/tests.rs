use serde_json::Value;

use super::*;
use crate::data::Time;
use crate::forecast::{ForecastTable, Interval, ModelColumn, Row};

fn fixture<T: serde::de::DeserializeOwned>(key: &str) -> T {
    let all: Value =
        serde_json::from_str(include_str!("../../tests/fixtures/scoring.json")).unwrap();
    serde_json::from_value(all[key].clone()).unwrap()
}

fn assert_close(ours: impl Into<Option<f64>>, theirs: f64) {
    let ours = ours.into().unwrap();
    assert!(
        (ours - theirs).abs() <= 1e-9 * theirs.abs(),
        "{ours} against {theirs}"
    );
}

/// Forecasts `[origin, step]` of `walk`. The last is named naive.
pub(super) fn table(walk: &[f64], horizon: usize, forecasts: Vec<Vec<f64>>) -> ForecastTable {
    let row = |origin: usize, step: usize| {
        let time = |row: usize| Time::step(row as i64);
        Row {
            series: 0,
            fold: 0,
            origin: time(origin),
            date: time(origin + step),
            step,
            actual: walk[origin + step],
            last: walk[origin],
            scale: 2.0,
        }
    };
    let naive = forecasts.len() - 1;
    let column = |(index, values)| {
        let name = if index == naive {
            "naive".to_owned()
        } else {
            format!("model{index}")
        };
        ModelColumn {
            name,
            is_baseline: index == naive,
            values,
            intervals: Vec::new(),
        }
    };
    ForecastTable {
        data: "walk.csv".into(),
        target: "y".into(),
        series: vec!["y".into()],
        rows: (0..walk.len() - horizon)
            .flat_map(|origin| (1..=horizon).map(move |step| row(origin, step)))
            .collect(),
        models: forecasts.into_iter().enumerate().map(column).collect(),
    }
}

fn reference_table() -> ForecastTable {
    table(&fixture::<Vec<f64>>("walk"), 1, fixture("forecasts"))
}

pub(super) fn scores(table: &ForecastTable) -> Scores {
    Scores::of(table, &TestOptions::default()).unwrap()
}

#[test]
fn metrics_match_scikit_learn() {
    let ours = serde_json::to_value(&scores(&reference_table()).models[0]).unwrap();
    for key in ["mae", "rmse", "mape", "mse", "r2", "mda", "hit_rate"] {
        assert_close(ours[key].as_f64(), fixture(key));
    }
    assert_close(ours["mase"].as_f64(), fixture::<f64>("mae") / 2.0);
}

#[test]
fn diebold_mariano_matches_dieboldmariano_and_statsmodels() {
    let agrees = |ours: DieboldMariano, [statistic, p_value]: [f64; 2]| {
        assert_close(ours.statistic, statistic);
        assert_close(ours.p_value, p_value);
    };
    let squared = Losses::of(&reference_table(), TestLoss::Squared, false);
    for (horizon, theirs) in (1..).zip(fixture::<Vec<[f64; 2]>>("dm")) {
        agrees(
            DieboldMariano::test(&squared.by_model[0], &squared.by_model[3], horizon),
            theirs,
        );
    }
    assert_close(squared.test(0, 3).p_one_sided, fixture("dm_one_sided"));
    agrees(
        Losses::of(&reference_table(), TestLoss::Absolute, false).test(0, 3),
        fixture("dm_absolute"),
    );
    let alternating = DieboldMariano::test(&[2.0, 0.0].repeat(4), &[0.0; 8], 2);
    assert_eq!(alternating.variance, Some("bartlett"));
    agrees(alternating, fixture("dm_bartlett"));
}

#[test]
fn diebold_mariano_ignores_the_datas_scale() {
    let shrink = |values: Vec<f64>| {
        values
            .into_iter()
            .map(|value| value * 1e-6)
            .collect::<Vec<_>>()
    };
    let small = table(
        &shrink(fixture("walk")),
        1,
        fixture::<Vec<Vec<f64>>>("forecasts")
            .into_iter()
            .map(shrink)
            .collect(),
    );
    assert_close(
        scores(&small).models[0].dm["naive"].statistic,
        fixture::<Vec<[f64; 2]>>("dm")[0][0],
    );
}

#[test]
fn direction_residuals_and_holm_match_statsmodels() {
    let model = &scores(&reference_table()).models[0];
    let [statistic, p_value] = fixture::<[f64; 2]>("direction");
    assert_close(model.direction.statistic, statistic);
    assert!((model.direction.p_value.unwrap() - p_value).abs() < 1e-9);
    assert_close(model.residuals.ljung_box_p, fixture("ljung_box_p"));
    let [raw, corrected]: [Vec<f64>; 2] = fixture("holm");
    comparison::holm(&raw)
        .into_iter()
        .zip(corrected)
        .for_each(|(ours, theirs)| assert_close(ours, theirs));
}

#[test]
fn the_confidence_set_matches_arch_within_resampling_error() {
    for (model, theirs) in scores(&reference_table())
        .models
        .values()
        .zip(fixture::<Vec<f64>>("confidence_set"))
    {
        let error = (theirs * (1.0 - theirs) / 1_000.0).sqrt();
        assert!(
            (model.mcs_p_value.unwrap() - theirs).abs() <= 4.0 * error + 0.002,
            "{:?} against {theirs}",
            model.mcs_p_value
        );
    }
}

#[test]
fn undefined_figures_are_none_with_their_reasons() {
    let mut flat = table(&[0.0; 20], 1, vec![vec![0.0; 19]; 2]);
    flat.rows.iter_mut().for_each(|row| row.scale = 0.0);
    let scores = scores(&flat);
    let model = &scores.models[0];
    let notes = scores.notes.join(" ");
    assert_eq!(
        [
            model.metrics.mape,
            model.metrics.mase,
            model.metrics.r2,
            model.dm["naive"].p_value
        ],
        [None; 4]
    );
    assert!(
        ["is zero", "is constant", "identical"]
            .iter()
            .all(|reason| notes.contains(reason)),
        "{notes}"
    );
}

#[test]
fn coverage_and_winkler_follow_their_definitions() {
    let mut table = table(&[0.0, 1.0, 5.0, 9.0], 1, vec![vec![0.0; 3]; 2]);
    table.models[0].intervals.push(Interval {
        level: 80.0,
        bounds: vec![[0.0, 2.0], [0.0, 4.0], [f64::NAN; 2]],
    });
    let interval = &scores(&table).models[0].intervals["80"];
    assert_eq!(
        (interval.n, interval.coverage, interval.winkler),
        (2, Some(0.5), Some((2.0 + 4.0 + 10.0) / 2.0))
    );
}

#[test]
fn the_pinball_loss_follows_its_definition_and_can_decide_the_verdict() {
    let walk: Vec<f64> = (0..41).map(|row| f64::from(row * 7 % 5)).collect();
    let mut table = table(&walk, 1, vec![vec![2.0; 40]; 2]);
    for (model, bounds) in table.models.iter_mut().zip([[1.0, 4.0], [-20.0, 20.0]]) {
        model.intervals.push(Interval {
            level: 80.0,
            bounds: vec![bounds; 40],
        });
    }
    let options = TestOptions {
        loss: TestLoss::Pinball,
        ..TestOptions::default()
    };
    let model = &Scores::of(&table, &options).unwrap().models[0];
    // Over the actuals 0 to 4, the losses at 0.1, 0.5 and 0.9 sum to 1.5, 3 and 1.
    assert_close(model.metrics.pinball, 5.5 / 15.0);
    assert_close(model.measure, 5.5 / 15.0);
    assert_eq!(model.against["naive"].outcome, Outcome::Beats);
    table.models[1].intervals.clear();
    assert!(Scores::of(&table, &options).is_err());
}

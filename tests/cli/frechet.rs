use nalgebra::{DMatrix, DVector};
use serde_json::json;

use crate::sandbox::*;

const MATRIX: &str = "frechet fit f.csv --predictors x --response y_ --space cholesky -o out";

#[test]
fn leave_one_out_equals_refitting_with_the_articles_weights() {
    let sandbox = Sandbox::empty();
    let mut noise = noise(0);
    let rows: Vec<[f64; 3]> = (0..15).map(|_| [noise(), noise(), noise()]).collect();
    sandbox.write(
        "f.csv",
        "a,b,y_1\n".to_owned()
            + &rows
                .iter()
                .map(|[a, b, y]| format!("{a},{b},{y}\n"))
                .collect::<String>(),
    );
    for (divisor, less) in [("n", 0.0), ("n-1", 1.0)] {
        let squared_error = |out: usize| {
            let others: Vec<_> = (0..15)
                .filter(|&row| row != out)
                .map(|row| (DVector::from_row_slice(&rows[row][..2]), rows[row][2]))
                .collect();
            let centre = others.iter().map(|(x, _)| x).sum::<DVector<f64>>() / 14.0;
            let covariance = others
                .iter()
                .map(|(x, _)| (x - &centre) * (x - &centre).transpose())
                .sum::<DMatrix<f64>>()
                / (14.0 - less);
            let direction = covariance.try_inverse().unwrap()
                * (DVector::from_row_slice(&rows[out][..2]) - &centre);
            (others
                .iter()
                .map(|(x, y)| (1.0 + (x - &centre).dot(&direction)) * y)
                .sum::<f64>()
                / 14.0
                - rows[out][2])
                .powi(2)
        };
        let result = sandbox
            .json(&format!("frechet fit f.csv --predictors a,b --candidates b;a,b --response y_ --divisor {divisor}"));
        assert_close(
            &result["candidates"][1]["cv"],
            &((0..15).map(squared_error).sum::<f64>() / 15.0).into(),
            1e-12,
        );
    }
}

#[test]
fn a_diagonal_that_would_turn_negative_is_floored_and_said() {
    let sandbox = Sandbox::empty();
    sandbox.write(
        "f.csv",
        "x,y_1_1,y_1_2,y_2_1,y_2_2\n1,1,0,0,4\n2,4,0,0,4\n3,9,0,0,4\n4,16,0,0,4\n5,25,0,0,4\n",
    );
    sandbox.write("far.csv", "x\n-3\n6\n");
    assert_holds(
        &sandbox
            .output(&format!("{MATRIX} --predict far.csv"), 0)
            .stderr,
        &["floored"],
    );
    assert_close(
        &json!(sandbox.column("out/predictions.csv", "y_1_1")),
        &json!([9e-6, 36.0]),
        1e-12,
    );
    sandbox.run(&format!("{MATRIX} --predict far.csv --correlation"));
    assert_close(
        &json!(sandbox.column("out/predictions.csv", "y_2_2")),
        &json!([1.0, 1.0]),
        1e-12,
    );
}

#[test]
fn bad_responses_and_predictors_are_named() {
    let sandbox = Sandbox::empty();
    let refuses = |rows: &str, command: &str, parts: &[&str]| {
        sandbox.write(
            "f.csv",
            format!("x,z,y_1_1,y_1_2,y_2_1,y_2_2\n1,2,1,1,1,2\n1,2,2,2,2,3\n{rows}"),
        );
        sandbox.fails(command, parts);
    };
    refuses("3,6,1,0,0.5,1\n", MATRIX, &["line 4", "not symmetric"]);
    refuses(
        "3,6,1,2,2,1\n",
        MATRIX,
        &["line 4", "not positive definite"],
    );
    refuses(
        "3,6,1,2,2,1\n",
        &MATRIX.replace("cholesky", "wasserstein"),
        &["line 4", "decrease"],
    );
    refuses("1,6,1,0,0,1\n", MATRIX, &["`x` is constant"]);
    refuses(
        "3,6,1,0,0,1\n4,8,1,0,0,1\n",
        &MATRIX.replace(" x ", " x,z "),
        &["`z` is collinear with `x`"],
    );
    refuses("", MATRIX, &["2 rows", "at least 3"]);
}

#[test]
fn the_simulation_matches_an_independent_numpy_run() {
    let result = Sandbox::empty().json("frechet simulate --replications 10000");
    for (ours, theirs) in result["fpe"]["cv"]
        .as_array()
        .unwrap()
        .iter()
        .zip([60.19, 47.88, 46.52, 43.66, 43.24, 42.31])
    {
        assert!(
            (number(ours) - theirs).abs() < 0.35,
            "{ours} against {theirs}"
        );
    }
}

#[test]
fn covariance_recovers_a_known_volatility() {
    let sandbox = Sandbox::empty();
    (0..2).for_each(|seed| sandbox.write(&format!("{seed}.csv"), prices(seed, 3_000)));
    let result = sandbox.json("frechet covariance 0.csv 1.csv");
    assert_eq!(
        (&result["periods_tested"], &result["forecast"]["start"]),
        (&100.into(), &"2031-07-01".into())
    );
    assert_close(
        &result["forecast"],
        &json!({ "volatilities": [1.118, 1.118], "correlations": [[1, 0], [0, 1]] }),
        0.1,
    );
    assert!(number(&result["methods"]["last_period"]["dm"]["statistic"]) < -2.0);
}

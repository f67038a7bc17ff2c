//! The report, the workbook and the plots of a forecast.

use calamine::{Data, DataType, Reader, Xlsx, open_workbook};

use crate::sandbox::*;

const NAMES: [&str; 3] = ["=1+1", "</script><b>x", "small"];

fn shops() -> Sandbox {
    let mut noise = noise(0);
    let line = |row: usize| {
        format!(
            "{},{},{}",
            day(row / 3),
            NAMES[row % 3],
            [10.0, 100.0, 0.01][row % 3] * (WEEK[row / 3 % 7] + noise())
        )
    };
    Sandbox::with_file(table("date,shop,y", 300, line))
}

#[test]
fn the_workbook_has_real_dates_rounded_figures_and_text_as_text() {
    let sandbox = shops();
    let printed = sandbox.run("forecast y.csv --horizon 2 --totals horizon -o out");
    assert_holds(&printed, &["mean of the last 2", "small"]);
    let mut book: Xlsx<_> = open_workbook(sandbox.path("out/forecast.xlsx")).unwrap();
    assert_eq!(
        book.sheet_names(),
        ["Forecast", "Totals", "Accuracy", "Notes"]
    );
    assert!(book.worksheet_formula("Forecast").unwrap().is_empty());
    let sheet = book.worksheet_range("Forecast").unwrap();
    let rows: Vec<&[Data]> = sheet.rows().skip(1).step_by(2).collect();
    assert_eq!(
        Vec::from_iter(rows.iter().map(|row| row[0].to_string())),
        [NAMES[1], NAMES[0], NAMES[2]]
    );
    assert!(rows[0][1].is_datetime());
    assert_eq!(rows[0][1].as_date(), Some(day(100)));
    let exact = sandbox.column("out/forecast.csv", "forecast");
    let biggest = exact.iter().step_by(2).copied().fold(0.0, f64::max);
    assert_eq!(rows[0][2].as_f64(), Some(biggest.round()));
    assert_near(&[rows[2][2].as_f64().unwrap()], &[1.1], 0.02);
}

#[test]
fn the_report_opens_with_the_forecast_and_keeps_names_as_text() {
    let sandbox = shops();
    sandbox.run("forecast y.csv -o out");
    let page = sandbox.text("out/report.html");
    let places = ["<figure>", "How far to trust it", "What was assumed"]
        .map(|part| page.find(part).unwrap());
    assert!(places.is_sorted());
    assert!(!page.contains("<b>x") && !page.contains("://"));
    assert_holds(&page, &["<b>MASE</b>: "]);
}

#[test]
fn the_best_model_is_recommended_unless_a_baseline_clearly_beats_it() {
    let mut noise = noise(1);
    let file = daily(400, |day| WEEK[day % 7] + noise());
    let blind = "models.blind = { kind = 'linear', window = 1, scaling = 'standard' }";
    for (models, best) in [
        (format!("{blind}\nmodels.good.kind = 'linear'"), "good"),
        (blind.to_owned(), "seasonal-naive"),
    ] {
        let sandbox = Sandbox::with_series(&file, &models);
        sandbox.run("train -c my.toml");
        assert_eq!(sandbox.json("forecast -c my.toml")["recommended"], best);
        assert_holds(
            &sandbox.text("outputs/my/report.html"),
            &[&format!("{best} 80%")],
        );
    }
}

#[test]
fn totals_that_are_outdated_go_but_a_users_file_of_that_name_stays() {
    let sandbox = shops();
    sandbox.run("forecast y.csv --totals horizon -o out");
    sandbox.run("forecast y.csv -o out");
    assert!(!sandbox.path("out/totals.csv").exists());
    sandbox.write("out/totals.csv", "year,total\n2020,5\n");
    sandbox.run("forecast y.csv -o out");
    assert_holds(&sandbox.text("out/totals.csv"), &["2020,5"]);
}

#[test]
fn a_model_that_was_never_tested_does_not_blame_the_history() {
    let sandbox = Sandbox::with_series(
        daily(200, |day| WEEK[day % 7]),
        "split.test = 20\nmodels.m.kind = 'drift'",
    );
    sandbox.run("train --final -c my.toml");
    assert_holds(
        &sandbox.run("forecast -c my.toml"),
        &["No test of the model"],
    );
}

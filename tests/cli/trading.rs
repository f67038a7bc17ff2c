//! Whether an edge can be traded.

use serde_json::Value;

use crate::sandbox::*;

const MODEL: &str = "split.test = 300\nmodels.m = { kind = 'linear', window = 2, features = ['open', 'close', 'news'] }";

/// `news` foretells the move overnight and the move within the next session, as strongly as given.
fn market(seed: u64, overnight: f64, in_session: f64) -> Sandbox {
    let mut noise = noise(seed);
    let mut dates = weekdays();
    let mut close = 1_000.0;
    let mut news = 0.0;
    let sandbox = Sandbox::empty();
    let row = |_| {
        let open = close * (overnight * news + 0.002 * noise()).exp();
        close = open * (in_session * news + 0.008 * noise()).exp();
        news = noise();
        format!("{},{open:.4},{close:.4},{news:.4}", dates.next().unwrap())
    };
    sandbox.write("y.csv", table("date,open,close,news", 1_000, row));
    sandbox.write(
        "my.toml",
        format!("data = {{ path = 'y.csv', target = 'close' }}\n{MODEL}"),
    );
    sandbox
}

fn traded(sandbox: &Sandbox, cost: f64) -> Value {
    sandbox.json(&format!(
        "train --evaluate -c my.toml --set trading.cost_bp={cost}"
    ))["trading"]
        .clone()
}

#[test]
fn a_win_that_lies_in_the_overnight_gap_is_said_not_to_survive() {
    let gapped = market(0, 0.01, 0.0);
    let verdict = gapped.json("train --evaluate -c my.toml")["models"]["m"]["verdict"].to_string();
    assert_holds(
        &verdict,
        &["m beats naive", "survive entering at the next open"],
    );
    assert!(number(&traded(&gapped, 0.0)["models"]["m"]["sharpe_from_origin"]) > 6.0);
    let real = market(0, 0.0, 0.006).json("train --evaluate -c my.toml");
    assert_holds(
        &real["models"]["m"]["verdict"].to_string(),
        &["That edge survives"],
    );
}

#[test]
fn the_figures_are_those_of_the_trades_worked_out_by_hand() {
    let sandbox = market(1, 0.003, 0.003);
    let trading = traded(&sandbox, 10.0);
    let [opens, closes] = ["open", "close"].map(|name| sandbox.column("y.csv", name));
    let forecasts = sandbox.column("outputs/my/predictions.csv", "m");
    let gains = (700..1_000).map(|day| {
        (forecasts[day - 700] - closes[day - 1]).signum() * (closes[day] / opens[day] - 1.0)
    });
    let own = &trading["models"]["m"];
    let wealth: f64 = gains.clone().map(|gain| 1.0 + gain - 0.001).product();
    let mean = gains.clone().sum::<f64>() / 300.0;
    let deviation = (gains.map(|gain| (gain - mean).powi(2)).sum::<f64>() / 300.0).sqrt();
    let figures = [
        &own["total_return"],
        &own["break_even_bp"],
        &trading["buy_and_hold"]["total_return"],
    ]
    .map(number);
    assert_near(
        &figures,
        &[
            wealth - 1.0,
            1e4 * mean,
            (closes[700] / closes[699] - 0.001) * closes[999] / closes[700] - 1.0,
        ],
        1e-9,
    );
    assert_near(
        &[number(&own["sharpe"])],
        &[(mean - 0.001) / deviation * 261f64.sqrt()],
        0.01,
    );
    assert!(sandbox.path("outputs/my/equity.png").exists());
}

#[test]
fn random_walks_show_no_significant_profit() {
    let profits = (0..60).filter(|&seed| {
        let own = &traded(&market(seed, 0.0, 0.0), 0.0)["models"]["m"];
        number(&own["sharpe"]) > 0.0 && number(&own["p_value"]) < 0.05
    });
    // Chance gives one in forty.
    let profits = profits.count();
    assert!(profits <= 4, "{profits}");
}

#[test]
fn without_opens_a_position_starts_at_the_next_price() {
    // The move after the origin is foretold exactly, and the one after that is chance.
    let levels = walk(2, 601);
    let file = table("date,y,news", 600, |row| {
        format!(
            "{},{},{}",
            day(row),
            levels[row],
            levels[row + 1] - levels[row]
        )
    });
    let sandbox = Sandbox::with_series(
        file,
        "split.test = 300\nmodels.m = { kind = 'linear', features = ['y', 'news'] }",
    );
    let own = &traded(&sandbox, 0.0)["models"]["m"];
    assert!(
        number(&own["sharpe_from_origin"]) > 15.0 && number(&own["sharpe"]).abs() < 2.5,
        "{own}"
    );
}

#[test]
fn returns_are_not_traded_as_if_they_were_prices() {
    let mut noise = noise(2);
    let sandbox = Sandbox::with_series(
        daily(400, |_| 0.01 * noise()),
        "split.test = 100\nmodels.m.kind = 'linear'\ntrading.cost_bp = 5",
    );
    let scores = sandbox.json("train --evaluate -c my.toml");
    assert!(scores["trading"].is_null());
    assert_holds(&scores["notes"].to_string(), &["not returns"]);
}

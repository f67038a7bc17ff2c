//! Prices whose columns carry a ticker in their names.

use rust_xlsxwriter::{Format, Workbook};
use serde_json::{Value, json};

use crate::sandbox::*;

const ROWS: usize = 150;

const FIELDS: [&str; 4] = ["Open", "High", "Low", "Close"];
const TICKERS: [&str; 2] = ["A", "7203"];

/// One of the fields of one of the tickers, by their places.
#[derive(Clone, Copy)]
struct Price {
    ticker: usize,
    field: usize,
}

impl Price {
    fn all() -> impl Iterator<Item = Self> + Clone {
        (0..8).map(|at| Self {
            ticker: at / 4,
            field: at % 4,
        })
    }

    fn values(self) -> Vec<f64> {
        let mut noise = noise(self.ticker as u64);
        let mut close: f64 = 1_000.0;
        let bar = |_| {
            let open = close + (5.0 * noise()).round();
            close = open + (10.0 * noise()).round();
            [open, open.max(close) + 1.5, open.min(close) - 1.5, close][self.field]
        };
        (0..ROWS).map(bar).collect()
    }

    /// `pattern` with its ticker for `T` and its field for `F`.
    fn label(self, pattern: &str) -> String {
        let with_ticker = pattern.replace('T', TICKERS[self.ticker]);
        with_ticker.replace('F', FIELDS[self.field])
    }
}

fn header(first: &str, pattern: &str, prices: &[Price]) -> String {
    let labels = prices
        .iter()
        .map(|price| format!(",{}", price.label(pattern)));
    first.to_owned() + &String::from_iter(labels)
}

/// A line a date, each starting with what `lead` gives for its row.
fn body(prices: &[Price], lead: impl Fn(usize) -> String) -> String {
    let columns = Vec::from_iter(prices.iter().map(|price| price.values()));
    let line = |(row, date)| {
        let cells = columns.iter().map(|own| format!(",{}", own[row]));
        format!("\n{}{date}{}", lead(row), String::from_iter(cells))
    };
    (0..ROWS).zip(weekdays()).map(line).collect()
}

fn wide(pattern: &str, prices: &[Price]) -> String {
    header("Date", pattern, prices) + &body(prices, |_| String::new())
}

/// Under two header rows, with these patterns, as yfinance saves it.
fn two_levels(upper: &str, lower: &str, prices: &[Price]) -> String {
    let rows = [
        header("Price", upper, prices),
        header("Ticker", lower, prices),
        header("Date", "", prices),
    ];
    rows.join("\n") + &body(prices, |_| String::new())
}

/// As pandas saves it, with each ticker merged over its columns.
fn workbook() -> Vec<u8> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet
        .write_column(0, 0, ["Ticker", "Price", "Date"])
        .unwrap();
    let dates = weekdays().take(ROWS).map(|date| date.to_string());
    sheet.write_column(3, 0, dates).unwrap();
    for (first, ticker) in [1, 5].into_iter().zip(TICKERS) {
        sheet
            .merge_range(0, first, 0, first + 3, ticker, &Format::new())
            .unwrap();
    }
    for (column, price) in (1..).zip(Price::all()) {
        sheet.write(1, column, FIELDS[price.field]).unwrap();
        sheet.write_column(3, column, price.values()).unwrap();
    }
    workbook.save_to_buffer().unwrap()
}

/// The one command's forecasts, and the errors of a backtest of the config that `init` writes.
fn results(data: impl AsRef<[u8]>, options: &str) -> Value {
    let sandbox = Sandbox::with_file(data);
    sandbox.write("my.toml", sandbox.run(&format!("init y.csv {options}")));
    let forecast = sandbox.json(&format!("forecast y.csv --horizon 2 {options}"));
    let scores = sandbox.json("backtest -c my.toml");
    let rows = forecast["forecasts"].as_array().unwrap();
    json!({
        "forecasts": Vec::from_iter(rows.iter().map(|row| number(&row["forecast"]))),
        "linear": number(&scores["models"]["linear"]["mae"]),
        "naive": number(&scores["models"]["naive"]["mae"]),
    })
}

#[test]
fn tickers_side_by_side_give_what_their_long_table_gives() {
    let all = Vec::from_iter(Price::all());
    let mut long = "Ticker,Date,Open,High,Low,Close".to_owned();
    for own in all.chunks(FIELDS.len()) {
        long += &body(own, |_| own[0].label("T,"));
    }
    let expected = results(long, "");
    let mut by_field = all.clone();
    by_field.sort_by_key(|price| price.field);
    let after_reset_index = [
        header("Price,Date", "F", &by_field),
        header("Ticker,", "T", &by_field),
    ];
    let files = [
        two_levels("F", "T", &by_field).into_bytes(),
        two_levels("T", "F", &all).into_bytes(),
        (after_reset_index.join("\n") + &body(&by_field, |row| format!("{row},"))).into_bytes(),
        wide("F_T", &all).into_bytes(),
        workbook(),
    ];
    for file in files {
        assert_eq!(results(file, ""), expected);
    }
}

#[test]
fn one_tickers_columns_give_what_plain_prices_give() {
    let all = Vec::from_iter(Price::all());
    let expected = results(wide("F", &all[4..]), "");
    assert_eq!(results(wide("T.F", &all[4..]), ""), expected);
    assert_eq!(results(wide("T.F", &all), "--target 7203.Close"), expected);
}

/// With more columns, each of one cell throughout.
fn widened(labels: &str, cells: &str) -> String {
    let all = Vec::from_iter(Price::all());
    header(&format!("{labels},Date"), "F_T", &all) + &body(&all, |_| format!("{cells},"))
}

#[test]
fn prices_beside_other_numbers_stay_side_by_side() {
    assert_reads(widened("rate", "1.5"), "", json!({ "series": 1 }));
}

#[test]
fn a_ticker_that_failed_to_download_is_named() {
    let labels = "Adj Close,Open_X,High_X,Low_X,Close_X";
    let warning = "y.csv: left out the series `X`, with no values";
    let expected = json!({ "series": 2, "warnings": [warning] });
    assert_reads(widened(labels, ",,,,"), "", expected);
}

#[test]
fn text_stops_the_run_only_in_a_column_that_is_used() {
    let file =
        widened("Currency_A,Volume_A", "USD,500") + "\nUSD,halted,2021-01-04,2,3,1,2,2,3,1,2";
    assert_reads(&file, "", json!({ "series": 2 }));
    let sandbox = Sandbox::with_file(file);
    sandbox.fails("inspect y.csv --target volume", &["line 152", "`halted`"]);
}

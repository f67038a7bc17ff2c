//! Prices whose columns carry a ticker in their names.

use rust_xlsxwriter::{Format, Workbook};
use serde_json::{Value, json};

use crate::sandbox::*;

const ROWS: usize = 150;

/// A ticker's lines of a date, an open and a close.
fn lines(seed: u64) -> Vec<String> {
    let text = prices(seed, ROWS);
    text.lines().skip(1).map(str::to_owned).collect()
}

/// Each date's cells: the date, the open and the close of `A`, and those of `7203`.
fn side_by_side() -> Vec<Vec<String>> {
    let join = |(first, second): (String, String)| {
        let cells = first.split(',').chain(second.split(',').skip(1));
        cells.map(str::to_owned).collect()
    };
    lines(1).into_iter().zip(lines(2)).map(join).collect()
}

/// Those cells, in the order of `columns`.
fn wide(header: &str, columns: &[usize]) -> String {
    let rows = side_by_side();
    table(header, ROWS, |row| {
        let cells = columns.iter().map(|&column| rows[row][column].as_str());
        Vec::from_iter(cells).join(",")
    })
}

/// As pandas saves it, with each ticker merged over its columns.
fn workbook() -> Vec<u8> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet
        .write_column(0, 0, ["Ticker", "Price", "Date"])
        .unwrap();
    sheet.merge_range(0, 1, 0, 2, "A", &Format::new()).unwrap();
    sheet
        .merge_range(0, 3, 0, 4, "7203", &Format::new())
        .unwrap();
    sheet
        .write_row(1, 1, ["Open", "Close", "Open", "Close"])
        .unwrap();
    for (row, cells) in (3..).zip(side_by_side()) {
        sheet.write(row, 0, &cells[0]).unwrap();
        let numbers = cells[1..].iter().map(|cell| cell.parse::<f64>().unwrap());
        sheet.write_row(row, 1, numbers).unwrap();
    }
    workbook.save_to_buffer().unwrap()
}

/// Each model's errors, and the forecasts that the saved config then gives.
fn results(data: impl AsRef<[u8]>, options: &str) -> Value {
    let sandbox = Sandbox::with_file(data);
    sandbox.write("my.toml", sandbox.run(&format!("init y.csv {options}")));
    let forecast = sandbox.json(&format!("forecast y.csv --horizon 2 {options}"));
    let scores = sandbox.json("backtest -c my.toml");
    json!({
        "forecasts": Vec::from_iter(forecast["forecasts"].as_array().unwrap().iter().map(|row| &row["forecast"])),
        "linear": number(&scores["models"]["linear"]["mae"]),
        "naive": number(&scores["models"]["naive"]["mae"]),
    })
}

#[test]
fn tickers_side_by_side_give_what_their_long_table_gives() {
    let of = |ticker: &str, seed| {
        let own = lines(seed).into_iter();
        String::from_iter(own.map(|line| format!("{ticker},{line}\n")))
    };
    let long = format!("Ticker,Date,Open,Close\n{}{}", of("A", 1), of("7203", 2));
    let expected = results(long, "");
    let by_price = "Price,Open,Open,Close,Close\nTicker,A,7203,A,7203\nDate,,,,";
    let by_ticker = "Ticker,A,A,7203,7203\nPrice,Open,Close,Open,Close\nDate,,,,";
    let files = [
        wide(by_price, &[0, 1, 3, 2, 4]).into_bytes(),
        wide(by_ticker, &[0, 1, 2, 3, 4]).into_bytes(),
        wide("Date,Open_A,Close_A,Open_7203,Close_7203", &[0, 1, 2, 3, 4]).into_bytes(),
        workbook(),
    ];
    for file in files {
        assert_eq!(results(file, ""), expected);
    }
}

#[test]
fn one_tickers_columns_give_what_plain_prices_give() {
    let expected = results(prices(2, ROWS), "");
    assert_eq!(
        results(wide("Date,B.Open,B.Close", &[0, 3, 4]), ""),
        expected
    );
    let both = wide("Date,A.Open,A.Close,B.Open,B.Close", &[0, 1, 2, 3, 4]);
    assert_eq!(results(both, "--target B.Close"), expected);
}

#[test]
fn lagged_prices_beside_a_target_are_no_tickers() {
    let header = "date,open_lag1,close_lag1,open_lag2,close_lag2,y";
    let expected = json!({ "series": 1, "target": { "name": "y" } });
    assert_reads(wide(header, &[0, 1, 2, 3, 4, 1]), "", expected);
}

#[test]
fn text_among_a_tickers_prices_is_named_with_its_line() {
    let file = wide("Date,A.Open,A.Close,B.Open,B.Close", &[0, 1, 2, 3, 4]);
    let sandbox = Sandbox::with_file(file + "2021-01-04,1,1,1,halted\n");
    sandbox.fails("inspect y.csv", &["line 152", "`halted`", "`B.Close`"]);
}

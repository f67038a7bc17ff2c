use chrono::NaiveDate;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::sandbox::*;

fn inspect(content: impl AsRef<[u8]>) -> Value {
    let sandbox = Sandbox::empty();
    sandbox.write("file.csv", content);
    sandbox.json("inspect file.csv --target open")
}

fn refuses(content: &str, parts: &[&str]) {
    let sandbox = Sandbox::empty();
    sandbox.write("file.csv", content);
    sandbox.fails("inspect file.csv --target open", parts);
}

#[test]
fn every_kind_of_export_gives_the_same_three_rows() {
    let expected = json!({ "rows": 3, "first_date": "2024-01-30", "last_date": "2024-02-01", "target": { "first": 1234.5, "last": 1229.125, "sum": 3703.875 } });
    let japanese = "日経平均株価の時系列,,\n日付,終値,始値\n2024年2月1日,1,\"1,229.125\"\n2024年1月31日,2,\"1,240.25\"\n2024年1月30日,3,\"1,234.5\"\n本資料の転載を禁じます。\n";
    let texts = [
        japanese,
        "Price,Close,Open\nTicker,X,X\nDate,,\n2024-01-30,1,1234.5\n2024-01-31,1,1240.25\n2024-02-01,1,1229.125",
        "Date, Close/Last, Open\n02/01/24, $1, $1229.125\n01/31/24, $1, $1240.25\n01/30/24, $1, $1234.5\n",
        "Report;;\nPrice;Count\n1 - 2;5\n\nDatum;Eröffn.;Vol.\n30.01.2024;1.234,5;1,2M\n31.01.2024;1.240,25;-\n01.02.2024;1.229,125\n;;\nSumme;3.703,875;\n",
        "Open Time,Open\n1706572800000,1234.5\n1706659200000,1240.25\n1706745600000,1229.125\n",
        ",Open,Date\n0,1234.5,20240130\n1,1240.25,20240131\n2,1240.25,20240131\n3,1229.125,20240201\n4,null,20240202\n",
        "Date,Open\n45321,1234.5\n45322,1240.25\n45323,1229.125\n",
        "Date,Open (USD)\n2024-01-30 00:00:00+09:00,1234.5\n2024-01-31 00:00:00+10:00,1240.25\n2024-02-01 00:00:00+10:00,1229.125\n",
        "Date,Open,Close\n30-JAN-2024,1234.5,1\n31-JAN-2024,0.5 Dividend,\n31-JAN-2024,1240.25,1\n01-FEB-2024,1229.125,1\n",
        "2024-01-30,1234.5,1300,1200,1250\r2024-01-31,1240.25,1300,1200,1250\r2024-02-01,1229.125,1300,1200,1250\r",
    ];
    let utf16: Vec<u8> = format!("\u{feff}{japanese}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let fixture =
        |name: &str| std::fs::read(format!("{REPOSITORY}/tests/fixtures/{name}")).unwrap();
    let binaries = [
        encoding_rs::SHIFT_JIS.encode(japanese).0.into_owned(),
        utf16,
        fixture("prices.xlsx"),
        fixture("prices.parquet"),
        fixture("typed.parquet"),
    ];
    for content in texts.map(Vec::from).into_iter().chain(binaries) {
        println!("{}", String::from_utf8_lossy(&content[..40]));
        assert_close(&inspect(content), &expected, 0.0);
    }
}

#[test]
fn other_kinds_of_time_are_read() {
    let cases = [
        (
            "<DATE>\t<TIME>\t<OPEN>\n2024.01.02\t20:00\t1.5\n2024.01.03\t00:00\t2.5\n",
            "2024-01-02T20:00:00",
            "2024-01-03T00:00:00",
        ),
        (
            "time,open\n2023-11-05 01:00-04:00,1\n2023-11-05 01:00-05:00,2\n",
            "2023-11-05T01:00:00-04:00",
            "2023-11-05T01:00:00-05:00",
        ),
        (
            "Month,Open\n1949-11,1\n1949-12,2\n1950-01,3\n",
            "1949-11-01",
            "1950-01-01",
        ),
        ("Year,Open\n1999,1\n2000,2\n", "1999-01-01", "2000-01-01"),
        (
            "quarter,Open\n2020Q4,1\n2021Q1,2\n",
            "2020-10-01",
            "2021-01-01",
        ),
        (
            "Date,Open\n01/11/2020,1\n01/12/2020,2\n01/01/2021,3\n01/02/2021,3\n",
            "2020-11-01",
            "2021-02-01",
        ),
        (
            "DateKey,Open\n20240108,1\n20240105,2\n20240104,2\n",
            "2024-01-04",
            "2024-01-08",
        ),
        (
            "Year,Week,Open\n2023,52,1\n2024,1,2\n",
            "2023-12-25",
            "2024-01-01",
        ),
        (
            "Year,Month,Day,Open\n2023,12,31,1\n2024,1,1,2\n",
            "2023-12-31",
            "2024-01-01",
        ),
        (
            "Date,Time,Open\n20240102,930,1\n20240102,1600,2\n",
            "2024-01-02T09:30:00",
            "2024-01-02T16:00:00",
        ),
        (
            "Period,Open\n2024 JAN,1\n2024 FEB,2\n",
            "2024-01-01",
            "2024-02-01",
        ),
        ("step,open\n7,1.5\n8,2.5\n", "7", "8"),
        ("open\n1.5\n2.5\n3.5\n", "1", "3"),
    ];
    for (text, first, last) in cases {
        assert_close(
            &inspect(text),
            &json!({ "first_date": first, "last_date": last }),
            0.0,
        );
    }
}

#[test]
fn what_is_ambiguous_or_wrong_is_refused_with_its_cause() {
    refuses(
        "Date,Open\n01/02/2024,1\n02/02/2024,2\n03/02/2024,3\n",
        &["data.date_format"],
    );
    refuses(
        "Date;Open\n2024-01-01;1.234\n2024-01-02;1.236\n",
        &["1.23", "data.decimal"],
    );
    refuses(
        "Date,Open\r\n\r\n2024-01-01,1\r\n2024-01-02,2\r\n2024-01-01,3\r\n",
        &["lines 3 and 5", "2024-01-01"],
    );
    refuses(
        "Date,Open\n2024-01-01,1\n2024-01-02,about 2\n2024-01-03,3\n2024-01-04,3\n",
        &["line 3", "about 2"],
    );
    refuses(
        "Date,Open\n2024-01-01,1\n2024-01-02,2\n2024-01-03,2\n2024-13-45,3\n",
        &["line 5", "2024-13-45"],
    );
    refuses(
        "Date,Open,Close\n2024-01-01,999.5,1\n2024-01-02,1,002.5,2\n2024-01-03,3,4\n",
        &["line 3", "4 cells"],
    );
    refuses(
        "Tag,Open\n3 Mär 2024,1\n2 Mär 2024,2\n1 Mär 2024,3\n",
        &["Mär", "date"],
    );
    refuses(
        "Date,Open\n2024-01-01,1\n2024-01-02,\"2\n2024-01-03,3\n",
        &["line 3", "quotation"],
    );
    refuses(
        "Date\tOpen\n2024-01-01\t987\n2024-01-02\t1.236\n",
        &["1.236", "data.decimal"],
    );
    refuses("Sales\nJan,5\nFeb,6\nMar,7\n", &["`column 2`"]);
    refuses("", &["empty"]);
}

#[test]
fn the_header_that_pandas_gives_an_unnamed_series_is_no_row() {
    let sandbox = Sandbox::empty();
    sandbox.write("file.csv", ",0\n0,101.5\n1,102.5\n2,103.5\n");
    assert_close(
        &sandbox.json("inspect file.csv"),
        &json!({ "rows": 3, "target": { "first": 101.5 } }),
        0.0,
    );
}

#[test]
fn zero_and_copied_opens_are_warned_of_and_gaps_are_filled_from_the_past() {
    let warnings =
        inspect("Date,Open,Close\n2024-01-01,0,5\n2024-01-02,6,6\n2024-01-03,7,7\n")["warnings"]
            .to_string();
    assert_holds(
        &warnings,
        &["zero on 1 row (2024-01-01)", "same row's close on 2 rows"],
    );

    let sandbox = Sandbox::with_prices();
    let mut lines: Vec<String> = prices(0, 300).lines().map(str::to_owned).collect();
    let known: f64 = lines[289].rsplit(',').next().unwrap().parse().unwrap();
    lines[290] = format!("{},0", lines[290].rsplit_once(',').unwrap().0);
    sandbox.write("prices.csv", lines.join("\n"));
    assert_holds(
        &sandbox.output("train --evaluate -c my.toml", 0).stderr,
        &["`Close` is missing on 1 row"],
    );
    assert_eq!(
        sandbox.column("outputs/my/predictions.csv", "last-close")[29..31],
        [known; 2]
    );
}

#[test]
fn a_table_written_in_many_forms_reads_back_the_same() {
    for seed in 0..150 {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let separator = *[",", ";", "\t", "|"].choose(&mut rng).unwrap();
        let (mark, thousands) = *[
            (".", ""),
            (".", ","),
            (",", ""),
            (",", "."),
            (",", "\u{a0}"),
        ]
        .choose(&mut rng)
        .unwrap();
        let format = *[
            "%Y-%m-%d",
            "%d/%m/%Y",
            "%-m/%-d/%y",
            "%d.%m.%Y",
            "%Y%m%d",
            "%b %d, %Y",
            "%d-%b-%y",
            "%Y/%m/%d 00:00",
        ]
        .choose(&mut rng)
        .unwrap();
        let quote_all = rng.random_bool(0.3);
        let currency = *["", "", "$", "€"].choose(&mut rng).unwrap();
        let quoted = |cell: String| {
            if quote_all || cell.contains(separator) {
                format!("\"{cell}\"")
            } else {
                cell
            }
        };
        let money = |cents: u32| {
            quoted(format!(
                "{currency}{}{thousands}{:03}{mark}{:02}",
                cents / 100_000,
                cents / 100 % 1_000,
                cents % 100
            ))
        };
        let rows: Vec<(NaiveDate, u32)> = weekdays()
            .take(rng.random_range(25..60))
            .map(|date| (date, rng.random_range(100_000..9_000_000)))
            .collect();
        let mut lines: Vec<String> = rows
            .iter()
            .map(|&(date, cents)| {
                [
                    quoted(date.format(format).to_string()),
                    money(cents),
                    money(cents + 7),
                ]
                .join(separator)
            })
            .collect();
        match rng.random_range(0..3) {
            0 => lines.reverse(),
            1 => lines.shuffle(&mut rng),
            _ => lines.insert(5, separator.repeat(2)),
        }
        lines.insert(
            0,
            [["Date", "Open", "Close"], ["DATE ", " open", "Price"]]
                .choose(&mut rng)
                .unwrap()
                .join(separator),
        );
        lines.splice(
            0..0,
            ["Prices, 2020; daily", ""]
                .map(String::from)
                .into_iter()
                .take(rng.random_range(0..3)),
        );
        lines.extend(
            rng.random_bool(0.3)
                .then(|| "Source: a vendor, 2020".to_owned()),
        );
        let text = lines.join(["\n", "\r\n"].choose(&mut rng).unwrap());
        println!("{}", &text[..text.floor_char_boundary(150)]);
        let sum = rows.iter().map(|row| f64::from(row.1)).sum::<f64>() / 100.0;
        let expected = json!({ "rows": rows.len(), "first_date": "2020-01-01", "last_date": rows[rows.len() - 1].0.to_string(), "target": { "sum": sum } });
        assert_close(&inspect(text), &expected, 1e-12);
    }
}

//! Tables that are not one series with a row a period.

use std::io::{Cursor, Write};

use rust_xlsxwriter::{Format, Workbook, Worksheet};
use serde_json::json;

use crate::sandbox::*;

fn joined(cells: usize, cell: impl Fn(usize) -> String) -> String {
    (0..cells).map(cell).collect::<Vec<_>>().join(",")
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{REPOSITORY}/tests/fixtures/{name}")).unwrap()
}

/// Three rows of 12 values, which sum to 630.
fn wide(header: &str, first_cell: impl Fn(usize) -> String) -> String {
    table(header, 3, |row| {
        format!(
            "{},{}",
            first_cell(row),
            joined(12, |at| ((12 * row + at) * 5 % 36).to_string())
        )
    })
}

#[test]
fn a_heading_merged_over_the_months_leaves_them_periods() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    let months = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(' ');
    sheet
        .merge_range(0, 0, 1, 0, "Year", &Format::new())
        .unwrap();
    sheet
        .merge_range(0, 1, 0, 12, "Month", &Format::new())
        .unwrap();
    sheet.write_row(1, 1, months).unwrap();
    for row in 2..8 {
        sheet.write(row, 0, 2010 + row).unwrap();
        sheet
            .write_row(row, 1, (0..12).map(|month| (row + month * month) % 17))
            .unwrap();
    }
    let expected = json!({ "rows": 72, "last_date": "2017-12-01" });
    assert_reads(workbook.save_to_buffer().unwrap(), "", expected);
}

#[test]
fn a_header_may_end_short_of_a_workbooks_last_column() {
    let workbook = |names: &[&str]| {
        let mut workbook = Workbook::new();
        let sheet = workbook.add_worksheet();
        sheet.write(0, 0, "date").unwrap();
        sheet
            .merge_range(0, 1, 0, 2, "sales", &Format::new())
            .unwrap();
        sheet.write_row(1, 1, names.iter().copied()).unwrap();
        sheet
            .write_column(2, 0, (0..30).map(|row| day(row).to_string()))
            .unwrap();
        sheet
            .write_column(2, 1, (0..30).map(|row| row % 2))
            .unwrap();
        sheet
            .write_column(2, 2, (0..30).map(|row| row % 3))
            .unwrap();
        workbook.save_to_buffer().unwrap()
    };
    let sum = |sum: u32| json!({ "rows": 30, "target": { "sum": sum } });
    assert_reads(workbook(&["north", "south"]), "--target south", sum(30));
    assert_reads(workbook(&[]), "--target sales", sum(15));
}

#[test]
fn a_repeated_header_hides_no_text_below_it() {
    let header = "shop,2024-01,2024-02,2024-03,2024-04";
    let file =
        |cell| format!("{header}\na,4,1,3,2\n{header}\nb,8,{cell},5,7\nc,0,0,0,0\nd,0,0,0,0\n");
    assert_reads(
        file("6"),
        "",
        json!({ "series": 4, "target": { "sum": 36 } }),
    );
    let notes = Sandbox::with_file(file("6")).json("inspect y.csv")["notes"].to_string();
    assert_holds(&notes, &["left out line 3, which has no numbers"]);
    Sandbox::with_file(file("six")).fails("inspect y.csv", &["line 4", "`six`"]);
}

#[test]
fn a_column_a_period_is_read_as_a_row_a_period() {
    let name = |row: usize| format!("shop {row}");
    let check = |data: String, series: usize, last: &str| {
        assert_reads(
            data,
            "",
            json!({ "rows": 36, "series": series, "last_date": last, "target": { "sum": 630 } }),
        )
    };
    check(
        wide(
            &format!("shop,{}", joined(12, |at| day(at).to_string())),
            name,
        ),
        3,
        "2022-01-14",
    );
    check(
        wide(
            &format!("shop,{}", joined(12, |at| (2001 + at).to_string())),
            name,
        ),
        3,
        "2012-01-01",
    );
    check(
        wide(
            &format!(
                "shop,{}",
                joined(12, |at| format!("{}/{:02}", 2005 + at, 6 + at))
            ),
            name,
        ),
        3,
        "2016-01-01",
    );
    check(
        wide(
            &format!("shop,{}", joined(12, |at| format!("d_{}", at + 1))),
            name,
        ),
        3,
        "12",
    );
    check(
        wide(
            "Year,Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec",
            |row| (2021 + row).to_string(),
        ),
        1,
        "2023-12-01",
    );
}

#[test]
fn a_wide_tables_names_may_come_last_and_its_total_is_no_series() {
    let data = "2001,2002,2003,2004,shop\n5,3,8,1,a\n2,9,4,7,b\n7,12,12,8,Total";
    assert_reads(data, "", json!({ "series": 2, "target": { "sum": 39 } }));
}

#[test]
fn the_columns_that_make_dates_unique_are_the_ids() {
    let line = |row: usize| {
        format!(
            "{},{},{},{}.5",
            day(row / 6),
            row % 2 + 1,
            ["tea", "jam", "oil"][row % 3],
            row * 7 % 11
        )
    };
    let data = table("date,store,item,sales", 120, line);
    assert_reads(&data, "", json!({ "series": 6, "rows": 120 }));
    assert_reads(
        &data,
        "--series store --aggregate sum",
        json!({ "series": 2, "rows": 40 }),
    );
}

#[test]
fn several_targets_are_the_series_of_a_panel() {
    let data = table("date,north,south,other", 60, |row| {
        format!("{},{},{},1.5", day(row), 10 + row % 2, 500 + row % 2)
    });
    let sandbox = Sandbox::with_file(data);
    sandbox.write("my.toml", "data = { path = 'y.csv', target = ['north', 'south'] }\nsplit.test = 10\nmodels.m.kind = 'mean'");
    assert_close(
        &sandbox.forecasts().into(),
        &json!([{ "series": "north", "m": 10.5 }, { "series": "south", "m": 500.5 }]),
        1e-9,
    );
}

#[test]
fn order_lines_are_gathered_on_request_and_otherwise_refused() {
    // Two lines a day, but for the fifth.
    let data = table("date,amount", 40, |row| {
        format!(
            "{},{}",
            day(row / 2 + usize::from(row >= 8)),
            3 + row % 2 * 4
        )
    });
    Sandbox::with_file(&data).fails("inspect y.csv", &["--every", "--aggregate"]);
    for (how, rows, sum) in [
        ("sum", 21, 200),
        ("count", 21, 40),
        ("mean", 20, 100),
        ("last", 20, 140),
    ] {
        assert_reads(
            &data,
            &format!("--every 1d --aggregate {how}"),
            json!({ "rows": rows, "target": { "sum": sum } }),
        );
    }
}

#[test]
fn tickets_that_look_alike_are_not_dropped_as_repeats() {
    let data = table("date,tickets", 90, |row| format!("{},1", day(row / 3)));
    Sandbox::with_file(&data).fails("inspect y.csv", &["--every"]);
    assert_reads(
        &data,
        "--every 1d --aggregate sum",
        json!({ "rows": 30, "target": { "mean": 3 } }),
    );
}

#[test]
fn the_default_target_is_never_a_flag_a_constant_or_an_index() {
    let line = |row: usize| {
        format!(
            "{row},{},{},7,{}.5,{}.25",
            day(row),
            row % 2,
            row * 7 % 11,
            row * 5 % 13
        )
    };
    for [header, target] in [
        [",date,holiday,version,rain,wind", "rain"],
        [
            ",date,holiday,version,Unemployment,Weekly_Sales",
            "Weekly_Sales",
        ],
    ] {
        let found = Sandbox::with_file(table(header, 40, line)).json("inspect y.csv");
        assert_eq!(found["target"]["name"], target);
        assert_holds(&found["notes"].to_string(), &[target, "it also has"]);
    }
}

#[test]
fn another_target_replaces_the_old_one_among_the_features() {
    let levels = walk(0, 200);
    let sandbox = Sandbox::with_file(table("date,sales,rain", 200, |row| {
        format!("{},{},{}", day(row), WEEK[row % 7], levels[row])
    }));
    sandbox.write("my.toml", sandbox.run("init y.csv"));
    let result = sandbox
        .json("train --evaluate -c my.toml --set data.target=rain --set models.lstm.epochs=1");
    assert!(
        result["models"]["linear"]["importance"]["rain"].is_number(),
        "{result}"
    );
}

#[test]
fn of_two_date_columns_the_one_that_tells_rows_apart_is_taken() {
    let data = table("date,measured,y", 20, |row| {
        format!("2024-06-01,{},{row}.5", day(row))
    });
    assert_reads(data, "", json!({ "rows": 20, "last_date": "2022-01-22" }));
}

#[test]
fn a_table_is_read_from_inside_gzip_and_zip() {
    let data = daily(30, |row| row as f64);
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(data.as_bytes()).unwrap();
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("y.csv", zip::write::SimpleFileOptions::default())
        .unwrap();
    zip.write_all(data.as_bytes()).unwrap();
    for bytes in [gzip.finish().unwrap(), zip.finish().unwrap().into_inner()] {
        assert_reads(bytes, "", json!({ "rows": 30, "target": { "sum": 435 } }));
    }
}

#[test]
fn a_folder_of_parquet_parts_is_one_table() {
    let sandbox = Sandbox::empty();
    sandbox.write("parts/market=a/0.parquet", fixture("prices.parquet"));
    sandbox.write("parts/market=b/0.parquet", fixture("prices.parquet"));
    sandbox.write("parts/_SUCCESS", "");
    assert_close(
        &sandbox.json("inspect parts"),
        &json!({ "rows": 6, "series": 2 }),
        0.0,
    );
}

#[test]
fn the_sheet_that_is_read_is_visible_and_named_and_keeps_its_early_dates() {
    let book = fixture("sheets.xlsx");
    assert_reads(
        &book,
        "",
        json!({ "sheet": "Rain", "rows": 4, "first_date": "1898-01-01" }),
    );
    assert_reads(&book, "--sheet old", json!({ "sheet": "Old", "rows": 10 }));
    Sandbox::with_file(book).fails("inspect y.csv --sheet Rein", &["no sheet", "Rain"]);
}

#[test]
fn a_form_that_is_not_read_is_refused_by_name() {
    Sandbox::with_file("[{\"date\": \"2024-01-01\", \"y\": 1}]").fails("inspect y.csv", &["JSON"]);
    Sandbox::with_file("# sales\n@relation M3\n@data\nT1:1,2,3").fails("inspect y.csv", &[".tsf"]);
}

#[test]
fn months_under_years_are_one_monthly_series_in_any_layout_and_fiscal_year() {
    let names = [
        "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
    ];
    for (first, is_split, last_date) in [
        (0, false, "2022-12-01"),
        (3, true, "2023-03-01"),
        (6, false, "2023-06-01"),
    ] {
        let month = |at: usize| names[(first + at) % 12].to_owned();
        let year = |at: usize| match is_split {
            true => format!("{}/{}", 2019 + at, 20 + at),
            false => (2019 + at).to_string(),
        };
        let value = |year: usize, month: usize| (100 + 12 * year + month).to_string();
        let long = |row: usize| {
            format!(
                "{},{},{}",
                year(row / 12),
                month(row % 12),
                value(row / 12, row % 12)
            )
        };
        let layouts = [
            table("Year,Month,Sales", 48, long),
            table("Year,Month,Sales", 48, |row| long(47 - row)),
            table(&format!("Year,{}", joined(12, month)), 4, |row| {
                format!("{},{}", year(row), joined(12, |at| value(row, at)))
            }),
            table(&format!("Month,{}", joined(4, year)), 12, |row| {
                format!("{},{}", month(row), joined(4, |at| value(at, row)))
            }),
        ];
        for data in layouts {
            let expected = json!({ "rows": 48, "series": 1, "last_date": last_date, "target": { "last": 147 } });
            assert_reads(data, "", expected);
        }
    }
}

/// `fill` writes the rows below the header of each sheet.
fn workbook(names: &[&str], header: &[&str], fill: impl Fn(usize, &mut Worksheet)) -> Vec<u8> {
    let mut book = Workbook::new();
    for (index, name) in names.iter().enumerate() {
        let sheet = book.add_worksheet().set_name(*name).unwrap();
        sheet.write_row(0, 0, header.iter().copied()).unwrap();
        fill(index, sheet);
    }
    book.save_to_buffer().unwrap()
}

#[test]
fn sheets_are_joined_only_where_they_go_on_with_one_table() {
    let book = |names: [&str; 2], second_start: usize| {
        workbook(&names, &["date", "sales"], |index, sheet| {
            for row in 0..[20, 10][index] {
                let date = day(index * second_start + row as usize).to_string();
                sheet.write(row + 1, 0, date).unwrap();
                sheet.write(row + 1, 1, row + 5).unwrap();
            }
        })
    };
    assert_reads(book(["Sales 1", "Sales 2"], 20), "", json!({ "rows": 30 }));
    assert_reads(book(["Shop 1", "Shop 2"], 0), "", json!({ "rows": 20 }));
    assert_reads(book(["Actual", "Budget"], 20), "", json!({ "rows": 20 }));
}

#[test]
fn a_merged_cell_holds_for_each_of_its_rows() {
    let book = workbook(&["Sheet1"], &["shop", "date", "sales"], |_, sheet| {
        for (first, shop) in [(1, "north"), (21, "south")] {
            sheet
                .merge_range(first, 0, first + 19, 0, shop, &Format::new())
                .unwrap();
            for row in 0..20 {
                sheet
                    .write(first + row, 1, day(row as usize).to_string())
                    .unwrap();
                sheet.write(first + row, 2, first + row * row).unwrap();
            }
        }
    });
    assert_reads(book, "", json!({ "rows": 40, "series": 2 }));
}

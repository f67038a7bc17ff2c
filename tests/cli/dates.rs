//! Dates as statistics offices, meters and spreadsheets write them.

use serde_json::json;

use crate::sandbox::*;

/// Cells that are joined by `|`, with a value beside each.
fn dated(header: &str, cells: &str) -> String {
    let cells: Vec<&str> = cells.split('|').collect();
    table(&format!("{header},y"), cells.len(), |row| {
        format!("{},{row}.5", cells[row])
    })
}

#[test]
fn each_spelling_gives_its_last_date() {
    let cases = [
        ["week", "2020-W52|2020-W53|2021-W01", "2021-01-04"],
        ["week", "202052|202053|202101", "2021-01-04"],
        ["year,week", "2014,52|2014,53|2015,1", "2015-01-04"],
        ["yearweek", "202052.0|202053.0|202101.0", "2021-01-04"],
        [
            "year,month",
            "2020.0,11.0|2020.0,12.0|2021.0,1.0",
            "2021-01-01",
        ],
        ["time", "45226.25|45226.5|45226.75", "2023-10-27T18:00:00"],
        ["year", "2000/01|2001/02|2002/03", "2002-01-01"],
        ["year", "2011-12|2012-13|2013-14", "2013-01-01"],
        ["year", "2020|2021|2022*|2023p", "2023-01-01"],
        ["period", "2022-H2|2023-H1|2023-H2", "2023-07-01"],
        ["time", "1949|1949.0833|1949.1667", "1949-03-01"],
        ["quarter", "20153|20154|20161", "2016-01-01"],
        ["week", "2021-12|2021-13|2021-14", "2021-04-05"],
        ["year,period", "2020,M11|2020,M12|2021,M01", "2021-01-01"],
        ["year,month", "2020,Nov|,Dec|2021,Jan|,Feb", "2021-02-01"],
        ["YEAR,DOY", "2020,365|2020,366|2021,1", "2021-01-01"],
        [
            "time",
            "2024010122|2024010123|2024010200",
            "2024-01-02T00:00:00",
        ],
        ["date", "30012024|31012024|01022024", "2024-02-01"],
        ["date", "H31.4.29|H31.4.30|R1.5.1", "2019-05-01"],
        ["日付", "平成31年3月|平成31年4月|令和元年5月", "2019-05-01"],
        [
            "MTU",
            "13.05.2023 00:00 - 13.05.2023 01:00|13.05.2023 01:00 - 13.05.2023 02:00",
            "2023-05-13T01:00:00",
        ],
    ];
    for [header, cells, last] in cases {
        println!("{cells}");
        assert_reads(
            dated(header, cells),
            "",
            json!({ "last_date": last, "rows": cells.split('|').count() }),
        );
    }
}

#[test]
fn a_date_format_takes_any_of_chronos_codes() {
    let cases = [
        ["%Y-%j", "2024-059|2024-060", "2024-02-29"],
        ["%G/%V/%u", "2020/53/4|2020/53/5", "2021-01-01"],
        ["%Y_%U", "2023_01|2023_02", "2023-01-08"],
        ["%s", "86400|172800", "1970-01-03"],
        [
            "%F_%Hh",
            "2024-01-01_22h|2024-01-01_23h",
            "2024-01-01T23:00:00",
        ],
    ];
    for [format, cells, last] in cases {
        println!("{format}");
        assert_reads(
            dated("date", cells),
            &format!("--date-format {format}"),
            json!({ "last_date": last }),
        );
    }
}

#[test]
fn the_autumn_hour_that_comes_twice_is_read_with_or_without_a_zone() {
    let hours = ["00", "01", "02", "02", "03", "04"].map(|hour| format!("2023-10-29 {hour}:00"));
    let data = dated("time", &hours.join("|"));
    assert_reads(&data, "", json!({ "rows": 6 }));
    assert_reads(
        &data,
        "--timezone Europe/Berlin",
        json!({ "rows": 6, "first_date": "2023-10-29T00:00:00+02:00", "last_date": "2023-10-29T04:00:00+01:00" }),
    );
}

#[test]
fn an_error_cites_the_first_line_that_fails() {
    let data = dated(
        "id,date",
        "a,2024-01-01|a,2024-01-02|a,2024-02-31|a,2024-01-04|a,2024-13-01|a,2024-01-06",
    );
    Sandbox::with_file(data).fails("inspect y.csv", &["line 4", "2024-02-31", "`date`"]);
}

#[test]
fn a_month_and_a_day_without_a_year_are_refused() {
    Sandbox::with_file(dated("Month,Day", "5,30|5,31|6,1")).fails("inspect y.csv", &["no year"]);
}

#[test]
fn years_are_dates_under_any_name_and_in_either_order() {
    for name in ["Jahr", "année", "TIME"] {
        let newest_first = table(&format!("{name},y"), 20, |row| {
            format!("{},{}", 2024 - row, 500 - 10 * row)
        });
        let sandbox = Sandbox::with_series(newest_first, "split.test = 2\nmodels.m.kind = 'drift'");
        assert_close(
            &sandbox.forecasts()[0],
            &json!({"date": "2025-01-01", "m": 510}),
            1e-9,
        );
    }
}

#[test]
fn years_and_quarters_among_months_are_left_out() {
    const MONTHS: [&str; 12] = [
        "JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC",
    ];
    let years = table("Title,Index\nCDID,D7BT\nUnit,Index\nNotes,", 20, |row| {
        format!("{},7", 2000 + row)
    });
    let quarters = table("", 80, |row| {
        format!("{} Q{},7", 2000 + row / 4, row % 4 + 1)
    });
    let months = table("", 240, |row| {
        format!("{} {},{}.5", 2000 + row / 12, MONTHS[row % 12], row % 17)
    });
    let thirteen_a_year = table("Year,Period,Index", 260, |row| {
        let month = row / 13 * 12 + row % 13;
        format!("{},M{:02},{}.5", 2000 + row / 13, row % 13 + 1, month % 17)
    });
    let clean = table("date,Index", 240, |row| {
        format!("{}-{:02},{}.5", 2000 + row / 12, row % 12 + 1, row % 17)
    });
    let expected = Sandbox::with_file(clean).json("forecast y.csv");
    for data in [years + &quarters + &months, thirteen_a_year] {
        let found = Sandbox::with_file(data).json("forecast y.csv");
        assert_eq!(found["forecasts"], expected["forecasts"]);
        assert_holds(&found["data_notes"].to_string(), &["period is longer"]);
    }
}

#[test]
fn a_years_summary_is_known_by_any_usual_label_but_a_lone_one_is_a_damaged_date() {
    let with = |label: &str, years: usize| {
        table("date,y", 13 * years, |row| {
            let year = 2000 + row / 13;
            match row % 13 {
                6 => format!("{},9", label.replace('#', &year.to_string())),
                month => format!("{year}-{:02},{}.5", month + usize::from(month < 6), row % 5),
            }
        })
    };
    for label in ["#", "#M13", "Q2 #", "# Total", "FY#", "Annual"] {
        assert_reads(with(label, 3), "", serde_json::json!({ "rows": 36 }));
    }
    Sandbox::with_file(with("#-", 1)).fails("inspect y.csv", &["line 8"]);
}

use chrono::{Datelike, NaiveDate};

use super::*;
use crate::data::Time;

fn calendar(times: &[Time]) -> Calendar {
    Calendar::of(
        times,
        Spacing::with_regularity([times]).spacing,
        None,
        false,
    )
}

fn next(past: &[Time], steps: i64) -> String {
    let calendar = calendar(past);
    let times = (1..=steps).map(|step| calendar.after(past[past.len() - 1], step).to_string());
    times.collect::<Vec<_>>().join(" ")
}

fn parsed(texts: &str) -> Vec<Time> {
    texts.split(' ').map(|text| text.parse().unwrap()).collect()
}

/// The days from 2021 to July 2023 that `keep` takes.
fn days(keep: impl Fn(NaiveDate) -> bool) -> Vec<Time> {
    let all = NaiveDate::from_ymd_opt(2021, 1, 1)
        .unwrap()
        .iter_days()
        .take(942);
    all.filter(|&date| keep(date)).map(Time::date).collect()
}

fn weekday(date: NaiveDate) -> u32 {
    date.weekday().number_from_monday()
}

#[test]
fn a_few_rows_show_their_calendar() {
    let cases = [
        ("2025-06-17 2025-06-18 2025-06-19", "2025-06-20 2025-06-23"),
        ("2025-06-15 2025-06-16 2025-06-20", "2025-06-21 2025-06-22"),
        ("2024-11-30 2024-12-31", "2025-01-31 2025-02-28"),
        ("2024-07-01 2024-10-01", "2025-01-01 2025-04-01"),
        ("2021-12-31 2022-12-31 2023-12-31", "2024-12-31 2025-12-31"),
        ("10 20", "30 40"),
        (
            "2025-06-19T09:00:00 2025-06-19T10:00:00 2025-06-20T09:00:00 2025-06-20T10:00:00",
            "2025-06-23T09:00:00 2025-06-23T10:00:00",
        ),
    ];
    for (past, future) in cases {
        assert_eq!(next(&parsed(past), 2), future);
    }
}

#[test]
fn each_calendar_counts_its_own_periods_and_goes_on() {
    let is_last = |date: NaiveDate| date.succ_opt().unwrap().day() == 1;
    let is_first_weekday = |date: NaiveDate| {
        weekday(date) <= 5 && (date.day() == 1 || (date.day() <= 3 && weekday(date) == 1))
    };
    let cases = [
        (
            days(|date| weekday(date) <= 6),
            "2023-08-01 2023-08-02 2023-08-03",
        ),
        (
            days(|date| [1, 3, 5].contains(&weekday(date))),
            "2023-08-02 2023-08-04 2023-08-07",
        ),
        (
            days(|date| weekday(date) == 7),
            "2023-08-06 2023-08-13 2023-08-20",
        ),
        (
            days(|date| date.num_days_from_ce() % 28 == 0),
            "2023-08-20 2023-09-17 2023-10-15",
        ),
        (
            days(|date| date.day() == 15 || is_last(date)),
            "2023-08-15 2023-08-31 2023-09-15",
        ),
        (
            days(|date| [1, 16].contains(&date.day())),
            "2023-08-01 2023-08-16 2023-09-01",
        ),
        (days(is_first_weekday), "2023-08-01 2023-09-01 2023-10-02"),
    ];
    for (mut times, future) in cases {
        let absent = times.remove(10);
        let calendar = calendar(&times);
        let periods: Vec<i64> = times
            .windows(2)
            .map(|pair| calendar.periods_between(pair[0], pair[1]))
            .collect();
        assert!(
            periods
                .iter()
                .enumerate()
                .all(|(at, &periods)| periods == 1 + i64::from(at == 9)),
            "{future}"
        );
        assert_eq!(calendar.after(times[9], 1), absent);
        assert_eq!(next(&times, 3), future);
    }
}

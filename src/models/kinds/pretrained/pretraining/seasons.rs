//! Made-up seasonal patterns, in logarithms.

use std::f64::consts::TAU;

use super::calendars::Setting;
use super::dice::{Dice, add, with_unit_deviation};
use crate::statistics::mean;

/// All of a series' cycles. `noise` is the size of its noise.
pub(super) fn pattern(dice: &mut Dice, setting: &Setting, noise: f64) -> Vec<f64> {
    let rows = setting.total();
    let season = setting.cycles.season;
    let mut values = vec![0.0; rows];
    let size = (noise * dice.log_uniform(0.4, 30.0)).min(dice.uniform(0.15, 0.9));
    match setting.cycles.longer {
        Some(week) if setting.is_subdaily() => {
            let pattern = days(dice, rows, season, week / season);
            add(
                &mut values,
                &pattern,
                size * if dice.chance(0.2) { 1.6 } else { 1.0 },
            );
        }
        Some(year) => {
            if dice.chance(0.75) {
                add(&mut values, &weeks(dice, rows, season, year), size.min(0.6));
            }
            if dice.chance(0.7) {
                let harmonics = [1, 3, 12][dice.below(3)];
                let size = dice.log_uniform(0.02, 0.5);
                add(&mut values, &drifting(dice, rows, year, harmonics), size);
            }
        }
        None if season > 1 && dice.chance(0.75) => {
            let harmonics = if dice.chance(0.25) { 2 } else { 12 };
            add(&mut values, &drifting(dice, rows, season, harmonics), size);
            if season >= 12 && dice.chance(0.3) {
                add_peaks(dice, &mut values, season, noise);
            }
        }
        None => {}
    }
    values
}

/// One turn, with unit deviation.
fn profile(dice: &mut Dice, turn: usize, harmonics: usize) -> Vec<f64> {
    let waves: Vec<f64> = (0..turn)
        .map(|row| (TAU * row as f64 / turn as f64).cos())
        .collect();
    let decay = dice.uniform(0.1, 2.0);
    let mut shape = vec![0.0; turn];
    for harmonic in 1..=harmonics.min(turn / 2) {
        for _ in 0..2 {
            let size = dice.normal() / (harmonic as f64).powf(decay);
            let mut phase = dice.below(turn);
            for value in &mut shape {
                *value += size * waves[phase];
                phase += harmonic;
                phase -= if phase >= turn { turn } else { 0 };
            }
        }
    }
    with_unit_deviation(shape)
}

/// A profile whose size and shape wander from turn to turn.
fn drifting(dice: &mut Dice, rows: usize, turn: usize, harmonics: usize) -> Vec<f64> {
    let [main, first, second] = [(); 3].map(|()| profile(dice, turn, harmonics));
    let memory = 1.0 - dice.log_uniform(0.01, 0.5) / turn as f64;
    let reach = dice.log_uniform(0.03, 0.6);
    let [size, first_part, second_part] = [(); 3].map(|()| dice.autoregression(rows, memory, 0.0));
    let phases = (0..turn).cycle().skip(dice.below(turn));
    let value = |(row, phase): (usize, usize)| {
        main[phase]
            + reach
                * (0.6 * size[row] * main[phase]
                    + first_part[row] * first[phase]
                    + second_part[row] * second[phase])
    };
    phases.take(rows).enumerate().map(value).collect()
}

/// Sharp peaks, such as Christmas; some move by a row from year to year, as Easter does.
fn add_peaks(dice: &mut Dice, values: &mut [f64], season: usize, noise: f64) {
    for _ in 0..=dice.below(3) {
        let size = (noise * dice.log_uniform(2.0, 30.0)).min(0.8)
            * if dice.chance(0.7) { 1.0 } else { -1.0 };
        let slip = if dice.chance(0.3) { 0.3 } else { 0.0 };
        for row in (dice.below(season)..values.len() - 1).step_by(season) {
            values[row + usize::from(dice.chance(slip))] += size * (1.0 + 0.15 * dice.normal());
        }
    }
}

/// Daily rows: weekends, holidays, and weeks of vacation.
fn weeks(dice: &mut Dice, rows: usize, week: usize, year: usize) -> Vec<f64> {
    let mut values = drifting(dice, rows, week, 3);
    let first_day = dice.below(week);
    if dice.chance(0.65) {
        let sunday = if dice.chance(0.75) { -2.5 } else { 2.0 };
        let saturday = sunday * dice.uniform(0.2, 1.1);
        for (row, value) in values.iter_mut().enumerate() {
            *value = 0.3 * *value
                + match (row + first_day) % week {
                    0 => saturday,
                    1 => sunday,
                    _ => 0.0,
                };
        }
    }
    if dice.chance(0.7) {
        let quiet = values[..week].iter().copied().fold(0.0, f64::min) * dice.uniform(0.8, 1.4);
        for _ in 0..dice.below(14) {
            // Some keep their date, some their weekday, and some move.
            let turn = [year, year, year / week * week, year - 20][dice.below(4)];
            for row in (dice.below(year)..rows).step_by(turn) {
                values[row] = values[row].min(quiet);
            }
        }
        for _ in 0..dice.below(4) {
            let days = dice.log_uniform(4.0, 35.0) as usize;
            let depth = dice.uniform(0.1, 0.7);
            for start in (dice.below(year)..rows).step_by(year) {
                values[start..rows.min(start + days)]
                    .iter_mut()
                    .for_each(|value| *value += depth * (quiet - *value) - 0.5 * depth);
            }
        }
    }
    values
}

/// Rows within the day: a day off has another profile, and the weather bends each day's.
fn days(dice: &mut Dice, rows: usize, day: usize, week: usize) -> Vec<f64> {
    let harmonics = [2, 4, 8][dice.below(3)];
    let mut values = drifting(dice, rows, day, harmonics);
    if dice.chance(0.7) {
        let usual: Vec<f64> = (0..day)
            .map(|hour| mean(values.iter().copied().skip(hour).step_by(day)))
            .collect();
        let other = profile(dice, day, 5);
        let change = dice.log_uniform(0.05, 0.9);
        let dip = dice.log_uniform(0.05, 1.2) * if dice.chance(0.8) { 1.0 } else { -1.0 };
        let saturday = dice.uniform(0.5, 1.0);
        let first_hour = dice.below(day * week);
        let mut off = 0.0;
        let mut eased = 0.0;
        for (row, value) in values.iter_mut().enumerate() {
            let hour = row + first_hour;
            if hour.is_multiple_of(day) {
                off = match hour / day % week {
                    0 => saturday,
                    1 => 1.0,
                    _ => f64::from(dice.chance(0.02)),
                };
            }
            eased += 0.4 * (off - eased);
            *value += eased * (change * (other[row % day] - usual[row % day]) - dip);
        }
    }
    if dice.chance(0.6) {
        let memory = 1.0 - dice.log_uniform(0.15, 1.5) / day as f64;
        let weather = dice.autoregression(rows, memory, 0.7);
        let noon = dice.uniform(0.0, TAU);
        let exposure: Vec<f64> = (0..day)
            .map(|hour| 1.0 + 0.8 * (noon + TAU * hour as f64 / day as f64).cos())
            .collect();
        let size = dice.log_uniform(0.02, 0.5);
        for ((value, weather), exposure) in
            values.iter_mut().zip(weather).zip(exposure.iter().cycle())
        {
            *value += size * weather * exposure;
        }
    }
    values
}

//! Whole made-up series: prices, measurements, sales and counts.

use super::calendars::Setting;
use super::dice::{Dice, add};
use super::{drift, seasons};
use crate::statistics::mean;

/// No logarithm lies further from the mean.
const REACH: f64 = 5.0;

pub(super) fn series(dice: &mut Dice, setting: &Setting) -> Vec<f64> {
    let rows = setting.total();
    let market_share = match setting.cycles.season {
        1 if setting.year > 1.0 => 0.6,
        5 => 0.6,
        7 | 52 => 0.04,
        _ => 0.02,
    };
    if dice.chance(market_share) {
        return drift::market(dice, rows)
            .into_iter()
            .map(f64::exp)
            .collect();
    }
    let noise = dice.log_uniform(0.003, 0.3);
    let mut logs = if dice.chance(0.95) {
        drift::level(dice, setting, noise)
    } else {
        vec![0.0; rows]
    };
    add(&mut logs, &seasons::pattern(dice, setting, noise), 1.0);
    add_noise(dice, &mut logs, noise);
    let centre = mean(logs.iter().copied());
    logs.iter_mut()
        .for_each(|log| *log = (*log - centre).clamp(-REACH, REACH));

    let count_share = match setting.cycles.season {
        7 => 0.28,
        1 | 4 => 0.02,
        12 => 0.06,
        _ => 0.1,
    };
    let mut values = if dice.chance(count_share) {
        counts(dice, &logs)
    } else if dice.chance(0.6) {
        logs.iter().map(|log| log.exp()).collect()
    } else {
        let least = logs.iter().copied().fold(0.0, f64::min);
        let offset = if dice.chance(0.75) {
            dice.uniform(0.05, 2.0) - least
        } else {
            dice.uniform(0.0, -least)
        };
        logs.iter().map(|log| log + offset).collect()
    };
    if values.iter().all(|&value| value >= 0.0) {
        close_at_times(dice, &mut values, setting.cycles.season);
    }
    if dice.chance(0.01) {
        hold(dice, &mut values);
    }
    values
}

fn add_noise(dice: &mut Dice, logs: &mut [f64], noise: f64) {
    let size = noise * dice.log_uniform(0.1, 1.2);
    let heaviness = dice.uniform(0.0, 1.0);
    let unrest = dice.uniform(0.0, 0.4);
    let storms = dice.autoregression(logs.len(), 0.97, 0.0);
    let spike_chance = if dice.chance(0.3) {
        dice.log_uniform(0.004, 0.04)
    } else {
        0.0
    };
    let spike_lean = dice.normal();
    for (log, storm) in logs.iter_mut().zip(storms) {
        *log += size * (1.0 + unrest * storm / 2.0).powi(2) * dice.shock(heaviness);
        if dice.chance(spike_chance) {
            *log += (4.0 * noise).min(0.7) * (spike_lean + dice.normal());
        }
    }
}

fn counts(dice: &mut Dice, logs: &[f64]) -> Vec<f64> {
    let most = if dice.chance(0.7) { 15.0 } else { 400.0 };
    let rate = dice.log_uniform(most / 150.0, most);
    let evenness = dice.log_uniform(0.7, 30.0) * rate.max(1.0).sqrt();
    let mut counts: Vec<f64> = logs
        .iter()
        .map(|log| dice.count(rate * log.exp(), evenness))
        .collect();
    if dice.chance(0.3) {
        // It runs out of stock now and then.
        let return_chance = dice.log_uniform(0.015, 0.2);
        let out_chance = return_chance * dice.log_uniform(0.03, 0.4);
        let mut is_out = false;
        for count in &mut counts {
            is_out ^= dice.chance(if is_out { return_chance } else { out_chance });
            *count = if is_out { 0.0 } else { *count };
        }
    }
    counts
}

/// A closed day or season, a late start, or an end.
fn close_at_times(dice: &mut Dice, values: &mut [f64], season: usize) {
    if season > 4 && dice.chance(0.04) {
        let first = dice.below(season);
        let closed = 1 + dice.below(season / 3);
        let rows = values
            .iter_mut()
            .zip(first..)
            .filter(|(_, row)| row % season < closed);
        rows.for_each(|(value, _)| *value = 0.0);
    }
    if dice.chance(0.015) {
        let cut = dice.below(values.len());
        let (before, after) = values.split_at_mut(cut);
        if dice.chance(0.5) {
            before.fill(0.0)
        } else {
            after.fill(0.0)
        }
    }
}

/// It moves only now and then, as a policy rate or a list price does.
fn hold(dice: &mut Dice, values: &mut [f64]) {
    let move_chance = dice.log_uniform(0.02, 0.3);
    for row in 1..values.len() {
        if !dice.chance(move_chance) {
            values[row] = values[row - 1];
        }
    }
}

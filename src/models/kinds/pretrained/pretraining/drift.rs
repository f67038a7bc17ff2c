//! How a made-up series' level moves, in logarithms. The bounds of the draws here and in the files
//! beside this one are wide guesses at real series, and are fitted to none.

use super::calendars::Setting;
use super::dice::{Dice, add};

/// Growth that wanders or turns, a random walk, and slow swings.
pub(super) fn level(dice: &mut Dice, setting: &Setting, noise: f64) -> Vec<f64> {
    let rows = setting.total();
    let year = setting.year;
    let mut usual = if dice.chance(0.8) {
        0.035 + 0.045 * dice.normal()
    } else {
        0.0
    };
    let memory = dice.uniform(0.2, 0.97).powf(year.recip());
    let wandering = dice.autoregression(rows, memory, 0.0);
    let wandering_size = dice.log_uniform(0.004, 0.08);
    let turn_chance = if dice.chance(0.4) {
        dice.log_uniform(0.02, 0.2) / year
    } else {
        0.0
    };
    let step_size = if dice.chance(0.8) {
        dice.log_uniform(0.005, 0.14) / year.sqrt()
    } else {
        0.0
    };
    // No series grows for a century at the pace of a young one, and most slow down.
    let pace = (30.0 * year / rows as f64).min(1.0) / year;
    let slowing = if dice.chance(0.4) {
        1.0 - dice.uniform(0.0, 1.5) / rows as f64
    } else {
        1.0
    };
    // Falls are sudden and recoveries slow.
    let slump_chance = if dice.chance(0.3) { 0.12 / year } else { 0.0 };
    let mut level = 0.0;
    let mut levels = Vec::with_capacity(rows);
    for growth in wandering {
        usual = if dice.chance(turn_chance) {
            0.02 + 0.05 * dice.normal()
        } else {
            usual * slowing
        };
        level += pace * (usual + wandering_size * growth) + step_size * dice.shock(0.7);
        if dice.chance(slump_chance) {
            level -= dice.log_uniform(0.01, 0.15);
        }
        levels.push(level);
    }

    if dice.chance(if setting.is_subdaily() { 0.95 } else { 0.5 }) {
        let memory = if setting.cycles.season >= 24 || setting.cycles.longer.is_some() {
            1.0 - dice.log_uniform(0.008, 0.6)
        } else {
            dice.uniform(0.2, 0.95)
        };
        let smoothness = if dice.chance(0.6) {
            dice.uniform(0.0, 0.9)
        } else {
            0.0
        };
        let size = noise * dice.log_uniform(0.4, 6.0);
        add(
            &mut levels,
            &dice.autoregression(rows, memory, smoothness),
            size.min(0.5),
        );
    }
    if dice.chance(0.15) {
        let size = noise * dice.log_uniform(0.5, 4.0);
        add(&mut levels, &cycle(dice, setting), size.min(0.5));
    }
    if dice.chance(0.25) {
        let size = noise * dice.log_uniform(1.0, 12.0);
        let mut shift = 0.0;
        for level in &mut levels {
            if dice.chance(1.5 / rows as f64) {
                shift += size.min(1.0) * dice.normal();
            }
            *level += shift;
        }
    }
    levels
}

/// A swing of no fixed length, as of business or of weather.
fn cycle(dice: &mut Dice, setting: &Setting) -> Vec<f64> {
    let length = dice.uniform(3.0, 11.0)
        * if setting.year > 52.0 {
            setting.cycles.season as f64
        } else {
            setting.year
        };
    let length = length.min(200.0);
    let persistence = dice.uniform(0.1, 0.7).powf(length.recip());
    let turn = 2.0 * persistence * (std::f64::consts::TAU / length).cos();
    let mut last = 0.0;
    let mut before = 0.0;
    let values = (0..setting.total() + length as usize).map(|_| {
        let next = turn * last - persistence * persistence * before + dice.normal();
        before = std::mem::replace(&mut last, next);
        next
    });
    super::dice::with_unit_deviation(values.skip(length as usize).collect())
}

/// A random walk whose volatility clusters, as a price's logarithm is.
pub(super) fn market(dice: &mut Dice, rows: usize) -> Vec<f64> {
    let drift = 0.025 + 0.02 * dice.normal();
    let size = dice.log_uniform(0.003, 0.03);
    let mut variance: f64 = 1.0;
    let mut price = 0.0;
    let next = |_| {
        let shock = variance.sqrt() * dice.shock(0.6);
        let reaction = if shock < 0.0 { 0.13 } else { 0.05 };
        variance = 0.03 + reaction * shock * shock + 0.88 * variance;
        price += size * (shock + drift);
        price
    };
    (0..rows).map(next).collect()
}

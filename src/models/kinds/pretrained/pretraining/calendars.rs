//! The calendars that series are made up on, with their usual lengths and horizons.

use super::dice::Dice;
use crate::models::kinds::pretrained::cycles::Cycles;

struct Calendar {
    season: usize,
    /// 0 for none.
    longer: usize,
    /// The rows over which growth and cycles of business are counted.
    year: f64,
    least_rows: f64,
    most_rows: f64,
    usual_horizon: f64,
    /// Of all draws.
    share: f64,
}

#[rustfmt::skip]
const CALENDARS: [Calendar; 14] = [
    Calendar { season: 1,  longer: 0,   year: 1.0,     least_rows: 7.0,   most_rows: 90.0,    usual_horizon: 6.0,  share: 0.11 },
    Calendar { season: 1,  longer: 0,   year: 40.0,    least_rows: 20.0,  most_rows: 450.0,   usual_horizon: 10.0, share: 0.07 },
    Calendar { season: 4,  longer: 0,   year: 4.0,     least_rows: 10.0,  most_rows: 260.0,   usual_horizon: 8.0,  share: 0.14 },
    Calendar { season: 12, longer: 0,   year: 12.0,    least_rows: 30.0,  most_rows: 400.0,   usual_horizon: 16.0, share: 0.20 },
    Calendar { season: 12, longer: 0,   year: 12.0,    least_rows: 3.0,   most_rows: 50.0,    usual_horizon: 10.0, share: 0.03 },
    Calendar { season: 24, longer: 0,   year: 24.0,    least_rows: 20.0,  most_rows: 400.0,   usual_horizon: 12.0, share: 0.01 },
    Calendar { season: 52, longer: 0,   year: 52.0,    least_rows: 50.0,  most_rows: 900.0,   usual_horizon: 14.0, share: 0.08 },
    Calendar { season: 7,  longer: 365, year: 365.0,   least_rows: 250.0, most_rows: 2_200.0, usual_horizon: 24.0, share: 0.12 },
    Calendar { season: 7,  longer: 365, year: 365.0,   least_rows: 10.0,  most_rows: 300.0,   usual_horizon: 12.0, share: 0.04 },
    Calendar { season: 5,  longer: 261, year: 261.0,   least_rows: 30.0,  most_rows: 1_600.0, usual_horizon: 10.0, share: 0.03 },
    Calendar { season: 24, longer: 168, year: 1_500.0, least_rows: 300.0, most_rows: 1_400.0, usual_horizon: 32.0, share: 0.12 },
    Calendar { season: 10, longer: 60,  year: 1_000.0, least_rows: 30.0,  most_rows: 600.0,   usual_horizon: 16.0, share: 0.02 },
    Calendar { season: 48, longer: 336, year: 3_000.0, least_rows: 100.0, most_rows: 2_400.0, usual_horizon: 48.0, share: 0.02 },
    Calendar { season: 96, longer: 672, year: 6_000.0, least_rows: 100.0, most_rows: 2_500.0, usual_horizon: 72.0, share: 0.01 },
];

/// One series' calendar, history and horizon.
pub(super) struct Setting {
    pub cycles: Cycles,
    pub year: f64,
    pub rows: usize,
    pub horizon: usize,
}

impl Setting {
    pub(super) fn draw(dice: &mut Dice) -> Self {
        let mut left = dice.uniform(0.0, 1.0);
        let drawn = CALENDARS.iter().find(|calendar| {
            left -= calendar.share;
            left < 0.0
        });
        let calendar = drawn.unwrap_or(&CALENDARS[0]);
        let stretch = if dice.chance(0.08) {
            dice.log_uniform(2.0, 15.0)
        } else {
            dice.log_uniform(0.4, 1.8)
        };
        let rows = dice.log_uniform(calendar.least_rows, calendar.most_rows);
        let cycles = Cycles {
            season: calendar.season,
            longer: Some(calendar.longer).filter(|&longer| longer > 0),
        };
        Self {
            cycles,
            year: calendar.year,
            rows: (rows as usize).min(cycles.rows_read()),
            horizon: (stretch * calendar.usual_horizon).min(2.0 * rows) as usize,
        }
    }

    pub(super) fn total(&self) -> usize {
        self.rows + self.horizon
    }

    /// Whether a season is a day, within a week.
    pub(super) fn is_subdaily(&self) -> bool {
        self.cycles.longer.is_some() && !self.cycles.has_year()
    }
}

//! The cycles that the simple forecasts try. The network judges how real each one is.

use serde::{Deserialize, Serialize};

use crate::data::{Panel, Seasons};

/// A longer cycle of more turns of the season than this is a year, whose shape is smooth.
const MOST_DAYS: usize = 20;

// The history that is read: some rows at least, and so many turns of each cycle.
const LEAST_ROWS: usize = 300;
const SEASON_TURNS: usize = 12;
const LONGER_TURNS: usize = 6;

/// Past this many rows, two turns of a cycle are all that is worth their time.
const AMPLE_ROWS: usize = 2_500;

/// In rows. This is part of the file format.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Cycles {
    /// 1 for none.
    pub season: usize,
    pub longer: Option<usize>,
}

impl Cycles {
    /// Those that were declared or found; then, unless the series is a price, the calendar's own.
    pub(super) fn of(training: &Panel, seasons: Seasons) -> Self {
        let is_open = seasons.declared != Some(1) && !training.is_price();
        let own = training.calendar.cycles().into_iter().filter(|_| is_open);
        let own: Vec<usize> = own.map(|cycle| cycle.rows.round() as usize).collect();
        let Some(season) = seasons.main.or(own.first().copied()).or(seasons.year) else {
            return Self {
                season: 1,
                longer: None,
            };
        };
        // Rows that are only numbered are most likely hours or days, if their season is that of those.
        let likely = match season {
            7 => Some(365),
            24 | 48 | 96 => Some(7 * season),
            _ => None,
        };
        let next = own
            .iter()
            .copied()
            .find(|&rows| rows > season)
            .or(likely.filter(|_| own.is_empty()));
        Self {
            season,
            longer: seasons
                .longer
                .or(seasons.year)
                .or(next)
                .filter(|&rows| rows > season),
        }
    }

    pub(super) fn has_year(self) -> bool {
        self.longer
            .is_some_and(|longer| longer > MOST_DAYS * self.season)
    }

    pub(super) fn rows_read(self) -> usize {
        let longer = self.longer.unwrap_or(0);
        let wanted = (SEASON_TURNS * self.season).max(LONGER_TURNS * longer);
        wanted.clamp(LEAST_ROWS, AMPLE_ROWS.max(2 * self.season.max(longer) + 1))
    }
}

//! The rows that forecasts are made from.

use crate::data::Panel;

/// The last row that a forecast may see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Origin {
    pub series: usize,
    pub row: usize,
}

impl Origin {
    /// From each series' rows in turn.
    pub(crate) fn list<R: IntoIterator<Item = usize>>(
        rows: impl IntoIterator<Item = R>,
    ) -> Vec<Self> {
        let of_series =
            |(series, rows): (usize, R)| rows.into_iter().map(move |row| Self { series, row });
        rows.into_iter().enumerate().flat_map(of_series).collect()
    }

    pub(crate) fn by_series(origins: &[Self]) -> impl Iterator<Item = &[Self]> + Clone {
        origins.chunk_by(|a, b| a.series == b.series)
    }

    /// What there is to learn from on the rows after this one: NaN in a gap, and at a spike.
    pub(crate) fn outcomes(self, panel: &Panel) -> &[f64] {
        &panel.series[self.series].sound()[self.row + 1..]
    }
}

/// What a model is asked to forecast.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub panel: &'a Panel,
    /// Grouped by series. None is before its series' first origin.
    pub origins: &'a [Origin],
    pub horizon: usize,
    pub shuffle: Option<Shuffle<'a>>,
    /// Whether points must be means, which add up, even where a kind prefers medians.
    pub wants_means: bool,
}

/// Takes one column's history from other origins, to see what the column was worth.
#[derive(Clone, Copy)]
pub(crate) struct Shuffle<'a> {
    pub column: usize,
    /// For each origin, the one of the same series whose history it gets.
    pub donors: &'a [Origin],
}

impl<'a> Request<'a> {
    pub(crate) fn new(panel: &'a Panel, origins: &'a [Origin], horizon: usize) -> Self {
        Self {
            panel,
            origins,
            horizon,
            shuffle: None,
            wants_means: false,
        }
    }
}

//! Which input mattered: permutation importance.

use anyhow::Result;
use indexmap::IndexMap;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use super::OutOfSample;
use crate::data::Panel;
use crate::forecast::{Forecasts, Origin, Request, Shuffle};
use crate::statistics::{inverse, mean_absolute_change, thin};

/// Enough origins to measure a rise in error of a few percent.
const MOST_ORIGINS: usize = 1_000;

/// Donors come from the scored stretch, or from this many rows where that is shorter.
const LEAST_DONOR_ROWS: usize = 100;

/// Sums of scaled absolute errors: as they are, and with each feature shuffled in turn.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Importance {
    intact: f64,
    shuffled: IndexMap<String, f64>,
}

impl Importance {
    /// Sets the errors of `intact` beside those that `forecast` makes with each of `features` shuffled.
    pub(crate) fn measure(
        panel: &Panel,
        intact: &OutOfSample,
        features: &[String],
        first_origin: impl Fn(usize) -> usize,
        forecast: impl Fn(&Request) -> Result<Forecasts>,
    ) -> Result<Self> {
        let all = Vec::from_iter(0..intact.origins.len());
        let sample: Vec<usize> = thin(&all, MOST_ORIGINS).copied().collect();
        let origins: Vec<Origin> = sample.iter().map(|&index| intact.origins[index]).collect();
        let donors = donors(&origins, first_origin);
        let units: Vec<f64> = match &panel.series[..] {
            [_] => vec![1.0],
            all => all
                .iter()
                .map(|series| inverse(mean_absolute_change(series.target(), 1)))
                .collect(),
        };
        let error = |made: &OutOfSample, index: usize| {
            units[made.origins[index].series] * made.errors(panel, index).map(f64::abs).sum::<f64>()
        };
        let mut shuffled = IndexMap::new();
        for name in features {
            let shuffle = Shuffle {
                column: panel.position(name)?,
                donors: &donors,
            };
            let request = Request {
                shuffle: Some(shuffle),
                ..Request::new(panel, &origins, intact.horizon())
            };
            let made = OutOfSample {
                forecasts: forecast(&request)?,
                origins: origins.clone(),
            };
            shuffled.insert(
                name.clone(),
                (0..origins.len()).map(|index| error(&made, index)).sum(),
            );
        }
        Ok(Self {
            intact: sample.iter().map(|&index| error(intact, index)).sum(),
            shuffled,
        })
    }

    /// The share by which each feature's shuffling raises the error, over all of `parts`.
    pub(crate) fn rises<'a>(parts: impl Iterator<Item = &'a Self>) -> IndexMap<String, f64> {
        let mut total = Self::default();
        for part in parts {
            total.intact += part.intact;
            for (feature, error) in &part.shuffled {
                *total.shuffled.entry(feature.clone()).or_default() += error;
            }
        }
        let rises = total
            .shuffled
            .into_iter()
            .map(|(feature, error)| (feature, error / total.intact - 1.0));
        rises.filter(|(_, rise)| rise.is_finite()).collect()
    }
}

/// For each origin, a random recent row of its own series.
fn donors(origins: &[Origin], first_origin: impl Fn(usize) -> usize) -> Vec<Origin> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut donors = Vec::new();
    for own in Origin::by_series(origins) {
        let series = own[0].series;
        let last = own[own.len() - 1].row;
        let first = own[0]
            .row
            .min(last.saturating_sub(LEAST_DONOR_ROWS))
            .max(first_origin(series));
        donors.extend(own.iter().map(|_| Origin {
            series,
            row: rng.random_range(first..=last),
        }));
    }
    donors
}

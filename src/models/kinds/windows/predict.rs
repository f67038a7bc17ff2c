//! Runs a function of scaled windows over many origins.

use anyhow::Result;

use super::{Cutter, Windows};
use crate::forecast::{Forecasts, Request};
use crate::parallel;

/// Values cut at a time: about what a core's cache holds.
const CHUNK_VALUES: usize = 1 << 18;

/// One tile of the kernel.
const LEAST_CHUNK_ORIGINS: usize = 32;

/// Short windows must still leave work for every core.
const MOST_CHUNK_ORIGINS: usize = 1_024;

/// `model` maps scaled windows to scaled outputs.
pub(crate) fn forecast_with(
    windows: &Windows,
    request: &Request,
    model: impl Fn(&[f32]) -> Vec<f32> + Sync,
) -> Result<Forecasts> {
    let Request {
        panel,
        origins,
        horizon,
        shuffle,
        ..
    } = *request;
    let donors = shuffle.map_or(origins, |shuffle| shuffle.donors);
    let cutter = Cutter::new(windows, panel, origins.iter().chain(donors))?;
    let columns = windows.columns(panel)?;
    let is_shuffled = |feature: usize| {
        shuffle.is_some_and(|shuffle| columns.get(feature) == Some(&shuffle.column))
    };
    let each = (CHUNK_VALUES / windows.len()).clamp(LEAST_CHUNK_ORIGINS, MOST_CHUNK_ORIGINS);

    let mut points = vec![0.0; origins.len() * horizon];
    let asked = origins.chunks(each).zip(donors.chunks(each));
    let chunks = points.chunks_mut(each * horizon).zip(asked);
    parallel::for_each(chunks, |(points, (origins, donors))| {
        let mut inputs = vec![0.0; origins.len() * windows.len()];
        for (index, window) in inputs.chunks_mut(windows.len()).enumerate() {
            let origin_of = |feature| {
                if is_shuffled(feature) {
                    donors[index]
                } else {
                    origins[index]
                }
            };
            cutter.fill(origin_of, window);
        }
        let outputs = model(&inputs);
        for (index, points) in points.chunks_mut(horizon).enumerate() {
            cutter.restore(
                origins[index],
                &outputs[index * horizon..][..horizon],
                points,
            );
        }
    });
    Ok(Forecasts::of_points(points))
}

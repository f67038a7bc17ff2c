//! Cuts scaled windows out of a panel, and turns a model's outputs back into the data's units.

use std::f64::consts::TAU;

use anyhow::Result;
use rayon::prelude::*;

use super::Scaling;
use super::origins::Origin;
use super::scaling::{Scale, Treatment, centre_and_spread, inverse};
use super::windows::{SeriesScales, Windows};
use crate::data::Panel;
use crate::nn::Examples;
use crate::statistics::{mean, spread_sample};

/// Scaled changes are capped here, so that one bad print cannot swamp a model.
const LARGEST_CHANGE: f64 = 10.0;

/// One series' rows from `start`, with logarithms taken.
struct Prepared<'a> {
    start: usize,
    features: Vec<Vec<f64>>,
    anchor: Vec<f64>,
    raw_anchor: &'a [f64],
    outcomes: Vec<f64>,
    scales: &'a SeriesScales,
}

pub(super) struct Cutter<'a> {
    windows: &'a Windows,
    series: Vec<Option<Prepared<'a>>>,
}

impl<'a> Cutter<'a> {
    /// Prepares the rows that windows at `origins` span.
    pub(super) fn new(
        windows: &'a Windows,
        panel: &'a Panel,
        origins: impl Iterator<Item = &'a Origin>,
    ) -> Result<Self> {
        let columns = windows.columns(panel)?;
        let anchor = panel.position(&windows.anchor)?;
        let mut spans = vec![(usize::MAX, 0); panel.series.len()];
        for origin in origins {
            let (start, end) = &mut spans[origin.series];
            *start = (*start).min(origin.row + 1 - windows.window);
            *end = (*end).max(origin.row + 1);
        }
        let prepared = panel
            .series
            .par_iter()
            .zip(spans)
            .map(|(series, (start, end))| {
                let scales = windows.scales.get(&*series.name).filter(|_| start < end)?;
                let warped = |column, scale: &Scale, end| {
                    series.column(column)[start..end]
                        .iter()
                        .map(|&v| scale.warp(v))
                        .collect()
                };
                Some(Prepared {
                    features: columns
                        .iter()
                        .zip(&scales.features)
                        .map(|(&column, scale)| warped(column, scale, end))
                        .collect(),
                    anchor: warped(anchor, &scales.target, end),
                    outcomes: warped(0, &scales.target, series.len().min(end + windows.horizon)),
                    raw_anchor: &series.column(anchor)[start..end],
                    start,
                    scales,
                })
            });
        Ok(Self {
            windows,
            series: prepared.collect(),
        })
    }

    fn rows(&self, origin: Origin) -> (&Prepared<'a>, std::ops::Range<usize>) {
        let series = self.series[origin.series]
            .as_ref()
            .expect("the cutter was prepared for its origins");
        let end = origin.row + 1 - series.start;
        (series, end - self.windows.window..end)
    }

    /// Writes a window as `[row, channel]`, taking each feature at the origin given for it.
    pub(super) fn fill(&self, origin_of: impl Fn(usize) -> Origin, inputs: &mut [f32]) {
        let channels = self.windows.channels();
        let mut channel = 0;
        for (feature, &(_, treatment)) in self.windows.features.iter().enumerate() {
            let (series, rows) = self.rows(origin_of(feature));
            let values = &series.features[feature][rows.clone()];
            let scale = &series.scales.features[feature];
            let slots = inputs
                .chunks_exact_mut(channels)
                .map(|row| &mut row[channel..]);
            match treatment {
                Treatment::FromAnchor | Treatment::Change => {
                    let base = if treatment == Treatment::Change {
                        values
                    } else {
                        &series.anchor[rows]
                    };
                    let previous = base[..1].iter().chain(base);
                    let factor = inverse(scale.spread);
                    for (slot, (value, previous)) in slots.zip(values.iter().zip(previous)) {
                        slot[0] = ((value - previous) * factor)
                            .clamp(-LARGEST_CHANGE, LARGEST_CHANGE)
                            as f32;
                    }
                }
                Treatment::Cycle => {
                    for (slot, phase) in slots.zip(values) {
                        (slot[0], slot[1]) = ((phase * TAU) as f32).sin_cos();
                    }
                }
                Treatment::Window | Treatment::Volume | Treatment::Fixed => {
                    let (centre, spread) = level(treatment, scale, values);
                    let factor = inverse(spread);
                    slots
                        .zip(values)
                        .for_each(|(slot, value)| slot[0] = ((value - centre) * factor) as f32);
                }
            }
            channel += treatment.channels();
        }
    }

    /// What outputs at `origin` are measured from, and in what unit at each step.
    fn frame(&self, origin: Origin) -> (f64, impl Fn(usize) -> f64) {
        let (series, rows) = self.rows(origin);
        let SeriesScales {
            target, first_step, ..
        } = series.scales;
        let ((centre, spread), growth) = match self.windows.scaling {
            Scaling::Relative => ((series.anchor[rows.end - 1], *first_step), target.spread),
            Scaling::Window => (level(Treatment::Window, target, &series.anchor[rows]), 0.0),
            Scaling::Standard | Scaling::DivideBy(_) => ((target.centre, target.spread), 0.0),
        };
        // A wandering series' variance grows in step with the horizon.
        (centre, move |step| {
            if growth > 0.0 && step > 0 {
                (spread * spread + step as f64 * growth * growth).sqrt()
            } else {
                spread
            }
        })
    }

    pub(super) fn restore(&self, origin: Origin, outputs: &[f32], forecasts: &mut [f64]) {
        let (series, rows) = self.rows(origin);
        let (centre, unit) = self.frame(origin);
        for (step, (forecast, &output)) in forecasts.iter_mut().zip(outputs).enumerate() {
            let change = f64::from(output) * unit(step);
            let stays = change == 0.0 && self.windows.scaling == Scaling::Relative;
            *forecast = if stays {
                series.raw_anchor[rows.end - 1]
            } else {
                series.scales.target.unwarp(centre + change)
            };
        }
    }

    /// Under per-window scaling, errors are weighted back to each series' own scale; otherwise a
    /// flat window's would count as much as a lively one's.
    fn weight(&self, origin: Origin, unit: f64) -> f64 {
        match self.windows.scaling {
            Scaling::Window => {
                unit * inverse(self.rows(origin).0.scales.first_step.max(unit / 100.0))
            }
            _ => 1.0,
        }
    }

    pub(super) fn examples<'b>(&'b self, origins: &'b [Origin]) -> WindowExamples<'b, 'a> {
        let typical = mean(
            spread_sample(origins, 1_000)
                .map(|&origin| self.weight(origin, self.frame(origin).1(0))),
        );
        WindowExamples {
            cutter: self,
            origins,
            weight_factor: inverse(typical),
        }
    }
}

fn level(treatment: Treatment, scale: &Scale, values: &[f64]) -> (f64, f64) {
    match treatment {
        Treatment::Window => {
            let (centre, spread) = centre_and_spread(values);
            (centre, spread.max(scale.spread / 10.0))
        }
        Treatment::Volume => (mean(values.iter().copied()), scale.spread),
        _ => (scale.centre, scale.spread),
    }
}

pub(super) struct WindowExamples<'b, 'a> {
    cutter: &'b Cutter<'a>,
    origins: &'b [Origin],
    weight_factor: f64,
}

impl Examples for WindowExamples<'_, '_> {
    fn len(&self) -> usize {
        self.origins.len()
    }

    fn fill(&self, index: usize, inputs: &mut [f32], targets: &mut [f32]) -> f32 {
        let origin = self.origins[index];
        self.cutter.fill(|_| origin, inputs);
        let (series, rows) = self.cutter.rows(origin);
        let (centre, unit) = self.cutter.frame(origin);
        for (step, (target, outcome)) in targets
            .iter_mut()
            .zip(&series.outcomes[rows.end..])
            .enumerate()
        {
            *target = ((outcome - centre) * inverse(unit(step))) as f32;
        }
        (self.cutter.weight(origin, unit(0)) * self.weight_factor) as f32
    }
}

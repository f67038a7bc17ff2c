//! Cuts scaled windows out of a panel, and turns a model's outputs back into the data's units.

use std::f64::consts::TAU;
use std::ops::Range;

use anyhow::Result;
use chrono::Datelike;

use super::layout::SeriesScales;
use super::scaling::{Frame, Scale, Treatment};
use super::{Scaling, Windows};
use crate::data::{DAYS_A_YEAR, Panel, Series, Time};
use crate::forecast::Origin;
use crate::nn::Examples;
use crate::parallel;
use crate::statistics::{inverse, mean, thin};

/// Scaled changes are capped here, so that one bad print cannot swamp a model.
const LARGEST_CHANGE: f64 = 10.0;

/// A window's unit is at least the series' mean change over this, so that a flat window does not
/// blow up its noise.
const FLATTEST_WINDOW: f64 = 10.0;

/// No example weighs more than this, so that a series that repeats exactly cannot swamp the rest.
const HEAVIEST_EXAMPLE: f64 = 100.0;

/// Enough examples to find their mean weight.
const WEIGHTS_SAMPLED: usize = 1_000;

/// One series' rows from `start`, with logarithms taken.
struct Prepared<'a> {
    start: usize,
    features: Vec<Vec<f64>>,
    anchor: Vec<f64>,
    raw_anchor: &'a [f64],
    outcomes: Vec<f64>,
    /// The sine and cosine of each row's place in the year, if the windows have that.
    year: Vec<[f32; 2]>,
    scales: &'a SeriesScales,
}

/// One origin's window.
struct Window<'a> {
    series: &'a Prepared<'a>,
    rows: Range<usize>,
}

/// What the outputs at one origin are measured from, and in.
struct OutputFrame {
    first_step: Frame,
    /// The unit of each further step, whose variances add up as a wandering series' do.
    growth: f64,
}

impl OutputFrame {
    /// `step` counts from 0.
    fn unit(&self, step: usize) -> f64 {
        let first = self.first_step.unit;
        if self.growth > 0.0 && step > 0 {
            (first * first + step as f64 * self.growth * self.growth).sqrt()
        } else {
            first
        }
    }
}

pub(crate) struct Cutter<'a> {
    pub windows: &'a Windows,
    series: Vec<Option<Prepared<'a>>>,
}

impl<'a> Cutter<'a> {
    /// Prepares the rows that windows at `origins` span.
    pub(crate) fn new(
        windows: &'a Windows,
        panel: &'a Panel,
        origins: impl Iterator<Item = &'a Origin>,
    ) -> Result<Self> {
        let columns = windows.columns(panel)?;
        let anchor = panel.position(&windows.anchor)?;
        let mut spans: Vec<Option<Range<usize>>> = vec![None; panel.series.len()];
        for origin in origins {
            let own = origin.row + 1 - windows.window..origin.row + 1;
            let span = spans[origin.series].get_or_insert(own.clone());
            *span = span.start.min(own.start)..span.end.max(own.end);
        }
        let prepare = |series: &'a Series, Range { start, end }: Range<usize>| {
            let scales = windows.scales.get(&*series.name)?;
            let warped = |values: &[f64], scale: &Scale| {
                values.iter().map(|&value| scale.warp(value)).collect()
            };
            let features = columns.iter().zip(&scales.features);
            let raw_anchor = &series.column(anchor)[start..end];
            let outcomes = &series.sound()[start..series.len().min(end + windows.horizon)];
            Some(Prepared {
                features: features
                    .map(|(&column, scale)| warped(&series.column(column)[start..end], scale))
                    .collect(),
                anchor: warped(raw_anchor, &scales.target),
                outcomes: warped(outcomes, &scales.target),
                year: series.times()[start..end]
                    .iter()
                    .filter(|_| windows.has_year)
                    .map(|&time| place_in_year(time))
                    .collect(),
                raw_anchor,
                start,
                scales,
            })
        };
        let spanned = panel.series.iter().zip(spans);
        Ok(Self {
            windows,
            series: parallel::map(spanned, |(series, span)| prepare(series, span?)),
        })
    }

    fn window(&self, origin: Origin) -> Window<'_> {
        let series = self.series[origin.series]
            .as_ref()
            .expect("the cutter was prepared for its origins");
        let end = origin.row + 1 - series.start;
        Window {
            series,
            rows: end - self.windows.window..end,
        }
    }

    /// Writes a window as `[row, channel]`, taking each feature at the origin given for it.
    pub(super) fn fill(&self, origin_of: impl Fn(usize) -> Origin, inputs: &mut [f32]) {
        let channels = self.windows.channels();
        let mut channel = 0;
        for (index, feature) in self.windows.features.iter().enumerate() {
            let Window { series, rows } = self.window(origin_of(index));
            let values = &series.features[index][rows.clone()];
            let scale = &series.scales.features[index];
            let slots = inputs
                .chunks_exact_mut(channels)
                .map(|row| &mut row[channel..]);
            match feature.treatment {
                Treatment::FromAnchor | Treatment::Change => {
                    let base = if feature.treatment == Treatment::Change {
                        values
                    } else {
                        &series.anchor[rows]
                    };
                    let previous = base[..1].iter().chain(base);
                    let factor = inverse(scale.frame.unit);
                    for (slot, (value, previous)) in slots.zip(values.iter().zip(previous)) {
                        let change = (value - previous) * factor;
                        slot[0] = change.clamp(-LARGEST_CHANGE, LARGEST_CHANGE) as f32;
                    }
                }
                Treatment::Cycle => {
                    for (slot, phase) in slots.zip(values) {
                        (slot[0], slot[1]) = ((phase * TAU) as f32).sin_cos();
                    }
                }
                Treatment::Window | Treatment::Volume | Treatment::Fixed => {
                    let frame = input_frame(feature.treatment, scale, values);
                    let factor = inverse(frame.unit);
                    for (slot, value) in slots.zip(values) {
                        slot[0] = ((value - frame.centre) * factor) as f32;
                    }
                }
            }
            channel += feature.treatment.channels();
        }
        if self.windows.has_year {
            let Window { series, rows } = self.window(origin_of(self.windows.features.len()));
            for (row, place) in inputs.chunks_exact_mut(channels).zip(&series.year[rows]) {
                row[channel..].copy_from_slice(place);
            }
        }
    }

    fn output_frame(&self, window: &Window) -> OutputFrame {
        let SeriesScales {
            target, first_step, ..
        } = window.series.scales;
        let anchor = &window.series.anchor[window.rows.clone()];
        let level = |first_step| OutputFrame {
            first_step,
            growth: 0.0,
        };
        match self.windows.scaling {
            Scaling::Relative => OutputFrame {
                first_step: Frame {
                    centre: anchor[anchor.len() - 1],
                    unit: *first_step,
                },
                growth: target.frame.unit,
            },
            Scaling::Window => level(input_frame(Treatment::Window, target, anchor)),
            Scaling::Standard | Scaling::DivideBy(_) => level(target.frame),
        }
    }

    pub(super) fn restore(&self, origin: Origin, outputs: &[f32], points: &mut [f64]) {
        let window = self.window(origin);
        let frame = self.output_frame(&window);
        for (step, (point, &output)) in points.iter_mut().zip(outputs).enumerate() {
            let change = f64::from(output) * frame.unit(step);
            // The way back through the logarithm would not give the last value exactly.
            *point = if change == 0.0 && self.windows.scaling == Scaling::Relative {
                window.series.raw_anchor[window.rows.end - 1]
            } else {
                window
                    .series
                    .scales
                    .target
                    .unwarp(frame.first_step.centre + change)
            };
        }
    }

    /// Under per-window scaling, errors are weighted back to each series' own scale; otherwise a
    /// flat window's would count as much as a lively one's.
    fn weight(&self, window: &Window, frame: &OutputFrame) -> f64 {
        if self.windows.scaling != Scaling::Window {
            return 1.0;
        }
        let unit = frame.unit(0);
        unit * inverse(window.series.scales.first_step.max(unit / HEAVIEST_EXAMPLE))
    }

    pub(crate) fn examples<'b>(&'b self, origins: &'b [Origin]) -> impl Examples + 'b {
        let weights = thin(origins, WEIGHTS_SAMPLED).map(|&origin| {
            let window = self.window(origin);
            self.weight(&window, &self.output_frame(&window))
        });
        WindowExamples {
            cutter: self,
            origins,
            weight_factor: inverse(mean(weights)),
        }
    }
}

fn place_in_year(time: Time) -> [f32; 2] {
    ((TAU * f64::from(time.local().ordinal0()) / DAYS_A_YEAR) as f32)
        .sin_cos()
        .into()
}

fn input_frame(treatment: Treatment, scale: &Scale, values: &[f64]) -> Frame {
    match treatment {
        Treatment::Window => {
            let own = Frame::standardising(values);
            Frame {
                unit: own.unit.max(scale.frame.unit / FLATTEST_WINDOW),
                ..own
            }
        }
        Treatment::Volume => Frame {
            centre: mean(values.iter().copied()),
            ..scale.frame
        },
        _ => scale.frame,
    }
}

struct WindowExamples<'a> {
    cutter: &'a Cutter<'a>,
    origins: &'a [Origin],
    weight_factor: f64,
}

impl Examples for WindowExamples<'_> {
    fn len(&self) -> usize {
        self.origins.len()
    }

    fn fill(&self, index: usize, inputs: &mut [f32], targets: &mut [f32]) -> f32 {
        let origin = self.origins[index];
        self.cutter.fill(|_| origin, inputs);
        let window = self.cutter.window(origin);
        let frame = self.cutter.output_frame(&window);
        let outcomes = &window.series.outcomes[window.rows.end..];
        for (step, (target, outcome)) in targets.iter_mut().zip(outcomes).enumerate() {
            *target = ((outcome - frame.first_step.centre) * inverse(frame.unit(step))) as f32;
        }
        (self.cutter.weight(&window, &frame) * self.weight_factor) as f32
    }
}

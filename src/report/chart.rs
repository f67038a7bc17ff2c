//! A line chart as plain data. The PNG and the SVG are drawn from the same one.

use super::axis::Axis;
use crate::data::{DAY, Time};

pub(crate) type Colour = [u8; 3];

pub(super) const INK: Colour = [0x22, 0x22, 0x22];
pub(super) const GREYS: [Colour; 3] = [[0x9a, 0x9a, 0x9a], [0xc0, 0xa8, 0x80], [0x8f, 0xa8, 0xb8]];

/// Okabe and Ito's colours, which stay apart under colour blindness.
const PALETTE: [Colour; 7] = [
    [0x00, 0x72, 0xb2],
    [0xd5, 0x5e, 0x00],
    [0x00, 0x9e, 0x73],
    [0xcc, 0x79, 0xa7],
    [0xe6, 0x9f, 0x00],
    [0x56, 0xb4, 0xe9],
    [0x55, 0x55, 0x55],
];

#[derive(Default)]
pub(crate) struct Chart {
    pub title: String,
    pub subtitle: String,
    /// What the x axis counts; empty where it shows times.
    pub x_label: String,
    /// A time in the form of those on the x axis, whose values are then local ticks.
    pub time: Option<Time>,
    pub log_y: bool,
    pub lines: Vec<Line>,
    pub bands: Vec<Band>,
}

pub(crate) struct Line {
    pub name: String,
    pub colour: Colour,
    pub style: Style,
    pub points: Vec<Point>,
}

#[derive(Clone, Copy)]
pub(crate) struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    pub(crate) fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    Solid,
    Thin,
    /// Solid, with a dot on each point.
    Marked,
    Dots,
}

pub(crate) struct Band {
    pub name: String,
    pub colour: Colour,
    pub spans: Vec<Span>,
}

/// A band's extent at one x.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub x: f64,
    pub low: f64,
    pub high: f64,
}

impl Span {
    pub(super) fn bottom(&self) -> Point {
        Point::new(self.x, self.low)
    }

    pub(super) fn top(&self) -> Point {
        Point::new(self.x, self.high)
    }
}

pub(super) struct Axes {
    pub x: Axis,
    pub y: Axis,
}

impl Line {
    /// In the `index`th colour. Points that are not finite are dropped.
    pub(crate) fn new(
        name: &str,
        index: usize,
        style: Style,
        points: impl IntoIterator<Item = Point>,
    ) -> Self {
        let points = points
            .into_iter()
            .filter(|point| point.y.is_finite())
            .collect();
        Self {
            name: name.to_owned(),
            colour: PALETTE[index % PALETTE.len()],
            style,
            points,
        }
    }

    pub(super) fn has_dots(&self) -> bool {
        matches!(self.style, Style::Marked | Style::Dots) || self.points.len() == 1
    }
}

impl Chart {
    /// With at most about so many ticks.
    pub(super) fn axes(&self, x_ticks: usize, y_ticks: usize) -> Axes {
        let spans = self.bands.iter().flat_map(|band| &band.spans);
        let banded = spans.flat_map(|span| [span.bottom(), span.top()]);
        let points = self
            .lines
            .iter()
            .flat_map(|line| line.points.iter().copied())
            .chain(banded);
        let mut x = Axis::spanning(points.clone().map(|point| point.x), false, 0.015);
        let mut y = Axis::spanning(points.map(|point| point.y), self.log_y, 0.05);
        x.ticks = match self.time {
            Some(time) if !time.is_step() => {
                x.time_ticks(x_ticks, if time.is_date() { DAY as f64 } else { 0.0 })
            }
            _ => x.round_ticks(x_ticks, 1.0),
        };
        y.ticks = y.round_ticks(y_ticks, 0.0);
        Axes { x, y }
    }

    pub(super) fn x_text(&self, x: f64) -> String {
        self.time.map_or_else(
            || format!("{} {x}", self.x_label),
            |time| time.shifted(x as i64 - time.local_ticks()).to_string(),
        )
    }
}

/// The values at x = 1, 2 and so on.
pub(crate) fn numbered(values: &[f64]) -> impl Iterator<Item = Point> {
    values
        .iter()
        .zip(1..)
        .map(|(&y, x)| Point::new(f64::from(x), y))
}

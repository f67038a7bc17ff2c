//! Charts for the HTML report. Only the plot stretches with the page; its labels stay text.

use std::collections::BTreeMap;

use maud::{Html, html};

use super::axis::Tick;
use super::chart::{Axes, Chart, Colour, Point, Span, Style};
use super::figures::{decimals_for, fixed};

/// Across and down a plot. Whole numbers of these are as fine as a screen.
const UNITS: f64 = 2_000.0;

fn hex([red, green, blue]: Colour) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

pub(super) fn figure(chart: &Chart) -> Html {
    drawn(chart, readings(chart))
}

/// Without what hovering shows, which is most of its size.
pub(super) fn light_figure(chart: &Chart) -> Html {
    drawn(chart, BTreeMap::new())
}

fn drawn(chart: &Chart, readings: BTreeMap<i64, String>) -> Html {
    let Axes {
        x: x_axis,
        y: y_axis,
    } = chart.axes(7, 8);
    let point = |Point { x, y }| {
        format!(
            "{},{}",
            (UNITS * x_axis.place(x)).round() as i32,
            (UNITS * (1.0 - y_axis.place(y))).round() as i32
        )
    };
    let path =
        |points: &mut dyn Iterator<Item = Point>| points.map(point).collect::<Vec<_>>().join(" ");

    let places: Vec<f64> = readings
        .keys()
        .map(|&x| UNITS * x_axis.place(x as f64))
        .collect();
    let edge = |at: usize| {
        if at == 0 {
            0.0
        } else {
            places
                .get(at)
                .map_or(UNITS, |place| (places[at - 1] + place) / 2.0)
        }
    };
    html! {
        figure {
            figcaption { b { (chart.title) } br; (chart.subtitle) }
            p.legend {
                @for line in &chart.lines { span { i style={ "background:" (hex(line.colour)) } {} (line.name) } " " }
                @for band in &chart.bands { span { i.band style={ "background:" (hex(band.colour)) } {} (band.name) } " " }
            }
            div.plot {
                @for Tick { place, label } in &y_axis.ticks { div.y style=(format!("bottom:{:.2}%", 100.0 * place)) { span { (label) } } }
                @for Tick { place, label } in &x_axis.ticks { span.x style=(format!("left:{:.2}%", 100.0 * place)) { (label) } }
                svg viewBox={ "0 0 " (UNITS) " " (UNITS) } preserveAspectRatio="none" role="img" aria-label=(chart.title) {
                    @for band in &chart.bands {
                        @let lows = band.spans.iter().map(Span::bottom);
                        @let highs = band.spans.iter().rev().map(Span::top);
                        polygon points=(path(&mut lows.chain(highs))) fill=(hex(band.colour)) {}
                    }
                    @for line in &chart.lines {
                        polyline.thin[line.style == Style::Thin] points=(path(&mut line.points.iter().copied())) stroke=(hex(line.colour)) {}
                        @if line.has_dots() {
                            path d=(line.points.iter().map(|&at| format!("M{}h0", point(at))).collect::<String>()) stroke=(hex(line.colour)) {}
                        }
                    }
                    @for (at, text) in readings.values().enumerate() {
                        rect x=(format!("{:.1}", edge(at))) width=(format!("{:.1}", edge(at + 1) - edge(at))) height=(UNITS) { title { (text) } }
                    }
                }
            }
            @if !chart.x_label.is_empty() { p.axis { (chart.x_label) } }
        }
    }
}

/// What hovering over each x shows.
fn readings(chart: &Chart) -> BTreeMap<i64, String> {
    let exact = |value: f64| fixed(value, decimals_for(value, 7));
    let mut readings = BTreeMap::new();
    let mut add = |x: f64, name: &str, value: String| {
        *readings.entry(x as i64).or_insert_with(|| chart.x_text(x)) +=
            &format!("\n{name}: {value}")
    };
    for line in &chart.lines {
        line.points
            .iter()
            .for_each(|&Point { x, y }| add(x, &line.name, exact(y)));
    }
    for band in &chart.bands {
        band.spans.iter().for_each(|&Span { x, low, high }| {
            add(x, &band.name, format!("{} to {}", exact(low), exact(high)))
        });
    }
    readings
}

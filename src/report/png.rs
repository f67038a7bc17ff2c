//! Charts as PNG files.

use anyhow::{Context, Result};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::axis::Tick;
use super::chart::{Axes, Chart, Colour, INK, Point, Style};
use super::fonts::family_for;
use crate::words::excerpt;

/// plotters does not smooth thick lines, so it draws at twice the size, which is then halved.
const WIDTH: u32 = 2400;
const HEIGHT: u32 = 1240;
const MARGIN: i32 = 50;

// The room that a tick needs.
const TICK_WIDTH: i32 = 240;
const TICK_HEIGHT: i32 = 120;

const MUTED: Colour = [0x66, 0x66, 0x66];
const GRID: Colour = [0xe6, 0xe6, 0xe6];

/// Across and down, as plotters takes it.
type Pixel = (i32, i32);

struct Canvas<'a>(DrawingArea<BitMapBackend<'a>, Shift>);

fn rgb([red, green, blue]: Colour) -> RGBColor {
    RGBColor(red, green, blue)
}

/// `colour` at `strength` over white.
fn tint(colour: Colour, strength: f64) -> Colour {
    colour.map(|part| (255.0 - strength * f64::from(255 - part)) as u8)
}

impl Canvas<'_> {
    fn style(text: &str, size: u32, colour: Colour) -> TextStyle<'static> {
        (family_for(text), size).into_font().color(&rgb(colour))
    }

    fn text(&self, text: &str, at: Pixel, size: u32, colour: Colour, align: HPos) -> Result<()> {
        Ok(self.0.draw_text(
            text,
            &Self::style(text, size, colour).pos(Pos::new(align, VPos::Center)),
            at,
        )?)
    }

    fn width(&self, text: &str, size: u32) -> Result<i32> {
        Ok(self
            .0
            .estimate_text_size(text, &Self::style(text, size, INK))?
            .0 as i32)
    }

    fn heading(&self, title: &str, subtitle: &str) -> Result<()> {
        self.text(title, (MARGIN, 60), 54, INK, HPos::Left)?;
        let fitting = 36 * (WIDTH as i32 - 2 * MARGIN) / self.width(subtitle, 36)?.max(1);
        self.text(
            subtitle,
            (MARGIN, 122),
            fitting.clamp(20, 36) as u32,
            MUTED,
            HPos::Left,
        )
    }

    fn rectangle(&self, corners: [Pixel; 2], colour: Colour) -> Result<()> {
        Ok(self
            .0
            .draw(&Rectangle::new(corners, rgb(colour).filled()))?)
    }

    fn dot(&self, at: Pixel, radius: u32, colour: Colour) -> Result<()> {
        Ok(self
            .0
            .draw(&Circle::new(at, radius, rgb(colour).filled()))?)
    }

    /// Segment by segment, since plotters draws spikes at a thick path's sharp corners.
    fn line(&self, points: &[Pixel], style: Style, colour: Colour, dots: bool) -> Result<()> {
        let width = if style == Style::Thin { 2 } else { 4 };
        for pair in points
            .windows(2)
            .filter(|pair| style != Style::Dots && pair[0] != pair[1])
        {
            self.0
                .draw(&PathElement::new(pair, rgb(colour).stroke_width(width)))?;
        }
        points
            .iter()
            .try_for_each(|&point| self.dot(point, if dots { 8 } else { width / 2 }, colour))
    }

    /// Returns the height at which the plot may start.
    fn legend(&self, chart: &Chart) -> Result<i32> {
        let lines = chart
            .lines
            .iter()
            .map(|line| (&line.name, line.colour, Some(line)));
        let bands = chart
            .bands
            .iter()
            .enumerate()
            .map(|(depth, band)| (&band.name, band_tint(band.colour, depth), None));
        let mut x = MARGIN;
        let mut y = 190;
        for (name, colour, line) in lines.chain(bands) {
            let width = 110 + self.width(name, 36)?;
            if x > MARGIN && x + width > WIDTH as i32 {
                x = MARGIN;
                y += 50;
            }
            match line {
                Some(line) => {
                    self.line(&[(x, y), (x + 50, y)], line.style, colour, line.has_dots())?
                }
                None => self.rectangle([(x, y - 14), (x + 50, y + 14)], colour)?,
            }
            self.text(name, (x + 68, y), 36, INK, HPos::Left)?;
            x += width;
        }
        Ok(y + 50)
    }
}

fn band_tint(colour: Colour, depth: usize) -> Colour {
    tint(colour, 0.1 + 0.1 * depth as f64)
}

pub(crate) fn chart_png(chart: &Chart) -> Result<Vec<u8>> {
    render(|canvas| {
        canvas.heading(&chart.title, &chart.subtitle)?;
        canvas.plot(
            chart,
            Cell {
                left: MARGIN,
                right: WIDTH as i32 - 2 * MARGIN,
                top: canvas.legend(chart)?,
                bottom: HEIGHT as i32,
            },
        )
    })
}

/// Charts of the same kind, two abreast under one legend, each headed by its subtitle.
pub(super) fn charts_png(subtitle: &str, charts: &[Chart]) -> Result<Vec<u8>> {
    let [first, _, ..] = charts else {
        return chart_png(charts.first().context("there is nothing to plot")?);
    };
    render(|canvas| {
        canvas.heading(&first.title, subtitle)?;
        let start = canvas.legend(first)?;
        let width = (WIDTH as i32 - MARGIN) / 2;
        let height = (HEIGHT as i32 - start) / charts.len().div_ceil(2) as i32;
        for (index, chart) in (0..).zip(charts) {
            let left = MARGIN + index % 2 * width;
            let top = start + index / 2 * height;
            canvas.text(
                &excerpt(&chart.subtitle),
                (left, top + 20),
                38,
                INK,
                HPos::Left,
            )?;
            canvas.plot(
                chart,
                Cell {
                    left,
                    right: left + width - 2 * MARGIN,
                    top: top + 60,
                    bottom: top + height,
                },
            )?;
        }
        Ok(())
    })
}

/// Where a plot goes, with its axes' labels.
struct Cell {
    left: i32,
    right: i32,
    top: i32,
    bottom: i32,
}

impl Canvas<'_> {
    fn plot(&self, chart: &Chart, cell: Cell) -> Result<()> {
        let Cell { right, top, .. } = cell;
        let Axes {
            x: x_axis,
            y: y_axis,
        } = chart.axes(
            ((right - cell.left) / TICK_WIDTH) as usize,
            ((cell.bottom - top) / TICK_HEIGHT).max(4) as usize,
        );
        let labels = y_axis
            .ticks
            .iter()
            .map(|tick| self.width(&tick.label, 34))
            .collect::<Result<Vec<_>>>()?;
        let left = cell.left + 20 + labels.into_iter().max().unwrap_or(0);
        let bottom = cell.bottom - if chart.x_label.is_empty() { 90 } else { 135 };
        let across = |place: f64| left + (place * f64::from(right - left)) as i32;
        let up = |place: f64| bottom - (place * f64::from(bottom - top)) as i32;
        let pixel = |Point { x, y }| (across(x_axis.place(x)), up(y_axis.place(y)));
        for (depth, band) in chart.bands.iter().enumerate() {
            for pair in band.spans.windows(2) {
                let corners = [
                    pair[0].bottom(),
                    pair[0].top(),
                    pair[1].top(),
                    pair[1].bottom(),
                ]
                .map(pixel);
                self.0.draw(&Polygon::new(
                    corners,
                    rgb(band_tint(band.colour, depth)).filled(),
                ))?;
            }
        }
        for Tick { place, label } in &y_axis.ticks {
            self.rectangle([(left, up(*place)), (right, up(*place) + 2)], GRID)?;
            self.text(label, (left - 20, up(*place)), 34, MUTED, HPos::Right)?;
        }
        self.rectangle([(left, bottom), (right, bottom + 2)], MUTED)?;
        for Tick { place, label } in &x_axis.ticks {
            self.rectangle(
                [(across(*place), bottom), (across(*place) + 2, bottom + 12)],
                MUTED,
            )?;
            self.text(
                label,
                (across(*place), bottom + 42),
                34,
                MUTED,
                HPos::Center,
            )?;
        }
        self.text(
            &chart.x_label,
            ((left + right) / 2, bottom + 95),
            36,
            MUTED,
            HPos::Center,
        )?;
        chart.lines.iter().try_for_each(|line| {
            self.line(
                &line.points.iter().copied().map(pixel).collect::<Vec<_>>(),
                line.style,
                line.colour,
                line.has_dots(),
            )
        })
    }
}

/// A square matrix of values from -1 to 1, row by row, as a heat map.
pub(crate) fn matrix_png(
    title: &str,
    subtitle: &str,
    names: &[String],
    values: &[f64],
) -> Result<Vec<u8>> {
    render(|canvas| {
        canvas.heading(title, subtitle)?;
        let size = names.len() as i32;
        let left = 560;
        let top = 250;
        let width = (WIDTH as i32 - left - MARGIN) / size;
        let height = (HEIGHT as i32 - top - MARGIN) / size;
        let font = (height / 2).clamp(8, 40) as u32;
        for (index, name) in (0..).zip(names) {
            let fitting = (font as i32 * (width - 10) / canvas.width(name, font)?.max(1))
                .clamp(8, font as i32);
            canvas.text(
                name,
                (left - 20, top + index * height + height / 2),
                font,
                INK,
                HPos::Right,
            )?;
            canvas.text(
                name,
                (left + index * width + width / 2, top - 35),
                fitting as u32,
                INK,
                HPos::Center,
            )?;
        }
        for (at, &value) in (0..).zip(values) {
            let x = left + at % size * width;
            let y = top + at / size * height;
            let colour = tint(
                if value < 0.0 {
                    [0xd5, 0x5e, 0x00]
                } else {
                    [0x00, 0x72, 0xb2]
                },
                value.abs().min(1.0),
            );
            canvas.rectangle([(x + 2, y + 2), (x + width - 2, y + height - 2)], colour)?;
            let ink = if value.abs() > 0.7 { [0xff; 3] } else { INK };
            canvas.text(
                &format!("{value:.2}"),
                (x + width / 2, y + height / 2),
                font,
                ink,
                HPos::Center,
            )?;
        }
        Ok(())
    })
}

fn render(draw: impl FnOnce(&Canvas) -> Result<()>) -> Result<Vec<u8>> {
    let row = 3 * WIDTH as usize;
    let mut pixels = vec![0xff; row * HEIGHT as usize];
    draw(&Canvas(
        BitMapBackend::with_buffer(&mut pixels, (WIDTH, HEIGHT)).into_drawing_area(),
    ))?;

    let mut halved = Vec::with_capacity(pixels.len() / 4);
    for rows in pixels.chunks_exact(2 * row) {
        for (upper, lower) in rows[..row]
            .as_chunks::<6>()
            .0
            .iter()
            .zip(rows[row..].as_chunks::<6>().0)
        {
            let mean = |part: usize| {
                ([upper[part], upper[part + 3], lower[part], lower[part + 3]]
                    .map(u16::from)
                    .iter()
                    .sum::<u16>()
                    / 4) as u8
            };
            halved.extend([mean(0), mean(1), mean(2)]);
        }
    }
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, WIDTH / 2, HEIGHT / 2);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder.write_header()?.write_image_data(&halved)?;
    Ok(bytes)
}

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::wording::weights_text;
use crate::cli::console::Console;
use crate::cli::folders::{out_folder, stem};
use crate::cli::options::ReadArgs;
use crate::data::{Source, Time};
use crate::digest::Digest;
use crate::experiment::frechet::covariance::{self, PREDICTORS, forecast};
use crate::experiment::frechet::realised::Period;
use crate::observer::Observer;
use crate::report::{
    self, Chart, File, Line, Point, Style, TextTable, chart_png, fixed, matrix_png, wrap,
};
use crate::scoring::p_text;
use crate::words::list;

/// Forecast next month's covariance matrix of daily returns
#[derive(Args)]
#[command(after_help = "Example:\n  lstm-forecast frechet covariance sp500.csv dax.csv nikkei.csv")]
pub(in crate::cli) struct Covariance {
    /// Files of daily prices, one an asset
    #[arg(required = true, num_args = 2.., value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The price column [default: the close]
    #[arg(long, value_name = "COLUMN")]
    column: Option<String>,
    /// The period whose matrix is forecast
    #[arg(long, value_parser = ["month", "week"], default_value = "month")]
    period: String,
    /// The last whole periods to walk forward over
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
    test: u32,
    /// Where results go [default: outputs/covariance-<the files' names>]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    read: ReadArgs,
}

impl Covariance {
    pub(super) fn run(self, console: &Console) -> Result<()> {
        let names: Vec<String> = self.files.iter().map(|path| stem(path)).collect();
        let period = if self.period == "week" {
            Period::Week
        } else {
            Period::Month
        };
        let sources: Vec<Source> = self.files.iter().cloned().map(Source::File).collect();
        let result = forecast(
            &sources,
            self.column.as_deref(),
            &self.read.options(),
            period,
            self.test as usize,
        )?;
        result
            .warnings
            .iter()
            .for_each(|warning| console.warn(warning));
        console.result(&result, || text(&result, &names, &self.period))?;

        let coming = &result.forecast;
        let files = list(&result.assets, 6);
        let line = |(asset, name): (usize, &String)| {
            let past = result.history.iter().map(|own| {
                Point::new(
                    Time::date(own.start).ticks() as f64,
                    own.volatilities[asset],
                )
            });
            Line::new(
                name,
                asset,
                Style::Marked,
                past.chain([Point::new(
                    coming.start.ticks() as f64,
                    coming.volatilities[asset],
                )]),
            )
        };
        let chart = Chart {
            title: format!("Volatility of daily returns by {}, in percent", self.period),
            subtitle: format!("{files}. The last point is the forecast."),
            time: Some(coming.start),
            lines: names.iter().enumerate().take(7).map(line).collect(),
            ..Chart::default()
        };
        let title = format!(
            "Forecast correlations for the {} from {}",
            self.period, coming.start
        );
        let files = [
            File::new("covariance.json", report::json(&result)?.into_bytes()),
            File::new("volatilities.png", chart_png(&chart)?),
            File::new(
                "correlations.png",
                matrix_png(&title, &files, &names, &coming.correlations.concat())?,
            ),
        ];
        let joined = names.join("-");
        let name = if joined.len() <= 100 {
            joined
        } else {
            Digest::of(joined.as_bytes())[..12].to_owned()
        };
        console.save(
            &out_folder(
                self.out.as_ref(),
                &format!("covariance-{name}"),
                &self.files,
            )?,
            &files,
            &[],
        )
    }
}

fn text(result: &covariance::Covariance, names: &[String], period: &str) -> String {
    let ours = result.methods[0].mean_squared_distance;
    let methods = result.methods.iter().map(|(name, method)| {
        let test = method.dm.as_ref();
        let gain = test.map(|_| {
            format!(
                "{:.1}%",
                100.0 * (1.0 - ours / method.mean_squared_distance)
            )
        });
        let p = test.and_then(|test| test.p_value).map(p_text);
        vec![
            name.replace('_', " "),
            fixed(method.mean_squared_distance, 3),
            gain.unwrap_or_default(),
            fixed(test.and_then(|test| test.statistic), 2),
            p.unwrap_or_default(),
        ]
    });
    let coming = &result.forecast;
    let assets = names
        .iter()
        .zip(&coming.volatilities)
        .zip(&coming.correlations)
        .map(|((name, &volatility), correlations)| {
            [name.clone(), fixed(volatility, 2)]
                .into_iter()
                .chain(correlations.iter().map(|&value| fixed(value, 2)))
                .collect()
        });
    format!(
        "{}\n{}\nThe {period} from {}: daily volatility in percent, and correlations\n\n{}{}",
        wrap(&format!(
            "{}: {} {period}s, from {} to {}",
            list(&result.assets, 6),
            result.periods_tested,
            result.first_tested,
            result.last_tested
        )),
        TextTable::new(
            [
                "method",
                "mean squared Cholesky distance",
                "the average's gain",
                "DM",
                ""
            ],
            methods
        ),
        coming.start,
        TextTable::new(
            ["asset", "volatility"]
                .into_iter()
                .chain(names.iter().map(String::as_str)),
            assets
        ),
        wrap(&format!(
            "Weights {} on the models that add {} in turn.",
            weights_text(&coming.weights),
            list(PREDICTORS, 5)
        ))
    )
}

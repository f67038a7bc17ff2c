use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::console::Console;
use super::options::ReadArgs;
use crate::data::Source;
use crate::experiment::inspect::{Inspection, Skipped, inspect};
use crate::observer::Observer;
use crate::report::{TextTable, wrap};
use crate::words::count;

/// Say how a data file is read
#[derive(Args)]
#[command(after_help = "Example:\n  lstm-forecast inspect prices.csv --target open")]
pub(super) struct Inspect {
    /// A CSV, Parquet or xlsx file
    file: PathBuf,
    /// The column to forecast [default: the close, or else the last column]
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    #[command(flatten)]
    read: ReadArgs,
}

impl Inspect {
    pub(super) fn run(self, console: &Console) -> Result<()> {
        let inspection = inspect(
            &Source::File(self.file),
            self.target.as_deref(),
            &self.read.options(),
        )?;
        console.result(&inspection, || text(&inspection))?;
        inspection
            .warnings
            .iter()
            .for_each(|warning| console.warn(warning));
        Ok(())
    }
}

fn text(inspection: &Inspection) -> String {
    let Inspection {
        file,
        first_date,
        last_date,
        spacing,
        date_format,
        target,
        ..
    } = inspection;
    let Skipped {
        without_values,
        without_target,
        repeated,
    } = inspection.skipped;
    let series = if inspection.series > 1 {
        format!(" in {} series", inspection.series)
    } else {
        String::new()
    };
    let lines = [
        format!(
            "{file}: {}{series}, {first_date} to {last_date}, usually {spacing} apart",
            count(inspection.rows, "row")
        ),
        format!("Dates: {date_format}"),
        format!(
            "Rows skipped: {without_values} with no values, {without_target} with no target, {repeated} repeated"
        ),
        format!(
            "Target: {} (first {}, last {}, mean {:.4})",
            target.name, target.first, target.last, target.mean
        ),
    ];
    let rows = inspection.columns.iter().map(|column| {
        vec![
            column.name.clone(),
            column.role.to_owned(),
            column
                .missing
                .map_or(String::new(), |rows| rows.to_string()),
        ]
    });
    format!(
        "{}\n{}",
        lines.map(|line| wrap(&line)).concat(),
        TextTable::new(["column", "role", "missing"], rows)
    )
}

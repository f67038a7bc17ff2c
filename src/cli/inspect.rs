use anyhow::Result;
use clap::Args;

use super::console::Console;
use super::options::FileArgs;
use crate::experiment::inspect::{Inspection, Skipped, inspect};
use crate::observer::Observer;
use crate::report::{TextTable, wrap};
use crate::words::{count, list};

/// Say how a data file is read
#[derive(Args)]
#[command(after_help = "Example:\n  lstm-forecast inspect prices.csv --target open")]
pub(super) struct Inspect {
    #[command(flatten)]
    file: FileArgs,
}

impl Inspect {
    pub(super) fn run(self, console: &Console) -> Result<()> {
        let inspection = inspect(&self.file.spec())?;
        console.result(&inspection, || text(&inspection))?;
        inspection.notes.iter().for_each(|note| console.note(note));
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
    let mut lines = vec![
        format!(
            "{file}: {}{series}, {first_date} to {last_date}, usually {spacing} apart",
            count(inspection.rows, "row")
        ),
        format!("Dates: {date_format}"),
        format!(
            "Rows skipped: {without_values} with no values, {without_target} with no target, \
             {repeated} repeated"
        ),
        format!(
            "Target: {} (first {}, last {}, mean {:.4})",
            target.name, target.first, target.last, target.mean
        ),
    ];
    lines.extend(
        inspection
            .sheet
            .iter()
            .map(|sheet| format!("Sheet: {sheet}")),
    );
    if let Some(periods) = &inspection.periods {
        let seasons = if periods.seasons.is_empty() {
            "none found".to_owned()
        } else {
            format!("{} rows", list(&periods.seasons, 3))
        };
        lines.push(format!("Calendar: {}", periods.calendar));
        lines.push(format!("Seasons: {seasons}"));
        lines.push(match periods.missing {
            "skip" => "Gaps: none, since each row is one step".to_owned(),
            _ if periods.gaps == 0 => "Gaps: none".to_owned(),
            missing => format!(
                "Gaps: {}, each taken as a {missing}",
                count(periods.gaps, "period")
            ),
        });
    }
    let rows = inspection.columns.iter().map(|column| {
        vec![
            column.name.clone(),
            column.role.to_owned(),
            column.missing.map_or_default(|rows| rows.to_string()),
        ]
    });
    format!(
        "{}\n{}",
        lines.iter().map(|line| wrap(line)).collect::<String>(),
        TextTable::new(["column", "role", "missing"], rows)
    )
}

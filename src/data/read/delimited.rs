//! CSV and its relatives.

use anyhow::{Result, ensure};

use super::grid::Grid;

/// The separator is sniffed from these last lines: titles are at the top, and footers are short.
const SNIFFED_LINES: usize = 40;

pub(super) fn read(mut text: String, skip_rows: usize) -> Result<Grid> {
    ensure!(
        !text.contains('\0'),
        "it is not text, a workbook or Parquet\nhelp: save it as CSV in UTF-8, or in UTF-16 with a byte-order mark"
    );
    // The CSV reader counts lines by line feeds alone.
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    let text = &text[text.split_inclusive('\n').take(skip_rows).map(str::len).sum::<usize>()..];
    let delimiter = sniff(text);
    let mut reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let mut grid = Grid::default();
    grid.delimiter = Some(delimiter);
    let mut record = csv::StringRecord::new();
    loop {
        let start = reader.position().clone();
        if !reader.read_record(&mut record)? {
            return Ok(grid);
        }
        let blank_lines = text.as_bytes()[start.byte() as usize..].iter().take_while(|&&byte| byte == b'\n').count();
        let line = skip_rows + start.line() as usize + blank_lines;
        ensure!(
            reader.position().line() - start.line() <= (blank_lines + SNIFFED_LINES) as u64
                && !(reader.position().byte() as usize == text.len() && record.as_slice().ends_with('\n')),
            "a quotation mark on line {line} is never closed"
        );
        // Spaces that align columns are one separator.
        record.iter().filter(|cell| delimiter != b' ' || !cell.is_empty()).for_each(|cell| grid.push(cell));
        grid.end_row(line)?;
    }
}

fn sniff(text: &str) -> u8 {
    let numbered = text.lines().rev().filter(|line| line.bytes().any(|byte| byte.is_ascii_digit()));
    let mut lines: Vec<&str> = numbered.take(SNIFFED_LINES).collect();
    lines.reverse();
    let mut sample = lines.join("\n") + "\n";
    // The sniffer favours commas, so those in numbers and dates are hidden where another separator runs through the lines.
    if 2 * lines.iter().filter(|line| line.trim_end().contains([';', '\t', '|'])).count() > lines.len() {
        let digits = |pair: &[u8]| pair[0].is_ascii_digit() && (pair[2].is_ascii_digit() || pair[2] == b' ');
        let is_decimal = |at: usize| at > 0 && sample.as_bytes().get(at - 1..at + 2).is_some_and(digits);
        sample = sample.char_indices().map(|(at, c)| if c == ',' && is_decimal(at) { '.' } else { c }).collect();
    }
    let sniffed = csv_nose::Sniffer::new().sniff_bytes(sample.as_bytes());
    sniffed.map(|found| found.dialect.delimiter).ok().filter(|byte| b",;\t| ".contains(byte)).unwrap_or(b',')
}

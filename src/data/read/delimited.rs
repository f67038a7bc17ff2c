//! CSV and its relatives.

use anyhow::{Result, ensure};
use csv_core::{ReadRecordResult, ReaderBuilder};
use memchr::{memchr, memchr_iter, memchr2_iter};

use super::grid::{Block, Grid};
use super::numbers::is_number;
use crate::parallel;

/// The separator is sniffed from these last lines: titles are at the top, and footers are short.
const SNIFFED_LINES: usize = 40;

/// A quoted cell of more lines than this is a stray quotation mark that swallowed rows.
const LONGEST_CELL: u64 = 40;

/// Bytes that one thread parses at a time.
const BLOCK_BYTES: usize = 1 << 20;

/// Decoding leaves one in a file that was saved twice, or pasted under a title.
const BYTE_ORDER_MARK: char = '\u{feff}';

pub(super) fn read(mut text: String, skip_rows: usize) -> Result<Grid> {
    // The CSV reader counts lines by line feeds alone.
    if memchr_iter(b'\r', text.as_bytes()).any(|at| text.as_bytes().get(at + 1) != Some(&b'\n')) {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    let skipped = text.split_inclusive('\n').take(skip_rows);
    let start: usize = skipped.map(str::len).sum();
    let text = text[start..].trim_prefix(BYTE_ORDER_MARK);
    ensure!(
        !text.bytes().take(BLOCK_BYTES).any(|byte| byte == 0),
        "it is not text, a workbook or Parquet\n\
         help: save it as CSV in UTF-8, or in UTF-16 with a byte-order mark"
    );
    let mut rest = text;
    let mut pieces = Vec::new();
    while !rest.is_empty() {
        let line_end = rest
            .as_bytes()
            .get(BLOCK_BYTES..)
            .and_then(|later| memchr(b'\n', later));
        let (piece, later) = rest.split_at(line_end.map_or(rest.len(), |at| BLOCK_BYTES + at + 1));
        pieces.push(piece);
        rest = later;
    }
    let count_lines = || {
        parallel::map(&pieces, |piece| {
            memchr_iter(b'\n', piece.as_bytes()).count()
        })
    };
    let (delimiter, lines) = parallel::join(|| sniff(text), count_lines);
    let parse_piece = |(index, piece): (usize, &&str)| {
        let lines_before = skip_rows + lines[..index].iter().sum::<usize>();
        if delimiter == b' ' || memchr(b'"', piece.as_bytes()).is_some() {
            parse(piece.as_bytes(), delimiter, lines_before)
        } else {
            split(piece, delimiter, lines_before)
        }
    };
    // A cut through a quoted cell fails as an unclosed quote, and then the text is parsed whole.
    let blocks = parallel::try_map(pieces.iter().enumerate(), parse_piece)
        .or_else(|_| parse(text.as_bytes(), delimiter, skip_rows).map(|whole| vec![whole]))?;
    Ok(Grid::new(blocks, Some(delimiter)))
}

/// As [`parse`], but faster, for text in which every separator ends a cell.
fn split(piece: &str, delimiter: u8, lines_before: usize) -> Result<Block> {
    let bytes = piece.as_bytes();
    let mut block = Block::with_separators(piece);
    let mut line = lines_before;
    for end in memchr2_iter(delimiter, b'\n', bytes).chain([bytes.len()]) {
        block.cell_ends.push(end as u32);
        if bytes.get(end) != Some(&delimiter) {
            line += 1;
            block.end_row(line)?;
        }
    }
    Ok(block)
}

fn parse(mut input: &[u8], delimiter: u8, lines_before: usize) -> Result<Block> {
    let mut reader = ReaderBuilder::new().delimiter(delimiter).build();
    let mut text = vec![0; input.len() + 1];
    let mut written = 0;
    let mut ends = [0; 256];
    let mut block = Block::default();
    let mut rows = Vec::new();
    let mut row_start = None;
    loop {
        let blank_lines = || {
            input
                .iter()
                .take_while(|byte| b"\r\n".contains(byte))
                .filter(|&&byte| byte == b'\n')
                .count()
        };
        let (start, line) =
            *row_start.get_or_insert_with(|| (written, reader.line() + blank_lines() as u64));
        let at_end = input.is_empty();
        let (result, taken, bytes, cells) =
            reader.read_record(input, &mut text[written..], &mut ends);
        input = &input[taken..];
        written += bytes;
        for &end in &ends[..cells] {
            // Spaces that align columns are one separator.
            if delimiter != b' '
                || (start + end) as u32 > block.cell_ends.last().copied().unwrap_or(0)
            {
                block.cell_ends.push((start + end) as u32);
            }
        }
        match result {
            ReadRecordResult::End => break,
            ReadRecordResult::Record => {
                let is_unclosed = reader.line() - line > LONGEST_CELL
                    || (at_end && text[start..written].ends_with(b"\n"));
                let line = lines_before + line as usize;
                ensure!(
                    !is_unclosed,
                    "a quotation mark on line {line} is never closed"
                );
                rows.push((block.cell_ends.len(), line));
                row_start = None;
            }
            _ => {}
        }
    }
    text.truncate(written);
    block.text = String::from_utf8(text)?;
    rows.into_iter()
        .try_for_each(|(end, line)| block.end_row_at(end, line))?;
    Ok(block)
}

fn sniff(text: &str) -> u8 {
    let numbered = text
        .lines()
        .rev()
        .filter(|line| line.bytes().any(|byte| byte.is_ascii_digit()));
    let mut lines: Vec<&str> = numbered.take(SNIFFED_LINES).collect();
    lines.reverse();
    if is_one_column_with_commas(text, &lines) {
        return b';';
    }
    let mut sample = lines.join("\n") + "\n";
    // The sniffer favours commas, so those in numbers and dates are hidden where another separator runs through the lines.
    if 2 * lines
        .iter()
        .filter(|line| line.trim_end().contains([';', '\t', '|']))
        .count()
        > lines.len()
    {
        let digits =
            |pair: &[u8]| pair[0].is_ascii_digit() && (pair[2].is_ascii_digit() || pair[2] == b' ');
        let is_decimal =
            |at: usize| at > 0 && sample.as_bytes().get(at - 1..at + 2).is_some_and(digits);
        sample = sample
            .char_indices()
            .map(|(at, c)| if c == ',' && is_decimal(at) { '.' } else { c })
            .collect();
    }
    let sniffed = csv_nose::Sniffer::new().sniff_bytes(sample.as_bytes());
    sniffed
        .map(|found| found.dialect.delimiter)
        .ok()
        .filter(|byte| b",;\t| ".contains(byte))
        .unwrap_or(b',')
}

/// A header of one name over numbers such as `2598,01` has no separator in it.
fn is_one_column_with_commas(text: &str, lines: &[&str]) -> bool {
    let header = text
        .lines()
        .find(|line| !line.trim().is_empty())
        .unwrap_or("");
    let is_count = |pair: &[&str]| {
        let first = |line: &str| line.split(',').next()?.parse::<i64>().ok();
        first(pair[0])
            .zip(first(pair[1]))
            .is_some_and(|(before, after)| after.checked_sub(before) == Some(1))
    };
    let numbers: Vec<&str> = lines
        .iter()
        .map(|line| line.trim())
        .filter(|line| *line != header.trim())
        .collect();
    !header.contains([',', ';', '\t', '|'])
        && numbers.iter().all(|line| is_number(line))
        && !numbers.windows(2).all(is_count)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(block: Result<Block>) -> Vec<String> {
        let grid = Grid::new(vec![block.unwrap()], None);
        let row = |row| format!("{}: {:?}", grid.line(row), Vec::from_iter(grid.cells(row)));
        (0..grid.len()).map(row).collect()
    }

    #[test]
    fn a_byte_order_mark_is_no_part_of_the_first_name() {
        for (title, skip_rows) in [("", 0), ("Sales\n", 1)] {
            let text = format!("{title}\u{feff}date,y\n2024-01-01,1\n2024-01-02,2\n");
            assert_eq!(read(text, skip_rows).unwrap().cell(0, 0), "date");
        }
    }

    #[test]
    fn any_text_without_quotes_is_split_as_the_csv_reader_parses_it() {
        let seeds = [
            "date,y\n2024-01-31, 1.5 \n\n\n,,\n2024-02-29,,円,",
            "a;b\n\n1,5;\t2\n",
            "\na\tb\n1\t\t2\t\n",
        ];
        for text in crate::testing::mutations(&seeds) {
            let text = text.replace(['"', '\r'], "");
            for text in [text.replace('\n', "\r\n"), text] {
                for delimiter in *b",;\t" {
                    assert_eq!(
                        rows(split(&text, delimiter, 1)),
                        rows(parse(text.as_bytes(), delimiter, 1)),
                        "{text:?}"
                    );
                }
            }
        }
    }
}

//! Numbers as locales and vendors write them: `1,234.5`, `1.234,5`, `$12`, `3.2M`, `(7)`.

use crate::words::half_width;

/// A value of this size is taken as missing, since sums of its square could overflow.
pub(super) const LARGEST: f64 = 1e100;

/// The decimal mark. The other sign may group thousands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mark {
    Point,
    Comma,
}

impl Mark {
    pub(crate) const NAMED: [(&str, Self); 2] = [(".", Self::Point), (",", Self::Comma)];
}

const MISSING: [&str; 23] = [
    "", ".", "..", "...", "…", ":", "***", "///", "×", "-", "--", "---", "—", "–", "－", "?", "na",
    "n/a", "nan", "null", "none", "nd", "<na>",
];

const CURRENCIES: [&str; 16] = [
    "US$", "HK$", "R$", "A$", "C$", "$", "€", "£", "¥", "￥", "₹", "₩", "₽", "₺", "円", "zł",
];

/// Whether a cell says that it has no value. Spreadsheet errors such as `#N/A` do.
pub(super) fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell))
        || cell
            .strip_prefix('#')
            .is_some_and(|error| error.starts_with("N/A") || error.ends_with(['!', '?']))
}

pub(super) fn is_number(cell: &str) -> bool {
    parse(cell, Mark::Point)
        .or_else(|| parse(cell, Mark::Comma))
        .is_some()
}

/// A finite number. A percentage keeps its figure: `1.5%` is 1.5.
#[inline(always)]
pub(super) fn parse(cell: &str, mark: Mark) -> Option<f64> {
    let plain = (mark == Mark::Point || !cell.contains('.'))
        .then(|| fast_float2::parse::<f64, _>(cell).ok())
        .flatten();
    plain
        .or_else(|| parse_dressed(cell, mark))
        .filter(|value| value.abs() < LARGEST)
}

/// The digits of a whole number that is written otherwise, such as `3.0` or `201,801`.
pub(super) fn undressed_whole(cell: &str) -> Option<String> {
    if cell.bytes().all(|byte| byte.is_ascii_digit()) || !cell.starts_with(char::is_numeric) {
        return None;
    }
    let value = parse(cell, Mark::Point).or_else(|| parse(cell, Mark::Comma))?;
    (value.fract() == 0.0 && value < 1e15).then(|| value.to_string())
}

fn parse_dressed(cell: &str, mark: Mark) -> Option<f64> {
    if let Some(truth) = ["false", "true"]
        .iter()
        .position(|word| word.eq_ignore_ascii_case(cell))
    {
        return Some(truth as f64);
    }
    // A value under a bound lies halfway to it, on average.
    match cell.strip_prefix('<') {
        Some(bound) => Some(parse_grouped(bound.trim_start(), mark)? / 2.0),
        None => parse_grouped(cell, mark),
    }
}

fn parse_grouped(cell: &str, mark: Mark) -> Option<f64> {
    let narrow: String = cell
        .chars()
        .map(|c| if c == '−' { '-' } else { half_width(c) })
        .collect();
    let bracketed = narrow.strip_circumfix('(', ')');
    let text = without_currency(bracketed.unwrap_or(&narrow));
    let negative = bracketed.is_some() || text.starts_with('-');
    let text = without_currency(text.trim_prefix(['-', '+']));
    let suffixes = [
        ('%', ""),
        ('K', "e3"),
        ('k', "e3"),
        ('M', "e6"),
        ('B', "e9"),
    ];
    let (text, exponent) = suffixes
        .into_iter()
        .find_map(|(suffix, exponent)| Some((text.strip_suffix(suffix)?.trim_end(), exponent)))
        .unwrap_or_else(|| text.split_at(text.find(['e', 'E']).unwrap_or(text.len())));
    let (decimal, grouping) = if mark == Mark::Point {
        ('.', ',')
    } else {
        (',', '.')
    };
    let (whole, fraction) = text.split_once(decimal).unwrap_or((text, ""));

    let mut digits = String::with_capacity(text.len() + 6);
    digits.extend(negative.then_some('-'));
    let mut groups = whole
        .split([grouping, ' ', '\u{a0}', '\u{202f}', '\'', '’'])
        .enumerate()
        .peekable();
    while let Some((index, group)) = groups.next() {
        let fits = match (index, groups.peek()) {
            (0, None) => true,
            (0, Some(_)) => (1..=3).contains(&group.len()) && !group.starts_with('0'),
            // Indian numbers group by two above the thousands.
            (_, Some(_)) => group.len() == 3 || (group.len() == 2 && grouping == ','),
            (_, None) => group.len() == 3,
        };
        if !fits || !group.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        digits.push_str(group);
    }
    digits.extend([".", fraction, exponent]);
    digits.parse().ok()
}

/// Strips a currency sign, or a code such as `USD`, from either end.
fn without_currency(text: &str) -> &str {
    const CODES: &str = "USD EUR JPY GBP CHF CAD AUD NZD CNY HKD SGD KRW INR BRL MXN SEK NOK DKK \
                         PLN CZK HUF TRY ZAR RUB kr";
    let is_code = |word: &str| CODES.split(' ').any(|code| code == word);
    let bare = CURRENCIES
        .iter()
        .find_map(|sign| text.strip_prefix(sign).or_else(|| text.strip_suffix(sign)));
    bare.or_else(|| {
        text.split_once(' ')
            .filter(|(code, _)| is_code(code))
            .map(|(_, rest)| rest)
    })
    .or_else(|| {
        text.rsplit_once(' ')
            .filter(|(_, code)| is_code(code))
            .map(|(rest, _)| rest)
    })
    // A file's only byte past ASCII does not show its code page: the pound sign of one is `Ł` in another.
    .or_else(|| {
        text.strip_prefix(|c: char| c.is_alphabetic() && ('\u{80}'..'\u{1000}').contains(&c))
    })
    .unwrap_or(text)
    .trim()
}

/// What some cells say about their decimal mark.
#[derive(Clone, Debug, Default)]
pub(super) struct Evidence {
    /// Cells that only a decimal point fits, less those that only a decimal comma fits.
    pub lead: isize,
    /// A cell such as `1,234`, which both marks fit with different values.
    pub ambiguous: Option<String>,
    /// Whether a cell has no mark at all, as `987` beside `1.234` would if the point grouped thousands.
    pub has_bare: bool,
}

impl Evidence {
    pub(super) fn of<'a>(cells: impl Iterator<Item = &'a str>) -> Self {
        let mut evidence = Self::default();
        for cell in cells {
            match (parse(cell, Mark::Point), parse(cell, Mark::Comma)) {
                (Some(_), None) => evidence.lead += 1,
                (None, Some(_)) => evidence.lead -= 1,
                (Some(a), Some(b)) if a != b => evidence.ambiguous = Some(cell.to_owned()),
                (Some(_), Some(_)) => evidence.has_bare = true,
                (None, None) => {}
            }
        }
        evidence
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_their_writers_meant() {
        let points = [
            ("1,234.5", 1234.5),
            ("-$1,234", -1234.0),
            ("$-3", -3.0),
            ("(7.5)", -7.5),
            ("117.13M", 117_130_000.0),
        ];
        for (cell, value) in points.into_iter().chain([
            ("12,34,567", 1_234_567.0),
            ("１２．５", 12.5),
            ("1'000 CHF", 1e3),
        ]) {
            assert_eq!(parse(cell, Mark::Point), Some(value), "{cell}");
        }
        for (cell, value) in [
            ("1.234,5", 1234.5),
            ("1 234,5 €", 1234.5),
            ("-0,45%", -0.45),
            ("1,5E+03", 1500.0),
        ] {
            assert_eq!(parse(cell, Mark::Comma), Some(value), "{cell}");
        }
    }

    #[test]
    fn near_numbers_are_not_numbers() {
        for cell in [
            "inf",
            "1e999",
            "2.055 Dividend",
            "1,23,4",
            "31.01.2024",
            "$",
            "--5",
            "e5",
            "1.2.3",
            "12-3",
            "2024 JAN",
        ] {
            assert!(!is_number(cell), "{cell}");
        }
    }

    #[test]
    fn any_number_that_is_read_is_finite_and_has_a_digit() {
        for cell in crate::testing::mutations(&[
            "-$1,234.5",
            "(1.234,5 €)",
            "9e99",
            "１２．５%",
            "12 USD",
            "−3.2M",
            "1'000円",
            "nan inf",
        ]) {
            for value in [Mark::Point, Mark::Comma]
                .into_iter()
                .filter_map(|mark| parse(&cell, mark))
            {
                assert!(
                    value.is_finite() && cell.contains(char::is_numeric),
                    "{cell}"
                );
            }
        }
    }
}

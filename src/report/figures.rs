//! Numbers as they are shown.

pub(super) const UNDEFINED: &str = "–";

/// The decimals that show `typical` to about `digits` significant digits.
pub(crate) fn decimals_for(typical: f64, digits: i32) -> usize {
    if typical.is_normal() {
        (digits - 1 - typical.abs().log10().floor() as i32).max(0) as usize
    } else {
        2
    }
}

/// With `decimals` decimals, or in scientific notation where that would be long.
pub(crate) fn fixed(value: impl Into<Option<f64>>, decimals: usize) -> String {
    match value.into().filter(|value| value.is_finite()) {
        None => UNDEFINED.to_owned(),
        Some(value) if value != 0.0 && (decimals > 7 || value.abs() >= 1e9) => {
            format!("{value:.3e}")
        }
        Some(value) => format!("{value:.*}", decimals.min(7)),
    }
}

/// As [`fixed`], with commas between thousands.
pub(super) fn grouped(value: f64, decimals: usize) -> String {
    let mut text = if (1e9..1e15).contains(&value.abs()) {
        format!("{value:.0}")
    } else {
        fixed(value, decimals)
    };
    let start = usize::from(text.starts_with('-'));
    let digits = text[start..].bytes().take_while(u8::is_ascii_digit).count();
    for group in 1..digits.div_ceil(3) {
        text.insert(start + digits - 3 * group, ',');
    }
    text
}

pub(super) fn percent(share: impl Into<Option<f64>>) -> String {
    share.into().map_or(UNDEFINED.to_owned(), |share| {
        format!("{:.1}%", 100.0 * share)
    })
}

pub(super) fn p_value(p: Option<f64>) -> String {
    if p.is_some_and(|p| p < 0.001) {
        "<0.001".to_owned()
    } else {
        fixed(p, 3)
    }
}

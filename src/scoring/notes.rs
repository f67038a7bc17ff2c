//! Why figures are undefined, and how they were got where that varies.

use indexmap::IndexMap;

use super::{DieboldMariano, Metrics};
use crate::forecast::ForecastTable;
use crate::words::list;

/// From any one model's measures, since the causes lie in the actuals.
pub(super) fn notes_on_measures(
    table: &ForecastTable,
    metrics: &Metrics,
    by_series: &IndexMap<String, Metrics>,
) -> Vec<String> {
    let mut notes = Vec::new();
    if metrics.mape.is_none() {
        notes.push("MAPE is undefined: an actual value is zero.".to_owned());
    }
    if metrics.r2.is_none() {
        notes.push("R² is undefined: the actual values are all equal.".to_owned());
    }
    if metrics.mda.is_none() {
        notes.push("MDA is undefined: it needs two origins.".to_owned());
    }
    let unscaled = by_series.iter().filter(|(_, own)| own.mase.is_none());
    let unscaled = list(unscaled.map(|(name, _)| name), 3);
    if !table.rows.iter().any(|row| row.scale.is_finite()) {
        notes.push(
            "MASE is undefined: there is too little history (`score` takes it from --history)."
                .to_owned(),
        );
    } else if metrics.mase.is_none() {
        notes.push("MASE is undefined: the history is constant.".to_owned());
    } else if !unscaled.is_empty() {
        notes.push(format!(
            "MASE leaves out {unscaled}: the history is constant or too short."
        ));
    }
    notes
}

/// From each model's tests by baseline.
pub(super) fn notes_on_tests<'a>(
    models: impl Iterator<Item = (&'a String, &'a IndexMap<String, DieboldMariano>)>,
) -> Vec<String> {
    let mut undefined = IndexMap::<&str, Vec<String>>::new();
    let mut weighted = Vec::new();
    for (name, tests) in models {
        for (baseline, test) in tests {
            let pair = format!("{name} against {baseline}");
            match test.undefined_because {
                Some(reason) => undefined.entry(reason).or_default().push(pair),
                None if test.variance == Some("bartlett") => weighted.push(pair),
                None => {}
            }
        }
    }
    let notes = undefined
        .into_iter()
        .map(|(reason, pairs)| format!("DM is undefined for {}: {reason}.", list(pairs, 2)));
    let bartlett = (!weighted.is_empty()).then(|| {
        format!(
            "DM uses Bartlett weights for {}: the plain variance is not positive.",
            list(weighted, 2)
        )
    });
    notes.chain(bartlett).collect()
}

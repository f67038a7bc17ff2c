//! What the Fréchet commands say alike.

pub(super) const RIVALS_NOTE: &str = "AIC and BIC are the customary formulas, n ln s + 2k and n \
                                      ln s + k ln n, not taken from the paper.\n";

pub(super) fn weights_text(weights: &[f64]) -> String {
    weights
        .iter()
        .map(|weight| format!("{weight:.3}"))
        .collect::<Vec<_>>()
        .join(" ")
}

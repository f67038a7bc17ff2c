//! The Diebold-Mariano test, with the Harvey-Leybourne-Newbold correction.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::statistics::{autocovariance, mean};

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct DieboldMariano {
    /// Negative where the first forecast has the lower loss.
    pub statistic: Option<f64>,
    /// Two-sided.
    pub p_value: Option<f64>,
    /// For the alternative that the first forecast is the better.
    pub p_one_sided: Option<f64>,
    /// "plain", or "bartlett" where weights were needed.
    pub variance: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undefined_because: Option<&'static str>,
}

pub(super) const TOO_FEW: &str = "there are too few origins for the horizon";

impl DieboldMariano {
    /// From two forecasts' losses at each origin. Bartlett weights are used where the plain variance
    /// is not positive.
    pub(crate) fn test(first: &[f64], second: &[f64], horizon: usize) -> Self {
        Self::with(first, second, horizon, |plain, _| plain > 0.0)
    }

    /// Takes the larger of the two variances. Beyond one step the plain one can be tiny by chance,
    /// and the test would then claim too many wins.
    pub(super) fn cautious(first: &[f64], second: &[f64], horizon: usize) -> Self {
        Self::with(first, second, horizon, |plain, bartlett| plain >= bartlett)
    }

    fn with(
        first: &[f64],
        second: &[f64],
        horizon: usize,
        takes_plain: fn(f64, f64) -> bool,
    ) -> Self {
        let undefined = |reason| Self {
            undefined_because: Some(reason),
            ..Self::default()
        };
        let gaps: Vec<f64> = first.iter().zip(second).map(|(a, b)| a - b).collect();
        let n = gaps.len() as f64;
        let h = horizon as f64;
        let centre = mean(gaps.iter().copied());
        if gaps.len() <= horizon.max(2) {
            return undefined(TOO_FEW);
        }
        let spread = autocovariance(&gaps, centre, 0);
        if spread.sqrt() <= 1e-12 * mean(first.iter().chain(second).copied()) {
            return undefined(if first == second {
                "the two forecasts' errors are identical"
            } else {
                "the difference in loss never varies"
            });
        }
        let mut plain = spread;
        let mut bartlett = spread;
        for lag in 1..horizon {
            let covariance = 2.0 * autocovariance(&gaps, centre, lag);
            plain += covariance;
            bartlett += (1.0 - lag as f64 / h) * covariance;
        }
        // Rounding must not pass a variance that is really zero.
        let plain = if plain.abs() < 1e-12 * spread {
            0.0
        } else {
            plain
        };
        let (variance, name) = if takes_plain(plain, bartlett) {
            (plain, "plain")
        } else {
            (bartlett, "bartlett")
        };
        let statistic =
            centre / (variance / n).sqrt() * ((n + 1.0 - 2.0 * h + h * (h - 1.0) / n) / n).sqrt();
        match StudentsT::new(0.0, 1.0, n - 1.0) {
            Ok(student) if statistic.is_finite() => Self {
                statistic: Some(statistic),
                p_value: Some(2.0 * student.cdf(-statistic.abs())),
                p_one_sided: Some(student.cdf(statistic)),
                variance: Some(name),
                undefined_because: None,
            },
            _ => undefined("the losses are too large to compare"),
        }
    }
}

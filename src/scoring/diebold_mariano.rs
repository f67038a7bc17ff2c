//! The Diebold-Mariano test, with the Harvey-Leybourne-Newbold correction.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::gap_test::gaps;
use crate::statistics::{LongRunVariance, autocovariance, mean};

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

const TOO_FEW: &str = "there are too few origins for the horizon";

impl DieboldMariano {
    /// From two forecasts' losses at each origin. Bartlett weights are used where the plain variance
    /// is not positive.
    pub(crate) fn test(first: &[f64], second: &[f64], horizon: usize) -> Self {
        let undefined = |reason| Self {
            undefined_because: Some(reason),
            ..Self::default()
        };
        let gaps = gaps(first, second);
        let count = gaps.len() as f64;
        let steps = horizon as f64;
        let centre = mean(gaps.iter().copied());
        if gaps.len() <= horizon.max(2) {
            return undefined(TOO_FEW);
        }
        let gap_variance = autocovariance(&gaps, centre, 0);
        if gap_variance.sqrt() <= 1e-12 * mean(first.iter().chain(second).copied()) {
            return undefined(if first == second {
                "the two forecasts' errors are identical"
            } else {
                "the difference in loss never varies"
            });
        }
        let LongRunVariance { plain, bartlett } = LongRunVariance::of(&gaps, horizon);
        // Rounding must not pass a variance that is really zero.
        let plain = if plain.abs() < 1e-12 * gap_variance {
            0.0
        } else {
            plain
        };
        let (variance, name) = if plain > 0.0 {
            (plain, "plain")
        } else {
            (bartlett, "bartlett")
        };
        let statistic = centre / (variance / count).sqrt()
            * ((count + 1.0 - 2.0 * steps + steps * (steps - 1.0) / count) / count).sqrt();
        match StudentsT::new(0.0, 1.0, count - 1.0) {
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

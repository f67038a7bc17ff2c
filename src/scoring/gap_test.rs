//! The verdict's test: Diebold and Mariano's, with a variance that follows whatever dependence the
//! gaps between two forecasts' losses show.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::statistics::{LongRunVariance, autocorrelation, covariance, inverse, mean};

/// Beyond this the autocorrelation cannot be told from 1, at which nothing could be tested.
const HIGHEST_AUTOCORRELATION: f64 = 0.98;

/// Autocorrelations are summed one by one up to this lag.
const MOST_LAGS: usize = 100;

/// The gaps are always worth this many independent ones, as those of the shortest test are. With
/// fewer, not even a forecast that is far off on every row could be called worse.
const LEAST_INDEPENDENT: f64 = 3.0;

pub(super) struct GapTest<'a> {
    own: &'a [f64],
    rival: &'a [f64],
    /// What the gaps are worth in independent ones.
    independent: f64,
    law: StudentsT,
    /// Negative where the first has the lower loss.
    statistic: f64,
}

impl<'a> GapTest<'a> {
    /// `None` where the gaps never vary.
    pub(super) fn new(own: &'a [f64], rival: &'a [f64], overlap: usize) -> Option<Self> {
        let gaps = gaps(own, rival);
        let variance = covariance(&gaps, &gaps);
        // Rounding must not pass for variation.
        if variance.sqrt() <= 1e-12 * mean(own.iter().chain(rival).copied()) {
            return None;
        }
        let independent =
            (gaps.len() as f64 / inflation(own, rival, overlap)).max(LEAST_INDEPENDENT);
        let statistic = mean(gaps.iter().copied()) / (variance / (independent - 1.0)).sqrt();
        let law = StudentsT::new(0.0, 1.0, independent - 1.0).ok()?;
        statistic.is_finite().then_some(Self {
            own,
            rival,
            independent,
            law,
            statistic,
        })
    }

    pub(super) fn p_value(&self, one_sided: bool) -> f64 {
        if one_sided {
            self.law.cdf(self.statistic)
        } else {
            2.0 * self.law.cdf(-self.statistic.abs())
        }
    }

    /// The ratios of the first mean loss to the second that the test would not reject, with the
    /// chance `tail` on each side (Fieller's interval). It holds 1 just when the test finds no gap.
    pub(super) fn ratio_interval(&self, tail: f64) -> [f64; 2] {
        let noise = self.law.inverse_cdf(tail).powi(2) / (self.independent - 1.0);
        let own = mean(self.own.iter().copied());
        let rival = mean(self.rival.iter().copied());
        let square = rival * rival - noise * covariance(self.rival, self.rival);
        let cross = own * rival - noise * covariance(self.own, self.rival);
        let constant = own * own - noise * covariance(self.own, self.own);
        let bounds = if square > 0.0 {
            let root = (cross * cross - square * constant).max(0.0).sqrt();
            [(cross - root) / square, (cross + root) / square]
        } else {
            // The rival's loss is itself too uncertain to divide by, so it is taken as it came.
            let gaps = gaps(self.own, self.rival);
            let margin = (noise * covariance(&gaps, &gaps)).sqrt();
            [(own - margin) / rival, (own + margin) / rival]
        };
        bounds.map(|ratio| ratio.max(0.0))
    }
}

pub(super) fn gaps(own: &[f64], rival: &[f64]) -> Vec<f64> {
    own.iter()
        .zip(rival)
        .map(|(own, rival)| own - rival)
        .collect()
}

/// How many times the variance of the gaps' mean exceeds that of as many independent gaps. Each
/// estimate can be small by chance, which would claim a win, so the largest counts.
pub(super) fn inflation(own: &[f64], rival: &[f64], overlap: usize) -> f64 {
    let gaps = &gaps(own, rival);
    let count = gaps.len() as f64;
    let correlation = autocorrelation(gaps);
    let LongRunVariance { plain, bartlett } = LongRunVariance::of(gaps, overlap);
    let overlapping = (plain.max(bartlett) / covariance(gaps, gaps)).max(1.0);

    // Past the overlap, dependence is taken to die away as an autoregression's does. At one step
    // this is (1 + r) / (1 - r). Both correlations are corrected for their bias in a short sample.
    let first = correlation(1);
    let decay = (first + (1.0 + 3.0 * first) / count).clamp(0.0, HIGHEST_AUTOCORRELATION);
    let beyond = correlation(overlap) + (overlapping + 3.0 * first) / count;
    let autoregressive = overlapping + 2.0 * beyond.max(0.0) / (1.0 - decay);

    // A storm that makes all losses larger is no memory, and does not show in each gap's share of them.
    let share = |(own, rival): (&f64, &f64)| (own - rival) * inverse(own + rival);
    let shares: Vec<f64> = own.iter().zip(rival).map(share).collect();
    let lasting = long_memory(gaps).min(long_memory(&shares));
    autoregressive.max(lasting).max(1.0)
}

/// Geyer's (1992) sum finds a weak but long memory, which the first lag understates.
fn long_memory(values: &[f64]) -> f64 {
    let correlation = autocorrelation(values);
    let lags = (0..MOST_LAGS.min(values.len() / 4)).step_by(2);
    let pairs = lags.map(|lag| correlation(lag) + correlation(lag + 1));
    2.0 * pairs.take_while(|&pair| pair > 0.0).sum::<f64>() - 1.0
}

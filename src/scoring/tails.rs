//! Whether a bound is passed as often as it should be, and at random times: the tests of a value at risk.

use serde::Serialize;
use statrs::distribution::{ChiSquared, ContinuousCDF};

#[derive(Clone, Debug, Serialize)]
pub(crate) struct TailTest {
    pub n: usize,
    pub expected: f64,
    pub exceedances: usize,
    /// Kupiec's (1995) test of their number.
    pub kupiec_p: f64,
    /// Christoffersen's (1998) test of whether one makes the next likelier.
    pub independence_p: f64,
    /// His test of both at once.
    pub christoffersen_p: f64,
}

/// Some rows, of which `hits` passed the bound.
#[derive(Clone, Copy)]
struct Tally {
    rows: f64,
    hits: f64,
}

impl Tally {
    fn of(hits: impl Iterator<Item = bool> + Clone) -> Self {
        Self {
            rows: hits.clone().count() as f64,
            hits: hits.filter(|&hit| hit).count() as f64,
        }
    }

    fn log_likelihood(self, chance: f64) -> f64 {
        let term = |count: f64, chance: f64| {
            if count > 0.0 {
                count * chance.ln()
            } else {
                0.0
            }
        };
        term(self.hits, chance) + term(self.rows - self.hits, 1.0 - chance)
    }

    fn best_log_likelihood(self) -> f64 {
        self.log_likelihood(self.hits / self.rows)
    }
}

impl TailTest {
    /// `hits` are in order of time, and each should have this `chance`.
    pub(super) fn of(hits: &[bool], chance: f64) -> Option<Self> {
        let all = Tally::of(hits.iter().copied());
        let later = Tally::of(
            hits.get(1..)
                .filter(|later| !later.is_empty())?
                .iter()
                .copied(),
        );
        let after = |was_hit: bool| {
            Tally::of(
                hits.windows(2)
                    .filter(move |pair| pair[0] == was_hit)
                    .map(|pair| pair[1]),
            )
        };
        let number = 2.0 * (all.best_log_likelihood() - all.log_likelihood(chance));
        let clustering = 2.0
            * (after(true).best_log_likelihood() + after(false).best_log_likelihood()
                - later.best_log_likelihood());
        let p_value = |statistic: f64, freedom: f64| {
            Some(ChiSquared::new(freedom).ok()?.sf(statistic.max(0.0)))
        };
        Some(Self {
            n: hits.len(),
            expected: chance * all.rows,
            exceedances: all.hits as usize,
            kupiec_p: p_value(number, 1.0)?,
            independence_p: p_value(clustering, 1.0)?,
            christoffersen_p: p_value(number + clustering, 2.0)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The values are those of SciPy's G-tests: `power_divergence` and `chi2_contingency` with
    /// `lambda_="log-likelihood"` and no correction.
    #[test]
    fn the_tail_tests_match_scipy() {
        let hits = Vec::from_iter(
            (0..250).map(|day| day * day % 37 == 3 || [40, 41, 42, 200, 201].contains(&day)),
        );
        let test = TailTest::of(&hits, 0.05).unwrap();
        assert_eq!(test.exceedances, 18);
        let ours = [test.kupiec_p, test.independence_p, test.christoffersen_p];
        for (ours, theirs) in ours.into_iter().zip([
            0.133_139_134_860_535,
            0.158_783_943_605_728,
            0.119_954_561_956_502,
        ]) {
            assert!((ours - theirs).abs() < 1e-9, "{ours} against {theirs}");
        }
    }
}

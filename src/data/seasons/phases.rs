//! Whether a series moves differently in the phases of a cycle: an analysis of variance of its
//! changes. This finds a steady season in as few as two turns, and a smooth one under noise.

use statrs::distribution::{ContinuousCDF, FisherSnedecor, Normal};

use super::SERIES_EXAMINED;
use crate::data::Panel;
use crate::statistics::{changes, mean, thin};

/// The latest turns of a cycle that are examined; more would not change the answer.
const MOST_TURNS: f64 = 200.0;

/// A weaker season is not worth modelling, however sure.
const LEAST_SHARE: f64 = 0.1;

/// Standard errors by which the phases must differ: once in a thousand by chance.
const EVIDENCE: f64 = 3.1;

/// The series of a panel move together, and count as no more independent ones than this.
const MOST_INDEPENDENT: usize = 4;

/// A test of one cycle, on the means of equal blocks of it.
#[derive(Clone, Copy)]
pub(super) struct PhaseTest {
    pub rows: f64,
    pub blocks: usize,
}

struct Finding {
    /// Of the changes' variance that the phases explain, beyond chance.
    share: f64,
    /// In standard errors.
    evidence: f64,
}

impl PhaseTest {
    /// The share of the changes that the phases explain, if that is clear.
    pub(super) fn strength(self, panel: &Panel) -> Option<f64> {
        let examined = thin(&panel.series, SERIES_EXAMINED);
        let findings: Vec<Finding> = examined
            .filter_map(|series| self.on(series.target()))
            .collect();
        let share = mean(findings.iter().map(|finding| finding.share));
        let independent = findings.len().min(MOST_INDEPENDENT) as f64;
        let evidence = mean(findings.iter().map(|finding| finding.evidence)) * independent.sqrt();
        (share >= LEAST_SHARE && evidence >= EVIDENCE).then_some(share)
    }

    fn on(self, values: &[f64]) -> Option<Finding> {
        let values = &values[values
            .len()
            .saturating_sub((MOST_TURNS * self.rows) as usize)..];
        let length = self.rows / self.blocks as f64;
        let edge = |block: usize| (block as f64 * length).round() as usize;
        let whole = (0..).take_while(|&block| edge(block + 1) <= values.len());
        let mut levels: Vec<f64> = whole
            .map(|block| mean(values[edge(block)..edge(block + 1)].iter().copied()))
            .collect();
        // A season that grows with the level is steady in logarithms, unless that nears zero.
        let plain = self.analyse(&levels);
        levels.iter_mut().for_each(|level| *level = level.ln());
        [plain, self.analyse(&levels)]
            .into_iter()
            .flatten()
            .max_by(|a, b| a.share.total_cmp(&b.share))
    }

    fn analyse(self, levels: &[f64]) -> Option<Finding> {
        let moves: Vec<f64> = changes(levels, 1).collect();
        let squares = |values: &[f64]| {
            let centre = mean(values.iter().copied());
            values
                .iter()
                .map(|value| (value - centre).powi(2))
                .sum::<f64>()
        };
        let of_phase =
            |phase: usize| Vec::from_iter(moves.iter().copied().skip(phase).step_by(self.blocks));
        // Two turns hold one change fewer than twice the phases.
        let within_freedom = moves
            .len()
            .checked_sub(self.blocks)
            .filter(|freedom| freedom + 1 >= self.blocks)? as f64;
        let between_freedom = (self.blocks - 1) as f64;
        let total = Some(squares(&moves)).filter(|total| total.is_normal())?;
        let within: f64 = (0..self.blocks)
            .map(|phase| squares(&of_phase(phase)))
            .sum();
        let ratio = (total - within) / between_freedom / (within / within_freedom);
        let law = FisherSnedecor::new(between_freedom, within_freedom).ok()?;
        let chance = law.sf(ratio.clamp(0.0, 1e12)).clamp(1e-15, 0.5);
        Some(Finding {
            share: 1.0 - within / within_freedom / (total / (moves.len() - 1) as f64),
            evidence: -Normal::standard().inverse_cdf(chance),
        })
    }
}

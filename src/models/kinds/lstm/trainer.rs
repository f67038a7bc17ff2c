//! Trains the networks of an ensemble side by side.

use anyhow::Result;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use super::fitted::Lstm;
use super::keys::{BatchSize, LstmSpec};
use super::plan::Plan;
use super::preset::Start;
use crate::forecast::Origin;
use crate::models::contract::Task;
use crate::models::kinds::windows::{Cutter, Ridge};
use crate::nn::{self, LossCurve, Network, Recipe};
use crate::observer::Progress;
use crate::parallel;

/// What the networks of one fit share.
pub(super) struct Trainer<'a> {
    pub plan: &'a Plan,
    pub cutter: &'a Cutter<'a>,
    pub task: &'a Task<'a>,
    pub progress: &'a dyn Progress,
}

impl Trainer<'_> {
    /// Trains on all of `origins`, for as long as validation found good for `earlier`.
    pub(super) fn train_again(
        &self,
        spec: &LstmSpec,
        earlier: &Lstm,
        origins: &[Origin],
    ) -> Result<Lstm> {
        let best_epochs: Vec<usize> = earlier
            .curves
            .iter()
            .map(|curve| curve.best_epoch)
            .collect();
        let longest = best_epochs.iter().copied().max().unwrap_or(0);
        let was_validated = earlier
            .curves
            .first()
            .is_some_and(|curve| !curve.validation.is_empty());
        let recipe = |index: usize| Recipe {
            epochs: match best_epochs.get(index) {
                _ if !was_validated => earlier.curves.first().map_or(0, |curve| curve.epochs),
                Some(&own) if !self.plan.refit => own,
                _ => longest,
            },
            batch_size: if spec.batch_size == Some(BatchSize::Full) {
                origins.len()
            } else {
                self.plan.recipe.batch_size
            },
            ..self.plan.recipe.clone()
        };
        let recipes: Vec<Recipe> = (0..self.plan.networks).map(recipe).collect();
        let ridge = (self.plan.start == Start::Ridge).then(|| Ridge::new(self.cutter, origins));
        let start = ridge.map(|ridge| {
            ridge.solve(
                earlier
                    .penalty
                    .unwrap_or_else(|| ridge.choose_penalty(self.cutter, &[])),
            )
        });
        let trained = self.train(&recipes, start.transpose()?.as_deref(), origins, &[])?;
        Ok(Lstm {
            curves: earlier.curves.clone(),
            trust: earlier.trust,
            penalty: earlier.penalty,
            refit_epochs: recipes.iter().map(|recipe| recipe.epochs).max(),
            ..trained
        })
    }

    /// Each network has a generator of its own, so the order in which they run changes nothing.
    pub(super) fn train(
        &self,
        recipes: &[Recipe],
        start: Option<&[f32]>,
        origins: &[Origin],
        judged: &[Origin],
    ) -> Result<Lstm> {
        let training = self.cutter.examples(origins);
        let validation = self.cutter.examples(judged);
        let train = |(index, recipe): (usize, &Recipe)| {
            let mut rng =
                Xoshiro256PlusPlus::seed_from_u64(self.task.seed ^ (index as u64).rotate_right(8));
            let mut network = Network::new(self.plan.sizes.clone(), &mut rng);
            if self.plan.start != Start::Random {
                network.start_from(start);
            }
            let on_epoch = |loss| self.progress.advance(1, Some(loss));
            let mut curve = nn::train(
                &mut network,
                &training,
                &validation,
                recipe,
                self.task.device,
                &mut rng,
                &on_epoch,
            )?;
            self.progress
                .advance(self.plan.recipe.epochs.saturating_sub(curve.epochs), None);
            // Only the first network's losses are ever shown.
            if index > 0 {
                curve.training.clear();
                curve.validation.clear();
            }
            Ok((network, curve))
        };
        let trained = parallel::try_map(recipes.iter().enumerate(), train)?;
        let (networks, curves): (Vec<Network>, Vec<LossCurve>) = trained.into_iter().unzip();
        Ok(Lstm {
            windows: self.cutter.windows.clone(),
            networks,
            curves,
            trust: 1.0,
            penalty: None,
            refit_epochs: None,
        })
    }
}

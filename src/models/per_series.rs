//! Makes a panel model of any one-series model.

use std::sync::Arc;

use anyhow::{Result, bail};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::contract::{Fit, Footprint, Forecaster, Loader, Needs, Spec, Stored, Summary, Task};
use crate::data::{Panel, Series};
use crate::forecast::{Forecasts, Origin, Request, Shuffle};
use crate::nn::Tensors;
use crate::parallel;
use crate::validation::OutOfSample;
use crate::words::{count, first_line, list};

/// Stands where a kind's name would in a model file.
pub(super) const NAME: &str = "per-series";

/// Failed series that a warning names.
const MOST_NAMED: usize = 10;

#[derive(Debug)]
pub(super) struct PerSeries {
    pub spec: Arc<dyn Spec>,
    /// For a series on which `spec` fails.
    pub fallback: Arc<dyn Spec>,
}

#[derive(Debug, Default)]
struct Fitted {
    by_series: IndexMap<String, Arc<dyn Forecaster>>,
    /// Why a series has the fallback.
    failures: IndexMap<String, String>,
}

#[derive(Serialize, Deserialize)]
struct StoredPerSeries {
    by_series: IndexMap<String, Stored>,
    failures: IndexMap<String, String>,
}

impl PerSeries {
    fn length_test(&self, training: &Panel, task: &Task) -> Result<impl Fn(&Series) -> bool> {
        let least = self.needs(task.horizon, task.seasons.declared).rows();
        let features = self.features(training)?;
        Ok(move |series: &Series| series.len() >= series.first_complete(&features) + least)
    }

    /// Fits each series that is long enough with `fit`, side by side.
    fn fit_each(
        &self,
        training: &Panel,
        task: &Task,
        fit: impl Fn(&Panel, &Task) -> Result<Fit> + Sync,
    ) -> Result<Fit> {
        let progress = task.observer.begin(task.name, training.series.len());
        let inner = Task {
            siblings: training.series.len(),
            ..task.inner()
        };
        let is_long_enough = self.length_test(training, task)?;
        let attempt = |series: &Series| {
            let fit = is_long_enough(series).then(|| fit(&training.only(series), &inner));
            progress.advance(1, None);
            fit
        };
        let attempts: Vec<Option<Result<Fit>>> = parallel::map(&training.series, attempt);
        let any_worked = attempts.iter().flatten().any(Result::is_ok);

        let mut fitted = Fitted::default();
        let mut out_of_sample = OutOfSample::default();
        for (index, attempt) in attempts.into_iter().enumerate() {
            let series = &training.series[index];
            let mut fit = match attempt {
                None => continue,
                Some(Ok(fit)) => fit,
                Some(Err(error)) if any_worked => {
                    fitted
                        .failures
                        .insert(series.name.to_string(), first_line(&error));
                    self.fallback.fit(&training.only(series), &inner)?
                }
                Some(Err(error)) => return Err(error.context(format!("series `{}`", series.name))),
            };
            for origin in &mut fit.out_of_sample.origins {
                origin.series = index;
            }
            out_of_sample.append(fit.out_of_sample);
            fitted
                .by_series
                .insert(series.name.to_string(), fit.forecaster);
        }
        Ok(Fit {
            forecaster: Arc::new(fitted),
            out_of_sample,
        })
    }
}

impl Spec for PerSeries {
    fn fit(&self, training: &Panel, task: &Task) -> Result<Fit> {
        if training.series.len() == 1 {
            return self.spec.fit(training, task);
        }
        self.fit_each(training, task, |alone, task| self.spec.fit(alone, task))
    }

    fn refit(
        &self,
        judged: &dyn Forecaster,
        rows: &Panel,
        task: &Task,
    ) -> Result<Arc<dyn Forecaster>> {
        let Ok(each) = judged.as_kind::<Fitted>() else {
            // It was judged on a lone series.
            return if rows.series.len() == 1 {
                self.spec.refit(judged, rows, task)
            } else {
                Ok(self.fit(rows, task)?.forecaster)
            };
        };
        let refit = |alone: &Panel, task: &Task| {
            let name = &*alone.series[0].name;
            if let Some(cause) = each.failures.get(name) {
                bail!("{cause}");
            }
            match each.by_series.get(name) {
                Some(judged) => Ok(Fit {
                    forecaster: self.spec.refit(&**judged, alone, task)?,
                    out_of_sample: OutOfSample::default(),
                }),
                None => self.spec.fit(alone, task),
            }
        };
        Ok(self.fit_each(rows, task, refit)?.forecaster)
    }

    fn footprint(&self, training: &Panel, task: &Task) -> Result<Footprint> {
        let is_long_enough = self.length_test(training, task)?;
        let fitted = training
            .series
            .iter()
            .filter(|series| is_long_enough(series));
        let each = parallel::map(fitted, |series| {
            self.spec.footprint(&training.only(series), task)
        });
        // One series' failure leaves it to the fallback; that of all is the model's.
        if each.iter().all(Result::is_err) {
            return each.into_iter().next().unwrap_or(Ok(Footprint::default()));
        }
        Ok(each
            .into_iter()
            .flatten()
            .fold(Footprint::default(), Footprint::and))
    }

    fn needs(&self, horizon: usize, season: Option<usize>) -> Needs {
        self.spec.needs(horizon, season)
    }

    fn held_out_share(&self) -> f64 {
        self.spec.held_out_share()
    }

    fn named_features(&self) -> &[String] {
        self.spec.named_features()
    }

    fn features(&self, panel: &Panel) -> Result<Vec<usize>> {
        self.spec.features(panel)
    }
}

impl Forecaster for Fitted {
    fn first_origin(&self, panel: &Panel, series: usize) -> Option<usize> {
        let series = &panel.series[series];
        self.by_series
            .get(&*series.name)?
            .first_origin(&panel.only(series), 0)
    }

    fn forecast(&self, request: &Request) -> Result<Forecasts> {
        let alone = |origins: &[Origin]| Origin::list([origins.iter().map(|origin| origin.row)]);
        let of_series = |own: &[Origin]| {
            let series = &request.panel.series[own[0].series];
            let start = request
                .origins
                .partition_point(|origin| origin.series < own[0].series);
            let donors = request
                .shuffle
                .map(|shuffle| alone(&shuffle.donors[start..][..own.len()]));
            let shuffle = request
                .shuffle
                .zip(donors.as_deref())
                .map(|(shuffle, donors)| Shuffle { donors, ..shuffle });
            self.by_series[&*series.name].forecast(&Request {
                panel: &request.panel.only(series),
                origins: &alone(own),
                shuffle,
                ..*request
            })
        };
        let parts = parallel::try_map(Origin::by_series(request.origins), of_series)?;
        Ok(parts.into_iter().collect())
    }

    fn summary(&self) -> Summary {
        let mut summary = Summary::new(format!(
            "{}, one a series",
            count(self.by_series.len(), "model")
        ));
        let mut intact = self
            .by_series
            .iter()
            .filter(|(name, _)| !self.failures.contains_key(*name));
        if let Some((name, forecaster)) = intact.next() {
            let first = forecaster.summary();
            summary.description += &format!("; that of {name}: {}", first.description);
            summary.curve = first.curve;
        }
        if let Some((_, cause)) = self.failures.first() {
            summary.warnings.push(format!(
                "it forecasts the last value for {}, on which it failed ({cause})",
                list(self.failures.keys(), MOST_NAMED)
            ));
        }
        summary
    }

    fn store(&self, prefix: &str, tensors: &mut Tensors) -> Result<Stored> {
        let mut by_series = IndexMap::new();
        for (index, (name, forecaster)) in self.by_series.iter().enumerate() {
            let stored = forecaster.store(&format!("{prefix}series.{index}."), tensors)?;
            by_series.insert(name.clone(), stored);
        }
        Stored::new(
            NAME,
            StoredPerSeries {
                by_series,
                failures: self.failures.clone(),
            },
        )
    }
}

pub(super) fn load(state: Value, loader: &Loader) -> Result<Arc<dyn Forecaster>> {
    let stored: StoredPerSeries = serde_json::from_value(state)?;
    let mut by_series = IndexMap::new();
    for (index, (name, own)) in stored.by_series.into_iter().enumerate() {
        by_series.insert(name, loader.nested(&format!("series.{index}."), own)?);
    }
    Ok(Arc::new(Fitted {
        by_series,
        failures: stored.failures,
    }))
}

#[cfg(test)]
mod tests {
    use anyhow::ensure;

    use super::*;
    use crate::models::registry::with_defaults;
    use crate::testing::{daily_panel, task};

    /// The training mean, of a series that has no negative value.
    #[derive(Debug)]
    struct Fussy;

    impl Spec for Fussy {
        fn fit(&self, training: &Panel, task: &Task) -> Result<Fit> {
            ensure!(
                training.series[0]
                    .target()
                    .iter()
                    .all(|&value| value >= 0.0),
                "it is negative"
            );
            with_defaults("mean")?.spec.fit(training, task)
        }
    }

    #[test]
    fn a_series_that_fails_gets_the_fallback_and_is_named() {
        let spec = PerSeries {
            spec: Arc::new(Fussy),
            fallback: with_defaults("naive").unwrap().spec,
        };
        let panel = daily_panel(vec![vec![1.0, 2.0, 6.0], vec![-1.0, -2.0, -6.0]]);
        let fitted = spec.fit(&panel, &task(1)).unwrap().forecaster;
        let origins = Origin::list([2..3, 2..3]);
        assert_eq!(
            fitted
                .forecast(&Request::new(&panel, &origins, 1))
                .unwrap()
                .points,
            [3.0, -6.0]
        );
        assert!(fitted.summary().warnings[0].contains("s1, on which it failed (it is negative)"));
        assert!(
            spec.fit(&daily_panel(vec![vec![-1.0; 3]; 2]), &task(1))
                .is_err()
        );
    }
}

//! Seasonal ARIMA, with its orders chosen stepwise (Hyndman and Khandakar, 2008).

mod process;
mod search;

use self::process::Arima;
use super::classical::{self, Method, Sample};
use crate::models::contract::Kind;

pub(crate) const KIND: Kind = classical::kind::<Arima>();

impl Method for Arima {
    const NAME: &'static str = "arima";

    fn choose(sample: Sample) -> Option<Self> {
        search::best(sample)
    }

    fn estimate_again(&self, sample: Sample) -> Option<Self> {
        Some(self.form.estimate(sample)?.arima)
    }

    fn season(&self) -> usize {
        self.form.season
    }

    fn forecast(&self, history: &[f64], horizon: usize) -> Vec<f64> {
        self.continued(history, horizon)
    }

    fn describe(&self) -> String {
        let form = self.form;
        let [ar, ma, seasonal_ar, seasonal_ma] = form.orders;
        let mut text = format!("ARIMA({ar},{},{ma})", form.differences);
        let has_season = seasonal_ar + seasonal_ma > 0 || form.differences_season;
        if has_season {
            text += &format!(
                "({seasonal_ar},{},{seasonal_ma})[{}]",
                usize::from(form.differences_season),
                form.season
            );
        }
        if form.has_constant && form.lags().next().is_some() {
            text += " with drift";
        } else if ar == 0 && !has_season && form.differences < 2 {
            text += "; it found no trend or season, so it soon forecasts a flat line";
        }
        text
    }
}

//! What each measure means, by its column's heading.

const MEANINGS: [(&str, &str); 34] = [
    ("MAE", "the average miss, in the data's units."),
    (
        "average miss",
        "how far the model's forecasts of that series were off in the test.",
    ),
    (
        "RMSE",
        "like the average miss, but large misses count for more.",
    ),
    (
        "scaled RMSE",
        "RMSE with each series brought to a common size, so that the big ones do not decide alone.",
    ),
    (
        "MAPE %",
        "the average miss as a percentage of the outcome. It is undefined if an outcome is 0.",
    ),
    (
        "MDA",
        "how often the forecasts moved the same way as the outcomes, from one date to the next.",
    ),
    (
        "MASE",
        "the average miss over that of repeating the last value, or season, in the history. Below \
         1 is better than that.",
    ),
    (
        "DM",
        "the Diebold-Mariano statistic against naive. Below about −2, the model is better by more \
         than chance.",
    ),
    (
        "p",
        "the chance of so large a difference if the two were equally good. Below 0.05 is clear.",
    ),
    ("MSE", "the mean of the squared misses."),
    (
        "R²",
        "the share of the outcomes' variation that the forecasts follow. It flatters any series \
         that moves slowly.",
    ),
    (
        "hit rate",
        "how often the forecast was on the right side of the last known value.",
    ),
    (
        "covers",
        "the share of the outcomes within the interval, which should be near its level.",
    ),
    (
        "interval",
        "the range that should hold that share of the outcomes.",
    ),
    (
        "below",
        "the share of the outcomes under the interval; “above” is the share over it.",
    ),
    (
        "Winkler",
        "the interval's width, plus a penalty for each miss. Lower is better.",
    ),
    (
        "pinball",
        "one loss for the forecast and its bounds together. Lower is better.",
    ),
    (
        "confidence set p",
        "the models with 0.1 or more cannot be told from the best (the Model Confidence Set).",
    ),
    ("always up", "the hit rate of always calling a rise."),
    (
        "direction p",
        "the chance of calling the next move so well by luck (Pesaran and Timmermann).",
    ),
    ("bias", "the forecast less the outcome, on average."),
    (
        "autocorrelation at lag 1",
        "how much a one-step miss repeats the one before. Near 0 is good.",
    ),
    (
        "Ljung-Box p",
        "below 0.05, the misses have a pattern that a better model could use.",
    ),
    (
        "Kupiec p",
        "below 0.05, the bound was passed too often or too seldom.",
    ),
    (
        "clustering p",
        "below 0.05, one passing of the bound makes the next likelier.",
    ),
    ("Christoffersen p", "both of those in one test."),
    (
        "return",
        "the compounded gain over the whole test, after costs.",
    ),
    (
        "Sharpe",
        "the yearly gain over its standard deviation. There is a clear profit only if its whole \
         interval is above 0.",
    ),
    ("drawdown", "the largest fall from a peak."),
    ("turnover", "round trips a year."),
    (
        "break-even bp",
        "the cost of a round trip, in hundredths of a percent, that takes all of the profit.",
    ),
    (
        "pinball loss",
        "one loss for the forecast and its bounds together. Lower is better.",
    ),
    (
        "scaled MAE",
        "the average miss with each series brought to a common size.",
    ),
    (
        "DM, squared",
        "the Diebold-Mariano statistic on squared misses. It is negative where the first of the \
         pair is better.",
    ),
];

pub(super) struct Entry {
    pub term: &'static str,
    pub meaning: &'static str,
}

/// For the headings that need it, each once. `80% covers` goes by `covers`.
pub(super) fn explain(header: &[String]) -> impl Iterator<Item = Entry> {
    let is_used = |term: &str| {
        header.iter().any(|heading| {
            heading == term
                || heading
                    .split_once("% ")
                    .is_some_and(|(_, rest)| rest == term)
        })
    };
    let is_of_sharpe = move |term: &str| term == "interval" && is_used("Sharpe");
    MEANINGS
        .into_iter()
        .filter(move |(term, _)| is_used(term) && !is_of_sharpe(term))
        .map(|(term, meaning)| Entry { term, meaning })
}

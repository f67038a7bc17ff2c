//! What a column is, going by its name.

use serde::Serialize;

use crate::digest::Digest;
use crate::sorting;
use crate::words::{half_width, plain};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    Open,
    High,
    Low,
    Close,
    Volume,
    /// A position in a calendar cycle, from 0 to 1.
    Calendar,
    /// Numbers whose later values are known when a forecast is made.
    Known,
    /// Texts that are known likewise, each as its [`category`].
    Category,
    /// Each row's holidays, as a category.
    Holidays,
    Other,
}

/// Each role's own name comes first, and an earlier name beats a later one.
const NAMES: [(Role, &str); 5] = [
    (
        Role::Open,
        "open 始値 openprice openingprice pxopen opening apertura abertura eröffn eröffnung ouv \
         ouverture 开盘 开盘价",
    ),
    (
        Role::High,
        "high 高値 highprice pxhigh máximo máxima hoch plushaut 最高 最高价",
    ),
    (
        Role::Low,
        "low 安値 lowprice pxlow mínimo mínima tief plusbas 最低 最低价",
    ),
    (
        Role::Close,
        "close 終値 closelast closeprice closingprice pxlast last lastprice último cierre zuletzt \
         schluss schlusskurs dernier clôture 收盘 收盘价",
    ),
    (
        Role::Volume,
        "volume 出来高 売買高 vol pxvolume sharestraded volumen 成交量",
    ),
];

const DATES: &str = "date datetime timestamp ds 日付 日付け 日時 年月日 データ日付 dates \
                     tradedate exchangedate observationdate dateofdata datum fecha 日期 dt \
                     opentime unix epoch time 時刻 時間 yearweek yearmonth yyyymmdd yyyymm \
                     epiweek month 年月 quarter week day year 年";
const STEPS: &str = "step t period index n";
const SERIES: &str = "uniqueid series seriesid itemid id ticker symbol code 銘柄 銘柄コード コード";

/// The last words of other id columns' names, as in `sensor_id` and `Store`.
const SERIES_ENDINGS: &str =
    "id code name sku sensor device meter station store shop item product site region country";

const INDEXES: &str = "index level0 indexlevel0 unnamed0 rownames rowid";

const TOTALS: &str = "total totals grandtotal sum summe gesamt 合計 計 総計";

/// Anywhere in a name, as in `Subtotal North`.
const SUBTOTALS: [&str; 3] = ["subtotal", "zwischensumme", "小計"];

/// What a target is usually called. An earlier word beats a later one.
const TARGETS: &str = "y target value sales 売上 売上高 demand 需要 load consumption revenue \
                       umsatz ventas ventes amount quantity qty units orders cases visitors \
                       visits passengers count cnt price total";

/// As a word in a longer name, such as `Fuel_Price`, these say too little.
const WHOLE_NAMES: [&str; 3] = ["y", "value", "price"];

/// Words in the names of columns that describe a row, and measure nothing.
const DESCRIPTIONS: &str = "flag flags quality qc status code id lat latitude lon long longitude \
                            year month day week weekday hour minute quarter";
const JAPANESE_DESCRIPTIONS: [&str; 4] = ["品質", "均質", "フラグ", "コード"];

/// A label without its unit in brackets or its numbering: `Open (USD)`, `1. open`.
fn stem(label: &str) -> String {
    let label = label.trim_start_matches(['(', '[', '（']);
    let name = plain(label.split(['(', '[', '（']).next().unwrap_or(label));
    name.trim_start_matches(|c: char| c.is_ascii_digit())
        .to_owned()
}

fn rank(names: &str, label: &str) -> Option<usize> {
    let stem = stem(label);
    names.split_whitespace().position(|name| name == stem)
}

/// How surely `label` names a date column; lower is surer.
pub(crate) fn date_rank(label: &str) -> Option<usize> {
    rank(DATES, label)
}

pub(crate) fn names_weeks(label: &str) -> bool {
    plain(label).contains("week") || label.contains('週')
}

pub(crate) fn names_steps(label: &str) -> bool {
    STEPS.split(' ').any(|name| name == plain(label))
}

pub(crate) fn names_series(label: &str) -> bool {
    rank(SERIES, label).is_some()
}

/// Whether a name suggests ids, less surely than [`names_series`].
pub(crate) fn suggests_series(label: &str) -> bool {
    names_series(label)
        || words(label)
            .last()
            .is_some_and(|last| SERIES_ENDINGS.split(' ').any(|ending| ending == last))
}

pub(crate) fn names_total(cell: &str) -> bool {
    rank(TOTALS, cell).is_some() || SUBTOTALS.iter().any(|word| plain(cell).contains(word))
}

pub(crate) fn names_index(label: &str) -> bool {
    INDEXES.split(' ').any(|name| name == plain(label))
}

/// How surely `label` names a target; lower is surer.
pub(crate) fn target_rank(label: &str) -> Option<usize> {
    let words = words(label);
    let stem = stem(label);
    let is_meant = |name: &str| {
        stem == name || (!WHOLE_NAMES.contains(&name) && words.iter().any(|word| word == name))
    };
    TARGETS.split_whitespace().position(is_meant)
}

pub(crate) fn describes_rows(label: &str) -> bool {
    let is_description = |word: &String| DESCRIPTIONS.split(' ').any(|known| known == word);
    words(label).last().is_some_and(is_description)
        || JAPANESE_DESCRIPTIONS
            .iter()
            .any(|word| label.contains(word))
}

/// In lower case, split at punctuation and where a capital follows a small letter.
fn words(label: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in label.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    spaced
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

/// Whether a column with this name is forecast more often than it is planned.
pub(crate) fn names_outcome(label: &str) -> bool {
    target_rank(label).is_some_and(|rank| Some(rank) < target_rank("price"))
}

/// A number that stands for a text, whatever its case, in any file. It is 0 for none.
pub(super) fn category(text: &str) -> f64 {
    /// As many hexadecimal digits as a number holds exactly.
    const DIGITS: usize = 13;
    let text = text
        .chars()
        .map(half_width)
        .collect::<String>()
        .trim()
        .trim_end_matches('.')
        .to_lowercase();
    let text = match text.as_str() {
        "" | "-" | "0" | "n" | "no" | "none" | "false" => return 0.0,
        "1" | "y" | "true" => "yes",
        other => other,
    };
    u64::from_str_radix(&Digest::of(text.as_bytes())[..DIGITS], 16).map_or(0.0, |code| code as f64)
}

/// Whether a cell is likely to be in a header.
pub(crate) fn is_known(label: &str) -> bool {
    Role::named(label).is_some() || date_rank(label).is_some() || names_series(label)
}

impl Role {
    pub(crate) const PRICES: [Self; 4] = [Self::Open, Self::High, Self::Low, Self::Close];

    pub(crate) fn is_known(self) -> bool {
        matches!(self, Self::Known | Self::Category | Self::Holidays)
    }

    /// Whether only a market has it.
    pub(crate) fn is_traded(self) -> bool {
        matches!(self, Self::Open | Self::Close)
    }

    pub(crate) fn is_price(self) -> bool {
        Self::PRICES.contains(&self)
    }

    pub(crate) fn name(self) -> Option<&'static str> {
        NAMES
            .iter()
            .find(|(role, _)| *role == self)
            .and_then(|(_, names)| names.split(' ').next())
    }

    pub(crate) fn named(label: &str) -> Option<Self> {
        NAMES
            .iter()
            .find(|(_, names)| rank(names, label).is_some())
            .map(|(role, _)| *role)
    }

    /// Gives each role to the one label that has the best claim to it.
    pub(crate) fn assign(labels: &[&str]) -> Vec<Self> {
        let mut roles = vec![Self::Other; labels.len()];
        for (role, names) in NAMES {
            let mut claims: Vec<_> = labels
                .iter()
                .enumerate()
                .filter_map(|(at, label)| Some((rank(names, label)?, at)))
                .collect();
            sorting::by(&mut claims, Ord::cmp);
            if claims.len() == 1 || (claims.len() > 1 && claims[0].0 < claims[1].0) {
                roles[claims[0].1] = role;
            }
        }
        if roles.contains(&Self::Open)
            && !roles.contains(&Self::Close)
            && let Some(price) = labels.iter().position(|label| stem(label) == "price")
        {
            roles[price] = Self::Close;
        }
        roles
    }
}

//! What a column is, going by its name.

use serde::{Deserialize, Serialize};

use crate::words::plain;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    Open,
    High,
    Low,
    Close,
    Volume,
    /// A position in a calendar cycle, from 0 to 1.
    Calendar,
    Other,
}

/// Each role's own name comes first, and an earlier name beats a later one.
const NAMES: [(Role, &str); 5] = [
    (
        Role::Open,
        "open 始値 openprice openingprice pxopen opening apertura abertura eröffn eröffnung ouv ouverture 开盘 开盘价",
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
        "close 終値 closelast closeprice closingprice pxlast last lastprice último cierre zuletzt schluss schlusskurs dernier clôture 收盘 收盘价",
    ),
    (
        Role::Volume,
        "volume 出来高 売買高 vol pxvolume sharestraded volumen 成交量",
    ),
];

const DATES: &str = "date datetime timestamp ds 日付 日付け 日時 年月日 データ日付 dates tradedate exchangedate observationdate \
                     dateofdata datum fecha 日期 dt opentime unix epoch time 時刻 時間 month 年月 quarter week day year 年";
const STEPS: &str = "step t period index n";
const SERIES: &str = "uniqueid series seriesid itemid id ticker symbol code 銘柄 銘柄コード コード";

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
pub(super) fn date_rank(label: &str) -> Option<usize> {
    rank(DATES, label)
}

pub(super) fn names_steps(label: &str) -> bool {
    STEPS.split(' ').any(|name| name == plain(label))
}

pub(super) fn names_series(label: &str) -> bool {
    rank(SERIES, label).is_some()
}

/// Whether a cell is likely to be in a header.
pub(super) fn is_known(label: &str) -> bool {
    Role::named(label).is_some() || date_rank(label).is_some() || names_series(label)
}

impl Role {
    pub(crate) const PRICES: [Self; 4] = [Self::Open, Self::High, Self::Low, Self::Close];

    pub(crate) fn is_price(self) -> bool {
        Self::PRICES.contains(&self)
    }

    pub(crate) fn name(self) -> Option<&'static str> {
        NAMES
            .iter()
            .find(|(role, _)| *role == self)
            .and_then(|(_, names)| names.split(' ').next())
    }

    pub(super) fn named(label: &str) -> Option<Self> {
        NAMES
            .iter()
            .find(|(_, names)| rank(names, label).is_some())
            .map(|(role, _)| *role)
    }

    /// Gives each role to the one label that has the best claim to it.
    pub(super) fn assign(labels: &[&str]) -> Vec<Self> {
        let mut roles = vec![Self::Other; labels.len()];
        for (role, names) in NAMES {
            let mut claims: Vec<_> = labels
                .iter()
                .enumerate()
                .filter_map(|(at, label)| Some((rank(names, label)?, at)))
                .collect();
            claims.sort_unstable();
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

//! Prices whose columns carry a ticker in their names, as `Close AAPL` and `AAPL.Close` do.

use indexmap::IndexSet;

use super::Role;

const SEPARATORS: [char; 4] = [' ', '_', '.', ':'];

pub(super) struct Ticker<'a> {
    pub name: &'a str,
    pub fields: Vec<Field<'a>>,
}

/// One of a ticker's columns.
pub(super) struct Field<'a> {
    /// Its place among the labels.
    pub column: usize,
    /// Its label without the ticker.
    pub name: &'a str,
}

/// A ticker with its separator, and the side of a label on which it stands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Affix<'a> {
    Before(&'a str),
    After(&'a str),
}

impl<'a> Affix<'a> {
    /// What stands beside a word for the close.
    fn of(label: &'a str) -> Option<Self> {
        let is_close = |word| Role::named(word) == Some(Role::Close);
        let (first, _) = label.split_once(SEPARATORS)?;
        let (_, last) = label.rsplit_once(SEPARATORS)?;
        if is_close(first) {
            label.strip_prefix(first).map(Self::After)
        } else if is_close(last) {
            label.strip_suffix(last).map(Self::Before)
        } else {
            None
        }
    }

    fn text(self) -> &'a str {
        let (Self::Before(text) | Self::After(text)) = self;
        text
    }

    fn strip(self, label: &str) -> Option<&str> {
        match self {
            Self::Before(text) => label.strip_prefix(text),
            Self::After(text) => label.strip_suffix(text),
        }
    }

    fn ticker(self, labels: &[&'a str]) -> Ticker<'a> {
        let field = |(column, label): (usize, &&'a str)| {
            let name = self.strip(label)?;
            Some(Field { column, name })
        };
        Ticker {
            name: self.text().trim_matches(SEPARATORS),
            fields: labels.iter().enumerate().filter_map(field).collect(),
        }
    }
}

impl<'a> Ticker<'a> {
    /// None where a label is a close as it stands: `Adj Close` and `Adj Open` then belong to it.
    pub(super) fn all_in(labels: &[&'a str]) -> Vec<Self> {
        if Role::assign(labels).contains(&Role::Close) {
            return Vec::new();
        }
        let affixes: IndexSet<Affix> = labels.iter().filter_map(|label| Affix::of(label)).collect();
        let mut tickers: Vec<Self> = affixes.iter().map(|affix| affix.ticker(labels)).collect();
        tickers.retain(Self::has_all_prices);
        // `BRK.B.Close` starts as the columns of `BRK` do, and is the longer ticker's.
        let mut longest = vec![0; labels.len()];
        for ticker in &tickers {
            for field in &ticker.fields {
                longest[field.column] = longest[field.column].max(ticker.name.len());
            }
        }
        for Self { name, fields } in &mut tickers {
            fields.retain(|field| longest[field.column] == name.len());
        }
        tickers
    }

    /// Those of so many columns that no ticker has. Beside such columns, prices may be mere inputs.
    pub(super) fn other_columns(tickers: &[Self], columns: usize) -> impl Iterator<Item = usize> {
        let mut is_taken = vec![false; columns];
        for field in tickers.iter().flat_map(|ticker| &ticker.fields) {
            is_taken[field.column] = true;
        }
        (0..columns).filter(move |&column| !is_taken[column])
    }

    /// In the order of its fields.
    pub(super) fn roles(&self) -> Vec<Role> {
        Role::assign(&Vec::from_iter(self.fields.iter().map(|field| field.name)))
    }

    /// Shops and deals too open and close, and temperatures have a high and a low.
    fn has_all_prices(&self) -> bool {
        let roles = self.roles();
        Role::PRICES.iter().all(|price| roles.contains(price))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(header: &str) -> Vec<String> {
        let labels: Vec<&str> = header.split(',').collect();
        let describe = |ticker: &Ticker| {
            let fields: Vec<&str> = ticker.fields.iter().map(|field| field.name).collect();
            format!("{}: {}", ticker.name, fields.join(","))
        };
        Ticker::all_in(&labels).iter().map(describe).collect()
    }

    #[test]
    fn a_ticker_may_stand_on_either_side_and_hold_separators() {
        assert_eq!(
            found("Adj Close 7203.T,Close 7203.T,High 7203.T,Low 7203.T,Open 7203.T"),
            ["7203.T: Adj Close,Close,High,Low,Open"]
        );
        assert_eq!(
            found("X.Open,X.High,X.Low,X.Close,X.Adj.Close,X.B.Open,X.B.High,X.B.Low,X.B.Close"),
            [
                "X: Open,High,Low,Close,Adj.Close",
                "X.B: Open,High,Low,Close"
            ]
        );
    }

    #[test]
    fn other_names_with_such_words_have_no_ticker() {
        for header in [
            "Close,Adj. Open,Adj. High,Adj. Low,Adj. Close",
            "temp_mean,temp_high,temp_low,temp_last",
            "store_sales,store_open,store_close",
            "open_rate,close_rate",
        ] {
            assert!(found(header).is_empty(), "{header}");
        }
    }
}

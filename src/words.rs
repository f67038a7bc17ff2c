//! Matching the names that users type, and putting counts and lists into sentences.

/// A name without case, spaces, brackets or other punctuation.
pub(crate) fn plain(name: &str) -> String {
    name.chars()
        .map(half_width)
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// The ASCII form of a full-width letter, digit or sign, as Japanese keyboards type them.
pub(crate) fn half_width(c: char) -> char {
    match c {
        '！'..='～' => char::from((u32::from(c) - 0xFEE0) as u8),
        _ => c,
    }
}

/// The nearest valid name if one is near, and otherwise the valid names.
pub(crate) fn suggestion<S: AsRef<str>>(name: &str, valid: &[S]) -> String {
    let likeness = |other: &S| strsim::jaro_winkler(&plain(name), &plain(other.as_ref()));
    match valid
        .iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
    {
        Some(nearest) if likeness(nearest) >= 0.8 => {
            format!("did you mean `{}`?", nearest.as_ref())
        }
        Some(_) => format!(
            "choose from {}",
            list(valid.iter().map(|v| format!("`{}`", v.as_ref())), 30)
        ),
        None => "there is nothing to choose from".to_owned(),
    }
}

/// "a, b and c", or "a, b and 7 more" past `most` items.
pub(crate) fn list<T: ToString>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(most).map(|item| item.to_string());
    let shown = shown.collect();
    joined(shown, items.count())
}

fn joined(mut shown: Vec<String>, more: usize) -> String {
    shown.extend((more > 0).then(|| format!("{more} more")));
    match shown.pop() {
        Some(last) if !shown.is_empty() => format!("{} and {last}", shown.join(", ")),
        last => last.unwrap_or_default(),
    }
}

pub(crate) fn left_out(model: &str, cause: &str) -> String {
    format!("{model} is left out: {cause}.")
}

/// "1 row", "2 rows".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!(
        "{number} {noun}{}",
        if number == 1 || noun.ends_with('s') {
            ""
        } else {
            "s"
        }
    )
}

/// A user's cell, short and free of control characters, to quote in a message.
pub(crate) fn excerpt(text: &str) -> String {
    let mut shown: String = text.chars().filter(|c| !c.is_control()).take(60).collect();
    shown.extend((text.chars().count() > 60).then_some('…'));
    shown
}

/// An error's causes, without its help.
pub(crate) fn first_line(error: &anyhow::Error) -> String {
    let text = format!("{error:#}");
    text.lines().next().unwrap_or_default().to_owned()
}

/// The places of the labels that `name` means: those spelt just so; else those that differ only in
/// case and punctuation; else those whose place is an `alias` of it.
pub(crate) fn matching<S: AsRef<str>>(
    name: &str,
    labels: &[S],
    alias: impl Fn(usize) -> bool,
) -> Vec<usize> {
    let bare = plain(name);
    let is_exact = |at: usize| labels[at].as_ref() == name;
    let is_alike = |at: usize| plain(labels[at].as_ref()) == bare;
    let tests: [&dyn Fn(usize) -> bool; 3] = [&is_exact, &is_alike, &alias];
    let mut found = tests
        .into_iter()
        .map(|test| (0..labels.len()).filter(|&at| test(at)).collect::<Vec<_>>());
    found.find(|places| !places.is_empty()).unwrap_or_default()
}

/// What a value is called among named choices.
pub(crate) fn name_of<T: PartialEq>(choices: &[(&'static str, T)], value: T) -> &'static str {
    choices
        .iter()
        .find(|(_, own)| *own == value)
        .map_or("", |(name, _)| name)
}

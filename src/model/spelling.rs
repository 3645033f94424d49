//! Suggestions for misspelt names.

/// The known name that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, known: &[&'a str]) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let scored = known.iter().map(|name| {
        let slips = strsim::damerau_levenshtein(&typed, &name.to_lowercase());
        (slips, *name)
    });
    let (slips, name) = scored.min_by_key(|(slips, _)| *slips)?;
    (slips <= (typed.len().max(name.len()) / 3).max(1)).then_some(name)
}

/// The nearest known name as a question, or else all of them.
pub fn advice(typed: &str, known: &[&str]) -> String {
    match nearest(typed, known) {
        Some(name) => format!("did you mean `{name}`?"),
        None if known.is_empty() => "there are none".into(),
        None => format!("choose from {}", known.join(", ")),
    }
}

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

/// Quoted, if a shell needs that.
pub fn shell_word(word: &str) -> String {
    // shlex quotes any `=`, which a shell only reads in a command's first word.
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "=-_./:,%".contains(letter);
    match shlex::try_quote(word) {
        Ok(quoted) if word.is_empty() || !word.chars().all(is_plain) => quoted.into_owned(),
        _ => word.to_owned(),
    }
}

/// As they are typed in a shell.
pub fn shell_words(words: &[String]) -> String {
    let quoted: Vec<_> = words.iter().map(|word| shell_word(word)).collect();
    quoted.join(" ")
}

//! Quoting for the commands that podsim suggests.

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

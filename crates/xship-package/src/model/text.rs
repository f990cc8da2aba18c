//! The forms that text takes in a package's fields.

use xship_base::error::{Error, Result};

/// A description written for a control file has a dot for each blank line.
pub fn without_dots(text: &str) -> String {
    let lines = text
        .lines()
        .map(|line| if line.trim() == "." { "" } else { line });
    lines.collect::<Vec<_>>().join("\n").trim().to_owned()
}

/// Checks a `Name <address>`.
pub fn mailbox(text: &str) -> Result<String> {
    let text = one_line(text)?;
    match text.strip_suffix('>').and_then(|text| text.split_once('<')) {
        Some((name, address))
            if !name.trim().is_empty()
                && address.contains('@')
                && !address.contains([' ', '<', '>']) =>
        {
            Ok(format!("{} <{address}>", name.trim()))
        }
        _ => Err(Error::new(format!("`{text}` is not a name and an address"))
            .help("write it as \"Release Team <team@example.org>\"")),
    }
}

/// A line break would start a new field in a control file.
pub fn one_line(text: &str) -> Result<String> {
    if text.is_empty() || text.contains(char::is_control) {
        return Err(Error::new("this must be one line of text")
            .help("fill it in or remove it, and leave out line breaks and tabs"));
    }
    Ok(text.to_owned())
}

/// The words of a text, with one space between them.
pub fn collapse(text: &str) -> String {
    text.split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// Words in lines of at most `width` characters, where the words allow.
pub fn fill(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.chars().count() + 1 + word.chars().count() <= width => {
                line.extend([" ", word])
            }
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}

//! Keeps a substituted value from being read as code in a script or a unit.

mod shell;

use xship_base::error::{Error, Result};
use xship_package::model::Interpreter;

/// What reads a text after its values are filled in.
pub enum Syntax {
    Plain,
    Shell(shell::Lexer),
    /// A script in another language, with the characters that end or expand its strings.
    Script(&'static str),
    Unit,
}

impl Syntax {
    /// For a script, which is sh unless its `#!` line says otherwise.
    pub fn of_script(text: &str) -> Self {
        Self::of_interpreter(&Interpreter::of(text.trim_start()).unwrap_or(Interpreter::sh()))
    }

    /// For a file, which is a script only if it has a `#!` line.
    pub fn of_file(text: &str) -> Self {
        Interpreter::of(text).map_or(Self::Plain, |interpreter| {
            Self::of_interpreter(&interpreter)
        })
    }

    pub fn of_interpreter(interpreter: &Interpreter) -> Self {
        match interpreter.language() {
            _ if interpreter.is_shell() => Self::Shell(shell::Lexer::default()),
            name if name.starts_with("python") => Self::Script("\"'\\{}"),
            _ => Self::Script("\"'\\{}$@#`]"),
        }
    }

    /// The value as it must be written after `before` to be read back as the same text.
    pub fn protect(&mut self, name: &str, value: String, before: &str) -> Result<String> {
        let refuse = |c: char, reader: &str, help: &str| {
            let c = c.escape_default();
            let message = format!("`{name}` holds `{c}`, which {reader} would not take for text");
            Err(Error::new(message).help(help))
        };
        let line = before.rsplit('\n').next().unwrap_or_default().trim_start();
        match self {
            Self::Plain => Ok(value),
            Self::Shell(lexer) => lexer
                .protect(value, before)
                .or_else(|(c, help)| refuse(c, "the shell", help)),
            Self::Script(special) => {
                // Between single quotes, these languages expand nothing but a Python f-string.
                let is_literal = line.matches('\'').count() % 2 == 1
                    && !line.contains('"')
                    && !line.contains("f'");
                let special = if is_literal { "'\\" } else { special };
                match value
                    .chars()
                    .find(|&c| c.is_control() || special.contains(c))
                {
                    Some(c) => refuse(c, "this script", "put the value in a file that it reads"),
                    None => Ok(value),
                }
            }
            // A value that begins its line is meant to be lines of the unit.
            Self::Unit if line.is_empty() => Ok(value),
            Self::Unit => {
                let is_quoted = line.matches('"').count() % 2 == 1;
                let special = match line.split('=').next().unwrap_or_default().trim() {
                    key if key.starts_with("Exec") => "\\$\"';",
                    "Environment" if !is_quoted && line.matches('=').count() > 1 => "\\\"' ",
                    _ if is_quoted => "\\\"",
                    _ => "\\",
                };
                match value
                    .chars()
                    .find(|&c| c.is_control() || special.contains(c))
                {
                    Some(' ') => refuse(' ', "systemd", "put the assignment in double quotes"),
                    Some(c) => refuse(c, "systemd", "write that part in the unit itself"),
                    None => Ok(double_percent_signs(&value)),
                }
            }
        }
    }
}

/// Keeps a specifier that starts a word, as in `%S/demo` or `demo-%i`. Any other `%` is text.
fn double_percent_signs(value: &str) -> String {
    let mut doubled = String::new();
    for (index, c) in value.char_indices() {
        let (before, after) = (&value[..index], &value[index + c.len_utf8()..]);
        let is_specifier = after.starts_with(|c: char| c.is_ascii_alphabetic())
            && !before.ends_with(char::is_alphanumeric);
        doubled.push(c);
        doubled.extend((c == '%' && !is_specifier).then_some(c));
    }
    doubled
}

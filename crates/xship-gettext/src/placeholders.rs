//! The holes in a message that the program fills: Rust's `{name}` and printf's `%s`.

use std::collections::BTreeSet;

use super::po::Entry;

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Braces,
    Printf,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Placeholder {
    /// A name, or a position from 1.
    argument: String,
    /// printf's letter, with `i` read as `d`; none for braces.
    conversion: Option<char>,
}

pub type Placeholders = BTreeSet<Placeholder>;

impl Placeholder {
    /// Whether it is, by its name or its type, the number that chose the plural form.
    pub fn looks_like_count(&self) -> bool {
        matches!(self.conversion, Some('d' | 'u'))
            || ["n", "count", "num", "number"].contains(&&*self.argument)
    }

    pub fn describe(&self) -> String {
        let Self {
            argument,
            conversion,
        } = self;
        match (conversion, argument.parse::<usize>()) {
            (None, Ok(_)) => format!("`{{}}` (argument {argument})"),
            (None, Err(_)) => format!("`{{{argument}}}`"),
            (Some(letter), Ok(_)) => format!("`%{letter}` (argument {argument})"),
            (Some(letter), Err(_)) => format!("`%({argument}){letter}`"),
        }
    }
}

impl Syntax {
    /// The flag by which gettext's tools know it.
    pub fn flag(self) -> &'static str {
        match self {
            Self::Braces => "rust-format",
            Self::Printf => "c-format",
        }
    }

    /// Whether an entry's translations are held to this syntax: by its flags, else by its looks.
    pub fn applies_to(self, entry: &Entry) -> bool {
        let has_any = |flags: &[&str]| flags.iter().any(|flag| entry.has_flag(flag));
        let is_printf = has_any(&["c-format", "python-format", "go-format"]);
        let mut texts = [&entry.id].into_iter().chain(&entry.plural);
        match self {
            Self::Braces => {
                !has_any(&["no-rust-format"]) && (!is_printf || has_any(&["rust-format"]))
            }
            Self::Printf if has_any(&["no-c-format", "no-python-format", "no-go-format"]) => false,
            Self::Printf => {
                is_printf
                    || texts.any(|text| matches!(printf(text), (found, true) if !found.is_empty()))
            }
        }
    }

    /// Stray braces are text, but printf would act on a stray `%n`.
    pub fn is_sound(self, text: &str) -> bool {
        self == Self::Braces || printf(text).1
    }

    pub fn find(self, text: &str) -> Placeholders {
        match self {
            Self::Braces => braces(text),
            Self::Printf => printf(text).0,
        }
    }
}

/// Braces around anything but a name or a position, such as JSON, are text.
fn braces(mut text: &str) -> Placeholders {
    let (mut found, mut unnamed) = (Placeholders::new(), 0);
    while let Some((_, rest)) = text.split_once('{') {
        text = rest.strip_prefix('{').unwrap_or(rest);
        let Some(end) = rest
            .find(['{', '}'])
            .filter(|&end| rest[end..].starts_with('}'))
        else {
            continue;
        };
        let (name, style) = rest[..end].split_once(':').unwrap_or((&rest[..end], ""));
        if !name.chars().all(|c| c.is_alphanumeric() || c == '_') || style.contains([' ', '"']) {
            continue;
        }
        unnamed += usize::from(name.is_empty());
        let argument = match name.parse::<u16>() {
            Ok(index) => (usize::from(index) + 1).to_string(),
            Err(_) if name.is_empty() => unnamed.to_string(),
            Err(_) => name.to_owned(),
        };
        found.insert(Placeholder {
            argument,
            conversion: None,
        });
    }
    found
}

/// Also says whether every `%` before a letter was a directive, which in `%Y-%d` it is not.
/// `% d` is left for text, as in "100% done".
fn printf(mut text: &str) -> (Placeholders, bool) {
    let (mut found, mut unnamed, mut is_sound) = (Placeholders::new(), 0, true);
    while let Some((_, rest)) = text.split_once('%') {
        text = rest.strip_prefix('%').unwrap_or(rest);
        let word = |text: &str| {
            text.bytes()
                .take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
                .count()
        };
        let named = rest
            .strip_prefix('(')
            .map(|inner| (inner.split_at(word(inner)), ')'));
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        let ((name, after), close) = named.unwrap_or((rest.split_at(digits), '$'));
        let (name, rest) = after
            .strip_prefix(close)
            .map_or((None, rest), |after| (Some(name), after));
        let rest = rest.trim_start_matches(|c: char| c.is_ascii_digit() || "-+#.*'".contains(c));
        let conversion = match rest.trim_start_matches(['h', 'l', 'z', 'j']).chars().next() {
            Some('i') => 'd',
            Some(letter) if "douxXeEfgGcspvqr".contains(letter) => letter,
            other => {
                is_sound &= !other.is_some_and(|letter| letter.is_ascii_alphabetic());
                continue;
            }
        };
        unnamed += usize::from(name.is_none());
        let argument = name.map_or_else(|| unnamed.to_string(), str::to_owned);
        found.insert(Placeholder {
            argument,
            conversion: Some(conversion),
        });
    }
    (found, is_sound)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_argument_are_equal() {
        for (syntax, one, other) in [
            (Syntax::Braces, "{} {}", "{1} {0:>4}"),
            (Syntax::Braces, "{a} {{b}} {\"c\": 1} {d|e}", "{{{a:.2}}}"),
            (Syntax::Printf, "%s has %ld, 100% sure, 5%%s", "%2$i %1$-8s"),
            (Syntax::Printf, "%(a)s %(b)d", "%(b)3d%(a)s"),
        ] {
            assert!(!syntax.find(one).is_empty());
            assert_eq!(syntax.find(one), syntax.find(other), "{one}");
        }
        assert_ne!(Syntax::Printf.find("%s %d"), Syntax::Printf.find("%d %s"));
    }

    proptest::proptest! {
        #![proptest_config(xship_base::testing::seeded(1024))]
        #[test]
        fn doubling_the_marks_leaves_no_placeholder(text in "[{}%()$:.0-2sdlé ]{0,16}") {
            let _ = (braces(&text), printf(&text));
            assert!(braces(&text.replace('{', "{{")).is_empty());
            assert!(printf(&text.replace('%', "%%")).0.is_empty());
        }
    }
}

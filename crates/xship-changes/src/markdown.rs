//! Escapes text for Markdown, so that it shows as typed. Only code spans keep their meaning.

use xship_base::pattern;

/// One item of a list, however many lines it has.
pub fn bullet(text: &str) -> String {
    let mut item = String::from("- ");
    let mut previous: Option<&str> = None;
    for line in text.trim().lines().map(str::trim) {
        match previous {
            Some(_) if line.is_empty() => {}
            Some("") => item += "\n\n  ",
            // The author's own list keeps a line for each item.
            Some(_) if pattern!(r"^(?:[-*+]|[0-9]+[.)]) ").is_match(line) => item += "\\\n  ",
            Some(_) => item += "\n  ",
            None => {}
        }
        item += &escape(line);
        previous = Some(line);
    }
    item + "\n"
}

/// Escapes one line.
pub fn escape(line: &str) -> String {
    let mut escaped = String::with_capacity(line.len() + 8);
    let digits = line.bytes().take_while(u8::is_ascii_digit).count();
    let (mut at, mut spans_close, mut in_address) = (0, true, false);
    while let Some(next) = line[at..].chars().next() {
        // Most of a note is letters, which mean nothing unless they open an address.
        if next.is_ascii_alphanumeric() && next != 'w' {
            escaped.push(next);
            at += 1;
            continue;
        }
        let after = &line[at + next.len_utf8()..];
        if next == '`' {
            let marks = line[at..].bytes().take_while(|&byte| byte == b'`').count();
            let span = spans_close.then(|| code_span(&line[at..], marks)).flatten();
            spans_close = span.is_some();
            // A bare address takes in backticks and backslashes, which would expose what follows.
            let span = span.filter(|_| !in_address);
            match span {
                Some(span) => escaped += span,
                None => escaped += &"&#96;".repeat(marks),
            }
            at += span.map_or(marks, str::len);
            continue;
        }
        // A forge finds a mention even behind an escape, but not in code.
        if next == '@'
            && !in_address
            && !line[..at].ends_with(|c: char| c.is_ascii_alphanumeric())
            && let Some(mention) =
                pattern!(r"^@[A-Za-z0-9_](?:[A-Za-z0-9_./-]*[A-Za-z0-9_])?").find(&line[at..])
        {
            at += mention.len();
            // Backticks that touch would read as one longer mark, so a word joiner parts them.
            let part = |touches: bool| if touches { "\u{2060}" } else { "" };
            let (before, after) = (
                part(escaped.ends_with('`')),
                part(line[at..].starts_with('`')),
            );
            escaped += &format!("{before}`{}`{after}", mention.as_str());
            continue;
        }
        let special = match next {
            '\\' | '*' | '[' | ']' | '~' | '|' => true,
            '_' => {
                !(line[..at].ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric))
            }
            '&' => pattern!(r"^#?\w{1,32};").is_match(after),
            '#' | '-' | '+' | '=' | '>' | ':' => at == 0,
            '.' | ')' => {
                at == digits && at > 0 && after.chars().next().is_none_or(char::is_whitespace)
            }
            _ => false,
        };
        match next {
            '<' => escaped += "&lt;",
            _ => escaped.extend(special.then_some('\\').into_iter().chain([next])),
        }
        let opens_address = line[at..].starts_with("://") || line[at..].starts_with("www.");
        in_address = !next.is_whitespace() && (in_address || opens_address);
        at += next.len_utf8();
    }
    escaped
}

/// The span that `text` opens with so many backticks, if as many close it.
fn code_span(text: &str, marks: usize) -> Option<&str> {
    let mut end = marks;
    loop {
        let start = end + text[end..].find('`')?;
        end = start
            + text[start..]
                .bytes()
                .take_while(|&byte| byte == b'`')
                .count();
        if end - start == marks {
            return Some(&text[..end]);
        }
    }
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;

    #[test]
    fn leaves_ordinary_prose_and_code_as_typed() {
        let text = "1.2 is out: `--log <file>` sets max_size & more (see #12)";
        assert_eq!(escape(text), text);
    }

    #[test]
    fn a_mention_becomes_code_and_an_address_stays_whole() {
        assert_eq!(
            escape("Reads @file, (@org/team), `@a` and a@b.org at https://b.org/@c."),
            "Reads `@file`, (`@org/team`), `@a` and a@b.org at https://b.org/@c."
        );
    }

    proptest::proptest! {
        #![proptest_config(xship_base::testing::seeded(2048))]
        #[test]
        fn a_parser_finds_one_item_that_holds_the_same_words(
            text in "a?([-#>*_=+~|:!&;()\\[\\]\\\\`é \n]|<script>|<!--|```|1\\. |\
                     &amp;|    |x){0,24}b"
        ) {
            let (mut items, mut words) = (0, String::new());
            let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH
                | Options::ENABLE_TASKLISTS;
            for event in Parser::new_ext(&bullet(&text), options) {
                match event {
                    Event::Start(Tag::Item) => items += 1,
                    Event::Text(text) | Event::Code(text) => words += &text,
                    Event::Start(Tag::List(None) | Tag::Paragraph) | Event::End(_) => {}
                    Event::SoftBreak | Event::HardBreak => {}
                    other => panic!("{other:?} in {:?}", bullet(&text)),
                }
            }
            let letters = |text: &str| text.replace([' ', '\n', '`'], "");
            assert_eq!((items, letters(&words)), (1, letters(&text)));
        }
    }
}

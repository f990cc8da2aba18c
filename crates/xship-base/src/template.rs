//! `{{ name }}` substitution. There are no filters or loops, so shell syntax passes untouched.

use std::ops::Range;
use std::sync::Arc;

use crate::error::{Error, Location, Problems, Result, Source};

/// The most that a text may grow to: twice what a file may hold.
const LONGEST_RESULT: usize = 32 << 20;

/// Substitutes in a whole file. `lookup` gets each name, and the text that comes before its value.
pub fn render_file(
    source: &Arc<Source>,
    lookup: impl FnMut(&str, &str) -> Result<String>,
) -> Result<String> {
    render(&source.text, |span| source.at(span), lookup)
}

/// Substitutes in a string that stands at `location`, where escapes may have shifted its offsets.
pub fn render_string(
    text: &str,
    location: &Location,
    mut lookup: impl FnMut(&str) -> Result<String>,
) -> Result<String> {
    render(
        text,
        |span| location.narrow(&text[span]),
        |name, _| lookup(name),
    )
}

/// The names that stand in braces in a text which may not be a template at all.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices("{{").filter_map(|(start, _)| {
        let inside = text[start + 2..].trim_start();
        let inside = inside.strip_prefix('{').unwrap_or(inside).trim_start();
        let name = &inside[..inside.find(|c: char| c.is_whitespace() || "{}".contains(c))?];
        let is_closed = inside[name.len()..].trim_start().starts_with("}}");
        // GitHub's workflows write `${{ env.NAME }}`.
        (is_closed && is_name(name) && !text[..start].ends_with('$')).then_some(name)
    })
}

pub fn render(
    text: &str,
    locate: impl Fn(Range<usize>) -> Location,
    mut lookup: impl FnMut(&str, &str) -> Result<String>,
) -> Result<String> {
    const LITERAL: &str = r#"write `{{ "{{" }}` for two literal braces"#;
    let mut output = String::with_capacity(text.len());
    let mut problems = Problems::default();
    let mut done = 0;
    while let Some(offset) = text[done..].find("{{") {
        // In `${{{ name }}}` the first brace is the shell's.
        let braces = text[done + offset..]
            .bytes()
            .take_while(|&byte| byte == b'{')
            .count();
        let inside = done + offset + braces;
        output.push_str(&text[done..inside - 2]);
        let Some(length) = text[inside..].find("}}") else {
            problems.push(
                Error::new("`{{` is never closed")
                    .at(locate(inside - 2..inside))
                    .help(LITERAL),
            );
            break;
        };
        let padded = &text[inside..inside + length];
        let name = padded.trim();
        let start = inside + (padded.len() - padded.trim_start().len());
        let value = match quoted(name) {
            Some(literal) => Ok(literal.to_owned()),
            None if is_name(name) => {
                lookup(name, &output).map_err(|error| error.at(locate(start..start + name.len())))
            }
            None => Err(Error::new("this is not a variable's name")
                .at(locate(inside - 2..inside + length + 2))
                .help(format!("there are no filters or expressions; {LITERAL}"))),
        };
        output.extend(problems.record(value));
        done = inside + length + 2;
        if output.len() > LONGEST_RESULT {
            let message = format!("this text grows past {} MiB", LONGEST_RESULT >> 20);
            return Err(Error::new(message)
                .at(locate(inside - 2..done))
                .help("have `release.prepare` make a file of that size"));
        }
    }
    problems.finish()?;
    output.push_str(&text[done..]);
    Ok(output)
}

fn quoted(text: &str) -> Option<&str> {
    ['"', '\'']
        .into_iter()
        .find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote))
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "._-+".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rendered(text: &str) -> Result<String> {
        render_file(&Source::new("hook.sh", text), |name, _| match name {
            "version" => Ok("{{ 1.0 }}".to_owned()),
            _ => Err(Error::unknown("variable", name, ["version"])),
        })
    }

    #[test]
    fn substitutes_once_and_leaves_shell_syntax_alone() {
        for (text, expected) in [
            ("v{{version}} {{  version }}", "v{{ 1.0 }} {{ 1.0 }}"),
            (
                "$1 ${#list} ${x%y} ${a:-${b}} {%s}",
                "$1 ${#list} ${x%y} ${a:-${b}} {%s}",
            ),
            (r#"{{ "{{" }} .Name }}"#, "{{ .Name }}"),
            ("${{{ version }}}", "${{{ 1.0 }}}"),
        ] {
            assert_eq!(rendered(text).unwrap(), expected);
        }
    }

    #[test]
    fn reports_every_mistake_with_its_place() {
        let error = rendered("a\necho {{ verison }}\n{{ a | b }}\n{{ open").unwrap_err();
        let places: Vec<_> = error
            .problems()
            .iter()
            .map(|p| p.location.as_ref().unwrap().position())
            .collect();
        assert_eq!(places, [(2, 9), (3, 1), (4, 1)]);
        assert_eq!(
            error.problems()[0].help.as_deref(),
            Some("did you mean `version`?")
        );
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded(512))]
        #[test]
        fn escaping_the_braces_gives_any_text_back(text in "[a}é\" \n]*(\\{\\{[a}é\" \n]+)*") {
            let _ = rendered(&text);
            assert_eq!(rendered(&text.replace("{{", "{{ \"{{\" }}")).unwrap(), text);
        }
    }
}

//! Follows a shell script's quoting far enough to escape a value for the place where it stands.

#[derive(Default)]
pub struct Lexer {
    /// How much of the script has been read.
    done: usize,
    /// What is open there, outermost first.
    open: Vec<Open>,
    /// The here-documents that start on the next line.
    waiting: Vec<Open>,
    /// Where the outermost command begins, and where it ends if its here-document is being read.
    command: (usize, Option<usize>),
    /// Whether it has met something whose end it cannot be sure of.
    lost: bool,
}

#[derive(Clone, PartialEq)]
enum Open {
    Single,
    Double,
    Comment,
    /// `$(`, or a `(` inside one.
    Command,
    /// `${`, `$((`, `$'` or a backquote, with the text that ends it.
    Other(&'static str),
    Document {
        end: String,
        expands: bool,
    },
}

/// A character that cannot be kept as text, and what to do about it.
type Refusal = (char, &'static str);

impl Lexer {
    /// `before` is the script so far, and must only grow from call to call.
    pub fn protect(&mut self, value: String, before: &str) -> Result<String, Refusal> {
        const QUOTE: &str = "put it in double quotes here; if it is meant as code, write it here";
        const ASSIGN: &str = "assign it first, as in value=\"{{ NAME }}\", and use \"$value\" here";
        let is_plain = |c: char| {
            c.is_alphanumeric() || "/._-+=:@,%^~ ".contains(c) || !c.is_ascii() && !c.is_control()
        };
        let special = value.chars().find(|&c| !is_plain(c));
        let Some(first) = special.or(value.contains(' ').then_some(' ')) else {
            return Ok(value);
        };
        self.read(before);
        let line = before.rsplit('\n').next().unwrap_or_default();
        let last_word = line.rsplit([' ', '\t']).next().unwrap_or_default();
        let command = &before[self.command.0..self.command.1.unwrap_or(before.len())];
        let is_read_twice = command
            .split([' ', '\t', '\n', '|', '(', ';', '<'])
            .any(reads_code);
        let escaped = |special: &str| {
            let escape = |c: char| special.contains(c).then_some('\\').into_iter().chain([c]);
            value.chars().flat_map(escape).collect()
        };
        let is_nested = self.open.iter().any(|open| matches!(open, Open::Other(_)));
        match self.open.last() {
            // Spaces divide a value into arguments, but end an assignment.
            None | Some(Open::Command) if special.is_none() && is_assignment(last_word) => {
                Err((first, QUOTE))
            }
            _ if special.is_none() => Ok(value),
            _ if self.lost || is_nested || is_read_twice || before.ends_with(['\\', '$']) => {
                Err((first, ASSIGN))
            }
            Some(Open::Single) => Ok(value.replace('\'', r"'\''")),
            Some(Open::Double) => Ok(escaped("$`\"\\")),
            Some(Open::Comment) if !value.contains('\n') => Ok(value),
            Some(Open::Document { end, expands }) if !value.contains(end.as_str()) => {
                Ok(if *expands { escaped("$`\\") } else { value })
            }
            None | Some(Open::Command) => Err((first, QUOTE)),
            _ => Err((first, ASSIGN)),
        }
    }

    fn read(&mut self, script: &str) {
        while self.done < script.len() {
            let (before, rest) = script.split_at(self.done);
            self.done += self.step(before, rest);
            if self.open.is_empty() && self.command.1.is_some() {
                self.command = (self.done, None);
            }
        }
    }

    /// Reads the start of `rest`, and returns how many bytes that was.
    fn step(&mut self, before: &str, rest: &str) -> usize {
        let width = |count| rest.chars().take(count).map(char::len_utf8).sum();
        let line = rest.split_inclusive('\n').next().unwrap_or_default();
        let top = self.open.last().cloned();
        let closer = match &top {
            Some(Open::Single) => "'",
            Some(Open::Double) => "\"",
            Some(Open::Command) => ")",
            Some(Open::Other(end)) => end,
            Some(Open::Document { end, .. })
                if before.ends_with('\n')
                    && line.trim_start_matches('\t') == format!("{end}\n") =>
            {
                line
            }
            _ => "",
        };
        if !closer.is_empty() && rest.starts_with(closer) {
            self.open.pop();
            return closer.len();
        }
        let is_code = matches!(top, None | Some(Open::Command));
        if rest.starts_with('\n') && (is_code || top == Some(Open::Comment)) {
            self.open.pop_if(|open| *open == Open::Comment);
            if self.open.is_empty() {
                self.command.1 = Some(before.len());
            }
            self.open.extend(self.waiting.drain(..).rev());
            return 1;
        }
        if matches!(
            top,
            Some(Open::Single | Open::Comment | Open::Document { expands: false, .. })
        ) {
            return width(1);
        }
        let starts_word =
            before.is_empty() || before.ends_with([' ', '\t', '\n', ';', '(', '&', '|']);
        let is_other = matches!(top, Some(Open::Other(end)) if end != "'");
        let openers = [
            ("$((", Open::Other("))"), true),
            ("$(", Open::Command, true),
            ("${", Open::Other("}"), true),
            ("`", Open::Other("`"), true),
            ("$'", Open::Other("'"), is_code),
            ("\"", Open::Double, is_code || is_other),
            ("'", Open::Single, is_code),
            ("(", Open::Command, top == Some(Open::Command)),
            ("#", Open::Comment, is_code && starts_word),
        ];
        if let Some((text, open, _)) = openers
            .into_iter()
            .find(|(text, _, may)| *may && rest.starts_with(text))
        {
            self.open.push(open);
            return text.len();
        }
        // A pattern of `case` ends in a `)` that closes nothing.
        self.lost |= top == Some(Open::Command) && starts_word && rest.starts_with("case ");
        self.lost |= is_other && rest.starts_with('\'');
        match line.strip_prefix("<<").filter(|_| is_code) {
            Some(after) if after.starts_with('<') => 3,
            Some(after) => {
                let after = after
                    .trim_start_matches('-')
                    .trim_start_matches([' ', '\t']);
                let word = after
                    .split([' ', '\t', '\n', ';', '|', '&', '>', '<', ')'])
                    .next();
                let word = word.unwrap_or_default();
                let end = word.replace(['\'', '"', '\\'], "");
                let expands = end == word;
                self.waiting.push(Open::Document { end, expands });
                line.len() - after.len() + word.len()
            }
            None => width(if rest.starts_with('\\') { 2 } else { 1 }),
        }
    }
}

/// Whether the word is a command that runs its arguments or its input as shell code.
fn reads_code(word: &str) -> bool {
    let name = word.rsplit('/').next().unwrap_or_default();
    matches!(
        name,
        "eval" | "trap" | "sh" | "bash" | "dash" | "su" | "runuser" | "ssh"
    )
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    })
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use proptest::prelude::*;

    use super::*;

    /// Scripts that print `<VALUE>`, by the text before the value and after it.
    const PLACES: [(&str, &str); 7] = [
        ("printf %s \"<", ">\""),
        ("sh -c : # it's\nprintf %s '<", ">'"),
        ("a=\"$(printf %s \"<", ">\")\"; printf %s \"$a\""),
        ("a=$((1 << 2)) b=${#a} c=`echo \"'\"`\nprintf %s \"<", ">\""),
        ("cat <<END\n<", ">\nEND"),
        ("cat <<'END' # \"\n<", ">\nEND"),
        (": <<-A\n\tit's\n\tA\nprintf %s \"<", ">\""),
    ];

    proptest! {
        #![proptest_config(xship_base::testing::seeded(200))]
        #[test]
        fn sh_reads_a_value_back_as_the_same_text(
            value in "[a $`'\"\\\\(){}#;*\n]{0,8}",
            (before, after) in prop::sample::select(&PLACES[..]),
        ) {
            let text = Lexer::default().protect(value.clone(), before).unwrap();
            let script = format!("{before}{text}{after}");
            let printed = Command::new("sh").args(["-c", &script]).output().unwrap().stdout;
            let printed = String::from_utf8(printed).unwrap();
            prop_assert_eq!(printed.trim_end(), format!("<{value}>"), "{}", script);
        }
    }

    #[test]
    fn a_value_is_refused_where_it_would_be_code() {
        for before in [
            "echo ",
            "eval \"",
            "sh -ec \"true\n",
            "su x \\\n -c '",
            "/bin/sh <<END\n",
            "echo \"${a:-",
            "echo `echo \"",
        ] {
            assert!(
                Lexer::default().protect("$(x)".into(), before).is_err(),
                "{before}"
            );
        }
        assert!(Lexer::default().protect("a b".into(), "NAME=").is_err());
        assert_eq!(
            Lexer::default().protect("-a -b".into(), "run "),
            Ok("-a -b".into())
        );
    }
}

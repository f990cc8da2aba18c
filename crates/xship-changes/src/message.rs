//! What a commit message says of its change: number, title, note, and what it backports or reverts.

use xship_base::pattern;

use crate::Oid;
use crate::body::{self, Piece};
use crate::statement::Statement;

/// One of the names that a change goes by.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Name {
    Pull(u64),
    Commit(Oid),
}

#[derive(Clone, Debug, Default)]
pub struct Message {
    pub pr: Option<u64>,
    pub title: String,
    pub statement: Statement,
    /// What a Conventional Commits title says, which is used if there is no other note.
    pub implied: Option<Box<Statement>>,
    /// What this is a backport of.
    pub origins: Vec<Name>,
    pub reverts: Vec<Name>,
    /// Whether undoing other changes is all that it does.
    pub is_revert: bool,
}

impl Message {
    /// One message, or one for each pull request where a bot merged a batch in a single commit.
    pub fn parse(text: &str) -> Vec<Self> {
        let text = body::clean(text);
        let (subject, rest) = first_line(&text);
        if subject.starts_with("Merge #") && pattern!(r"^Merge(?: #[0-9]+)+$").is_match(subject) {
            return Self::batch(subject, rest);
        }
        if let Some((pr, branch)) = merge_subject(subject) {
            let mut rest = rest.trim_start();
            if rest.starts_with("Automatic merge from submit-queue") {
                rest = rest.split_once("\n\n").map_or("", |(_, rest)| rest);
            }
            let (title, body) = first_line(rest);
            let untitled = title.is_empty() || title.starts_with("```");
            let mut message = if untitled {
                Self::new(pr, subject, rest)
            } else {
                Self::new(pr, title, body)
            };
            message.read_branch(branch);
            return vec![message];
        }
        if subject.starts_with("Merge branch '")
            && let Some(found) = pattern!(r"(?m)^See merge request \S*!([0-9]+)").captures(rest)
        {
            let (title, body) = first_line(rest);
            return vec![Self::new(found[1].parse().ok(), title, body)];
        }
        let numbered = subject
            .strip_suffix(')')
            .and_then(|it| it.rsplit_once("(#"));
        if let Some((title, (digits, ""))) =
            numbered.map(|(title, rest)| (title, split_digits(rest)))
            && !digits.is_empty()
        {
            return vec![Self::new(
                digits.parse().ok(),
                title.trim_end_matches(' '),
                rest,
            )];
        }
        let trailer = |line: &str| {
            let trailer = pattern!(r"(?i)^(?:pull-request|pr|pr-url): *(?:#|\S+/pull/)([0-9]+) *$");
            trailer.captures(line).map(|found| found[1].parse().ok())
        };
        let is_key = |line: &&str| {
            ["pr:", "pr-url:", "pull-"]
                .iter()
                .any(|it| body::opens_with(line, it))
        };
        let pr = rest.lines().filter(is_key).find_map(trailer).flatten();
        vec![Self::new(pr, subject, rest)]
    }

    /// `body` must be clean.
    pub fn new(pr: Option<u64>, title: &str, body: &str) -> Self {
        let pieces = body::pieces(body);
        let tagged = title.strip_prefix('[').and_then(|it| it.split_once(']'));
        let untagged = tagged.map_or(title, |(_, rest)| rest.trim_start_matches(' '));
        let mut message = Self {
            pr,
            title: title.to_owned(),
            statement: Statement::from_pieces(&pieces),
            is_revert: ["revert", "reapply"]
                .iter()
                .any(|word| body::opens_with(untagged, word))
                || body.trim_start().starts_with("This reverts commit "),
            ..Self::default()
        };
        // git's own lines count wherever they stand, even below a fence that was never closed.
        if body.contains("from commit ") || body.contains("reverts commit ") {
            let recorded = pattern!(
                r"(?mx)^(?:\(cherry\ picked\ from|(?<revert>This\ reverts))\ commit
                  \ (?<id>[0-9a-f]{7,64})\b"
            );
            for found in recorded.captures_iter(body) {
                let list = match found.name("revert") {
                    Some(_) => &mut message.reverts,
                    None => &mut message.origins,
                };
                list.push(Name::Commit(found["id"].into()));
            }
        }
        message.read_links(title);
        for (_, piece) in &pieces {
            if let Piece::Line(line) = piece {
                message.read_links(line);
            }
        }
        if message.is_revert && message.reverts.is_empty() {
            let quoted = pattern!(r#"\(#[0-9]+\)"$"#).find(title);
            message
                .reverts
                .extend(quoted.iter().flat_map(|found| numbers(found.as_str())));
        }
        message
    }

    pub fn is_backport(&self) -> bool {
        !self.origins.is_empty()
    }

    /// Bots name a backport's branch after its originals.
    pub fn read_branch(&mut self, branch: &str) {
        if !branch.contains("cherry-pick-") && !self.is_revert {
            return;
        }
        let picks = pattern!(r"automated-cherry-pick-of-((?:#[0-9]+-|[0-9a-f]{7}-)+)");
        if let Some(found) = picks.captures(branch) {
            self.origins.extend(numbers(&found[1]));
        } else if let Some(found) = pattern!(r"cherry-pick-([0-9]+)-to-").captures(branch) {
            self.origins.extend(found[1].parse().map(Name::Pull));
        } else if let Some(found) = pattern!(r"(?:^|/)revert-([0-9]+)-").captures(branch)
            && self.is_revert
        {
            self.reverts.extend(found[1].parse().map(Name::Pull));
        }
    }

    /// Works out what a Conventional Commits title implies.
    pub fn read_conventional(&mut self, body: &str) {
        let title =
            pattern!(r"^(?<type>[A-Za-z]+)(?:\((?<scope>[^)]*)\))?(?<bang>!)?: +(?<text>.+)");
        let Some(found) = title.captures(&self.title) else {
            return;
        };
        let footer = pattern!(r"(?m)^BREAKING[ -]CHANGE: *((?:.+\n?)+)").captures(body);
        let breaking = found.name("bang").is_some() || footer.is_some();
        let kind = match &*found["type"].to_lowercase() {
            "feat" => Some("feature"),
            "fix" => Some("bug"),
            "perf" => Some("performance"),
            "build" | "chore" | "ci" | "docs" | "refactor" | "style" | "test" => None,
            _ if breaking => None,
            _ => return,
        };
        let mut text = found["text"].to_owned();
        if let Some(scope) = found.name("scope") {
            text = format!("{}: {text}", scope.as_str());
        }
        if let Some(footer) = footer {
            let end = pattern!(r"(?m)^[\w-]+(?:: | #)").find(&footer[1]);
            let end = end.map_or(footer[1].len(), |next| next.start());
            text = format!("{text}\n{}", &footer[1][..end]).trim().to_owned();
        }
        let told = kind.is_some() || breaking;
        self.implied = Some(Box::new(Statement {
            notes: told.then_some(text).into_iter().collect(),
            declined: !told,
            kinds: kind.into_iter().map(str::to_owned).collect(),
            action_required: breaking,
            ..Statement::default()
        }));
    }

    fn read_links(&mut self, line: &str) {
        let may_link =
            || self.is_revert || body::mentions(line, "pick") || body::mentions(line, "backport");
        if !line.contains('#') || !may_link() {
            return;
        }
        let backport = pattern!(
            r"(?ix) (?: ^(?:\[[^\]]*\]\ *)? (?:this\ is\ an?\ )?
                (?:(?:automat(?:ed|ic)|manual)\ )? | \( )
              (?:cherry[\ -]?pick|backport) (?:[\ -]of)? :?
              (?<numbers> (?: (?:[\ ,]+|\ and\ ) (?:\#[0-9]+|[0-9a-f]{7}\b) )+ )"
        );
        if let Some(found) = backport.captures(line) {
            self.origins.extend(numbers(&found["numbers"]));
        } else if let Some(found) =
            pattern!(r"(?i)^(?:this )?reverts? (?:pr )?[\w./-]*(#[0-9]+)").captures(line)
            && self.is_revert
        {
            self.reverts.extend(numbers(&found[1]));
        }
    }

    /// bors writes `12: Title r=reviewer a=author` above each body.
    fn batch(subject: &str, body: &str) -> Vec<Self> {
        let heads: Vec<_> = pattern!(r"(?m)^([0-9]+): (.*) r=\S+ a=\S+$")
            .captures_iter(body)
            .collect();
        let span = |head: &regex::Captures| head.get(0).map_or(0..0, |all| all.range());
        let ends = heads
            .iter()
            .skip(1)
            .map(|head| span(head).start)
            .chain([body.len()]);
        let messages: Vec<_> = heads
            .iter()
            .zip(ends)
            .map(|(head, end)| {
                Self::new(head[1].parse().ok(), &head[2], &body[span(head).end..end])
            })
            .collect();
        if messages.is_empty() {
            vec![Self::new(subject[7..].parse().ok(), subject, body)]
        } else {
            messages
        }
    }
}

/// The number and the branch in the subject of a merge that GitHub or bors made.
fn merge_subject(subject: &str) -> Option<(Option<u64>, &str)> {
    let starts = [
        "Merge pull request #",
        "Auto merge of #",
        "Rollup merge of #",
    ];
    let (digits, rest) = split_digits(starts.iter().find_map(|it| subject.strip_prefix(it))?);
    let rest = rest
        .strip_prefix(" from ")
        .or(rest.strip_prefix(" - "))
        .or(rest.is_empty().then_some(rest))?;
    let branch = rest.split(char::is_whitespace).next()?;
    (!digits.is_empty()).then(|| (digits.parse().ok(), branch))
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

fn first_line(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let (line, rest) = text.split_once('\n').unwrap_or((text, ""));
    (line.trim_end(), rest)
}

fn numbers(text: &str) -> impl Iterator<Item = Name> {
    let found = pattern!(r"#([0-9]+)").captures_iter(text);
    found.filter_map(|found| found[1].parse().ok().map(Name::Pull))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_number_and_title_in_each_style_of_landing() {
        for text in [
            "Merge pull request #12 from a/b\n\nFix it",
            "Merge pull request #12 from a/b\r\n\r\nAutomatic merge from submit-queue \
             (batch tested with PRs 9, 12).\r\nSee #4.\r\n\r\nFix it\r\n\r\nBody",
            "Auto merge of #12 - a:b, r=c\n\nFix it\n\nBody",
            "Merge #12\n\n12: Fix it r=a a=b\n\nBody",
            "Merge branch 'b' into 'main'\n\nFix it\n\nSee merge request group/project!12",
            "Fix it (#12)\n\n* one\n* two",
            "Fix it\n\nPR-URL: https://example.org/a/b/pull/12",
        ] {
            let message = Message::parse(text).remove(0);
            assert_eq!(
                (message.pr, &*message.title),
                (Some(12), "Fix it"),
                "{text}"
            );
        }
    }

    #[test]
    fn gives_each_pull_request_of_a_batch_its_own_note() {
        let text = "Merge #1 #2\n\n1: A r=x a=y\n\nRelease-Note: First one.\n\n\
                    2: B r=x a=y\n\n/release-note-none";
        let [first, second] = &Message::parse(text)[..] else {
            panic!("expected two");
        };
        assert_eq!(first.statement.notes, ["First one."]);
        assert!(second.pr == Some(2) && second.statement.declined && !first.statement.declined);
    }

    #[test]
    fn tells_a_backport_from_talk_of_one() {
        let is_backport = |text: &str| Message::parse(text)[0].origins.contains(&Name::Pull(7));
        for text in [
            "Merge pull request #9 from a/automated-cherry-pick-of-#6-#7-release-1.1\n\nFixes",
            "Merge pull request #9 from bot/cherry-pick-7-to-release-1.1\n\nFixes",
            "Automated cherry pick of #6 #7 (#9)",
            "Fix it (backport #7) (#9)",
            "Fix it (#9)\n\nThis is an automated cherry-pick of #7",
            "Fix it\n\nBackport-Of: #7",
        ] {
            assert!(is_backport(text), "{text}");
        }
        for text in [
            "Fix it (#9)\n\nWe should backport #7 too.",
            "Fix it (#9)\n\n<!--\nBackport of #7\n-->",
            "Backport of #70",
        ] {
            assert!(!is_backport(text), "{text}");
        }
    }

    proptest::proptest! {
        #![proptest_config(xship_base::testing::seeded(512))]
        #[test]
        fn any_text_is_at_least_one_message(
            text in "(Merge #|Merge pull request #|1|99999999999999999999| from |: é r=a a=b|\
                     \n| #| \\(#|\\)|Revert \"|fix!: |BREAKING CHANGE: |```){0,12}"
        ) {
            let mut messages = Message::parse(&text);
            messages[0].read_conventional(&text);
            assert!(!messages[0].title.contains('\n'));
        }
    }
}

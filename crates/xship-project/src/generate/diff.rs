//! Describes a stale file as an error or as a diff.

use std::time::Duration;

use similar::TextDiff;
use xship_base::error::{Error, Source};

use super::sync::{Change, Content, Kind};

impl Change {
    /// Says that the file is stale, where, and what mends it.
    pub fn as_error(&self) -> Error {
        let help = format!("run `{}`", self.step.command());
        if let Some(reasons) = &self.reasons {
            return reasons.clone().help(help);
        }
        let state = match self.kind() {
            Kind::Added => "is missing",
            Kind::Changed => "is stale",
            Kind::Removed => "is no longer generated",
        };
        let error = Error::new(format!("{} {state}", self.path)).help(help);
        match (self.kind(), self.texts()) {
            (Kind::Changed, Some((old, new))) if old != new => {
                let pairs = old.split_inclusive('\n').zip(new.split_inclusive('\n'));
                let same = pairs.take_while(|(old, new)| old == new).count();
                error.at(Source::new(self.path.as_str(), old).at_line(same + 1))
            }
            _ => error,
        }
    }

    /// A unified diff from the file as it is to the file as it should be.
    pub fn diff(&self) -> String {
        let name = |side: &Option<Content>, prefix| match side {
            Some(_) => format!("{prefix}/{}", self.path),
            None => "/dev/null".to_owned(),
        };
        let (from, to) = (name(&self.old, "a"), name(&self.new, "b"));
        match self.texts() {
            None => format!("Binary files {from} and {to} differ\n"),
            Some((old, new)) if old == new => {
                format!("Files {from} and {to} differ in mode or presence\n")
            }
            // Past the timeout the diff is still right, only longer.
            Some((old, new)) => TextDiff::configure()
                .timeout(Duration::from_millis(200))
                .diff_lines(old, new)
                .unified_diff()
                .header(&from, &to)
                .to_string(),
        }
    }

    fn texts(&self) -> Option<(&str, &str)> {
        fn text(side: &Option<Content>) -> Option<&str> {
            let bytes = side.as_ref().map_or(&[][..], Content::bytes);
            str::from_utf8(bytes).ok().filter(|_| !bytes.contains(&0))
        }
        text(&self.old).zip(text(&self.new))
    }
}

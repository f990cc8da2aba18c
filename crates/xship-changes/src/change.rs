//! One piece of work, as it landed.

use xship_base::pattern;

use crate::Oid;
use crate::message::{Message, Name};

/// A merged pull request with its commits, or a commit that landed on its own.
#[derive(Clone, Debug)]
pub struct Change {
    pub id: Oid,
    pub parents: Vec<Oid>,
    /// The author's time and address, which a rebase keeps.
    pub authored: String,
    pub message: Message,
    /// The commits that a merge brought in, less those that are changes of their own.
    pub members: Vec<Change>,
}

/// The author's time and address, and the title. A backport keeps these even if its patch differs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Authorship(String, String);

impl Change {
    /// Stands in for a pull request that this clone does not hold.
    pub fn known_by_number(number: u64) -> Self {
        Self {
            id: Oid(String::new()),
            parents: Vec::new(),
            authored: String::new(),
            message: Message::new(Some(number), "", ""),
            members: Vec::new(),
        }
    }

    pub fn authorship(&self) -> Authorship {
        // A backport's title often opens with its branch, as in `[1.4] Fix it`.
        let mut title = self.message.title.clone();
        if title.starts_with('[') {
            title = pattern!(r"^\[[^\]]*[0-9]\.[0-9x][^\]]*\] *")
                .replace(&title, "")
                .into_owned();
        }
        Authorship(self.authored.clone(), title)
    }

    pub fn is_merge(&self) -> bool {
        self.parents.len() > 1
    }

    pub fn names(&self) -> impl Iterator<Item = Name> {
        let pull = self.message.pr.map(Name::Pull);
        pull.into_iter().chain([Name::Commit(self.id.clone())])
    }
}

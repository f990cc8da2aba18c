//! What a rehearsal needs to know of a package.

use std::collections::BTreeSet;
use std::io::Read;

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::Result;
use xship_package::formats::Manager;
use xship_package::model::RelationKind;
use xship_package::read::{Description, Member, MemberKind};

const UNIT_FOLDERS: [&str; 3] = [
    "/usr/lib/systemd/system",
    "/lib/systemd/system",
    "/etc/systemd/system",
];

pub struct Candidate {
    pub path: Utf8PathBuf,
    pub manager: Manager,
    pub description: Description,
    /// Every path but those of folders.
    pub(super) files: BTreeSet<String>,
    folders: BTreeSet<String>,
    /// The ELF files that the loader must be able to resolve by themselves.
    pub(super) programs: Vec<String>,
    pub(super) units: Vec<String>,
}

impl Candidate {
    pub fn read(manager: Manager, path: &Utf8Path) -> Result<Self> {
        let mut package = Self {
            path: path.to_owned(),
            manager,
            description: manager.describe(path)?,
            files: BTreeSet::new(),
            folders: BTreeSet::new(),
            programs: Vec::new(),
            units: Vec::new(),
        };
        manager.members(path, &mut |member, content| {
            let mut start = Vec::new();
            content.take(4).read_to_end(&mut start)?;
            package.add(member, start == b"\x7fELF");
            Ok(())
        })?;
        Ok(package)
    }

    fn add(&mut self, member: Member, is_elf: bool) {
        let (folder, name) = member.path.rsplit_once('/').unwrap_or_default();
        // A plugin may count on what its program has loaded, so only public libraries are tried.
        let stands_alone = if name.contains(".so") {
            folder.starts_with("/usr/lib") && folder.matches('/').count() == 2
        } else {
            member.mode & 0o111 != 0 && !folder.starts_with("/usr/lib/debug/")
        };
        if is_elf && stands_alone {
            self.programs.push(member.path.clone());
        }
        if member.kind == MemberKind::File && UNIT_FOLDERS.contains(&folder) {
            self.units.push(name.to_owned());
        }
        if member.kind == MemberKind::Folder {
            self.folders.insert(member.path);
        } else {
            self.files.insert(member.path);
        }
    }

    /// The folders that it puts things in but leaves to others to own, such as /etc/nginx.
    pub(super) fn borrowed_folders(&self) -> impl Iterator<Item = &str> {
        let paths = self.files.iter().chain(&self.folders);
        let above = paths.flat_map(|path| Utf8Path::new(path).ancestors().skip(1));
        above
            .map(Utf8Path::as_str)
            .filter(|it| !self.folders.contains(*it))
    }

    pub fn name(&self) -> &str {
        &self.description.name
    }

    pub(super) fn relations(&self, kinds: &[RelationKind]) -> impl Iterator<Item = &str> {
        let lists = kinds.iter().map(|it| self.description.relations.get(it));
        lists.flatten().flatten().map(String::as_str)
    }

    pub(super) fn dependencies(&self) -> impl Iterator<Item = &str> {
        self.relations(&[RelationKind::PreDepends, RelationKind::Depends])
    }

    /// Whether a relation names this package, something that it provides, or one of its files.
    pub(super) fn answers(&self, relation: &str) -> bool {
        words(relation).any(|word| {
            let mut provided = self.relations(&[RelationKind::Provides]);
            word == self.name()
                || self.files.contains(word)
                || provided.any(|it| words(it).next() == Some(word))
        })
    }

    /// Whether this package refuses to be installed beside the other.
    pub(super) fn excludes(&self, other: &Self) -> bool {
        let kinds = [RelationKind::Conflicts, RelationKind::Breaks];
        let parse = |it| self.manager.parse_relations(it, kinds[0], &mut |_| Ok(()));
        let relations = self.relations(&kinds).flat_map(parse).flatten();
        let mut constraints = relations.flat_map(|relation| relation.0);
        self.name() != other.name()
            && constraints.any(|it| match it.version {
                None => other.answers(&it.name),
                Some(_) => {
                    it.name == other.name()
                        && self.manager.satisfies(&other.description.version, &it)
                }
            })
    }
}

/// The names in a relation, among its operators and versions.
pub(super) fn words(relation: &str) -> impl Iterator<Item = &str> {
    let words = relation.split([' ', '|']);
    let words = words.map(|word| word.trim_matches(['(', ')']).trim_end_matches(":any"));
    words.filter(|word| !word.is_empty())
}

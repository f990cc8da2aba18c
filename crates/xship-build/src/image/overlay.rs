//! Lays the packages' files over the base's, so that nothing of the base is lost by accident.
//!
//! A layer that lists the folder `lib/` replaces a base's link of that name, and one that lists
//! `tmp/` resets its mode. So each entry goes to its real path, and the base's folders keep what
//! they have.

use std::collections::BTreeMap;

use xship_base::error::{Error, Result};
use xship_package::model::{Access, Entry, Kind};
use xship_package::oci::Ids;
use xship_project::plan::Origin;

use super::accounts::Accounts;
use super::tree::{Content, Node, Shape, Tree, ancestors};
use crate::assemble::Binaries;

pub struct Overlay<'a> {
    pub tree: Tree,
    /// The new layer, by real path.
    pub layer: BTreeMap<String, (Entry<Origin>, Ids)>,
    pub binaries: &'a Binaries,
}

impl Overlay<'_> {
    pub fn add(&mut self, entry: &Entry<Origin>, accounts: &Accounts) -> Result<()> {
        let path = entry.path.as_str();
        let wrong = |why: String| {
            Err(
                Error::new(format!("{path} cannot go into the image: {why}")).help(
                    "move it, or keep it out of images with `formats` on its entry in `files`",
                ),
            )
        };
        let real = if entry.is_folder() {
            self.tree.resolve(path)
        } else {
            self.tree.place(path)
        };
        let Some(real) = real else {
            return wrong("the links that lead to it go in a circle".to_owned());
        };
        if real.contains("/.wh.") {
            return wrong("in a layer, a name that starts with `.wh.` deletes a file".to_owned());
        }
        let is_file = |real: &&str| self.tree.at(real).is_some_and(|node| !node.is_folder());
        if let Some(file) = ancestors(&real)
            .chain(entry.is_folder().then_some(&*real))
            .find(is_file)
        {
            return wrong(format!("{file} is a file there"));
        }
        if real.is_empty() {
            return Ok(());
        }
        if entry.is_plain_folder() {
            return self.keep_folder(&real);
        }
        if !entry.is_folder() {
            match (self.tree.at(&real), self.layer.get(&real)) {
                (Some(node), _) if node.is_folder() => {
                    return wrong(format!("{real} is a folder there"));
                }
                // The package links /bin/x to /usr/bin/x, and in this base the two are one.
                (_, Some(_)) if self.is_self_link(entry, &real) => return Ok(()),
                (_, Some((other, _))) if !self.is_self_link(other, &real) => {
                    return wrong(format!("another file also ends up at {real}"));
                }
                _ => {}
            }
        }
        let ids = (
            accounts.users.id(entry.access.owner.as_str())?,
            accounts.groups.id(entry.access.group.as_str())?,
        );
        self.put(real, entry.kind.clone(), entry.access.clone(), ids)
    }

    /// Adds a distro's entry. As with dpkg, a later file wins, and a folder stays a folder.
    pub fn install(&mut self, entry: Entry<Origin>, accounts: &Accounts) -> Result<()> {
        let real = self.tree.place(entry.path.as_str()).unwrap_or_default();
        let is_taken = match (self.tree.at(&real), &entry.kind) {
            (Some(node), Kind::Link(_)) => node.is_folder() || self.is_self_link(&entry, &real),
            (node, _) => node.is_some() && entry.is_folder(),
        };
        if is_taken {
            return Ok(());
        }
        self.layer.remove(&real);
        self.add(&entry, accounts)
    }

    fn is_self_link(&self, entry: &Entry<Origin>, real: &str) -> bool {
        let Kind::Link(target) = &entry.kind else {
            return false;
        };
        self.tree
            .place(entry.path.resolve(target).as_str())
            .as_deref()
            == Some(real)
    }

    /// Replaces a file's bytes, or creates it.
    pub fn write(&mut self, path: &str, text: String) -> Result<()> {
        let real = self.tree.resolve(path).unwrap_or(path.to_owned());
        let Entry { kind, access, .. } =
            Entry::file(real.parse()?, Origin::Bytes(text.into_bytes().into()));
        self.put(real, kind, access, (0, 0))
    }

    /// Lists a folder as the base has it, or as root's if it is new.
    fn keep_folder(&mut self, real: &str) -> Result<()> {
        if self.layer.contains_key(real) {
            return Ok(());
        }
        let &Node { mode, ids, .. } = self.tree.at(real).unwrap_or(&Node::FOLDER);
        self.put(
            real.to_owned(),
            Kind::Folder,
            Access::root(format!("{mode:04o}").parse()?),
            ids,
        )
    }

    fn put(&mut self, real: String, kind: Kind<Origin>, access: Access, ids: Ids) -> Result<()> {
        ancestors(&real)
            .take(1)
            .try_for_each(|parent| self.keep_folder(parent))?;
        let shape = match &kind {
            Kind::Folder => Shape::Folder,
            Kind::Link(target) => Shape::Link(target.clone()),
            Kind::File(origin, _) => Shape::File(content(origin, self.binaries)),
        };
        self.tree.insert(
            real.clone(),
            Node {
                shape,
                mode: access.mode.bits(),
                ids,
            },
        );
        self.layer.insert(
            real.clone(),
            (
                Entry {
                    path: real.parse()?,
                    kind,
                    access,
                },
                ids,
            ),
        );
        Ok(())
    }
}

pub fn content(origin: &Origin, binaries: &Binaries) -> Content {
    match origin {
        Origin::Disk { path, .. } => Content::Disk(path.to_path_buf()),
        Origin::Bytes(bytes) => Content::Bytes(bytes.clone()),
        Origin::Built { build, bin } => binaries
            .get(&(*build, bin.clone()))
            .map_or(Content::Pending, |binary| {
                Content::Disk(binary.path.clone())
            }),
        Origin::Gzipped(_) => Content::Dropped,
    }
}

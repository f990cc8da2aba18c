//! The file system that an image's layers add up to.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::sync::Arc;

use camino::Utf8PathBuf;
use xship_package::oci::Ids;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

#[derive(Clone)]
pub struct Node {
    pub shape: Shape,
    pub mode: u32,
    pub ids: Ids,
}

#[derive(Clone)]
pub enum Shape {
    Folder,
    Link(String),
    File(Content),
}

#[derive(Clone)]
pub enum Content {
    Disk(Utf8PathBuf),
    Bytes(Arc<[u8]>),
    /// A binary that is not compiled yet.
    Pending,
    /// A base's file that is neither a program nor a setting.
    Dropped,
}

impl Node {
    pub const FOLDER: Self = Self {
        shape: Shape::Folder,
        mode: 0o755,
        ids: (0, 0),
    };

    pub fn is_folder(&self) -> bool {
        matches!(self.shape, Shape::Folder)
    }

    /// A file's first bytes; none if it is no file.
    pub fn read(&self, most: u64) -> Vec<u8> {
        let mut bytes = Vec::new();
        // Packaging reports a source that cannot be read.
        let _ = match &self.shape {
            Shape::File(Content::Disk(path)) => {
                File::open(path).and_then(|file| file.take(most).read_to_end(&mut bytes))
            }
            Shape::File(Content::Bytes(all)) => all.take(most).read_to_end(&mut bytes),
            _ => Ok(0),
        };
        bytes
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.read(xship_base::files::TEXT_LIMIT)).into_owned()
    }
}

/// By real path, which has no link in it. The root is the empty path.
#[derive(Clone, Default)]
pub struct Tree(BTreeMap<String, Node>);

impl Tree {
    /// The real path that `path` leads to, which need not exist. `None` if links go in a circle.
    pub fn resolve(&self, path: &str) -> Option<String> {
        let mut rest: Vec<&str> = path.rsplit('/').collect();
        let (mut real, mut links) = (String::new(), 0);
        while let Some(part) = rest.pop() {
            let parent = real.len();
            match part {
                "" | "." => continue,
                ".." => {
                    real.truncate(real.rfind('/').unwrap_or(0));
                    continue;
                }
                name => real.extend(["/", name]),
            }
            if let Some(Node {
                shape: Shape::Link(target),
                ..
            }) = self.0.get(&real)
            {
                links += 1;
                if links > MOST_LINKS {
                    return None;
                }
                real.truncate(if target.starts_with('/') { 0 } else { parent });
                rest.extend(target.rsplit('/'));
            }
        }
        Some(real)
    }

    /// Like `resolve`, but a link at the very end is not followed.
    pub fn place(&self, path: &str) -> Option<String> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        Some(format!("{}/{name}", self.resolve(folder)?))
    }

    pub fn at(&self, real: &str) -> Option<&Node> {
        self.0.get(real)
    }

    /// What opening `path` would find, and its real path.
    pub fn find(&self, path: &str) -> Option<(&str, &Node)> {
        self.0
            .get_key_value(&self.resolve(path)?)
            .map(|(real, node)| (real.as_str(), node))
    }

    /// A settings file; empty if it is not there.
    pub fn text(&self, path: &str) -> String {
        self.find(path)
            .map(|(_, node)| node.text())
            .unwrap_or_default()
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Adds a node as unpacking would: missing folders appear, and only a folder keeps what was
    /// below.
    pub fn insert(&mut self, real: String, node: Node) {
        for folder in ancestors(&real) {
            if self.0.contains_key(folder) {
                break;
            }
            self.0.insert(folder.to_owned(), Node::FOLDER);
        }
        if !node.is_folder() {
            self.empty(&real);
        }
        self.0.insert(real, node);
    }

    pub fn remove(&mut self, real: &str) {
        self.empty(real);
        self.0.remove(real);
    }

    pub fn empty(&mut self, folder: &str) {
        // `0` is the character after `/`.
        self.0
            .extract_if(format!("{folder}/")..format!("{folder}0"), |_, _| true)
            .for_each(drop);
    }
}

/// The folders above a real path, nearest first, without the root.
pub fn ancestors(real: &str) -> impl Iterator<Item = &str> {
    real.rmatch_indices('/')
        .map(|(slash, _)| &real[..slash])
        .filter(|path| !path.is_empty())
}

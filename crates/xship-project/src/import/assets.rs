//! Converts a tool's list of assets to `bins` and `files`.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::Package as Crate;
use xship_base::error::Error;
use xship_base::glob::{self, Glob};
use xship_package::model::Format;

use super::note::Severity;
use super::paths::{self, WILDCARDS};
use super::reader::{Reader, Typed};
use super::sources;
use super::value::Fields;
use crate::workspace::outputs;

#[derive(Clone)]
pub enum Content {
    Bin {
        name: Typed,
        krate: String,
        /// The Rust target that its path names.
        triple: Option<String>,
    },
    /// A file, by its path from the workspace's root.
    File(Typed),
    Glob(Typed),
    Link(Typed),
    Folder,
}

impl Content {
    fn source(&self) -> &str {
        match self {
            Self::Bin { name, .. } => &name.text,
            Self::File(typed) | Self::Glob(typed) | Self::Link(typed) => &typed.text,
            Self::Folder => "",
        }
    }
}

#[derive(Clone)]
pub struct Asset {
    pub content: Content,
    /// Absolute; for a glob, the folder.
    pub dst: Typed,
    pub mode: Option<Typed>,
    /// The keys that binaries have too: owner, group and caps.
    pub access: Fields,
    /// The keys that only files have.
    pub roles: Fields,
    /// Whether a file of it could be taken for a template.
    pub has_braces: bool,
}

impl Asset {
    pub fn new(content: Content, dst: Typed, mode: Option<Typed>) -> Self {
        Self {
            content,
            dst,
            mode,
            access: Fields::default(),
            roles: Fields::default(),
            has_braces: false,
        }
    }
}

/// One line of `assets` that copies something.
pub struct Line<'a> {
    pub source: &'a Typed,
    pub dest: &'a Typed,
    /// The folder that `source` starts from.
    pub base: &'a Utf8Path,
    pub keeps_links: bool,
}

/// The parts of a path like `../target/TRIPLE/release/NAME`.
struct Product<'a> {
    triple: Option<&'a str>,
    profile: &'a str,
    name: &'a str,
}

pub struct Assets<'a> {
    reader: &'a Reader<'a>,
    format: Format,
    pub list: Vec<Asset>,
    /// Each installed path, with its line and, unless a glob stands for it, its source.
    taken: BTreeMap<String, (usize, Option<String>)>,
    /// Paths, and folders of paths, that need an entry of their own even if a glob matches them.
    pub singled_out: BTreeSet<String>,
    /// The profiles whose folders the binaries are taken from, but for `release`.
    pub profiles: Vec<Typed>,
}

impl<'a> Assets<'a> {
    pub fn new(reader: &'a Reader<'a>, format: Format) -> Self {
        Self {
            reader,
            format,
            list: Vec::new(),
            taken: BTreeMap::new(),
            singled_out: BTreeSet::new(),
            profiles: Vec::new(),
        }
    }

    pub fn has(&self, path: &str) -> bool {
        self.taken.contains_key(path)
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.taken.keys().map(String::as_str)
    }

    pub fn push(&mut self, asset: Asset) {
        self.add(asset, false);
    }

    /// Of two assets for one path, the first is kept if they have one source or one is a glob's.
    fn add(&mut self, mut asset: Asset, is_from_glob: bool) {
        let Typed { text: path, at } = &asset.dst;
        let (here, source) = (at.position().0, asset.content.source());
        if let Some((line, first)) = self.taken.get(path) {
            let is_lost = first.as_ref().is_some_and(|first| first != source)
                && (!is_from_glob || *line == here);
            let severity = if is_lost {
                Severity::Refusal
            } else {
                Severity::Warning
            };
            let message =
                format!("{path} already comes from line {line}, so this source for it is left out");
            let help = "remove one of the two, or give each a path of its own";
            let error = Error::new(message).at(at.clone()).help(help);
            return self.reader.note(severity, error);
        }
        self.taken
            .insert(path.clone(), (here, Some(source.to_owned())));
        if let Content::File(file) = &asset.content {
            asset.has_braces = sources::has_braces(&self.reader.workspace.root.join(&file.text));
        }
        self.list.push(asset);
    }

    /// `make` gives each asset its mode and other keys.
    pub fn copy(&mut self, line: Line, make: impl Fn(Content, Typed) -> Asset) {
        let Line {
            source, dest, base, ..
        } = line;
        let (mut base, mut pattern) = (base.to_owned(), source.text.as_str());
        if let Some(product) = self.product(source) {
            if self.binaries(&line, &product, &make) {
                return;
            }
            base = self.reader.workspace.target_dir.join(product.profile);
            pattern = product.name;
        }
        self.reader.refuse_leftover(source, &base.join(pattern));
        let is_glob = self.format == Format::Deb || pattern.contains('*');
        match glob::split(pattern, &WILDCARDS).filter(|_| is_glob) {
            Some((folder, glob)) => self.glob(&line, &base.join(folder), glob, make),
            None if base.join(pattern).is_dir() => self.reader.refuse(
                &source.at,
                format!("`{pattern}` is a folder"),
                format!(
                    "for the files in it, write \"{}/**/*\"",
                    source.text.trim_end_matches('/')
                ),
            ),
            None => {
                let path = base.join(pattern);
                let dst = paths::destination(&dest.text, path.file_name().unwrap_or_default());
                self.push(make(self.content(&line, &path, &dst), dest.with(dst)));
            }
        }
    }

    fn content(&self, line: &Line, path: &Utf8Path, dst: &str) -> Content {
        match path.read_link_utf8() {
            Ok(target) if line.keeps_links || !path.exists() => {
                Content::Link(line.source.with(paths::link_target(dst, target.as_str())))
            }
            _ => Content::File(
                line.source
                    .with(paths::from_root(&self.reader.workspace.root, path)),
            ),
        }
    }

    /// Stays a glob where xship's own would install the same, so that it goes on finding new files.
    fn glob(
        &mut self,
        line: &Line,
        base: &Utf8Path,
        glob: &str,
        make: impl Fn(Content, Typed) -> Asset,
    ) {
        let Line { source, dest, .. } = line;
        let workspace = self.reader.workspace;
        let found = match paths::matches(workspace, base, glob) {
            Ok(found) => found,
            Err(error) => {
                return self
                    .reader
                    .note(Severity::Refusal, error.at(source.at.clone()));
            }
        };
        let name = glob.rsplit('/').next().unwrap_or_default();
        // cargo-deb keeps the folders only if the file's own name has a wildcard.
        let flat = self.format == Format::Deb && !name.contains(['*', '[']);
        // With `?` alone, it takes the glob for one file's name.
        let folder = format!(
            "{}{}",
            dest.text,
            if glob.contains(['*', '[']) { "/" } else { "" }
        );
        let place = |path: &Utf8PathBuf| {
            let kept = path
                .strip_prefix(base)
                .ok()
                .filter(|_| !flat)
                .map(Utf8Path::as_str);
            paths::destination(&folder, kept.or(path.file_name()).unwrap_or_default())
        };
        // In xship's globs, a folder brings all that it holds, and gets the files' owner.
        let takes_folders = matches!(glob, "**" | "**/*")
            && make(Content::Folder, line.dest.clone()).access.0.is_empty();
        let is_plain = |path: &Utf8PathBuf| {
            let dst = place(path);
            let mut way = path.ancestors().take_while(|above| *above != base);
            !way.any(Utf8Path::is_symlink)
                && (!path.is_dir() || takes_folders)
                && !self.has(&dst)
                && !Utf8Path::new(&dst)
                    .ancestors()
                    .take(2)
                    .any(|path| self.singled_out.contains(path.as_str()))
        };
        let files: Vec<_> = found.iter().filter(|path| !path.is_dir()).collect();
        if files.is_empty() || !flat && !glob.contains(['{', '\\']) && found.iter().all(is_plain) {
            let pattern = Utf8Path::new(&paths::from_root(&workspace.root, base)).join(glob);
            let content = Content::Glob(source.with(pattern.as_str().trim_start_matches("./")));
            let line = dest.at.position().0;
            self.taken
                .extend(files.iter().map(|path| (place(path), (line, None))));
            return self.list.push(Asset {
                has_braces: files.iter().any(|path| sources::has_braces(path)),
                ..make(content, dest.with(paths::destination(&folder, "")))
            });
        }
        // An entry of its own would let an ignored file pass for one that was asked for by name.
        if let Err(error) = sources::refuse_ignored(&workspace.root, base, &files) {
            self.reader
                .note(Severity::Refusal, error.at(source.at.clone()));
        }
        for path in files {
            let dst = place(path);
            self.add(make(self.content(line, path, &dst), dest.with(dst)), true);
        }
    }

    fn product<'t>(&self, source: &'t Typed) -> Option<Product<'t>> {
        let path = source.text.trim_start_matches(['.', '/']);
        let inside = path
            .strip_prefix("target/")
            .filter(|_| !source.text.starts_with('/'))?;
        let (triple, rest) = match inside.split_once('/')? {
            (triple, rest) if triple.contains("-linux-") => (Some(triple), rest),
            _ => (None, inside),
        };
        let (profile, name) = rest.split_once('/')?;
        self.reader.is_profile_folder(profile).then_some(Product {
            triple,
            profile,
            name,
        })
    }

    /// Whether the product is something that Cargo compiles, and so is dealt with.
    fn binaries(
        &mut self,
        line: &Line,
        product: &Product,
        make: impl Fn(Content, Typed) -> Asset,
    ) -> bool {
        let Product {
            triple,
            profile,
            name: product,
        } = *product;
        let Reader {
            workspace, krate, ..
        } = *self.reader;
        if !product.contains('/') && [".a", ".rlib"].iter().any(|end| product.ends_with(end)) {
            self.reader.refuse(
                &line.source.at,
                format!("xship compiles programs and shared libraries, and not {product}"),
                "build it with `release.prepare`, into a folder outside \
                 target/release, and list that file",
            );
            return true;
        }
        let matcher = Glob::imported(product).ok();
        let is_glob = product.contains(WILDCARDS);
        let others = workspace
            .crates
            .iter()
            .filter(|other| other.id != krate.id && !(is_glob && workspace.is_xtask(other)));
        let mut found: BTreeMap<String, &Crate> = BTreeMap::new();
        for owner in [krate].into_iter().chain(others) {
            for (name, _) in outputs::all(owner).filter(|(name, _)| {
                name.contains('/') == product.contains('/')
                    && matcher.as_ref().is_some_and(|glob| glob.is_match(name))
            }) {
                found.entry(name).or_insert(owner);
            }
        }
        if profile != "release" && !found.is_empty() {
            self.profiles.push(
                line.source
                    .with(if profile == "debug" { "dev" } else { profile }),
            );
        }
        let dest = format!("{}{}", line.dest.text, if is_glob { "/" } else { "" });
        for (name, owner) in &found {
            let content = Content::Bin {
                name: line.source.with(name),
                krate: owner.name.to_string(),
                triple: triple.map(str::to_owned),
            };
            self.push(make(
                content,
                line.dest
                    .with(paths::destination(&dest, outputs::file_name(name))),
            ));
        }
        !found.is_empty()
    }
}

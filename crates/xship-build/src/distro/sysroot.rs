//! The packages of `build`, laid out as a root that nothing leads out of.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::cache::Cache;
use xship_base::digest::hash_bytes;
use xship_base::error::{Context, Result};
use xship_package::model::{InstallPath, Linker, Target};
use xship_project::config::distro_lock::Selection;

use super::{Distros, File, FileKind, MERGED_FOLDERS};

/// The number is the schema of what the folder holds.
const FOLDER: &str = "sysroots-1";
/// A file that is named like a library and is smaller than this may be a linker script.
const SCRIPT_LIMIT: u64 = 4096;

#[derive(Clone)]
pub struct Sysroot {
    pub root: Utf8PathBuf,
    /// Debian's name for the folders of this architecture.
    pub multiarch: String,
}

impl Sysroot {
    /// `None` for a build that is compiled against no distro.
    pub fn provide(distros: &Distros, target: &Target) -> Result<Option<Self>> {
        let Some(distro) = target.sysroot_distro() else {
            return Ok(None);
        };
        let cache = Cache::locate()?;
        let locked = distros.selection(distro, target.arch)?;
        let digests = locked.used_for(Selection::BUILD).map(|it| &*it.1.sha256);
        // Its linker scripts hold its own path.
        let key = format!(
            "{} {} {}",
            cache.root,
            target.linker,
            digests.collect::<String>()
        );
        let name = format!(
            "{FOLDER}/{}-{:.20}",
            target.arch,
            hash_bytes(key.as_bytes())
        );
        let sysroot = Self {
            root: cache.root.join(&name),
            multiarch: target.arch.row().gnu_triple.replace("i686", "i386"),
        };
        if !sysroot.root.is_dir() {
            let mut files = Vec::new();
            for package in distros
                .packages(distro, target.arch, Selection::BUILD)?
                .iter()
            {
                files.extend(package.files()?);
            }
            cache.entry(&name, distros.session.reporter, |work| {
                let folder = work.join("root");
                let made = sysroot.lay_out(&folder, files, target.linker);
                made.context(|| format!("cannot make the sysroot for {}", target.arch))?;
                Ok(folder)
            })?;
        }
        Ok(Some(sysroot))
    }

    pub fn library_folders(&self) -> [Utf8PathBuf; 2] {
        let folder = self.root.join("usr/lib");
        [folder.join(&self.multiarch), folder]
    }

    pub fn include_folders(&self) -> [Utf8PathBuf; 2] {
        let folder = self.root.join("usr/include");
        [folder.join(&self.multiarch), folder]
    }

    /// Holds xship's own files for the build tools.
    pub fn tools(&self) -> Utf8PathBuf {
        self.root.join("xship")
    }

    fn lay_out(&self, folder: &Utf8Path, files: Vec<File>, linker: Linker) -> io::Result<()> {
        let mut all = BTreeMap::new();
        for File { path, kind, .. } in files {
            let kind = match kind {
                FileKind::Link(target) => {
                    let from: InstallPath = path.parse().map_err(io::Error::other)?;
                    FileKind::Link(merged(from.resolve(&target).as_str()))
                }
                other => other,
            };
            // A package may link /usr/lib/x to /lib/x, and here the two are one.
            if !matches!(&kind, FileKind::Link(target) if *target == merged(&path)) {
                all.insert(merged(&path), kind);
            }
        }
        for name in MERGED_FOLDERS {
            all.insert(format!("usr/{name}"), FileKind::Folder);
            all.insert(name.to_owned(), FileKind::Link(format!("usr/{name}")));
        }
        for name in ["usr/lib", "usr/include"] {
            all.insert(format!("{name}/{}", self.multiarch), FileKind::Folder);
        }
        // Every folder is made before any link, so that nothing is written through one.
        for (path, kind) in &all {
            let path = folder.join(path);
            fs::create_dir_all(match kind {
                FileKind::Folder => &path,
                _ => path.parent().unwrap_or(folder),
            })?;
        }
        for (path, kind) in &all {
            let place = folder.join(path);
            match kind {
                FileKind::Link(target) if !place.is_dir() => {
                    symlink(relative(path, target), place)?
                }
                FileKind::Content(file) => match self.script(path, file, &all)? {
                    // The system's linker reads the paths in a script from its --sysroot.
                    Some(script) if linker == Linker::Zig => fs::write(place, script)?,
                    _ => {
                        fs::hard_link(file, &place).or_else(|_| fs::copy(file, &place).map(drop))?
                    }
                },
                _ => {}
            }
        }
        let tools = folder.join("xship");
        fs::create_dir(&tools)?;
        fs::write(
            tools.join("toolchain.cmake"),
            include_str!("toolchain.cmake"),
        )?;
        fs::write(tools.join("pkg-config"), include_str!("pkg-config.sh"))?;
        fs::set_permissions(tools.join("pkg-config"), fs::Permissions::from_mode(0o755))
    }

    /// If the file is a linker script, its text with each path led into the sysroot.
    fn script(
        &self,
        path: &str,
        file: &Utf8Path,
        all: &BTreeMap<String, FileKind>,
    ) -> io::Result<Option<String>> {
        let is_library = path.ends_with(".so") || path.ends_with(".a");
        if !is_library || file.metadata()?.len() > SCRIPT_LIMIT {
            return Ok(None);
        }
        let text = String::from_utf8(fs::read(file)?).unwrap_or_default();
        if text.contains('\0') || !xship_base::pattern!(r"(GROUP|INPUT)\s*\(").is_match(&text) {
            return Ok(None);
        }
        let folder = path.rsplit_once('/').unwrap_or_default().0;
        let word = xship_base::pattern!(r#"(?s)/\*.*?\*/|"?([^\s(),"]+)"?"#);
        let script = word.replace_all(&text, |found: &regex::Captures| {
            let name = found.get(1).map_or("", |name| name.as_str());
            let inside = match name.strip_prefix('/') {
                Some(_) => merged(name),
                None if all.contains_key(&format!("{folder}/{name}")) => format!("{folder}/{name}"),
                None => return found[0].to_owned(),
            };
            match self.root.join(inside).into_string() {
                path if path.contains([' ', '(', ')', ',']) => format!("\"{path}\""),
                path => path,
            }
        });
        Ok(Some(script.into_owned()))
    }
}

/// Where an absolute path lies from the root, with /lib and its like moved into /usr.
fn merged(path: &str) -> String {
    let path = path.trim_start_matches('/');
    match path.split('/').next() {
        Some(top) if MERGED_FOLDERS.contains(&top) => format!("usr/{path}"),
        _ => path.to_owned(),
    }
}

/// The way from a link to its target, where both are given from the root.
fn relative(link: &str, target: &str) -> String {
    let from: Vec<&str> = link.split('/').collect();
    let (from, to) = (&from[..from.len() - 1], target.split('/'));
    let shared = from
        .iter()
        .zip(to.clone())
        .take_while(|(a, b)| *a == b)
        .count();
    let up = from[shared..].iter().map(|_| "..");
    let way = up.chain(to.skip(shared)).collect::<Vec<_>>().join("/");
    if way.is_empty() { ".".to_owned() } else { way }
}

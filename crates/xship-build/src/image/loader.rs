//! Looks in an image for a program's loader and libraries, as ld.so(8) and musl would.

use std::collections::BTreeSet;

use xship_base::error::{Error, Result};
use xship_base::files::TEXT_LIMIT;
use xship_package::elf::{self, Elf};
use xship_package::model::Arch;

use super::tree::{Content, Shape, Tree};

/// musl's loader is also these libraries.
const WITHIN_MUSL: [&str; 7] = [
    "libc.",
    "libpthread.",
    "librt.",
    "libm.",
    "libdl.",
    "libutil.",
    "libxnet.",
];

pub struct Loader<'a> {
    pub tree: &'a Tree,
    pub arch: Arch,
    /// The image's LD_LIBRARY_PATH.
    pub library_path: &'a str,
}

struct Object<'a> {
    real: &'a str,
    elf: Elf,
    /// Its RPATH or RUNPATH.
    folders: Vec<String>,
}

impl Loader<'_> {
    /// Passes over what is no ELF program, or is not compiled yet.
    pub fn check(&self, path: &str) -> Result<()> {
        let Some(program) = self.open(path)? else {
            return Ok(());
        };
        if !program.elf.runs_on(self.arch) {
            return Err(Error::new(format!("{path} is built for another machine"))
                .help("check that the base's programs are for the platform that it names"));
        }
        let Some(interpreter) = program.elf.interpreter.clone() else {
            return Ok(());
        };
        let loader = self
            .open(&interpreter)?
            .filter(|loader| loader.elf.runs_on(self.arch));
        let loader = loader.ok_or_else(|| self.no_loader(path, &interpreter))?;
        let is_musl = interpreter.contains("ld-musl");
        let system = self.system_folders(&interpreter);
        let cache = self
            .tree
            .find("/etc/ld.so.cache")
            .map(|(_, node)| node.read(TEXT_LIMIT))
            .unwrap_or_default();
        let cached: Vec<&str> = cache
            .split(|&byte| byte == 0)
            .filter_map(|text| str::from_utf8(text).ok())
            .filter(|text| text.starts_with('/'))
            .collect();

        let inherited = if is_musl || program.elf.hands_down_run_path {
            program.folders.clone()
        } else {
            Vec::new()
        };
        let (mut queue, mut seen) = (vec![program], BTreeSet::new());
        while let Some(user) = queue.pop() {
            for (soname, versions) in &user.elf.needs {
                if is_musl && WITHIN_MUSL.iter().any(|start| soname.starts_with(start)) {
                    continue;
                }
                let folders = user
                    .folders
                    .iter()
                    .chain(&inherited)
                    .map(String::as_str)
                    .chain(self.library_path.split(':'));
                let within = |folder: &str| format!("{folder}/{soname}");
                let paths = (loader.elf.soname.as_ref() == Some(soname))
                    .then(|| interpreter.clone())
                    .into_iter()
                    .chain(soname.contains('/').then(|| soname.clone()))
                    .chain(folders.filter(|folder| !folder.is_empty()).map(within))
                    .chain(
                        cached
                            .iter()
                            .filter(|path| path.ends_with(&within("")))
                            .map(|path| path.to_string()),
                    )
                    .chain(system.iter().map(|folder| within(folder)));
                let library = paths
                    .filter_map(|path| self.open(&path).ok()?)
                    .find(|library| library.elf.runs_on(self.arch));
                let library = library.ok_or_else(|| {
                    Error::new(format!(
                        "{} needs {soname}, which is not where the image's loader looks",
                        user.real
                    ))
                    .help(format!(
                        "choose a `base` that has it, add its package to `packages` or `install`, \
                             or ship it in one of {}; no ldconfig runs in an image",
                        system.join(", ")
                    ))
                })?;
                let defines = &library.elf.defines;
                if let Some(version) = versions
                    .iter()
                    .find(|version| !is_musl && !defines.is_empty() && !defines.contains(version))
                {
                    return Err(Error::new(format!(
                        "{} needs {version}, which the image's {soname} is too old to have",
                        user.real
                    ))
                    .help("choose a newer `base`, or link for an older system with `glibc`"));
                }
                if seen.insert(library.real) {
                    queue.push(library);
                }
            }
        }
        Ok(())
    }

    /// What can be said of a program for glibc before it is compiled.
    pub fn expect_glibc(&self, program: &str) -> Result<()> {
        let is_loader = |path: &str| {
            ["/ld-linux", "/ld64.so."]
                .iter()
                .any(|name| path.contains(name))
        };
        if self.tree.paths().any(is_loader) {
            Ok(())
        } else {
            Err(self.no_loader(program, "of glibc"))
        }
    }

    fn no_loader(&self, program: &str, loader: &str) -> Error {
        let help = if loader.contains("musl") {
            "choose a `base` with musl, or add -Ctarget-feature=+crt-static to the \
                     target's rustflags"
                .to_owned()
        } else {
            format!(
                "choose a `base` with glibc, name a `distro`, or link statically: set target = \
                              \"musl\" under [arch.{}]",
                self.arch
            )
        };
        Error::new(format!(
            "{program} needs the loader {loader}, which is not in the image"
        ))
        .help(help)
    }

    fn system_folders(&self, interpreter: &str) -> Vec<String> {
        if let Some((_, name)) = interpreter.split_once("ld-musl-") {
            let listed = self.tree.text(&format!(
                "/etc/ld-musl-{}.path",
                name.trim_end_matches(".so.1")
            ));
            let listed = if listed.is_empty() {
                "/lib:/usr/local/lib:/usr/lib"
            } else {
                &listed
            };
            return listed
                .split([':', '\n'])
                .filter(|folder| !folder.is_empty())
                .map(str::to_owned)
                .collect();
        }
        // glibc's are built into the loader, each with a final slash. Debian's and Fedora's differ.
        let bytes = self
            .tree
            .find(interpreter)
            .map(|(_, node)| node.read(TEXT_LIMIT))
            .unwrap_or_default();
        let folder = regex::bytes::Regex::new(r"(?-u)((?:/[\w.+-]+)*/lib[\w./+-]*)/\x00")
            .expect("a fixed pattern");
        folder
            .captures_iter(&bytes)
            .map(|found| String::from_utf8_lossy(&found[1]).into_owned())
            .collect()
    }

    fn open(&self, path: &str) -> Result<Option<Object<'_>>> {
        let Some((real, node)) = self
            .tree
            .find(path)
            .filter(|(_, node)| node.read(4) == elf::MAGIC)
        else {
            return Ok(None);
        };
        let Shape::File(Content::Disk(file)) = &node.shape else {
            return Ok(None);
        };
        Ok(Elf::read(file)?.map(|elf| Object {
            real,
            folders: elf.library_folders(real),
            elf,
        }))
    }
}

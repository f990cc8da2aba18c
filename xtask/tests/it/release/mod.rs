//! Compiling and packaging, judged by dpkg, rpm, QEMU, systemd and the linters.

mod accidents;
mod accounts;
mod archives;
pub mod beacon;
mod cargo_config;
mod commit;
mod contents;
mod cross;
mod hooks;
mod incremental;
mod leaks;
mod libraries;
mod mistakes;
mod output;
mod pipelines;
mod provisioning;
pub mod root;
mod services;
mod systemd;
mod upgrades;
mod values;
mod versions;

use camino::Utf8PathBuf;
use serde_json::Value;

use crate::support::Folder;

/// xship's name for each architecture, then QEMU's, then the folder of its C library under /usr.
pub const ARCHES: [(&str, &str, &str); 5] = [
    ("amd64", "x86_64", ""),
    ("armhf", "arm", "arm-linux-gnueabihf"),
    ("arm64", "aarch64", "aarch64-linux-gnu"),
    ("ppc64le", "ppc64le", "powerpc64le-linux-gnu"),
    ("s390x", "s390x", "s390x-linux-gnu"),
];

/// The start of a command line that runs a program of `arch` under QEMU.
pub fn qemu(arch: &str) -> String {
    let (_, name, libraries) = ARCHES.iter().find(|(name, ..)| *name == arch).unwrap();
    format!("qemu-{name}-static -L /usr/{libraries}")
}

/// A workspace whose package `pkg` has the given keys and compiles nothing, for amd64 alone.
pub fn package(keys: &str) -> Folder {
    let folder = Folder::workspace();
    folder.write("data/file", "content\n");
    folder.repackage(keys);
    folder
}

impl Folder {
    /// Gives the package of [`package`] other keys.
    pub fn repackage(&self, keys: &str) -> &Self {
        self.config(&format!(
            "[release]\narches = [\"amd64\"]\nlinker = \"system\"\n\n[package.pkg]\n{keys}\n"
        ))
    }

    /// The paths in the deb of `pkg` that lie under a folder, from that folder.
    #[track_caller]
    pub fn shipped_under(&self, folder: &str) -> Vec<String> {
        let deb = self.release("--format deb").pkg("deb");
        let list = self
            .run(&format!("sh -c 'dpkg-deb --fsys-tarfile {deb} | tar -t'"))
            .ok();
        let top = format!(".{folder}/");
        let paths = list.lines().filter_map(|path| path.strip_prefix(&top));
        paths
            .filter(|path| !path.is_empty())
            .map(str::to_owned)
            .collect()
    }
}

pub const ONE_FILE: &str = "files = [{ src = 'data/file', dst = '/usr/share/pkg/file' }]";

/// What one run wrote.
pub struct Released {
    pub out: Utf8PathBuf,
    pub manifest: Value,
}

impl Released {
    pub fn artifacts(&self) -> &[Value] {
        self.manifest["artifacts"].as_array().unwrap()
    }

    #[track_caller]
    pub fn find(&self, package: &str, format: &str, arch: &str) -> Utf8PathBuf {
        let matches = |artifact: &&Value| {
            artifact["package"] == package
                && artifact["format"] == format
                && (artifact["arch"] == arch || artifact["arch"] == "all")
        };
        let found = self.artifacts().iter().find(matches).unwrap_or_else(|| {
            panic!("no {format} of {package} for {arch} in {:#}", self.manifest)
        });
        self.out.join(found["path"].as_str().unwrap())
    }

    /// `pkg` for amd64.
    #[track_caller]
    pub fn pkg(&self, format: &str) -> Utf8PathBuf {
        self.find("pkg", format, "amd64")
    }

    /// Demands that each artifact here has the bytes of its namesake in `other`.
    #[track_caller]
    pub fn assert_same_bytes(&self, other: &Self) {
        assert!(!self.artifacts().is_empty());
        for path in self
            .artifacts()
            .iter()
            .map(|artifact| artifact["path"].as_str().unwrap())
        {
            assert!(
                std::fs::read(self.out.join(path)).unwrap()
                    == std::fs::read(other.out.join(path)).unwrap(),
                "{path} differs"
            );
        }
    }
}

impl Folder {
    /// Runs `release` with the arguments, into a new folder.
    #[track_caller]
    pub fn release(&self, args: &str) -> Released {
        let out = (0..)
            .map(|number| self.join(&format!("dist/{number}")))
            .find(|path| !path.exists())
            .unwrap();
        Released {
            manifest: self
                .xship(&format!("release --json --out '{out}' {args}"))
                .json(),
            out,
        }
    }

    #[track_caller]
    pub fn deb_field(&self, deb: &Utf8PathBuf, field: &str) -> String {
        self.run(&format!("dpkg-deb --field {deb} {field}"))
            .ok()
            .trim()
            .to_owned()
    }

    #[track_caller]
    pub fn rpm_query(&self, rpm: &Utf8PathBuf, options: &str) -> String {
        self.run(&format!("rpm --query --package {rpm} {options}"))
            .ok()
    }
}

/// Bytes that compress to about a third, the same on every run.
pub fn noise(length: usize) -> Vec<u8> {
    let mut state = 1_u32;
    let next = |_| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        b'a' + (state >> 30) as u8
    };
    (0..length).map(next).collect()
}

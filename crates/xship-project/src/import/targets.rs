//! The Rust targets that paths such as `target/x86_64-unknown-linux-musl/release/NAME` ask for.

use std::collections::BTreeMap;

use xship_base::error::Error;
use xship_package::model::{Arch, Format, PackageName};

use super::assets::Content;
use super::draft::Draft;
use super::note::{Note, Severity};
use super::reader::Typed;
use super::value::Writer;
use crate::config::release::ArchSettings;
use crate::config::{Config, Text};

/// How the triples for ARMv6 start. Such a machine cannot run ARMv7, the default for armhf.
const ARMV6: &str = "arm-unknown-linux-";

#[derive(Default)]
pub struct Targets {
    /// Each program whose path names musl.
    musl: Vec<(PackageName, Format, Typed)>,
    /// A program whose path does not.
    glibc: Option<String>,
    armv6: Option<Typed>,
}

impl Targets {
    pub fn add(&mut self, draft: &Draft) {
        let Ok(package) = draft.name.text.parse::<PackageName>() else {
            return;
        };
        for asset in &draft.assets {
            let Content::Bin { name, triple, .. } = &asset.content else {
                continue;
            };
            let triple = triple.as_deref().unwrap_or_default();
            if triple.starts_with(ARMV6) && triple.ends_with("hf") {
                self.armv6 = Some(name.with(triple));
            }
            if triple.contains("-musl") {
                self.musl
                    .push((package.clone(), draft.format, name.clone()));
            } else {
                self.add_plain(&name.text);
            }
        }
    }

    pub fn add_plain(&mut self, program: &str) {
        self.glibc.get_or_insert_with(|| program.to_owned());
    }

    /// Writes the `[arch]` tables. An architecture has one target, so two C libraries are refused.
    pub fn write(self, config: &Config, out: &mut Writer) -> Vec<Note> {
        let musl = self.musl.first().filter(|_| self.glibc.is_none());
        for arch in Arch::ALL {
            let armv6 = self.armv6.clone().filter(|_| arch == Arch::Armhf);
            if let Some(target) = armv6.or(musl.map(|(.., name)| name.with("musl"))) {
                out.target(arch, target);
            }
        }
        let is_chosen = config.arch.values().any(|table| table.target.is_some());
        let Some(other) = self.glibc.filter(|_| !is_chosen) else {
            return Vec::new();
        };
        let note = |(package, format, name): (_, _, Typed)| {
            let message = format!(
                "this asks for musl, but {other} is also built for glibc, and an architecture has \
                 one target"
            );
            let help = "choose for both in build/release.toml: target = \"musl\" or \"gnu\" under \
                        [arch.amd64], and likewise for each other architecture";
            Note {
                package,
                format,
                severity: Severity::Refusal,
                error: Error::new(message).at(name.at).help(help),
            }
        };
        self.musl.into_iter().map(note).collect()
    }
}

/// Adds the imported targets to the config's `[arch]` tables. A target that it names itself stays.
pub fn merge(own: &mut BTreeMap<Text, ArchSettings>, imported: BTreeMap<Text, ArchSettings>) {
    for (key, settings) in imported {
        let arch = key.parse::<Arch>().ok();
        match own.iter_mut().find(|(key, _)| key.parse().ok() == arch) {
            Some((_, table)) => table.target = table.target.take().or(settings.target),
            None => drop(own.insert(key, settings)),
        }
    }
}

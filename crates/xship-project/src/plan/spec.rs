//! Puts together the specs of every package for one variant and architecture.

use std::collections::{BTreeMap, BTreeSet};

use xship_package::model::{Format, Identity, PackageArch, PackageName};

use super::artifact::{ArtifactSpec, Origin, PackageSpec};
use super::builds::{self, Assignment, Build};
use super::contents::Contents;
use super::member::{Member, Share};
use super::scope::{Planner, Scope};
use super::settings::Settings;
use super::subject::Subject;
use super::variants::VariantPlan;
use super::{describe, documents, layout, lifecycle, members, relations, renames, tarballs};
use crate::import::{Note, Severity};

/// The packages in each format.
pub type Asked = BTreeMap<Format, BTreeSet<String>>;

pub struct Context<'a> {
    pub planner: &'a Planner<'a>,
    pub settings: &'a Settings,
    pub variant: &'a VariantPlan,
    pub members: &'a [Member<'a>],
    pub selected: &'a BTreeSet<PackageName>,
    /// The packages that this run's images hold.
    pub in_images: BTreeSet<PackageName>,
    /// Whether `release.prepare` has yet to make some of the sources.
    pub pending: bool,
}

impl Context<'_> {
    /// Packages that `-p` leaves out are planned too: what they ship bears on the others.
    pub fn specs(&self, arch: PackageArch, builds: &mut Vec<Build>) -> Vec<PackageSpec> {
        let planner = self.planner;
        let assignment = arch
            .one()
            .map(|arch| builds::assign(planner, self.members, self.variant.name.on(arch), builds))
            .unwrap_or_default();
        let mut all = Vec::new();
        for &format in self.variant.formats.iter().filter(|it| **it != Format::Src) {
            let ids: Vec<Identity> = self
                .members
                .iter()
                .map(|member| self.identity(member, format, arch))
                .collect();
            let made = self
                .members
                .iter()
                .zip(&ids)
                .filter(|(member, _)| member.is_made(planner, format, arch))
                .filter(|(_, id)| format != Format::Oci || self.wants(id));
            let mut specs: Vec<PackageSpec> = made
                .flat_map(|(member, id)| self.spec(member, id, &ids, &assignment))
                .collect();
            renames::join_transitional_packages(&mut specs);
            layout::settle_among_siblings(planner, self.settings.name.as_deref(), &mut specs);
            for spec in specs.iter_mut().filter(|_| format == Format::Tar) {
                let member = self.members.iter().find(|it| it.name == spec.id.name);
                if let Some(member) = member.filter(|it| tarballs::is_flat(planner, it)) {
                    tarballs::flatten(planner, member, spec);
                }
            }
            all.extend(specs.into_iter().flat_map(split_programs));
        }
        layout::tell_programs_apart(&mut all);
        all
    }

    fn identity(&self, member: &Member, format: Format, arch: PackageArch) -> Identity {
        let mut id = member.identity(self.planner, format, arch);
        if format == Format::Tar && member.is_made(self.planner, format, arch) {
            let target = arch.one().map(|arch| &self.variant.targets[&arch]);
            id.tar = tarballs::names(self.planner, member, &id, target);
        }
        id
    }

    /// What this run was asked to make of the variant.
    pub fn asked(&self) -> Asked {
        let own = self.members.iter().filter(|it| it.share == Share::Own);
        let chosen = own.filter(|member| self.selected.contains(&member.name));
        let names: BTreeSet<String> = chosen.map(|member| member.name.to_string()).collect();
        let formats = self.variant.formats.iter();
        formats.map(|&format| (format, names.clone())).collect()
    }

    /// Whether this run makes the artifact.
    pub fn makes(&self, spec: &PackageSpec) -> bool {
        match &spec.stands_for {
            Some(heir) => self.selected.contains(heir) && spec.id.variant == self.variant.name,
            None => self.wants(&spec.id),
        }
    }

    /// An image needs all of its packages, whichever of them `-p` names.
    fn wants(&self, id: &Identity) -> bool {
        match id.format {
            Format::Oci => self.in_images.contains(&id.name),
            _ => self.selected.contains(&id.name) && id.variant == self.variant.name,
        }
    }

    /// The package, and then any transitional packages for it.
    fn spec(
        &self,
        member: &Member,
        id: &Identity,
        siblings: &[Identity],
        assignment: &Assignment,
    ) -> Vec<PackageSpec> {
        let mut scope = Scope::new(self.planner);
        if let Some(target) = id.arch.one().map(|arch| &self.variant.targets[&arch]) {
            scope = scope.with_target(target);
        }
        let subject = Subject {
            scope: scope.with_package(id, siblings),
            member,
            id,
            table: member.keys(id.format),
            lenient: self.pending || !self.wants(id),
            wanted: self.wants(id),
        };
        let mut contents = Contents::new(&subject);
        contents.add_binaries(assignment);
        let mut meta = describe::meta(&subject, &contents.programs());
        let mut lifecycle = Default::default();
        let mut control_files = BTreeMap::new();
        let mut unit_commands = Vec::new();
        if !matches!(id.format, Format::Bin | Format::Sbom) {
            contents.add_files();
            meta.relations = relations::read(&subject, self.members);
            lifecycle = lifecycle::read(
                &subject,
                &meta.relations,
                &mut contents,
                &mut control_files,
                &mut unit_commands,
            );
            // Such a note says better why the package is empty.
            let refused =
                |note: &Note| note.package == id.name && note.severity == Severity::Refusal;
            if contents.is_empty()
                && meta.relations.iter().next().is_none()
                && is_bare(member)
                && !self.planner.project.notes.iter().any(refused)
            {
                subject.error(members::nothing_to_ship(
                    member,
                    &self.planner.project.workspace,
                ));
            }
            documents::add(&subject, id, &mut meta, &mut contents);
            if id.format == Format::Tar && tarballs::is_flat(self.planner, member) {
                documents::add_readme(&subject, &mut contents);
            }
            documents::add_catalogues(&subject, &mut contents);
        }
        let compression = self.settings.compression;
        let source_links = std::mem::take(&mut contents.source_links);
        let entries = contents.finish();
        let has_binaries = entries
            .iter()
            .any(|entry| matches!(entry.content(), Some(Origin::Built { .. })));
        let is_managed = id.format.is_managed();
        let mut spec = PackageSpec {
            lifecycle,
            control_files,
            auto_depends: subject.table.auto_depends.unwrap_or(true),
            libraries: relations::libraries(&subject),
            debug_package: subject.table.debug_package == Some(true)
                && (is_managed || id.format == Format::Tar)
                && has_binaries,
            source_links,
            unit_commands,
            ..PackageSpec::plain(ArtifactSpec {
                id: id.clone(),
                path: id.file_name(),
                meta,
                compression: if is_managed {
                    compression
                } else {
                    compression.or_gzip()
                },
                entries,
            })
        };
        let transitional = renames::follow(&subject, self.members, &mut spec);
        [spec].into_iter().chain(transitional).collect()
    }
}

/// Whether the table gives no content in any format or architecture.
fn is_bare(member: &Member) -> bool {
    member.keys_in_each_format().all(|table| {
        let hooks = &table.hooks;
        table.bins.iter().flatten().next().is_none()
            && table.files.is_empty()
            && table.services.is_empty()
            && table.scripts.is_empty()
            && [
                &table.depends,
                &table.recommends,
                &table.provides,
                &table.restart_units,
                &table.translations,
            ]
            .iter()
            .all(|list| list.is_empty())
            && [
                &hooks.preinstall,
                &hooks.postinstall,
                &hooks.preremove,
                &hooks.postremove,
            ]
            .iter()
            .all(|hook| hook.is_none())
    })
}

/// In the `bin` format, each program is an artifact of its own.
fn split_programs(spec: PackageSpec) -> Vec<PackageSpec> {
    if spec.id.format != Format::Bin {
        return vec![spec];
    }
    let mut programs = BTreeMap::new();
    for entry in &spec.entries {
        if let Some(Origin::Built { bin, .. }) = entry.content() {
            let name: String = bin
                .chars()
                .map(|c| {
                    if c.is_ascii_alphanumeric() || c == '-' || c == '.' {
                        c
                    } else {
                        '_'
                    }
                })
                .collect();
            let (arch, variant) = (spec.id.arch, spec.id.variant.suffix());
            programs.insert(format!("bin/{arch}{variant}/{name}"), entry.clone());
        }
    }
    programs
        .into_iter()
        .map(|(path, entry)| {
            PackageSpec::plain(ArtifactSpec {
                path,
                entries: vec![entry],
                ..spec.artifact.clone()
            })
        })
        .collect()
}

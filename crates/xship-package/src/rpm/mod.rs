//! RPM packages and dnf repositories.

mod cpio;
mod dependencies;
mod describe;
mod header;
mod index;
mod installer;
mod libraries;
mod listed_relations;
mod listing;
mod members;
mod open;
mod read;
mod relations;
mod scripts;
mod signature;
mod tags;
mod version;
mod write;

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::io::{self, BufRead, Write};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::{Result, Source};
use xship_sign::Signer;

use crate::documents::{Document, Documents};
use crate::elf::Elf;
use crate::index::{Channel, Files, Heading, Listing, Offered, Stored};
use crate::installer::Installer;
use crate::manager::{
    Adjust, Layout, LibraryNeed, PackageManager, ScriptRules, SharedFiles, Siblings,
};
use crate::model::{
    Compression, Constraint, Entry, Format, Identity, InstallPath, Interpreter, Lifecycle, Meta,
    Mode, Op, PackageArch, PackageName, Relation, RelationKind, Script, Scriptlet, Slot, Version,
    VersionText,
};
use crate::package::Package;
use crate::payload::{Body, Store};
use crate::read::{Description, Visit};

pub struct Rpm;

impl PackageManager for Rpm {
    fn format(&self) -> Format {
        Format::Rpm
    }

    fn program(&self) -> &'static str {
        "rpm"
    }

    fn arch_name(&self, arch: PackageArch) -> &'static str {
        header::arch_name(arch)
    }

    fn file_stem(&self, id: &Identity) -> String {
        let version = version::text(&id.version).in_file_name;
        format!(
            "{}-{version}.{}",
            id.name_in_file(),
            header::arch_name(id.arch)
        )
    }

    fn version(&self, version: &Version) -> VersionText {
        version::text(version)
    }

    fn compare_versions(&self, a: &str, b: &str) -> Ordering {
        version::compare(a, b)
    }

    fn default_section(&self) -> &'static str {
        "Applications/System"
    }

    fn parse_relations(
        &self,
        text: &str,
        kind: RelationKind,
        adjust: Adjust,
    ) -> Result<Vec<Relation>> {
        relations::parse(text, kind, adjust)
    }

    fn spell_relation(&self, relation: &Relation) -> String {
        relations::spell(relation)
    }

    fn satisfies(&self, version: &str, constraint: &Constraint) -> bool {
        relations::satisfies(version, constraint)
    }

    fn replacing(&self) -> &'static [RelationKind] {
        &[RelationKind::Replaces]
    }

    fn follow_renames(
        &self,
        _: &Identity,
        meta: &mut Meta,
        release: &Siblings,
    ) -> Vec<(PackageName, Meta)> {
        relations::spare_living_siblings(&mut meta.relations, release.ids);
        Vec::new()
    }

    fn layout(&self) -> &'static Layout {
        &Layout {
            owns_folders: true,
            shared_files: SharedFiles::IfIdentical,
            replaces_folder_with_file: false,
            stock_accounts: &["lock", "wheel"],
            loader_folders: &[],
        }
    }

    fn library_place(&self, arch: PackageArch) -> (&'static str, Mode) {
        let folder = if arch.is_64_bit() {
            "/usr/lib64/"
        } else {
            "/usr/lib/"
        };
        (folder, Mode::EXECUTABLE)
    }

    fn compresses(&self, path: &InstallPath) -> bool {
        path.is_manual()
    }

    fn documents(&self, id: &Identity, _: &Meta, sources: &Documents) -> Vec<Document> {
        sources.license_files(id)
    }

    fn script_rules(&self) -> &'static ScriptRules {
        &scripts::RULES
    }

    fn admit_script(&self, _: &mut Script, _: bool, _: &Lifecycle) -> Result<()> {
        Ok(())
    }

    fn admit_other_file(
        &self,
        _: &Identity,
        _: &str,
        _: &str,
        _: &Arc<Source>,
    ) -> Result<Option<String>> {
        Ok(None)
    }

    fn scripts(
        &self,
        id: &Identity,
        lifecycle: &Lifecycle,
        entries: &[Entry<Arc<Body>>],
    ) -> BTreeMap<Slot, Scriptlet> {
        scripts::generate(id, lifecycle, entries)
    }

    fn installer(&self) -> &'static Installer {
        &installer::INSTALLER
    }

    fn interpreter_need(&self, interpreter: &Interpreter) -> Option<Relation> {
        scripts::interpreter_need(interpreter)
    }

    fn library_needs(&self, arch: PackageArch, need: &LibraryNeed) -> Option<Vec<Relation>> {
        libraries::needs(arch, need)
    }

    fn offer_libraries(&self, package: &mut Package, libraries: &[(&str, &Elf)]) {
        libraries::offer(package, libraries)
    }

    fn relate_scripts(&self, package: &mut Package, lifecycle: &Lifecycle) {
        // rpm 4.19 and later make a package whose files have these owners require them.
        for user in &lifecycle.users {
            for name in [
                format!("user({})", user.name),
                format!("group({})", user.group),
            ] {
                package
                    .meta
                    .relations
                    .add(RelationKind::Provides, Relation::named(name));
            }
        }
    }

    fn excuse_static_programs(&self, _: &Identity) -> Option<(String, String)> {
        None
    }

    fn debug_suffix(&self) -> &'static str {
        "-debuginfo"
    }

    fn finish_debug_package(
        &self,
        debug: &mut Package,
        _: &Identity,
        build_ids: &[&str],
    ) -> Result<()> {
        debug.meta.section = "Development/Debug".to_owned();
        for &build_id in build_ids {
            let provided = Relation::versioned("debuginfo(build-id)", Op::Equal, build_id);
            debug.meta.relations.add(RelationKind::Provides, provided);
        }
        Entry::add_ancestors(&mut debug.entries);
        debug.entries.retain(|entry| !entry.path.is_shared_folder());
        Ok(())
    }

    fn recognises(&self, start: &[u8]) -> bool {
        start.starts_with(open::MAGIC)
    }

    fn describe(&self, path: &Utf8Path) -> Result<Description> {
        read::description(path)
    }

    fn members(&self, path: &Utf8Path, visit: Visit) -> Result<()> {
        read::members(path, visit)
    }

    fn signs_packages(&self) -> bool {
        true
    }

    fn write(
        &self,
        package: &Package,
        compression: Compression,
        store: &Store,
        signer: Option<&Signer>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        write::write(package, compression, store, signer, out)
    }

    fn sign(
        &self,
        package: &mut dyn BufRead,
        signer: &Signer,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        signature::sign_again(package, signer, out)
    }

    fn signed_from(&self, path: &Utf8Path) -> Result<u64> {
        Ok(read::headers(path)?.get_package_segment_offsets().header)
    }

    fn read(&self, path: &Utf8Path, file: Stored, signer: Option<&Signer>) -> Result<Listing> {
        read::listing(path, file, signer)
    }

    fn contents_digest(&self, path: &Utf8Path) -> Result<String> {
        read::contents_digest(path)
    }

    fn index(
        &self,
        heading: &Heading,
        listings: &[Listing],
        signer: Option<&Signer>,
    ) -> Result<Files> {
        index::index(heading, listings, signer)
    }

    fn listed_needs(&self, listing: &Listing) -> Vec<Relation> {
        listed_relations::needs(listing)
    }

    fn listed_offers(&self, listing: &Listing) -> Vec<(String, Offered)> {
        listed_relations::offers(listing)
    }

    fn channels_folder(&self) -> &'static str {
        "rpm"
    }

    fn channel_folders(&self, channel: &str) -> [Utf8PathBuf; 2] {
        let base = Utf8Path::new(self.channels_folder()).join(channel);
        [base.clone(), base.join(index::FOLDER)]
    }

    fn client_files(&self, channel: &Channel) -> Vec<(String, String)> {
        index::client_files(channel)
    }
}

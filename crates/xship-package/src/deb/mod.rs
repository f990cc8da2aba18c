//! Debian packages and apt repositories.

pub mod apt;
mod documents;
mod index;
mod installer;
mod libraries;
mod listed_relations;
mod read;
mod relations;
mod scripts;
mod shlibs;
mod version;
mod write;

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::io::{self, BufRead, Write};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::{Result, Source};
use xship_sign::Signer;

pub use libraries::is_common_library;

use crate::documents::{Document, Documents};
use crate::elf::Elf;
use crate::index::{Channel, Files, Heading, Listing, Offered, Stored};
use crate::installer::Installer;
use crate::manager::{
    Adjust, Layout, LibraryNeed, PackageManager, ScriptRules, SharedFiles, Siblings,
};
use crate::model::{
    Arch, Compression, Constraint, Entry, Format, Identity, InstallPath, Interpreter, Lifecycle,
    Meta, Mode, PackageArch, PackageName, Relation, RelationKind, Script, Scriptlet, Slot, Version,
    VersionText,
};
use crate::package::Package;
use crate::payload::{Body, Store};
use crate::read::{Description, Visit};

pub struct Deb;

impl PackageManager for Deb {
    fn format(&self) -> Format {
        Format::Deb
    }

    fn program(&self) -> &'static str {
        "dpkg"
    }

    fn arch_name(&self, arch: PackageArch) -> &'static str {
        write::arch_name(arch)
    }

    fn file_stem(&self, id: &Identity) -> String {
        let version = version::text(&id.version).in_file_name;
        // Raspberry Pi OS calls ARMv6 armhf, as Debian does ARMv7.
        let arch = match id.arch.one() {
            Some(Arch::Armv6) => "armv6",
            _ => write::arch_name(id.arch),
        };
        format!("{}_{version}_{arch}", id.name_in_file())
    }

    fn version(&self, version: &Version) -> VersionText {
        version::text(version)
    }

    fn compare_versions(&self, a: &str, b: &str) -> Ordering {
        version::compare(a, b)
    }

    fn default_section(&self) -> &'static str {
        "utils"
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
        &[RelationKind::Replaces, RelationKind::Breaks]
    }

    fn follow_renames(
        &self,
        id: &Identity,
        meta: &mut Meta,
        release: &Siblings,
    ) -> Vec<(PackageName, Meta)> {
        relations::transitional(id, meta, release)
    }

    fn layout(&self) -> &'static Layout {
        &Layout {
            owns_folders: false,
            shared_files: SharedFiles::IfReplaced,
            replaces_folder_with_file: true,
            stock_accounts: &[
                "backup", "list", "news", "nogroup", "operator", "plugdev", "proxy", "shadow",
                "staff", "sudo", "www-data",
            ],
            loader_folders: &["/usr/local/lib"],
        }
    }

    fn library_place(&self, _: PackageArch) -> (&'static str, Mode) {
        ("/usr/lib/", Mode::FILE)
    }

    fn compresses(&self, path: &InstallPath) -> bool {
        documents::is_compressed(path)
    }

    fn documents(&self, id: &Identity, meta: &Meta, sources: &Documents) -> Vec<Document> {
        documents::all(id, meta, sources)
    }

    fn script_rules(&self) -> &'static ScriptRules {
        &scripts::RULES
    }

    fn admit_script(
        &self,
        script: &mut Script,
        has_options: bool,
        lifecycle: &Lifecycle,
    ) -> Result<()> {
        scripts::admit(script, has_options, lifecycle)
    }

    fn admit_other_file(
        &self,
        id: &Identity,
        name: &str,
        text: &str,
        source: &Arc<Source>,
    ) -> Result<Option<String>> {
        scripts::admit_other_file(id, name, text, source)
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

    fn library_needs(&self, _: PackageArch, need: &LibraryNeed) -> Option<Vec<Relation>> {
        libraries::packages_for(need)
    }

    fn offer_libraries(&self, package: &mut Package, libraries: &[(&str, &Elf)]) {
        libraries::offer(package, libraries)
    }

    fn relate_scripts(&self, package: &mut Package, _: &Lifecycle) {
        scripts::relate(package);
    }

    fn excuse_static_programs(&self, id: &Identity) -> Option<(String, String)> {
        let text = format!(
            "# Linked statically on purpose, to run whatever the system's C library.\n\
             {}: statically-linked-binary\n",
            id.name
        );
        Some((scripts::lintian_overrides(id), text))
    }

    fn debug_suffix(&self) -> &'static str {
        "-dbgsym"
    }

    fn finish_debug_package(
        &self,
        debug: &mut Package,
        parent: &Identity,
        build_ids: &[&str],
    ) -> Result<()> {
        debug.meta.section = "debug".to_owned();
        debug.meta.fields = vec![
            ("Auto-Built-Package", "debug-symbols".to_owned()),
            ("Build-Ids", build_ids.join(" ")),
        ];
        let path = format!("/usr/share/doc/{}", debug.id.name).parse()?;
        debug
            .entries
            .push(Entry::link(path, parent.name.to_string()));
        Entry::add_ancestors(&mut debug.entries);
        Ok(())
    }

    fn recognises(&self, start: &[u8]) -> bool {
        start.starts_with(read::MAGIC)
    }

    fn describe(&self, path: &Utf8Path) -> Result<Description> {
        read::description(path)
    }

    fn members(&self, path: &Utf8Path, visit: Visit) -> Result<()> {
        read::members(path, visit)
    }

    fn signs_packages(&self) -> bool {
        false
    }

    fn write(
        &self,
        package: &Package,
        compression: Compression,
        store: &Store,
        _: Option<&Signer>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        write::write(package, compression, store, out)
    }

    fn sign(&self, package: &mut dyn BufRead, _: &Signer, out: &mut dyn Write) -> io::Result<()> {
        io::copy(package, out).map(drop)
    }

    fn signed_from(&self, _: &Utf8Path) -> Result<u64> {
        Ok(0)
    }

    fn read(&self, path: &Utf8Path, file: Stored, _: Option<&Signer>) -> Result<Listing> {
        read::listing(path, file)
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
        "apt/dists"
    }

    fn channel_folders(&self, channel: &str) -> [Utf8PathBuf; 2] {
        [
            "apt".into(),
            Utf8Path::new(self.channels_folder()).join(channel),
        ]
    }

    fn client_files(&self, channel: &Channel) -> Vec<(String, String)> {
        index::client_files(channel)
    }
}

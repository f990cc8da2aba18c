//! All that differs between the formats that a package manager installs.
//!
//! No method has a default, so a new format must answer every question for itself.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, Write};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::{Result, Source};
use xship_sign::Signer;

use crate::documents::{Document, Documents};
use crate::elf::Elf;
use crate::index::{Channel, Files, Heading, Listing, Offered, Stored};
use crate::installer::Installer;
use crate::model::{
    Compression, Constraint, Entry, Format, Glibc, Identity, InstallPath, Interpreter, Lifecycle,
    Meta, Mode, PackageArch, PackageName, Relation, RelationKind, Script, Scriptlet, Slot, Version,
    VersionText,
};
use crate::package::Package;
use crate::payload::{Body, Store};
use crate::read::{Description, Visit};

pub trait PackageManager: Sync {
    // Names and versions.

    fn format(&self) -> Format;
    /// The program that installs it, for messages.
    fn program(&self) -> &'static str;
    fn arch_name(&self, arch: PackageArch) -> &'static str;
    /// The file's name without its extension.
    fn file_stem(&self, id: &Identity) -> String;
    fn version(&self, version: &Version) -> VersionText;
    fn compare_versions(&self, a: &str, b: &str) -> Ordering;
    /// The section or group of a package that names none.
    fn default_section(&self) -> &'static str;

    // Relations.

    /// `adjust` sees each constraint before it is held to the format's rules.
    fn parse_relations(
        &self,
        text: &str,
        kind: RelationKind,
        adjust: Adjust,
    ) -> Result<Vec<Relation>>;
    fn spell_relation(&self, relation: &Relation) -> String;
    /// Whether a package of the right name meets the constraint at this full version.
    fn satisfies(&self, version: &str, constraint: &Constraint) -> bool;
    /// The relations that an entry of the key `replaces` stands for.
    fn replacing(&self) -> &'static [RelationKind];
    /// Makes `replaces` follow a rename, and spare a package that lives on. Returns the name and
    /// the fields of each further, empty package that this takes.
    fn follow_renames(
        &self,
        id: &Identity,
        meta: &mut Meta,
        release: &Siblings,
    ) -> Vec<(PackageName, Meta)>;

    // Layout.

    fn layout(&self) -> &'static Layout;
    /// The folder that a shared library goes to, and its mode.
    fn library_place(&self, arch: PackageArch) -> (&'static str, Mode);
    /// Whether policy wants a file at this path compressed.
    fn compresses(&self, path: &InstallPath) -> bool;
    /// The files that policy asks every package to carry.
    fn documents(&self, id: &Identity, meta: &Meta, sources: &Documents) -> Vec<Document>;

    // Scripts.

    fn script_rules(&self) -> &'static ScriptRules;
    /// Checks a user's own script. `has_options` says that it names an interpreter or flags.
    fn admit_script(
        &self,
        script: &mut Script,
        has_options: bool,
        lifecycle: &Lifecycle,
    ) -> Result<()>;
    /// Checks one of [`ScriptRules::other_files`]. Returns its path, if it is installed as a file.
    fn admit_other_file(
        &self,
        id: &Identity,
        name: &str,
        text: &str,
        source: &Arc<Source>,
    ) -> Result<Option<String>>;
    fn scripts(
        &self,
        id: &Identity,
        lifecycle: &Lifecycle,
        entries: &[Entry<Arc<Body>>],
    ) -> BTreeMap<Slot, Scriptlet>;

    /// How a rehearsal installs and removes the format's packages.
    fn installer(&self) -> &'static Installer;

    // Automatic dependencies.

    /// What brings a script's interpreter, where that is known.
    fn interpreter_need(&self, interpreter: &Interpreter) -> Option<Relation>;
    /// What brings a library that the release does not ship. `None` if that is not known.
    fn library_needs(&self, arch: PackageArch, need: &LibraryNeed) -> Option<Vec<Relation>>;
    /// Lets others depend on the package's libraries, which lie where the loader looks.
    fn offer_libraries(&self, package: &mut Package, libraries: &[(&str, &Elf)]);
    /// Adds what the package's scripts and users call for.
    fn relate_scripts(&self, package: &mut Package, lifecycle: &Lifecycle);
    /// The path and text of a file that tells the linter that static programs are meant.
    fn excuse_static_programs(&self, id: &Identity) -> Option<(String, String)>;

    // Debug packages.

    fn debug_suffix(&self) -> &'static str;
    /// Completes a package that so far holds only the symbols of `parent`'s programs.
    fn finish_debug_package(
        &self,
        debug: &mut Package,
        parent: &Identity,
        build_ids: &[&str],
    ) -> Result<()>;

    // Reading a package, whoever made it.

    /// Whether a file that starts with these bytes, of which 64 are enough, is of this format.
    fn recognises(&self, start: &[u8]) -> bool;
    /// What the package says of itself. Its files are not read.
    fn describe(&self, path: &Utf8Path) -> Result<Description>;
    /// Streams the package's files. Damage may show only after the last one has been visited.
    fn members(&self, path: &Utf8Path, visit: Visit) -> Result<()>;

    // Files and repositories.

    /// Whether each package bears a signature of its own.
    fn signs_packages(&self) -> bool;
    fn write(
        &self,
        package: &Package,
        compression: Compression,
        store: &Store,
        signer: Option<&Signer>,
        out: &mut dyn Write,
    ) -> io::Result<()>;
    /// Copies a package of ours, into the bytes that it would have if it had been written signed.
    fn sign(
        &self,
        package: &mut dyn BufRead,
        signer: &Signer,
        out: &mut dyn Write,
    ) -> io::Result<()>;
    /// Where the bytes begin that signing leaves as they are.
    fn signed_from(&self, path: &Utf8Path) -> Result<u64>;
    /// What an index says of a package. With a signer, refuses one that clients would not trust.
    fn read(&self, path: &Utf8Path, file: Stored, signer: Option<&Signer>) -> Result<Listing>;
    /// A digest of what a package holds, which a rebuild at a later commit does not change.
    fn contents_digest(&self, path: &Utf8Path) -> Result<String>;
    fn index(
        &self,
        heading: &Heading,
        listings: &[Listing],
        signer: Option<&Signer>,
    ) -> Result<Files>;
    /// What a listed package cannot be installed without.
    fn listed_needs(&self, listing: &Listing) -> Vec<Relation>;
    /// The names by which other packages can depend on a listed one.
    fn listed_offers(&self, listing: &Listing) -> Vec<(String, Offered)>;
    /// The folder of a repository that has one folder for each channel.
    fn channels_folder(&self) -> &'static str;
    /// The folder that clients are pointed at, where packages' paths start, and that of the index.
    fn channel_folders(&self, channel: &str) -> [Utf8PathBuf; 2];
    /// The name and text of each file that sets a client up.
    fn client_files(&self, channel: &Channel) -> Vec<(String, String)>;
}

impl PartialEq for dyn PackageManager {
    fn eq(&self, other: &Self) -> bool {
        self.format() == other.format()
    }
}

pub type Adjust<'a> = &'a mut dyn FnMut(&mut Constraint) -> Result<()>;

/// What a format and its systems do with files and folders.
pub struct Layout {
    /// Whether a package owns, and so sets the permissions of, each folder that it lists.
    pub owns_folders: bool,
    pub shared_files: SharedFiles,
    /// Whether an upgrade can put a file where a folder was.
    pub replaces_folder_with_file: bool,
    /// The accounts that every system has, besides those that all formats' systems share.
    pub stock_accounts: &'static [&'static str],
    /// The folders that the loader searches, besides /lib and /usr/lib.
    pub loader_folders: &'static [&'static str],
}

/// When two installed packages may have one path.
#[derive(PartialEq)]
pub enum SharedFiles {
    /// One says that it replaces the other. It must say so even to take a file over in an upgrade.
    IfReplaced,
    IfIdentical,
}

pub struct ScriptRules {
    /// Each script's name and moment, in the order in which they first run.
    pub slots: &'static [(&'static str, Slot)],
    /// The files that may lie beside the scripts.
    pub other_files: &'static [&'static str],
    /// Whether /bin/sh is bash on the format's systems.
    pub sh_is_bash: bool,
}

impl ScriptRules {
    /// Empty if the format has no such script.
    pub fn name(&self, slot: Slot) -> &'static str {
        self.slots
            .iter()
            .find(|(_, own)| *own == slot)
            .map_or("", |(name, _)| name)
    }
}

/// The other packages of a release.
pub struct Siblings<'a> {
    pub ids: &'a [Identity],
    /// The names that they provide.
    pub provided: Vec<String>,
}

/// A shared library that a package's programs load.
pub struct LibraryNeed<'a> {
    pub soname: &'a str,
    /// The symbol versions that they want of it.
    pub versions: &'a BTreeSet<&'a str>,
    /// The newest glibc that any of them needs.
    pub glibc: Option<Glibc>,
    pub supplier: Supplier<'a>,
}

/// What the build's distro says of a library.
pub enum Supplier<'a> {
    NoDistro,
    /// None of its locked packages has the library.
    Missing,
    /// The terms of the package that has it, and the symbols that the programs import.
    Package(&'a LibraryTerms, &'a BTreeSet<&'a str>),
}

/// The control files of the distro's package that holds a library. One that it lacks is empty.
pub struct LibraryTerms {
    pub package: String,
    pub symbols: String,
    pub shlibs: String,
}

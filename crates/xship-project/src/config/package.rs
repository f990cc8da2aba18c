//! The `[package.NAME]` tables.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;
use xship_package::model::Format;

pub use super::entries::{Bin, File, Hooks, OwnScript, Service, User};

use super::{Scalar, Short, Text};

/// Defines a type for each table, with the shared keys and its own. `flatten` would lose their
/// spans.
///
/// Each table also gets a type of only its own keys, and `split`. [`Package::for_format`] takes
/// those apart in full, so a key that nothing reads does not compile.
macro_rules! tables {
    (shared $shared:tt $($(#[$about:meta])* $table:ident / $keys:ident $own:tt)*) => {
        tables!(@shared $shared);
        $(tables!(@table $(#[$about])* $table / $keys $shared $own);)*
    };
    (@shared { $($(#[$doc:meta])* $key:ident: $kind:ty,)* }) => {
        /// The keys that a package and each of its formats' tables may have.
        #[derive(Clone, Debug, Default)]
        pub struct SharedKeys { $(pub $key: $kind,)* }

        impl Fold for SharedKeys {
            fn fold(&mut self, own: Self) {
                $(self.$key.fold(own.$key);)*
            }
        }
    };
    (@table $(#[$about:meta])* $table:ident / $keys:ident
        { $($(#[$doc:meta])* $key:ident: $kind:ty,)* }
        { $($(#[$own_doc:meta])* $own_key:ident: $own_kind:ty,)* }
    ) => {
        $(#[$about])*
        #[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
        pub struct $table {
            $($(#[$doc])* pub $key: $kind,)*
            $($(#[$own_doc])* pub $own_key: $own_kind,)*
        }

        #[allow(dead_code, reason = "a key may be named only to be passed over")]
        struct $keys { $($own_key: $own_kind,)* }

        impl $table {
            fn split(self) -> (SharedKeys, $keys) {
                (SharedKeys { $($key: self.$key,)* }, $keys { $($own_key: self.$own_key,)* })
            }
        }
    };
}

tables! {
    shared {
        /// One line. Default: the first sentence of the crate's description.
        summary: Option<Text>,
        /// Default: the crate's description.
        description: Option<Text>,
        /// A file that holds the description.
        description_file: Option<Text>,
        /// Overrides `release.maintainer`.
        maintainer: Option<Text>,
        /// An SPDX expression. Default: the crate's.
        license: Option<Text>,
        /// Default: the crate's, else the licence files beside the crate or at the workspace's
        /// root.
        license_file: Option<Text>,
        /// The copyright notice, as `2026 Example Ltd`. Default: the commit's year and the crate's
        /// authors.
        copyright: Option<Text>,
        /// Default: the crate's homepage or repository.
        homepage: Option<Text>,
        /// A Markdown changelog. Default: CHANGELOG.md or a like name, beside the crate, at the
        /// workspace's root or in docs/.
        changelog: Option<Text>,
        /// A version of its own, which `--version`, `--snapshot` and `bump` leave alone.
        version: Option<Text>,
        /// Overrides `release.revision`.
        revision: Option<Scalar>,
        /// A number that outranks the version.
        epoch: Option<Scalar>,
        /// A subset of the release's, or `["all"]` for one architecture-independent package.
        arches: Option<Vec<Text>>,
        /// Whether to make -dbgsym and -debuginfo packages, and a -debug tarball. Default: false.
        debug_package: Option<bool>,
        /// Whether to add what the binaries and scripts need to the dependencies. Default: true.
        auto_depends: Option<bool>,
        /// The package that holds a shared library, by soname. An empty string asks for none.
        libraries: BTreeMap<Text, Text>,
        /// Packages that it needs, as `name`, `name >= 1.2` or `one | other`.
        depends: Vec<Text>,
        /// Packages that are installed with it by default.
        recommends: Vec<Text>,
        /// Packages that go well with it.
        suggests: Vec<Text>,
        /// Packages that it goes well with.
        enhances: Vec<Text>,
        /// Packages that cannot be installed beside it.
        conflicts: Vec<Text>,
        /// Other names that it answers to.
        provides: Vec<Text>,
        /// Packages that it takes over from: Replaces and Breaks in a deb, Obsoletes in an rpm.
        replaces: Vec<Text>,
        /// System users to create.
        users: Vec<Short<User>>,
        /// systemd units to install and look after.
        services: Vec<Short<Service>>,
        /// Other packages' units, to restart if they are running.
        restart_units: Vec<Text>,
        /// Scripts for both formats.
        hooks: Hooks,
        /// Files, trees, folders and links.
        #[schemars(with = "Vec<File>")]
        files: Vec<Spanned<File>>,
        /// Domains whose catalogues to install under /usr/share/locale.
        translations: Vec<Text>,
    }

    /// One package, in every format and architecture.
    Package / PackageKeys {
        /// Binaries to build. Default: those of `crate`, or of the crate that has the package's
        /// name.
        bins: Option<Vec<Short<Bin>>>,
        /// The crate that describes it. Default: the first binary's, else the one with the
        /// package's name.
        #[serde(rename = "crate")]
        krate: Option<Text>,
        /// A subset of the release's.
        formats: Option<Vec<Text>>,
        /// Cargo features to turn on.
        features: Vec<Text>,
        /// Default: true.
        default_features: Option<bool>,
        /// The Cargo profile. Default: release.
        profile: Option<Text>,
        /// Whether to strip the binaries. Default: true.
        strip: Option<bool>,
        /// Commands that `rehearse` runs after each install and upgrade, each a program and its
        /// arguments.
        smoke: Vec<Vec<Text>>,
        /// Whether programs carry the list of their crates, as cargo-auditable writes it. Default:
        /// true.
        auditable: Option<bool>,
        /// The tarball's name and layout.
        tar: TarTable,
        /// For the deb alone: lists add, and other keys override.
        deb: Option<Box<DebTable>>,
        /// For the rpm alone: lists add, and other keys override.
        rpm: Option<Box<RpmTable>>,
    }

    /// The keys for the deb alone.
    DebTable / DebKeys {
        /// Further binaries, or other places for the package's.
        bins: Option<Vec<Short<Bin>>>,
        /// Default: utils.
        section: Option<Text>,
        /// Default: optional.
        priority: Option<Text>,
        /// Packages that must be ready before it is unpacked.
        pre_depends: Vec<Text>,
        /// Packages that it stops from working.
        breaks: Vec<Text>,
        /// Packages whose files it may overwrite: Replaces with no Breaks.
        overwrites: Vec<Text>,
        /// How many of the licence file's first lines to leave out of the copyright file.
        license_skip_lines: Option<u32>,
        /// The format's own scripts, by the names that they have under debs/ or rpms/.
        scripts: BTreeMap<Text, Short<OwnScript>>,
    }

    /// The keys for the rpm alone.
    RpmTable / RpmKeys {
        /// Further binaries, or other places for the package's.
        bins: Option<Vec<Short<Bin>>>,
        /// Default: Applications/System.
        group: Option<Text>,
        /// The package's name with the capitals and `_` that an rpm may keep.
        name: Option<Text>,
        /// Default: the maintainer's name.
        vendor: Option<Text>,
        /// Packages that it is installed with by default.
        supplements: Vec<Text>,
        /// The format's own scripts, by the names that they have under debs/ or rpms/.
        scripts: BTreeMap<Text, Short<OwnScript>>,
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TarTable {
    /// The file's name without `.tar.gz`, and its top folder. Default: NAME-VERSION-linux-ARCH, and
    /// -VARIANT for a variant.
    pub name: Option<Text>,
    /// `tree` (the default) has files where packages install them. `flat` has the programs, the
    /// licence and the README directly under the top folder.
    pub layout: Option<Text>,
}

/// A package's table with one format's folded in.
#[derive(Clone, Debug, Default)]
pub struct Merged {
    shared: SharedKeys,
    pub bins: Option<Vec<Short<Bin>>>,
    pub scripts: BTreeMap<Text, Short<OwnScript>>,
    /// Debian's section, or rpm's group.
    pub section: Option<Text>,
    pub priority: Option<Text>,
    pub pre_depends: Vec<Text>,
    pub breaks: Vec<Text>,
    pub overwrites: Vec<Text>,
    pub license_skip_lines: Option<u32>,
    pub name: Option<Text>,
    pub vendor: Option<Text>,
    pub supplements: Vec<Text>,
}

impl std::ops::Deref for Merged {
    type Target = SharedKeys;

    fn deref(&self) -> &SharedKeys {
        &self.shared
    }
}

impl Package {
    pub fn for_format(&self, format: Format) -> Merged {
        let (mut shared, keys) = self.clone().split();
        // The keys that are passed over are the same for every format, and are read from `self`.
        let PackageKeys {
            mut bins,
            deb,
            rpm,
            krate: _,
            formats: _,
            features: _,
            default_features: _,
            profile: _,
            strip: _,
            smoke: _,
            auditable: _,
            tar: _,
        } = keys;
        let own = match format {
            Format::Deb => deb.map(|table| table.merged()),
            Format::Rpm => rpm.map(|table| table.merged()),
            _ => None,
        };
        let own = own.unwrap_or_default();
        if own.description.is_some() || own.description_file.is_some() {
            (shared.description, shared.description_file) = (None, None);
        }
        shared.fold(own.shared);
        if let Some(more) = own.bins {
            bins.get_or_insert_default().extend(more);
        }
        Merged {
            shared,
            bins,
            ..own
        }
    }
}

impl DebTable {
    fn merged(self) -> Merged {
        let (shared, keys) = self.split();
        let DebKeys {
            bins,
            scripts,
            section,
            priority,
            pre_depends,
            breaks,
            overwrites,
            license_skip_lines,
        } = keys;
        Merged {
            shared,
            bins,
            scripts,
            section,
            priority,
            pre_depends,
            breaks,
            overwrites,
            license_skip_lines,
            ..Merged::default()
        }
    }
}

impl RpmTable {
    fn merged(self) -> Merged {
        let (shared, keys) = self.split();
        let RpmKeys {
            bins,
            scripts,
            group,
            name,
            vendor,
            supplements,
        } = keys;
        Merged {
            shared,
            bins,
            scripts,
            section: group,
            name,
            vendor,
            supplements,
            ..Merged::default()
        }
    }
}

/// How a format's value joins the package's: lists add, and other values override.
trait Fold {
    fn fold(&mut self, own: Self);
}

impl<T> Fold for Option<T> {
    fn fold(&mut self, own: Self) {
        *self = own.or(self.take());
    }
}

impl<T> Fold for Vec<T> {
    fn fold(&mut self, own: Self) {
        self.extend(own);
    }
}

impl<T> Fold for BTreeMap<Text, T> {
    fn fold(&mut self, own: Self) {
        self.extend(own);
    }
}

impl Fold for Hooks {
    fn fold(&mut self, own: Self) {
        let Self {
            preinstall,
            postinstall,
            preremove,
            postremove,
        } = own;
        self.preinstall.fold(preinstall);
        self.postinstall.fold(postinstall);
        self.preremove.fold(preremove);
        self.postremove.fold(postremove);
    }
}

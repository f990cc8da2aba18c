//! The layer that holds a distro's packages, with the record that scanners read.

use std::collections::{BTreeMap, BTreeSet};

use xship_base::error::{Error, Result};
use xship_package::apt::{self, Stanza};
use xship_package::model::{Access, Arch, Entry, InstallPath, Kind, Relation, Role};
use xship_project::config::distro_lock::{Selection, System};
use xship_project::plan::Origin;

use super::accounts::Accounts;
use super::overlay::Overlay;
use super::scripts;
use super::tree::Tree;
use crate::distro::{Distros, File, FileKind, MERGED_FOLDERS, PackageSet, Unpacked};

const STATUS: &str = "/var/lib/dpkg/status";

/// What one image can take from its distro.
pub struct Supply {
    system: System,
    /// What `install` names, with all that it needs.
    named: PackageSet,
    /// Where the programs' libraries come from.
    libraries: PackageSet,
    /// The version of each package that the base records.
    in_base: BTreeMap<String, String>,
    /// The names of the base's libraries.
    base_libraries: BTreeSet<String>,
}

impl Supply {
    pub fn load(
        distros: &Distros,
        distro: &str,
        arch: Arch,
        image: &str,
        base: &Tree,
    ) -> Result<Self> {
        let is_record = |path: &&str| {
            let rest = path.strip_prefix(STATUS);
            rest.is_some_and(|it| it.is_empty() || it.starts_with(".d/") && !it.ends_with("sums"))
        };
        let mut in_base = BTreeMap::new();
        for text in base.paths().filter(is_record).map(|path| base.text(path)) {
            for record in Stanza::all(&text) {
                let status = record.get("Status");
                if status.is_empty() || status.ends_with(" installed") {
                    in_base.insert(record.get("Package").into(), record.get("Version").into());
                }
            }
        }
        let usage = Selection::image_use(image);
        let asked = distros.selection(distro, arch)?.asked.get(&usage);
        for text in asked.into_iter().flatten() {
            check_base(&in_base, "`install`", &apt::parse_request(text)?)?;
        }
        let libraries = base.paths().filter(|path| path.contains(".so"));
        let libraries = libraries.filter_map(|path| path.parse::<InstallPath>().ok());
        let libraries = libraries.filter(InstallPath::is_in_loader_path);
        Ok(Self {
            system: distros.system(distro)?,
            named: distros.packages(distro, arch, &usage)?,
            libraries: distros.packages(distro, arch, Selection::BUILD)?,
            in_base,
            base_libraries: libraries.map(|path| path.name().to_owned()).collect(),
        })
    }

    /// The packages for programs that load `sonames`, and those of `install`, less the base's.
    pub fn choose(&self, sonames: &BTreeSet<String>) -> Result<Vec<&Unpacked>> {
        // A base of another kind has no record, but its libraries must not be replaced either.
        let is_in_base = |package: &Unpacked| {
            let mut libraries = package.libraries.iter();
            self.in_base.contains_key(&package.name)
                || libraries.any(|name| self.base_libraries.contains(name))
        };
        let loaded = self
            .libraries
            .closure(sonames.iter().map(|it| &**it), is_in_base);
        let all = self.named.iter().filter(|it| !is_in_base(it)).chain(loaded);
        let all: BTreeMap<_, _> = all.map(|it| (&it.name, it)).collect();
        for package in all.values().filter(|_| !self.in_base.is_empty()) {
            for relation in Stanza(&package.text("control")?).depends()? {
                check_base(&self.in_base, &package.name, &relation)?;
            }
        }
        Ok(all.into_values().collect())
    }

    pub fn install(
        &self,
        packages: &[&Unpacked],
        overlay: &mut Overlay,
        accounts: &Accounts,
    ) -> Result<()> {
        for name in MERGED_FOLDERS {
            if overlay.tree.at(&format!("/{name}")).is_none() {
                let folder = Entry::folder(format!("/usr/{name}").parse()?);
                overlay.install(folder, accounts)?;
                let link = Entry::link(format!("/{name}").parse()?, format!("usr/{name}"));
                overlay.install(link, accounts)?;
            }
        }
        for package in packages {
            for file in package.files()? {
                overlay.install(entry(file, accounts)?, accounts)?;
            }
            let control = package.text("control")?;
            let record = format!("{}\nStatus: install ok installed\n", control.trim());
            overlay.write(&format!("{STATUS}.d/{}", package.name), record)?;
        }
        scripts::stand_in(packages, overlay, accounts)?;
        self.describe_system(overlay)
    }

    /// A scanner looks a package up only if it knows the distribution.
    fn describe_system(&self, overlay: &mut Overlay) -> Result<()> {
        let System {
            id,
            version,
            codename,
        } = &self.system;
        if id.is_empty() || overlay.tree.find("/etc/os-release").is_some() {
            return Ok(());
        }
        let text = format!(
            "NAME=\"{id}\"\nID={id}\nVERSION_ID=\"{version}\"\nVERSION_CODENAME={codename}\n"
        );
        overlay.write("/etc/os-release", text)?;
        match id.as_str() {
            "debian" if !version.is_empty() => {
                overlay.write("/etc/debian_version", format!("{version}\n"))
            }
            "ubuntu" => {
                let text = format!("DISTRIB_ID=Ubuntu\nDISTRIB_RELEASE={version}\n");
                overlay.write("/etc/lsb-release", text)
            }
            _ => Ok(()),
        }
    }
}

/// The base's packages are never replaced, so each must be a version that will do.
fn check_base(in_base: &BTreeMap<String, String>, user: &str, relation: &Relation) -> Result<()> {
    if let [wanted] = &relation.0[..]
        && let Some(version) = in_base.get(&wanted.name)
        && !apt::satisfies(version, wanted)
    {
        let needed = apt::spell(relation);
        return Err(Error::new(format!(
            "{user} needs {needed}, but the base has version {version}"
        ))
        .help("use a `base` and a `distro` of the same release, and update both"));
    }
    Ok(())
}

fn entry(file: File, accounts: &Accounts) -> Result<Entry<Origin>> {
    let kind = match file.kind {
        FileKind::Folder => Kind::Folder,
        FileKind::Link(target) => Kind::Link(target),
        FileKind::Content(path) => {
            let inspect_elf = false;
            Kind::File(
                Origin::Disk {
                    path: path.into(),
                    inspect_elf,
                    body: None,
                },
                Role::Plain,
            )
        }
    };
    let owner = accounts.users.id(&file.owner).ok();
    let group = accounts.groups.id(&file.group).ok();
    // A file whose account the image lacks goes to root, and must not then lend root's rights.
    let lost = owner.map_or(0o4000, |_| 0) | group.map_or(0o2000, |_| 0);
    let mut access = Access::root(format!("{:04o}", file.mode & !lost).parse()?);
    if owner.is_some_and(|id| id != 0) {
        access.owner = file.owner.parse()?;
    }
    if group.is_some_and(|id| id != 0) {
        access.group = file.group.parse()?;
    }
    let path = file.path.parse()?;
    Ok(Entry { path, kind, access })
}

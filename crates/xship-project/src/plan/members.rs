//! Which packages there are, which crates they come from, and their versions.

use std::collections::BTreeSet;

use cargo_metadata::Package as Crate;
use xship_base::error::{Error, Result, closest};
use xship_base::version::parse_semver;
use xship_package::model::{Format, Identity, PackageArch, PackageName, Version};

use super::binaries::{self, Binary};
use super::scope::{Planner, Scope};
use super::settings::Settings;
use crate::config::package::Package;
use crate::config::{Scalar, Text};
use crate::project::Project;
use crate::workspace::{self, Workspace};

/// A package before any architecture or format is chosen.
pub struct Member<'a> {
    pub name: PackageName,
    /// Its `[package.NAME]` key, unless it comes from Cargo's metadata alone.
    pub key: Option<&'a Text>,
    pub table: Package,
    /// The crate that describes it.
    pub krate: Option<&'a Crate>,
    pub version: semver::Version,
}

impl<'a> Member<'a> {
    pub fn all(planner: &'a Planner<'a>, settings: &Settings) -> Vec<Self> {
        let Project {
            workspace, config, ..
        } = planner.project;
        let scope = Scope::new(planner);
        let mut members: Vec<Self> = Vec::new();
        let mut add = |name: &str, key: Option<&'a Text>, table: Package| {
            let place = |error: Error| key.map_or(error.clone(), |key| error.at(config.at(key)));
            let Some(name) = planner.record(name.parse::<PackageName>().map_err(place)) else {
                return;
            };
            if members.iter().any(|member| member.name == name) {
                return planner.error(place(
                    Error::new(format!("two packages would be named {name}"))
                        .help("give each a [package.NAME] table of its own"),
                ));
            }
            let named = table
                .krate
                .as_ref()
                .and_then(|text| binaries::find_crate(&scope, text));
            let mut member = Self {
                krate: named.or(namesake(workspace, &name)),
                name,
                key,
                table,
                version: semver::Version::new(0, 0, 0),
            };
            let first = member
                .binaries(planner, Format::Bin)
                .first()
                .map(|binary| binary.krate);
            member.krate = named.or(first).or(member.krate);
            let own = member
                .table
                .version
                .as_ref()
                .and_then(|text| member.scope(planner).parse(text, parse_semver));
            let inherited = member
                .krate
                .or(workspace.products().next())
                .map(|krate| krate.version.clone());
            member.version = own
                .or(settings.version.clone())
                .or(inherited)
                .unwrap_or(member.version);
            members.push(member);
        };
        for (key, table) in &config.package {
            add(key, Some(key), table.clone());
        }
        if config.package.is_empty() {
            for krate in workspace.programs() {
                add(&krate.name, None, Package::default());
            }
        }
        members
    }

    /// The names that are known before the package's version is.
    fn scope<'p>(&self, planner: &'p Planner<'p>) -> Scope<'p> {
        let scope = Scope::new(planner).with("name", &self.name);
        match self.krate {
            Some(krate) => scope.with("crate.version", &krate.version),
            None => scope,
        }
    }

    /// Places an error at the package's table.
    pub fn place(&self, planner: &Planner, error: Error) -> Error {
        match self.key {
            Some(key) => error.at(planner.project.config.at(key)),
            None => error,
        }
    }

    pub fn binaries(&self, planner: &'a Planner<'a>, format: Format) -> Vec<Binary<'a>> {
        binaries::of(self, planner, format)
    }

    /// Whether the package is made in a format and for an architecture, if the release is.
    pub fn is_made(&self, planner: &Planner, format: Format, arch: PackageArch) -> bool {
        let scope = Scope::new(planner);
        let formats = self
            .table
            .formats
            .as_ref()
            .map(|texts| scope.values::<Format>(texts));
        let own = match format {
            Format::Deb => self.table.deb.as_ref(),
            Format::Rpm => self.table.rpm.as_ref(),
            _ => None,
        };
        let for_arch = match own
            .and_then(|table| table.arches.as_ref())
            .or(self.table.arches.as_ref())
        {
            None => arch != PackageArch::All,
            Some(texts) => {
                let arches = scope.values::<PackageArch>(texts);
                if arches.len() > 1 && arches.contains(&PackageArch::All) {
                    planner.reject(&texts[0], Error::new("`all` cannot stand beside other architectures").help("`all` makes one package that installs anywhere; leave `arches` out for one package for each"));
                }
                arches.contains(&arch)
            }
        };
        // Every package has its bare binaries and its SBOM, and an image names the packages that it wants.
        let always = matches!(format, Format::Bin | Format::Sbom | Format::Oci);
        for_arch && (always || formats.is_none_or(|formats| formats.contains(&format)))
    }

    pub fn identity(&self, planner: &Planner, format: Format, arch: PackageArch) -> Identity {
        let table = self.table.for_format(format);
        let scope = self.scope(planner).with("format", format);
        let semver = table
            .version
            .as_ref()
            .and_then(|text| scope.parse(text, parse_semver))
            .unwrap_or(self.version.clone());
        let revision = table
            .revision
            .as_ref()
            .or(planner.project.config.release.revision.as_ref());
        let version = Version {
            epoch: table
                .epoch
                .as_ref()
                .and_then(|Scalar(text)| scope.parse(text, epoch))
                .unwrap_or(0),
            semver,
            revision: revision
                .and_then(|Scalar(text)| scope.value(text))
                .unwrap_or_default(),
        };
        // Respelling would let a value from `env.*` slip past as a different text.
        let (real, shown) = (
            version.semver.to_string(),
            planner.secrets().redact(&version.semver.to_string()),
        );
        let shown_revision = revision
            .filter(|Scalar(text)| text.contains("env."))
            .map(|Scalar(text)| text.trim());
        if real != shown || shown_revision.is_some() {
            let shown = if format.is_managed() {
                format!(
                    "{shown}-{}",
                    shown_revision.unwrap_or(&version.revision.to_string())
                )
            } else {
                shown
            };
            planner
                .secrets()
                .hide_version(&version.in_file_name(format), &shown);
            planner
                .secrets()
                .hide_version(&version.full(format), &shown);
        }
        Identity {
            name: self.name.clone(),
            spelling: table
                .name
                .as_ref()
                .and_then(|text| scope.parse(text, |text| spelling(&self.name, text))),
            version,
            arch,
            format,
        }
    }
}

fn spelling(name: &PackageName, text: &str) -> Result<String> {
    if text.starts_with('_') || text.parse::<PackageName>()? != *name {
        return Err(Error::new(format!("`{text}` is not a spelling of {name}")).help(
            "only capitals and `_` may differ; for another name, add a package with formats = [\"rpm\"]",
        ));
    }
    Ok(text.to_owned())
}

fn epoch(text: &str) -> Result<u32> {
    let number = text
        .parse::<i32>()
        .ok()
        .and_then(|number| number.try_into().ok());
    number.ok_or_else(|| {
        Error::new(format!("`{text}` cannot be an epoch"))
            .help("use a small whole number, such as 1")
    })
}

fn namesake<'a>(workspace: &'a Workspace, name: &PackageName) -> Option<&'a Crate> {
    workspace.crates.iter().find(|krate| {
        krate
            .name
            .parse::<PackageName>()
            .is_ok_and(|own| own == *name)
    })
}

/// The packages that `-p` names, or all.
pub fn select(planner: &Planner, members: &[Member], asked: &[String]) -> BTreeSet<PackageName> {
    let names = || members.iter().map(|member| &member.name);
    if asked.is_empty() {
        return names().cloned().collect();
    }
    let find = |text: &String| {
        let name = text
            .parse()
            .ok()
            .filter(|name| names().any(|known| known == name));
        planner.record(
            name.ok_or_else(|| Error::unknown("package", text, names().map(PackageName::as_str))),
        )
    };
    asked.iter().filter_map(find).collect()
}

/// A hint for a package that holds nothing, which is most often a misspelt crate.
pub fn nothing_to_ship(member: &Member, workspace: &Workspace) -> Error {
    let error = Error::new(format!("the package {} would be empty", member.name));
    match closest(
        member.name.as_str(),
        workspace
            .crates
            .iter()
            .flat_map(workspace::bins)
            .map(|target| target.name.as_str()),
    ) {
        Some(name) => error.help(format!("did you mean bins = [\"{name}\"]?")),
        None => error.help("give it `bins`, `files` or `depends`"),
    }
}

/// The crates that a package's binaries come from.
pub fn crates_of<'a>(project: &'a Project, package: &str) -> Result<Vec<&'a Crate>> {
    let planner = Planner::new(project, Default::default());
    let members = Member::all(&planner, &Settings::read(&planner, &Default::default()));
    let name: PackageName = package.parse()?;
    let member = members.iter().find(|member| member.name == name);
    let member = member.ok_or_else(|| {
        Error::unknown(
            "package",
            package,
            members.iter().map(|member| member.name.as_str()),
        )
    })?;
    let binaries: Vec<_> = Format::DEFAULT
        .into_iter()
        .flat_map(|format| member.binaries(&planner, format))
        .collect();
    Ok(project
        .workspace
        .crates
        .iter()
        .filter(|krate| binaries.iter().any(|binary| binary.krate.id == krate.id))
        .collect())
}

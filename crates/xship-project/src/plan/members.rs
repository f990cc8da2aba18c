//! Which packages there are, which crates they come from, and their versions.

use std::collections::BTreeSet;

use cargo_metadata::Package as Crate;
use xship_base::error::{Error, Result, closest};
use xship_base::version::parse_semver;
use xship_package::model::{Format, PackageName};

use super::binaries;
use super::member::Member;
use super::scope::{Planner, Scope};
use crate::config::Text;
use crate::config::package::Package;
use crate::project::Project;
use crate::workspace::{self, Workspace};

/// `version` is that of every package which has none of its own, if the release has one.
pub fn all<'a>(planner: &'a Planner<'a>, version: Option<&semver::Version>) -> Vec<Member<'a>> {
    let Project {
        workspace, config, ..
    } = planner.project;
    let scope = Scope::new(planner);
    let mut members: Vec<Member> = Vec::new();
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
        let namesake = namesake(workspace, &name);
        let mut member = Member::new(name, key, table);
        member.krate = named.or(namesake);
        let first = binaries::of(&member, planner, Format::Bin)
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
            .or(version.cloned())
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
    if asked.is_empty() {
        return members.iter().map(|member| member.name.clone()).collect();
    }
    let found = asked.iter().map(|text| planner.record(find(members, text)));
    found.flatten().collect()
}

pub fn find(members: &[Member], text: &str) -> Result<PackageName> {
    let names = || members.iter().map(|member| &member.name);
    let name = text.parse().ok();
    name.filter(|name| names().any(|known| known == name))
        .ok_or_else(|| Error::unknown("package", text, names().map(PackageName::as_str)))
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
    let members = all(&planner, None);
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
        .flat_map(|format| binaries::of(member, &planner, format))
        .collect();
    Ok(project
        .workspace
        .crates
        .iter()
        .filter(|krate| binaries.iter().any(|binary| binary.krate.id == krate.id))
        .collect())
}

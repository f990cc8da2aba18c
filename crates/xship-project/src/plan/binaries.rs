//! Which of the workspace's binaries a package holds.

use cargo_metadata::Package as Crate;
use xship_base::error::{Error, Result};
use xship_package::model::{Format, PackageArch};

use super::member::Member;
use super::scope::{Planner, Scope};
use crate::config::Text;
use crate::config::package::Bin;
use crate::workspace::{self, Workspace, outputs};

/// A binary of the workspace, with the config's entry for it if there is one.
pub struct Binary<'a> {
    pub krate: &'a Crate,
    pub target: &'a cargo_metadata::Target,
    pub entry: Option<Bin>,
}

impl Binary<'_> {
    fn is(&self, other: &Self) -> bool {
        self.krate.id == other.krate.id && self.name() == other.name()
    }

    pub fn name(&self) -> String {
        outputs::name_of(self.target).expect("only outputs are chosen")
    }
}

pub fn of<'a>(member: &Member<'a>, planner: &'a Planner<'a>, format: Format) -> Vec<Binary<'a>> {
    let scope = Scope::new(planner);
    let entries = member.keys(format).bins.clone().unwrap_or_default();
    let mut listed: Vec<Binary> = Vec::new();
    for entry in entries {
        let only = entry
            .0
            .formats
            .as_ref()
            .map(|texts| scope.values::<Format>(texts));
        let Some(binary) = resolve(&scope, entry.0) else {
            continue;
        };
        let wanted = match (only, format) {
            (None, _) => true,
            // These stand for all formats at once.
            (Some(_), Format::Bin | Format::Sbom) => !listed.iter().any(|other| other.is(&binary)),
            (Some(only), _) => only.contains(&format),
        };
        listed.extend(wanted.then_some(binary));
    }
    // A format's list adds to the defaults, and may say where one of them goes.
    let mut all = defaults(member);
    all.retain(|default| !listed.iter().any(|binary| binary.is(default)));
    all.extend(listed);
    all
}

fn defaults<'a>(member: &Member<'a>) -> Vec<Binary<'a>> {
    let table = &member.table;
    let independent = table.arches.iter().flatten().any(|text| {
        text.parse()
            .is_ok_and(|arch: PackageArch| arch == PackageArch::All)
    });
    let Some(krate) = member
        .krate
        .filter(|_| table.bins.is_none() && !independent)
    else {
        return Vec::new();
    };
    let features: Vec<String> = table
        .features
        .iter()
        .chain(member.variant_features)
        .map(|text| text.trim().to_owned())
        .collect();
    workspace::default_bins(krate, &features, table.default_features.unwrap_or(true))
        .map(|target| Binary {
            krate,
            target,
            entry: None,
        })
        .collect()
}

fn resolve<'a>(scope: &Scope<'a>, entry: Bin) -> Option<Binary<'a>> {
    let workspace = &scope.planner.project.workspace;
    let within = match &entry.krate {
        Some(text) => Some(find_crate(scope, text)?),
        None => None,
    };
    let (krate, target) = scope.parse(&entry.name, |name| find_bin(workspace, within, name))?;
    Some(Binary {
        krate,
        target,
        entry: Some(entry),
    })
}

pub fn find_crate<'a>(scope: &Scope<'a>, text: &Text) -> Option<&'a Crate> {
    let workspace = &scope.planner.project.workspace;
    let names = workspace.crates.iter().map(|krate| krate.name.as_str());
    scope.parse(text, |name| {
        workspace
            .find_crate(name)
            .ok_or_else(|| Error::unknown("crate", name, names))
    })
}

fn find_bin<'a>(
    workspace: &'a Workspace,
    within: Option<&'a Crate>,
    name: &str,
) -> Result<(&'a Crate, &'a cargo_metadata::Target)> {
    let crates = within.map_or(&workspace.crates[..], std::slice::from_ref);
    let all = || {
        crates.iter().flat_map(|krate| {
            outputs::all(krate).map(move |(name, target)| (name, (krate, target)))
        })
    };
    match all()
        .filter_map(|(known, found)| (known == name).then_some(found))
        .collect::<Vec<_>>()[..]
    {
        [found] => Ok(found),
        [] => Err(Error::unknown("binary", name, all().map(|(name, _)| name))),
        [(first, _), (second, _), ..] => Err(Error::new(format!(
            "both {} and {} have a binary `{name}`",
            first.name, second.name
        ))
        .help(format!(
            "choose one: {{ name = \"{name}\", crate = \"{}\" }}",
            first.name
        ))),
    }
}

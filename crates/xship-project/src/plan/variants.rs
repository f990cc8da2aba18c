//! Which builds a run makes, and the formats and packages of each.

use std::collections::{BTreeMap, BTreeSet};

use xship_base::error::Error;
use xship_package::model::{Arch, Format, PackageName, Target, Variant};

use super::member::{Member, Share};
use super::request::Request;
use super::scope::{Planner, Scope};
use super::{binaries, builds, members, target};
use crate::config::Text;
use crate::config::release::{ArchSettings, VariantSettings};
use crate::source::SourceRecord;

pub struct VariantPlan {
    pub name: Variant,
    /// What this run makes of it.
    pub formats: Vec<Format>,
    pub targets: BTreeMap<Arch, Target>,
    /// Its builds that have tarballs, in this run or in one for the whole release.
    pub tarball_targets: Vec<Target>,
}

/// Every variant, the default first. Tables are checked even when this run leaves them out.
pub fn read(planner: &Planner, request: &Request) -> Vec<VariantPlan> {
    let scope = Scope::new(planner);
    let arch_tables = arch_tables(&scope);
    let arches = Arches::read(&scope, request);
    let mut all = Vec::new();
    for (&name, configured) in &arches.configured {
        let wanted = arches.wanted(name, &request.arches);
        let listed = configured.as_ref().unwrap_or(&arches.of_release) | &wanted;
        let has_table = arch_tables.keys().filter(|_| name.is_default());
        let checked: BTreeSet<_> = has_table.chain(&listed).collect();
        let read = |&arch: &Arch| {
            let table = arch_tables.get(&arch).copied();
            target::read(planner, name.on(arch), table, wanted.contains(&arch))
        };
        let targets: Vec<Target> = checked.into_iter().map(read).collect();
        let mut own = formats(&scope, name, &request.formats);
        let has_tarballs = (&own | &formats(&scope, name, &[])).contains(&Format::Tar);
        own.retain(|_| arches.chosen.contains(&name));
        let of_run = targets.iter().filter(|it| wanted.contains(&it.arch));
        all.push(VariantPlan {
            name,
            formats: own.into_iter().collect(),
            targets: of_run.map(|target| (target.arch, target.clone())).collect(),
            tarball_targets: targets
                .into_iter()
                .filter(|it| has_tarballs && listed.contains(&it.arch))
                .collect(),
        });
    }
    if request.formats.contains(&Format::File) {
        planner.error(not_made());
    }
    check_asked_formats(planner, request, &arches.chosen, &all);
    all
}

/// The architectures of each variant.
pub struct Arches {
    /// `None` for a variant that follows the release's.
    configured: BTreeMap<Variant, Option<BTreeSet<Arch>>>,
    of_release: BTreeSet<Arch>,
    pub chosen: BTreeSet<Variant>,
}

impl Arches {
    pub fn read(scope: &Scope, request: &Request) -> Self {
        let project = scope.planner.project;
        let list = |texts: &Option<Vec<Text>>| {
            let texts = texts.as_ref()?;
            Some(scope.values(texts).into_iter().collect::<BTreeSet<Arch>>())
        };
        let mut configured = BTreeMap::from([(Variant::DEFAULT, None)]);
        for (key, table) in &project.config.variant {
            if let Some(name) = scope
                .planner
                .record(name(key).map_err(|it| it.at(project.config.at(key))))
                && configured.insert(name, list(&table.arches)).is_some()
            {
                let error = Error::new(format!("the variant {name} has two tables"));
                scope.planner.reject(key, error.help("keep one"));
            }
        }
        let asked = [&request.variants, &project.variants];
        let chosen = match asked.into_iter().find(|list| !list.is_empty()) {
            Some(list) => list.iter().copied().collect(),
            None => configured.keys().copied().collect(),
        };
        Self {
            of_release: list(&project.config.release.arches).unwrap_or(Arch::DEFAULT.into()),
            configured,
            chosen,
        }
    }

    /// `--arch` narrows a variant's own list. It replaces the release's, except that an
    /// architecture which only some variants have stays theirs, so that split runs add up.
    pub fn wanted(&self, variant: Variant, asked: &[Arch]) -> BTreeSet<Arch> {
        let own = |variant: &Variant| self.configured.get(variant).and_then(Option::as_ref);
        if !self.chosen.contains(&variant) {
            return BTreeSet::new();
        }
        if asked.is_empty() {
            return own(&variant).unwrap_or(&self.of_release).clone();
        }
        let is_anothers = |arch: &Arch| {
            let mut lists = self.chosen.iter().filter_map(own);
            lists.any(|list| list.contains(arch))
        };
        let has = |arch: &Arch| match own(&variant) {
            Some(list) => list.contains(arch),
            None => self.of_release.contains(arch) || !is_anothers(arch),
        };
        asked.iter().copied().filter(has).collect()
    }
}

fn name(key: &str) -> Result<Variant, Error> {
    let variant: Variant = key.parse()?;
    if variant.is_default() {
        return Err(Error::new("the build named `default` has no table")
            .help("set its keys under [release] and [arch.NAME], or choose another name"));
    }
    // Such a name would give two builds one repository channel.
    if variant.suffix().ends_with("-armv6") {
        return Err(
            Error::new(format!("`{variant}` cannot be a variant's name"))
                .help("armv6 is an architecture: name it in `arches`"),
        );
    }
    Ok(variant)
}

fn arch_tables<'a>(scope: &Scope<'a>) -> BTreeMap<Arch, &'a ArchSettings> {
    let mut tables = BTreeMap::new();
    for (key, table) in &scope.planner.project.config.arch {
        if let Some(arch) = scope.value::<Arch>(key)
            && tables.insert(arch, table).is_some()
        {
            let error = Error::new(format!("{arch} has two tables"));
            let help = format!("keep one, as [arch.{arch}]");
            scope.planner.reject(key, error.help(help));
        }
    }
    tables
}

/// `--format` replaces the default build's list. Of a variant it makes only the packages and
/// tarballs that the variant lists.
fn formats(scope: &Scope, variant: Variant, asked: &[Format]) -> BTreeSet<Format> {
    let config = &scope.planner.project.config;
    let mut of_release = BTreeSet::from(Format::DEFAULT);
    of_release.extend((!config.image.is_empty()).then_some(Format::Oci));
    if let Some(texts) = &config.release.formats {
        let check = |text: &str| match text.parse()? {
            Format::File => Err(not_made()),
            format => Ok(format),
        };
        of_release = texts
            .iter()
            .filter_map(|it| scope.parse(it, check))
            .collect();
    }
    // An unpacked source tarball has no commit to make another from.
    if scope
        .planner
        .project
        .root()
        .join(SourceRecord::PATH)
        .exists()
    {
        of_release.remove(&Format::Src);
    }
    let asked: BTreeSet<Format> = asked.iter().copied().collect();
    let Some((_, table)) = config.variant_table(variant) else {
        return if asked.is_empty() { of_release } else { asked };
    };
    let mut own = listed_formats(scope, variant, table);
    if asked.is_empty() {
        own.extend(of_release.get(&Format::Sbom));
        return own;
    }
    own.extend([Format::Bin, Format::Sbom]);
    &own & &asked
}

fn listed_formats(scope: &Scope, variant: Variant, table: &VariantSettings) -> BTreeSet<Format> {
    let images = scope.planner.project.config.image.values();
    let has_image = images
        .filter_map(|image| scope.text(image.variant.as_ref()?))
        .any(|name| name.eq_ignore_ascii_case(variant.as_str()));
    let check = |text: &str| match text.parse()? {
        Format::Oci if !has_image => Err(Error::new(format!(
            "no image is made from the variant {variant}"
        ))
        .help(format!("set variant = \"{variant}\" under [image.NAME]"))),
        Format::Src => Err(Error::new("a variant has no source tarball of its own")
            .help("move `src` to `formats` under [release]")),
        Format::File => Err(not_made()),
        format => Ok(format),
    };
    let mut formats = match &table.formats {
        Some(texts) => texts
            .iter()
            .filter_map(|it| scope.parse(it, check))
            .collect(),
        None => BTreeSet::from([Format::Tar]),
    };
    formats.extend(has_image.then_some(Format::Oci));
    formats
}

fn not_made() -> Error {
    Error::new("a release does not make the format `file`").help("`xship attach` adds such files")
}

/// Refuses a `--format` that none of the chosen variants has.
fn check_asked_formats(
    planner: &Planner,
    request: &Request,
    chosen: &BTreeSet<Variant>,
    all: &[VariantPlan],
) {
    let first = chosen.first().copied().unwrap_or_default();
    let Some((key, _)) = planner.project.config.variant_table(first) else {
        return;
    };
    for format in &request.formats {
        if all.iter().all(|variant| !variant.formats.contains(format)) {
            let error = Error::new(format!("the variant {first} is not made as {format}"));
            let help = "see its `formats`, or choose another build with --variant";
            planner.reject(key, error.help(help));
        }
    }
}

/// The release's packages as a variant makes them.
pub fn members<'a>(
    planner: &'a Planner<'a>,
    variant: Variant,
    of_release: &[Member<'a>],
) -> Vec<Member<'a>> {
    let mut all = of_release.to_vec();
    let Some((_, table)) = planner.project.config.variant_table(variant) else {
        return all;
    };
    let scope = Scope::new(planner).with_variant(variant);
    let listed: Option<BTreeSet<PackageName>> = table.packages.as_ref().map(|texts| {
        let find = |text| scope.parse(text, |text| members::find(of_release, text));
        texts.iter().filter_map(find).collect()
    });
    let mut crates = Vec::new();
    for member in &mut all {
        member.variant = variant;
        member.variant_features = &table.features;
        member.table.default_features = table.default_features.or(member.table.default_features);
        let formats = Format::DEFAULT.into_iter();
        let own: Vec<_> = formats
            .flat_map(|format| binaries::of(member, planner, format))
            .map(|binary| binary.krate)
            .collect();
        let is_listed = listed.as_ref().map(|names| names.contains(&member.name));
        member.share = match (is_listed, own.is_empty()) {
            (Some(true), _) | (None, false) => Share::Own,
            (_, true) => Share::Borrowed,
            (Some(false), false) => Share::None,
        };
        if member.share == Share::Own {
            crates.extend(own);
        }
    }
    // One that depends on the architecture cannot be judged here, and Cargo is not given it.
    for text in table.features.iter().filter(|text| !text.contains("{{")) {
        scope.parse(text, |name| builds::known_feature(&crates, name));
    }
    all
}

//! A package's declared relations, made to fit its siblings' versions.

use std::collections::BTreeMap;

use xship_base::error::{Error, Result};
use xship_package::model::{
    Arch, Constraint, Op, PackageArch, PackageName, Relation, RelationKind, Relations,
};

use super::member::Member;
use super::subject::Subject;

pub fn read(subject: &Subject, members: &[Member]) -> Relations {
    let Subject {
        scope, table, id, ..
    } = subject;
    let mut relations = Relations::default();
    let Some(manager) = id.format.manager() else {
        return relations;
    };
    let lists = [
        (RelationKind::PreDepends, &table.pre_depends),
        (RelationKind::Depends, &table.depends),
        (RelationKind::Recommends, &table.recommends),
        (RelationKind::Suggests, &table.suggests),
        (RelationKind::Enhances, &table.enhances),
        (RelationKind::Supplements, &table.supplements),
        (RelationKind::Conflicts, &table.conflicts),
        (RelationKind::Breaks, &table.breaks),
        (RelationKind::Provides, &table.provides),
    ];
    let replacing = manager
        .replacing()
        .iter()
        .map(|&kind| (kind, &table.replaces));
    let overwriting = (RelationKind::Replaces, &table.overwrites);
    for (kind, texts) in lists.into_iter().chain(replacing).chain([overwriting]) {
        for text in texts {
            let parse = |text: &str| match for_arch(text, id.arch)? {
                Some(text) => manager.parse_relations(text, kind, &mut |constraint| {
                    fit(subject, members, kind, constraint)
                }),
                None => Ok(Vec::new()),
            };
            for relation in scope.parse(text, parse).into_iter().flatten() {
                relations.add(kind, relation);
            }
        }
    }
    relations
}

/// Takes a final `[arm64 armhf]` or `[!amd64]` off a relation. `None` if that leaves `arch` out.
pub(super) fn for_arch(text: &str, arch: PackageArch) -> Result<Option<&str>> {
    /// Debian's other architectures and systems, for which nothing is built.
    const OTHERS: [&str; 17] = [
        "alpha", "armel", "hppa", "hurd", "ia64", "kfreebsd", "loong64", "m68k", "mips",
        "mips64el", "mipsel", "musl", "powerpc", "ppc64", "sh4", "sparc64", "x32",
    ];
    let Some((relation, list)) = text
        .strip_suffix(']')
        .and_then(|text| text.rsplit_once('['))
    else {
        return Ok(Some(text));
    };
    let Some(arch) = arch.one().filter(|_| !relation.contains(',')) else {
        return Err(Error::new(format!("`[{list}]` cannot apply here"))
            .help("it goes after one relation, in a package that is made for each architecture"));
    };
    let matches = |part: &str| match part {
        "any" | "linux" | "gnu" => Ok(true),
        "arm" => Ok(matches!(arch, Arch::Armhf | Arch::Armv6)),
        _ if OTHERS.contains(&part) => Ok(false),
        _ => part.parse().map(|named: Arch| named == arch),
    };
    let mut listed = false;
    for word in list.split_whitespace() {
        let parts = word.trim_start_matches('!').split('-').map(matches);
        listed |= !parts.collect::<Result<Vec<_>>>()?.contains(&false);
    }
    Ok((listed != list.contains('!')).then_some(relation))
}

/// Gives a sibling its legal name, and a version that it can satisfy: to dpkg, 1.0 is not 1.0-1.
fn fit(
    subject: &Subject,
    members: &[Member],
    kind: RelationKind,
    constraint: &mut Constraint,
) -> Result<()> {
    let Subject { scope, id, .. } = subject;
    let name = constraint.name.parse::<PackageName>().ok();
    let Some((sibling, member)) = scope
        .siblings
        .iter()
        .zip(members)
        .find(|(sibling, _)| Some(&sibling.name) == name.as_ref())
    else {
        return Ok(());
    };
    constraint.name = sibling.listed_name().to_owned();
    let Some((op, version)) = &mut constraint.version else {
        return Ok(());
    };
    let (format, own) = (id.format, sibling.version_text());
    let bare = [
        &sibling.version.semver.to_string(),
        &own.upstream,
        &own.with_epoch,
    ]
    .contains(&&*version);
    if bare && matches!(op, Op::AtLeast | Op::Less) {
        version.clone_from(&own.with_epoch);
    } else if bare || *version == format!("{}-{}", own.upstream, sibling.version.revision) {
        version.clone_from(&own.full);
    }
    if *op != Op::Equal || !matches!(kind, RelationKind::Depends | RelationKind::PreDepends) {
        return Ok(());
    }
    if *version != own.full {
        return Err(Error::new(format!(
            "this release's {} is {}, so `= {version}` cannot be met",
            sibling.name, own.full
        ))
        .help(format!(
            "write `{0} = {{{{ packages.{0}.full_version }}}}`",
            sibling.name
        )));
    }
    let made = |arch| member.is_made(scope.planner, format, arch);
    if id.arch != PackageArch::All && !made(id.arch) && !made(PackageArch::All) {
        return Err(Error::new(format!(
            "{} is not made as a {format} for {}, so this cannot be met",
            sibling.name, id.arch
        ))
        .help("give both packages the same `arches` and `formats`"));
    }
    Ok(())
}

/// The `libraries` table.
pub fn libraries(subject: &Subject) -> BTreeMap<String, Option<Relation>> {
    let Subject {
        scope, table, id, ..
    } = subject;
    let Some(manager) = id.format.manager() else {
        return BTreeMap::new();
    };
    let parse = |text: &str| match text {
        "" => Ok(None),
        _ => match &manager.parse_relations(text, RelationKind::Depends, &mut |_| Ok(()))?[..] {
            [relation] => Ok(Some(relation.clone())),
            _ => Err(Error::new("a library comes from one package")
                .help("separate alternatives with `|`")),
        },
    };
    table
        .libraries
        .iter()
        .filter_map(|(soname, text)| Some((soname.trim().to_owned(), scope.parse(text, parse)?)))
        .collect()
}

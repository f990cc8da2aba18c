//! An rpm's relations, with those that the format itself calls for.

use std::collections::BTreeSet;

use rpm::DependencyFlags as Flags;
use rpm::IndexTag::{self, *};

use super::{cpio, relations, version};
use crate::model::{Arch, Codec, Op, Relation, RelationKind, ScriptFlag, Slot};
use crate::package::Package;

/// Name, version and flags, in the sorted order that rpm searches.
pub type Dependencies = BTreeSet<(String, String, u32)>;

/// Each list with the tags for its names, versions and flags.
pub fn lists(package: &Package, codec: Codec) -> [([IndexTag; 3], Dependencies); 9] {
    let of = |kind, flags| {
        package
            .meta
            .relations
            .of(kind)
            .iter()
            .map(move |relation| dependency(relation, flags))
    };
    let plain = |kind| of(kind, Flags::ANY);
    let mut requires: Dependencies = plain(RelationKind::Depends)
        .chain(of(RelationKind::PreDepends, Flags::SCRIPT_PRE))
        .collect();
    let mut order = Dependencies::new();
    for (&slot, script) in &package.scripts {
        if script.interpreter.is_lua() {
            continue;
        }
        let when = moment(slot);
        requires.insert(dependency(
            &Relation::named(script.interpreter.program()),
            when | Flags::INTERP,
        ));
        requires.extend(
            script
                .needs
                .iter()
                .filter(|need| need.0[0].name != script.interpreter.program())
                .map(|need| dependency(need, when)),
        );
        // Scripts use these where they are there, so they come first when a system is installed at
        // once.
        if matches!(slot, Slot::BeforeUnpack | Slot::AfterUnpack) {
            order.extend(
                ["setup", "shadow-utils", "systemd"]
                    .map(|name| dependency(&Relation::named(name), when)),
            );
        }
    }
    let mut lists = [
        (
            [
                RPMTAG_REQUIRENAME,
                RPMTAG_REQUIREVERSION,
                RPMTAG_REQUIREFLAGS,
            ],
            requires,
        ),
        (
            [
                RPMTAG_PROVIDENAME,
                RPMTAG_PROVIDEVERSION,
                RPMTAG_PROVIDEFLAGS,
            ],
            plain(RelationKind::Provides)
                .chain(own_names(package))
                .collect(),
        ),
        (
            [
                RPMTAG_CONFLICTNAME,
                RPMTAG_CONFLICTVERSION,
                RPMTAG_CONFLICTFLAGS,
            ],
            plain(RelationKind::Conflicts).collect(),
        ),
        (
            [
                RPMTAG_OBSOLETENAME,
                RPMTAG_OBSOLETEVERSION,
                RPMTAG_OBSOLETEFLAGS,
            ],
            plain(RelationKind::Replaces).collect(),
        ),
        (
            [
                RPMTAG_RECOMMENDNAME,
                RPMTAG_RECOMMENDVERSION,
                RPMTAG_RECOMMENDFLAGS,
            ],
            plain(RelationKind::Recommends).collect(),
        ),
        (
            [
                RPMTAG_SUGGESTNAME,
                RPMTAG_SUGGESTVERSION,
                RPMTAG_SUGGESTFLAGS,
            ],
            plain(RelationKind::Suggests).collect(),
        ),
        (
            [
                RPMTAG_ENHANCENAME,
                RPMTAG_ENHANCEVERSION,
                RPMTAG_ENHANCEFLAGS,
            ],
            plain(RelationKind::Enhances).collect(),
        ),
        (
            [
                RPMTAG_SUPPLEMENTNAME,
                RPMTAG_SUPPLEMENTVERSION,
                RPMTAG_SUPPLEMENTFLAGS,
            ],
            plain(RelationKind::Supplements).collect(),
        ),
        (
            [RPMTAG_ORDERNAME, RPMTAG_ORDERVERSION, RPMTAG_ORDERFLAGS],
            order,
        ),
    ];
    let features = features(package, codec, &lists);
    lists[0].1.extend(features);
    lists
}

fn moment(slot: Slot) -> Flags {
    match slot {
        Slot::BeforeTransaction => Flags::PRETRANS,
        Slot::BeforeUnpack => Flags::SCRIPT_PRE,
        Slot::AfterUnpack => Flags::SCRIPT_POST,
        Slot::BeforeRemoval => Flags::SCRIPT_PREUN,
        Slot::AfterRemoval => Flags::SCRIPT_POSTUN,
        Slot::AfterTransaction => Flags::POSTTRANS,
        Slot::BeforeRemovalTransaction => Flags::PREUNTRANS,
        Slot::AfterRemovalTransaction => Flags::POSTUNTRANS,
        Slot::Questions => Flags::ANY,
    }
}

fn dependency(relation: &Relation, flags: Flags) -> (String, String, u32) {
    let [constraint] = &relation.0[..] else {
        return (relations::spell(relation), String::new(), flags.bits());
    };
    let (sense, version) = match &constraint.version {
        None => (Flags::ANY, ""),
        Some((Op::Less, version)) => (Flags::LESS, version.as_str()),
        Some((Op::AtMost, version)) => (Flags::LE, version.as_str()),
        Some((Op::Equal, version)) => (Flags::EQUAL, version.as_str()),
        Some((Op::AtLeast, version)) => (Flags::GE, version.as_str()),
        Some((Op::Greater, version)) => (Flags::GREATER, version.as_str()),
    };
    (
        constraint.name.clone(),
        version.to_owned(),
        (flags | sense).bits(),
    )
}

/// The package's name, bare and with its instruction set, as rpmbuild provides them.
fn own_names(package: &Package) -> impl Iterator<Item = (String, String, u32)> {
    let id = &package.id;
    let with_isa = id.arch.one().map(|arch: Arch| {
        format!(
            "{}({}-{})",
            id.listed_name(),
            arch.row().rpm_isa,
            arch.row().bits
        )
    });
    [id.name.to_string(), id.listed_name().to_owned()]
        .into_iter()
        .chain(with_isa)
        .map(|name| (name, version::text(&id.version).full, Flags::EQUAL.bits()))
}

/// What the package asks of rpm itself, so that an rpm too old for it says so.
fn features(
    package: &Package,
    codec: Codec,
    lists: &[([IndexTag; 3], Dependencies)],
) -> Dependencies {
    let all = || lists.iter().flat_map(|(_, list)| list);
    let scripts = || package.scripts.values();
    let features = [
        (
            "BuiltinLuaScripts",
            "4.2.2-1",
            scripts().any(|script| script.interpreter.is_lua()),
        ),
        (
            "ScriptletExpansion",
            "4.9.0-1",
            scripts()
                .flat_map(|script| &script.flags)
                .any(|&flag| flag != ScriptFlag::Critical),
        ),
        ("CompressedFileNames", "3.0.4-1", true),
        ("FileDigests", "4.6.0-1", true),
        ("PayloadFilesHavePrefix", "4.0-1", true),
        ("PayloadIsXz", "5.2-1", codec == Codec::Xz),
        ("PayloadIsZstd", "5.4.18-1", codec == Codec::Zstd),
        (
            "FileCaps",
            "4.6.1-1",
            package
                .entries
                .iter()
                .any(|entry| entry.access.caps.is_some()),
        ),
        ("LargeFiles", "4.12.0-1", cpio::has_large_files(package)),
        (
            "RichDependencies",
            "4.12.0-1",
            all().any(|(name, ..)| name.starts_with('(')),
        ),
        (
            "TildeInVersions",
            "4.10.0-1",
            all().any(|(_, version, _)| version.contains('~')),
        ),
        (
            "CaretInVersions",
            "4.15.0-1",
            all().any(|(_, version, _)| version.contains('^')),
        ),
        (
            "ScriptletInterpreterArgs",
            "4.0.3-1",
            scripts().any(|script| script.interpreter.0.len() > 1),
        ),
    ];
    let used = features.into_iter().filter(|(.., used)| *used);
    used.map(|(name, version, _)| {
        (
            format!("rpmlib({name})"),
            version.to_owned(),
            (Flags::RPMLIB | Flags::LE).bits(),
        )
    })
    .collect()
}

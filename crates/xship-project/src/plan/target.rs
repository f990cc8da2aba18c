//! How one build is compiled: `[variant]` outranks `[arch]`, which outranks `[release]`.

use std::collections::BTreeMap;

use xship_base::error::{Error, Result};
use xship_package::model::{Arch, BuildId, Glibc, Libc, Linker, Target, keyword};

use super::scope::{Planner, Scope};
use crate::config::Text;
use crate::config::release::ArchSettings;

/// Variables are read only for a build that is `wanted`, since another job's secrets need not be
/// set in this one.
pub fn read(
    planner: &Planner,
    id: BuildId,
    of_arch: Option<&ArchSettings>,
    wanted: bool,
) -> Target {
    let BuildId { arch, variant } = id;
    let config = &planner.project.config;
    let scope = Scope::new(planner).with_arch(arch).with_variant(variant);
    let variant_table = config.variant_table(variant).map(|(_, table)| table);
    let of_variant = variant_table.map(|table| table.as_arch_settings());
    let tables: Vec<&ArchSettings> = of_arch.into_iter().chain(&of_variant).collect();
    let key = |pick: fn(&ArchSettings) -> &Option<Text>| {
        tables.iter().rev().find_map(|table| pick(table).as_ref())
    };

    let linker = key(|table| &table.linker).or(config.release.linker.as_ref());
    let linker = linker.and_then(|it| scope.value(it)).unwrap_or(Linker::Zig);
    let mut triple = arch.row().gnu_target;
    let mut needless_glibc = None;
    for table in &tables {
        if let Some(text) = &table.target {
            let chosen = scope.parse(text, |text| choose_triple(arch, triple, text));
            triple = chosen.unwrap_or(triple);
            needless_glibc = None;
        }
        needless_glibc = table.glibc.as_ref().or(needless_glibc);
    }
    let distro = key(|table| &table.distro).or(config.release.distro.as_ref());
    let distro = distro.and_then(|text| distro_named(&scope, text)?);
    let libc = if triple.contains("-musl") {
        if let Some(text) = needless_glibc {
            let error = Error::new("a musl target uses no glibc");
            planner.reject(text, error.help("remove `glibc` or `target`"));
        }
        Libc::Musl
    } else {
        let text = key(|table| &table.glibc).or(config.release.glibc.as_ref());
        let floor = text.and_then(|text| scope.parse(text, |text| floor(id, text)));
        let usual = || needed_glibc(planner, distro.as_deref(), arch).unwrap_or(Glibc::DEFAULT);
        Libc::Glibc(floor.or_else(|| (linker == Linker::Zig).then(usual)))
    };
    let scope = scope.with("target", triple);
    let rustflags = variant_table.iter().flat_map(|table| &table.rustflags);
    Target {
        arch,
        variant,
        triple: triple.to_owned(),
        libc,
        linker,
        distro,
        toolchain: key(|table| &table.toolchain).and_then(|text| scope.text(text)),
        env: environment(&scope, if wanted { &tables } else { &[] }),
        rustflags: rustflags
            .filter(|_| wanted)
            .filter_map(|text| scope.parse(text, rustflag))
            .flatten()
            .collect(),
    }
}

/// The inner `None` is for an empty string, which names no distro.
pub fn distro_named(scope: &Scope, text: &Text) -> Option<Option<String>> {
    let known = &scope.planner.project.config.distro;
    scope.parse(text, |name| match name {
        "" => Ok(None),
        _ if known.contains_key(name) => Ok(Some(name.to_owned())),
        _ if known.is_empty() => Err(Error::new(format!("unknown distro `{name}`"))
            .help(format!("add a table [distro.{name}] with its `sources`"))),
        _ => Err(Error::unknown("distro", name, known.keys())),
    })
}

/// What the lock says that the distro's libraries need. A lock that is wrong is reported elsewhere.
fn needed_glibc(planner: &Planner, distro: Option<&str>, arch: Arch) -> Option<Glibc> {
    let (distro, lock) = (distro?, planner.project.distro_lock().ok()?);
    let floor: Glibc = lock.selection(distro, arch)?.glibc.as_ref()?.parse().ok()?;
    Some(floor.max(arch.row().oldest_glibc))
}

fn environment(scope: &Scope, tables: &[&ArchSettings]) -> BTreeMap<String, String> {
    let variables = tables.iter().flat_map(|table| &table.env);
    variables
        .filter_map(|(name, value)| {
            if name.is_empty() || name.contains(['=', '\0']) || value.0.contains('\0') {
                let error = Error::new("this cannot be an environment variable")
                    .help("leave `=` out of the name, and NUL out of both");
                scope.planner.reject(name, error);
            }
            Some((name.to_string(), scope.text(&value.0)?))
        })
        .collect()
}

/// The words of one entry of `rustflags`. People write `-C name=value` as one entry.
fn rustflag(text: &str) -> Result<Vec<String>> {
    if text.contains(['\0', '\x1f']) {
        return Err(Error::new("a flag cannot hold a control character").help("remove it"));
    }
    let words = match text.split_once(' ') {
        Some((option, value)) if option.starts_with('-') && !option.contains('=') => {
            vec![option, value.trim()]
        }
        _ => vec![text],
    };
    let words = words.into_iter().filter(|word| !word.is_empty());
    Ok(words.map(str::to_owned).collect())
}

/// `so_far` is the triple that the text overrides.
fn choose_triple(arch: Arch, so_far: &str, text: &str) -> Result<&'static str> {
    let (row, armv6) = (arch.row(), Arch::Armv6.row());
    // An armhf that is compiled for ARMv6 stays so with the other C library.
    let is_armv6 = [armv6.gnu_target, armv6.musl_target].contains(&so_far);
    let family = if is_armv6 { armv6 } else { row };
    let mut triples = vec![row.gnu_target, row.musl_target];
    if arch == Arch::Armhf {
        let neon = "thumbv7neon-unknown-linux-gnueabihf";
        triples.extend([armv6.gnu_target, armv6.musl_target, neon]);
    }
    let mut choices = vec![("gnu", family.gnu_target), ("musl", family.musl_target)];
    choices.extend(triples.into_iter().map(|triple| (triple, triple)));
    keyword(&format!("{arch} target"), text, &choices)
}

fn floor(BuildId { arch, variant }: BuildId, text: &str) -> Result<Glibc> {
    let (floor, oldest) = (text.parse()?, arch.row().oldest_glibc);
    if floor >= oldest {
        return Ok(floor);
    }
    let help = if variant.is_default() {
        format!("set glibc = \"{oldest}\" under [arch.{arch}], or use target = \"musl\" there")
    } else {
        format!("set glibc = \"{oldest}\" under [variant.{variant}], or leave {arch} out of it")
    };
    let message = format!("{arch} cannot be linked for a glibc older than {oldest}");
    Err(Error::new(message).help(help))
}

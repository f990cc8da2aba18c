//! What holds for the whole release: `[release]` and `[arch]`, with the command line on top.

use std::collections::BTreeMap;
use std::str::FromStr;

use semver::Version;
use xship_base::error::{Error, Location, Result};
use xship_base::version::parse_semver;
use xship_package::model::{Arch, Compression, Format, Glibc, Libc, Linker, Target};

use super::member::Member;
use super::request::Request;
use super::scope::{Planner, Scope};
use crate::config::Text;
use crate::config::release::ArchSettings;

/// One of `release.prepare`'s commands.
pub struct Prepare {
    pub argv: Vec<String>,
    pub location: Location,
}

pub struct Settings {
    pub name: Option<String>,
    /// The version of every package that has none of its own, if the workspace has one.
    pub version: Option<Version>,
    pub formats: Vec<Format>,
    pub compression: Compression,
    pub targets: BTreeMap<Arch, Target>,
}

impl Settings {
    pub fn read(planner: &Planner, request: &Request) -> Self {
        let config = &planner.project.config;
        let release = &config.release;
        let scope = Scope::new(planner);
        let arches = arches(&scope, &request.arches);
        let mut formats = Format::DEFAULT.to_vec();
        formats.extend((!config.image.is_empty()).then_some(Format::Oci));
        let mut tables: BTreeMap<Arch, &ArchSettings> = BTreeMap::new();
        for (key, table) in &config.arch {
            if let Some(arch) = scope.value(key)
                && tables.insert(arch, table).is_some()
            {
                planner.reject(
                    key,
                    Error::new(format!("{arch} has two tables"))
                        .help(format!("keep one, as [arch.{arch}]")),
                );
            }
        }
        // A table is checked even when this run leaves its architecture out.
        let all = tables.keys().chain(&arches).map(|&arch| {
            (
                arch,
                target(
                    planner,
                    arch,
                    tables.get(&arch).copied(),
                    arches.contains(&arch),
                ),
            )
        });
        let targets = all.filter(|(arch, _)| arches.contains(arch)).collect();
        let configured = release
            .version
            .as_ref()
            .and_then(|text| scope.parse(text, parse_semver));
        Self {
            name: release.name.as_ref().and_then(|text| scope.text(text)),
            version: request.version.clone().or(configured).or(planner
                .project
                .workspace
                .version
                .clone()),
            formats: chosen(&scope, &request.formats, &release.formats, &formats),
            compression: request
                .compression
                .or(scope.optional(&release.compression))
                .unwrap_or(Compression::GZIP),
            targets,
        }
    }

    /// The version that names the release, which a tag on HEAD must agree with.
    pub fn release_version(
        &self,
        planner: &Planner,
        members: &[Member],
        request: &Request,
    ) -> Version {
        let configured = planner.project.config.release.version.as_ref();
        let unknown = configured.is_some_and(|text| Scope::new(planner).text(text).is_none());
        let tagged = planner
            .stamp
            .tag
            .as_ref()
            .filter(|_| !request.snapshot && !unknown);
        let agrees = |version: &Version| {
            tagged.is_none_or(|tag| tag.version.cmp_precedence(version).is_eq())
        };
        let mut own: Vec<_> = members
            .iter()
            .map(|member| (member.table.version.is_some(), &member.version))
            .collect();
        own.sort_by_key(|&(pinned, version)| (!agrees(version), pinned));
        let version = self
            .version
            .as_ref()
            .or(own.first().map(|(_, version)| *version))
            .cloned()
            .unwrap_or(Version::new(0, 0, 0));
        if let Some(tag) = tagged.filter(|_| !agrees(&version)) {
            let error = Error::new(format!(
                "HEAD is tagged {}, but the version is {version}",
                tag.name
            ));
            planner
                .error(error.help("make the version and the tag agree, or build with --snapshot"));
        }
        version
    }

    /// A command that differs by architecture runs once for each.
    pub fn prepare(&self, planner: &Planner, name: &str, version: &Version) -> Vec<Prepare> {
        let config = &planner.project.config;
        let mut commands: Vec<Prepare> = Vec::new();
        for words in &config.release.prepare {
            let Some(program) = words.first() else {
                let key = config
                    .source
                    .at(0..config.source.text.len())
                    .narrow("prepare");
                planner.error(
                    Error::new("a command in `prepare` is empty")
                        .at(key)
                        .help("write a program and its arguments: [\"make\", \"docs\"]"),
                );
                continue;
            };
            let earlier = commands.len();
            for target in self.targets.values() {
                let scope = Scope::new(planner)
                    .with_arch(target.arch)
                    .with("target", &target.triple);
                let scope = scope
                    .with("name", name)
                    .with("version", version)
                    .with("semver", version)
                    .with(
                        "xship",
                        std::env::current_exe().unwrap_or_default().display(),
                    );
                let argv: Option<Vec<String>> = words.iter().map(|word| scope.text(word)).collect();
                if let Some(argv) =
                    argv.filter(|argv| commands[earlier..].iter().all(|known| known.argv != *argv))
                {
                    commands.push(Prepare {
                        argv,
                        location: config.at(program),
                    });
                }
            }
        }
        commands
    }
}

pub fn arches(scope: &Scope, asked: &[Arch]) -> Vec<Arch> {
    chosen(
        scope,
        asked,
        &scope.planner.project.config.release.arches,
        &Arch::DEFAULT,
    )
}

/// The command line's list, else the config's, else the default. The config's is checked
/// regardless.
fn chosen<T: FromStr<Err = Error> + Ord + Copy>(
    scope: &Scope,
    asked: &[T],
    configured: &Option<Vec<Text>>,
    default: &[T],
) -> Vec<T> {
    let configured = configured
        .as_ref()
        .map_or(default.to_vec(), |texts| scope.values(texts));
    let mut list = if asked.is_empty() {
        configured
    } else {
        asked.to_vec()
    };
    list.sort();
    list.dedup();
    list
}

fn target(planner: &Planner, arch: Arch, table: Option<&ArchSettings>, wanted: bool) -> Target {
    let release = &planner.project.config.release;
    let scope = Scope::new(planner).with_arch(arch);
    let key =
        |pick: fn(&ArchSettings) -> &Option<Text>| table.and_then(|table| pick(table).as_ref());
    let either = |own: Option<&Text>, shared: &Option<Text>| own.or(shared.as_ref()).cloned();

    let linker = scope
        .optional(&either(key(|table| &table.linker), &release.linker))
        .unwrap_or(Linker::Zig);
    let triple =
        key(|table| &table.target).and_then(|text| scope.parse(text, |text| triple(arch, text)));
    let triple = triple.unwrap_or(arch.row().gnu_target.to_owned());
    let libc = if triple.contains("-musl") {
        if let Some(text) = key(|table| &table.glibc) {
            planner.reject(
                text,
                Error::new("a musl target uses no glibc").help("remove `glibc` or `target`"),
            );
        }
        Libc::Musl
    } else {
        let floor = either(key(|table| &table.glibc), &release.glibc)
            .and_then(|text| scope.parse(&text, |text| floor(arch, text)));
        Libc::Glibc(floor.or((linker == Linker::Zig).then_some(Glibc::DEFAULT)))
    };
    let scope = scope.with("target", &triple);
    // Another job's secrets need not be set in this one.
    let env = table
        .filter(|_| wanted)
        .into_iter()
        .flat_map(|table| &table.env)
        .filter_map(|(name, value)| {
            if name.is_empty() || name.contains(['=', '\0']) || value.0.contains('\0') {
                planner.reject(
                    name,
                    Error::new("this cannot be an environment variable")
                        .help("leave `=` out of the name, and NUL out of both"),
                );
            }
            Some((name.to_string(), scope.text(&value.0)?))
        });
    let env = env.collect();
    Target {
        arch,
        triple,
        libc,
        linker,
        toolchain: key(|table| &table.toolchain).and_then(|text| scope.text(text)),
        env,
    }
}

fn triple(arch: Arch, text: &str) -> Result<String> {
    let row = arch.row();
    let choices = [
        ("gnu", row.gnu_target),
        ("musl", row.musl_target),
        (row.gnu_target, row.gnu_target),
        (row.musl_target, row.musl_target),
    ];
    // The Raspberry Pi's ARMv6 and the NEON variant are also packaged as armhf.
    let variants = [
        "arm-unknown-linux-gnueabihf",
        "arm-unknown-linux-musleabihf",
        "thumbv7neon-unknown-linux-gnueabihf",
    ];
    let variants = variants
        .into_iter()
        .filter(|_| arch == Arch::Armhf)
        .map(|name| (name, name));
    let choices: Vec<_> = choices.into_iter().chain(variants).collect();
    xship_package::model::keyword(&format!("{arch} target"), text, &choices).map(str::to_owned)
}

fn floor(arch: Arch, text: &str) -> Result<Glibc> {
    let oldest = arch.row().oldest_glibc;
    match text.parse()? {
        floor if floor < oldest => Err(Error::new(format!(
            "{arch} cannot be linked for a glibc older than {oldest}"
        ))
        .help(format!(
            "set glibc = \"{oldest}\" under [arch.{arch}], or use target = \"musl\" there"
        ))),
        floor => Ok(floor),
    }
}

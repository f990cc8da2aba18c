//! A distro's repositories, as the config has them.

use std::collections::BTreeSet;

use xship_base::download::{Address, Request};
use xship_base::error::{Error, Problems, Result};
use xship_package::apt::is_inner_path;
use xship_package::model::Arch;

use super::address::Template;
use crate::config::Text;
use crate::config::distro::AptSource;
use crate::config::distro_lock::{LockedPackage, LockedSource};
use crate::project::Project;

pub struct Sources<'a>(pub(super) Vec<Source<'a>>);

pub(super) struct Source<'a> {
    pub table: &'a AptSource,
    pub addresses: Vec<Address>,
    pub locked: LockedSource,
    arches: Option<Vec<Arch>>,
}

impl<'a> Sources<'a> {
    pub fn of(project: &'a Project, distro: &str) -> Result<Self> {
        let config = &project.config;
        let (key, table) = config
            .distro
            .get_key_value(distro)
            .ok_or_else(|| Error::unknown("distro", distro, config.distro.keys()))?;
        let mut problems = Problems::default();
        if table.sources.is_empty() {
            let error = Error::new(format!("the distro {distro} has no sources"));
            let help = "add one: { url = \"...\", suites = [\"...\"], keyring = \"...\" }";
            problems.push(error.at(config.at(key)).help(help));
        }
        let all = table.sources.iter();
        let all = all.map(|table| Source::read(project, table, &mut problems));
        let all = all.collect();
        problems.finish().map(|()| Self(all))
    }

    pub(super) fn locked(&self) -> Vec<LockedSource> {
        self.0.iter().map(|source| source.locked.clone()).collect()
    }

    pub fn request(&self, name: &str, arch: Arch, package: &LockedPackage) -> Request {
        // The lock cannot tell apart two sources with the same suites, which may change places.
        let own = self.0.get(package.source);
        let others = self.0.iter().enumerate().filter(|(number, other)| {
            *number != package.source
                && other.has(arch)
                && own.is_some_and(|it| it.locked == other.locked)
        });
        let sources = own.into_iter().chain(others.map(|(_, other)| other));
        Request {
            what: format!("{name} {} for {arch}", package.version),
            addresses: sources.flat_map(|it| it.join(&package.path)).collect(),
            sha256: Some(package.sha256.clone()),
            size: Some(package.size),
            help: format!(
                "if it has left the mirror, run `cargo xtask lock --update {name}`, or add a \
                 snapshot service to the source's `url`; if it is damaged, use another mirror"
            ),
        }
    }
}

impl<'a> Source<'a> {
    fn read(project: &Project, table: &'a AptSource, problems: &mut Problems) -> Self {
        let config = &project.config;
        let mut words = |texts: &[Text]| -> BTreeSet<String> {
            for text in texts {
                if !is_inner_path(text.trim()) || text.trim().contains([' ', '{']) {
                    let error = Error::new(format!("`{text}` cannot name a suite or a component"));
                    let help = "write one plain name in each string, or `./` for a flat repository";
                    problems.push(error.at(config.at(text)).help(help));
                }
            }
            texts.iter().map(|text| text.trim().to_owned()).collect()
        };
        let locked = LockedSource {
            suites: words(&table.suites),
            components: match &table.components {
                Some(texts) if !texts.is_empty() => words(texts),
                _ => ["main".to_owned()].into(),
            },
        };
        if table.url.0.is_empty() || table.suites.is_empty() {
            let error = Error::new("this source's `url` or `suites` is empty");
            problems.push(
                error
                    .at(config.at(&table.keyring))
                    .help("name at least one of each"),
            );
        }
        let addresses = table.url.0.iter().filter_map(|text| {
            let template = Template {
                project,
                text,
                location: config.at(text),
                values: &[],
            };
            problems.record(template.address())
        });
        let addresses = addresses.collect();
        let arches = table.arches.as_ref().map(|texts| {
            let parse = |text: &Text| text.parse().map_err(|it: Error| it.at(config.at(text)));
            let parsed = texts.iter().filter_map(|text| problems.record(parse(text)));
            parsed.collect()
        });
        Self {
            table,
            addresses,
            locked,
            arches,
        }
    }

    pub fn has(&self, arch: Arch) -> bool {
        self.arches.as_ref().is_none_or(|all| all.contains(&arch))
    }

    /// A file's address on each mirror.
    pub fn join(&self, path: &str) -> Vec<Address> {
        self.addresses.iter().map(|root| root.join(path)).collect()
    }
}

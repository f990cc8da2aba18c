//! What holds for the whole release: `[release]`, with the command line on top.

use std::collections::BTreeMap;

use semver::Version;
use xship_base::error::{Error, Location};
use xship_package::model::{BuildId, Compression, Target};

use super::request::Request;
use super::scope::{Planner, Scope};
use super::variants::{self, VariantPlan};
use super::version;

/// One of `release.prepare`'s commands.
pub struct Prepare {
    pub argv: Vec<String>,
    pub location: Location,
}

pub struct Settings {
    pub name: Option<String>,
    /// The version of every package that has none of its own, if the workspace has one.
    pub version: Option<Version>,
    pub compression: Compression,
    /// Every variant, the default first. One that this run leaves out has no targets.
    pub variants: Vec<VariantPlan>,
}

impl Settings {
    pub fn read(planner: &Planner, request: &Request) -> Self {
        let config = &planner.project.config;
        let release = &config.release;
        let scope = Scope::new(planner);
        let stated = version::stated(planner);
        Self {
            name: release.name.as_ref().and_then(|text| scope.text(text)),
            version: request.version.clone().or(stated),
            compression: request
                .compression
                .or(scope.optional(&release.compression))
                .unwrap_or(Compression::GZIP),
            variants: variants::read(planner, request),
        }
    }

    pub fn targets(&self) -> BTreeMap<BuildId, Target> {
        let all = self.variants.iter().flat_map(|it| it.targets.values());
        all.map(|target| (target.id(), target.clone())).collect()
    }

    /// A command that differs by build runs once for each.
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
            let busy = self.variants.iter().filter(|it| !it.formats.is_empty());
            for target in busy.flat_map(|variant| variant.targets.values()) {
                let scope = Scope::new(planner)
                    .with_target(target)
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

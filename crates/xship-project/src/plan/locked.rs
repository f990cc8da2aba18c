//! What every build and image of the config takes from outside, whatever this run makes.

use std::collections::BTreeSet;

use xship_base::error::{Error, Problems, Result};
use xship_base::stamp::Stamp;
use xship_base::template;
use xship_package::apt;
use xship_package::model::{Arch, Libc, Linker, PackageName, Relation, Target, Variant};

use super::request::Request;
use super::scope::{Planner, Scope};
use super::settings::Settings;
use super::target::distro_named;
use crate::config::Text;
use crate::config::distro_lock::Selection;
use crate::config::image::Image;
use crate::locked::{Asked, Sources, Wanted, downloads};
use crate::project::Project;

/// A request for all the config's builds, even under `--variant`.
pub fn every_build(project: &Project) -> Request {
    let named = project
        .config
        .variant
        .keys()
        .filter_map(|it| it.parse().ok());
    Request {
        variants: named.chain([Variant::DEFAULT]).collect(),
        ..Request::default()
    }
}

/// Fails if the lock does not fit the config, or a pin's keys are wrong. It needs no network.
pub fn check_lock(project: &Project) -> Result<()> {
    let mut problems = Problems::default();
    problems.record(wanted(project).and_then(|wanted| wanted.check(project)));
    problems.record(downloads::check(project, &BTreeSet::new()));
    problems.finish()
}

pub fn wanted(project: &Project) -> Result<Wanted> {
    let (config, mut wanted) = (&project.config, Wanted::default());
    let mut images = config.image.values();
    if config.distro.is_empty() && images.all(|it| it.install.is_empty()) {
        return Ok(wanted);
    }
    let request = every_build(project);
    let planner = Planner::for_request(project, Stamp::default(), &request);
    for name in config.distro.keys() {
        planner.record(Sources::of(project, name));
    }
    for target in Settings::read(&planner, &request).targets().values() {
        let scope = Scope::new(&planner).with_target(target);
        let mut distros: BTreeSet<String> = target.distro.iter().cloned().collect();
        for (key, image) in config
            .image
            .iter()
            .filter(|it| is_for(&scope, it.1, target))
        {
            let Some(distro) = image_distro(&scope, image, target) else {
                continue;
            };
            if !image.install.is_empty() {
                let asked = asked(&scope, &image.install);
                wanted.add(&distro, target.arch, &Selection::image_use(key), asked);
            }
            distros.insert(distro);
        }
        let tables = distros
            .iter()
            .filter_map(|it| config.distro.get_key_value(&**it));
        for (key, table) in tables.filter(|_| target.libc != Libc::Musl) {
            let mut asked = asked(&scope, &table.build);
            // zig brings glibc's headers and start-up files. The system's compiler needs them here.
            if target.linker == Linker::System && target.distro.as_deref() == Some(key) {
                asked.push(Asked {
                    relation: Relation::named("libc6-dev"),
                    location: config.at(key),
                });
            }
            wanted.add(key, target.arch, Selection::BUILD, asked);
        }
    }
    super::checked(planner).map(|()| wanted)
}

/// Each image that lists a package and has an `install`, with its distro.
pub fn images_with_installs(
    project: &Project,
    package: &PackageName,
    target: &Target,
) -> Vec<(String, String)> {
    let planner = Planner::new(project, Stamp::default());
    let scope = Scope::new(&planner).with_target(target);
    let images = project.config.image.iter().filter(|(key, image)| {
        let listed = image
            .packages
            .as_deref()
            .unwrap_or(std::slice::from_ref(key));
        !image.install.is_empty()
            && is_for(&scope, image, target)
            && scope.values::<PackageName>(listed).contains(package)
    });
    images
        .filter_map(|(key, image)| Some((key.to_string(), image_distro(&scope, image, target)?)))
        .collect()
}

/// The distro that an image takes packages from, if it can take any.
pub(super) fn image_distro(scope: &Scope, image: &Image, target: &Target) -> Option<String> {
    let distro = match &image.distro {
        Some(text) => distro_named(scope, text)?,
        None => target.distro.clone(),
    };
    if let (None, Some(first)) = (&distro, image.install.first()) {
        let error = Error::new("there is no distro to install this from");
        let help = "add a table [distro.NAME], and set `distro` under [release] or in this image";
        scope.planner.reject(first, error.help(help));
    }
    distro.filter(|_| target.libc != Libc::Musl || !image.install.is_empty())
}

/// Whether the config names a download that has an address.
pub(super) fn names_downloads(project: &Project) -> bool {
    downloads::names(project).next().is_some()
        && template::names(&project.config.source.text).any(|it| it.starts_with("downloads."))
}

fn is_for(scope: &Scope, image: &Image, target: &Target) -> bool {
    let config = &scope.planner.project.config;
    let variant = match &image.variant {
        Some(text) => scope.parse(text, |text| config.variant_named(text)),
        None => Some(Variant::DEFAULT),
    };
    let has_arch = |texts: &Vec<Text>| scope.values::<Arch>(texts).contains(&target.arch);
    variant == Some(target.variant) && image.arches.as_ref().is_none_or(has_arch)
}

/// A string that comes out empty is left out, so that `vars` can drop a package for one build.
fn asked(scope: &Scope, texts: &[Text]) -> Vec<Asked> {
    let one = |text: &Text| {
        let parse = |it: &str| (!it.is_empty()).then(|| apt::parse_request(it)).transpose();
        Some(Asked {
            relation: scope.parse(text, parse)??,
            location: scope.planner.project.config.at(text),
        })
    };
    texts.iter().filter_map(one).collect()
}

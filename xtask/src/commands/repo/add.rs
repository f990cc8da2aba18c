//! Adds a release's packages to a channel.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use serde::Serialize;
use xship_base::error::{Error, Problems, Result};
use xship_package::model::{Arch, Format};
use xship_project::preflight;
use xship_project::project::{Project, Session};

use super::open::{Options, unsigned};
use crate::checking::patch::{self, Arrival};
use crate::output::manifest::Artifact;
use crate::output::verified::VerifiedOutput;
use crate::output::{coverage, tag};
use crate::repository::address::{Channel, Url};
use crate::repository::incoming::Admission;
use crate::repository::update::Update;
use crate::repository::{builds, destination};

pub struct AddOptions {
    pub channel: Option<Channel>,
    pub url: Option<String>,
    pub allow_dirty: bool,
    /// The architectures that must be there. If empty, those of the config.
    pub arches: Vec<Arch>,
}

#[derive(Serialize)]
pub struct Outcome {
    pub folder: Utf8PathBuf,
    pub url: Url,
    pub channel: Channel,
    /// The signing key's fingerprint.
    pub key: Option<String>,
    pub dry_run: bool,
    pub packages: Vec<Placed>,
    /// The files that set a client up for the channel, and for each other build's.
    pub clients: BTreeSet<String>,
    /// The files of removed packages whose grace period had ended.
    pub deleted: Vec<Utf8PathBuf>,
}

#[derive(Serialize)]
pub struct Placed {
    pub channel: Channel,
    pub path: Utf8PathBuf,
    pub format: Format,
    pub package: String,
    /// False if the channel had it already.
    pub added: bool,
}

pub fn run(session: &Session, options: &Options, add: AddOptions) -> Result<Outcome> {
    let url = add.url.clone().map(Url::try_from).transpose()?;
    let project = Project::load(session)?;
    let terms = options.terms(&project, true)?;
    let output = VerifiedOutput::open(session, &project, options.out.as_deref())?;
    let top = options.folder(session, &project);
    let channel = add.channel.clone();
    let channel = channel.unwrap_or(Channel::default_for(output.is_preview()));
    let mut problems = Problems::default();
    problems.record(destination::check_folder(&top, &output.folder));
    let is_stable = destination::is_stable(&top, &channel);
    problems.record(check_release(&project, &output, &add, is_stable));
    if terms.signer.is_none() && !options.allow_unsigned {
        problems.push(unsigned(&project, &top));
    }
    problems.finish()?;

    let channels = sort_by_channel(&project, &output, &channel)?;
    let (name, dry_run) = (&output.manifest.name, options.dry_run);
    let mut update = Update::begin(&top, name, dry_run, session.reporter, |_| Ok(terms))?;
    update.settings.url = url.or(update.settings.url);
    destination::check_channel(&update.top, &update.indexes, &channel)?;
    let (mut incoming, mut problems) = (Vec::new(), Problems::default());
    for (channel, artifacts) in &channels {
        let admission = Admission {
            top: &update.top,
            indexes: &update.indexes,
            channel,
        };
        let read = admission.read(&output.folder, artifacts, update.terms.signer.as_ref());
        let packages = problems.record(read).into_iter().flatten();
        incoming.extend(packages.map(|package| (channel, package)));
    }
    problems.finish()?;
    let arrivals = incoming.iter_mut().map(|(channel, it)| Arrival {
        manager: it.manager,
        channel,
        listing: &mut it.listing,
        file: it.source.clone(),
        is_new: it.is_new,
    });
    let release = Some(&output.manifest.version);
    patch::check(
        &project,
        &update.top,
        &update.indexes,
        release,
        arrivals.collect(),
    )?;
    if update.settings.url.is_none() {
        session.reporter.warn(
            Error::new("the clients' files point at a folder on this machine")
                .help("say once where it will be served, with --url"),
        );
    }
    let mut packages = Vec::new();
    for (channel, package) in incoming {
        let (place, listing) = (update.place_of(package.manager, channel), package.listing);
        packages.push(Placed {
            channel: channel.clone(),
            path: update.store(place, &listing, package.source),
            format: package.manager.format(),
            package: listing.name.clone(),
            added: package.is_new,
        });
        if package.version != output.manifest.version {
            update.add_to_release(place, &output.manifest.version, &listing.file.path);
        }
        if package.is_new {
            update.add(place, listing);
        }
    }
    Ok(Outcome {
        folder: update.top.clone(),
        url: update.url(),
        key: update.settings.key.clone().map(|key| key.fingerprint),
        dry_run,
        clients: channels
            .keys()
            .flat_map(|it| update.client_file_names(it))
            .collect(),
        deleted: update.commit(session.reporter)?,
        channel,
        packages,
    })
}

fn sort_by_channel<'a>(
    project: &Project,
    output: &'a VerifiedOutput,
    base: &Channel,
) -> Result<BTreeMap<Channel, Vec<&'a Artifact>>> {
    let has_variants = !project.config.variant.is_empty();
    let plan = has_variants
        .then(|| preflight::outline(project))
        .transpose()?;
    let is_shared = |package: &str| plan.as_ref().is_some_and(|it| it.shared.contains(package));
    let channels = builds::sort(&output.manifest, base, &project.variants, is_shared)?;
    if channels.is_empty() {
        return Err(Error::new(format!("{} holds no deb or rpm", output.folder))
            .help("run `xship release`, `xship debs` or `xship rpms` first"));
    }
    Ok(channels)
}

/// The release must be whole, and be the commit that its version names.
fn check_release(
    project: &Project,
    output: &VerifiedOutput,
    add: &AddOptions,
    is_stable: bool,
) -> Result<()> {
    let mut problems = Problems::default();
    if !add.allow_dirty {
        problems.record(output.require_clean());
    }
    let destination = is_stable.then_some("the channel stable");
    problems.record(tag::check(project, output, destination));
    let mut packages = output.manifest.clone();
    for asked in packages.covers.values_mut() {
        asked.retain(|format, _| format.is_managed());
    }
    problems.record(coverage::complete_in(
        project,
        &mut packages,
        &add.arches,
        Format::is_managed,
    ));
    problems.finish()
}

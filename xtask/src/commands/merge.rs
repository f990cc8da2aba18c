//! Joins the outputs of runs for single architectures into the bytes of one run for all.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader};

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::{Error, Problems, Result};
use xship_base::stamp::Stamp;
use xship_package::model::{Arch, Format};
use xship_package::oci::{Archive, Image, Layout};
use xship_project::project::{Project, Session};

use crate::output::manifest::{Artifact, MANIFEST, Manifest};
use crate::output::{OutputWriter, Signing, coverage, verified};

pub struct Options {
    /// These and `out` are relative to the current folder.
    pub folders: Vec<Utf8PathBuf>,
    /// The architectures that must be there. If empty, those of the config.
    pub arches: Vec<Arch>,
    pub out: Option<Utf8PathBuf>,
    pub no_sign: bool,
}

/// One run's output.
struct Part {
    /// The folder's name as it was typed.
    name: Utf8PathBuf,
    folder: Utf8PathBuf,
    manifest: Manifest,
}

/// Each part's file of one name.
type Copies<'a> = [(&'a Part, &'a Artifact)];

/// Returns the output folder, and the manifest in it.
pub fn run(session: &Session, options: Options) -> Result<(Utf8PathBuf, Manifest)> {
    let project = Project::load(session)?;
    let mut problems = Problems::default();
    let parts: Vec<Part> = options
        .folders
        .iter()
        .filter_map(|name| problems.record(Part::read(&session.dir, name)))
        .collect();
    std::mem::take(&mut problems).finish()?;
    let first = parts
        .first()
        .ok_or_else(|| Error::new("there is nothing to merge"))?;
    let shared = first.manifest.clone();
    let mut manifest = Manifest::new(shared.name, shared.version, shared.commit);
    manifest.time = shared.time;
    manifest.xship = shared.xship;
    let mut files: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for part in &parts {
        problems.record(part.check_release(first));
        let intact = verified::check_files(&part.manifest, &part.folder, &part.name);
        problems.record(
            intact
                .map_err(|error| error.help("copy that job's output again, or run the job again")),
        );
        manifest.absorb_facts(&part.manifest);
        for artifact in &part.manifest.artifacts {
            let copies = files.entry(&artifact.path).or_default();
            copies.push((part, artifact));
        }
    }
    problems.record(check_checkout(&project, first));
    problems.record(coverage::complete(&project, &mut manifest, &options.arches));
    let signing = problems
        .record(Signing::load(&project, manifest.time, options.no_sign))
        .unwrap_or_default();
    std::mem::take(&mut problems).finish()?;

    let out = crate::output::folder(session, &project, options.out.clone());
    if options.out.is_none() {
        crate::output::create_ignored(&project, &out)?;
    }
    let formats = files.values().map(|copies| copies[0].1.format);
    let output = OutputWriter::open(
        &out,
        files.keys().copied().chain(signing.paths(formats)),
        session.reporter,
    )?;
    for (path, copies) in &files {
        let artifact = match copies[0].1.format {
            Format::Oci => join_images(&output, copies, manifest.time),
            _ => copy(&output, copies, &signing),
        };
        manifest.artifacts.extend(
            problems
                .record(artifact)
                .inspect(|_| session.reporter.detail("Merged", *path)),
        );
    }
    problems.finish()?;
    Ok((out, output.commit(manifest, &signing)?))
}

impl Part {
    fn read(from: &Utf8Path, name: &Utf8Path) -> Result<Self> {
        let folder = from.join(name);
        let manifest = Manifest::read(&folder)?.ok_or_else(|| {
            Error::new(format!("there is no {MANIFEST} in {name}"))
                .help("name the folders that `release --arch A` wrote, each with all its files")
        })?;
        Ok(Self {
            name: name.to_owned(),
            folder,
            manifest,
        })
    }

    fn check_release(&self, first: &Self) -> Result<()> {
        let facts = |it: &Manifest| {
            [
                ("commit", it.commit.clone().unwrap_or("unknown".to_owned())),
                ("version", it.version.to_string()),
                ("product", it.name.clone()),
                ("SOURCE_DATE_EPOCH", it.time.to_string()),
            ]
        };
        match facts(&self.manifest)
            .into_iter()
            .zip(facts(&first.manifest))
            .find(|(own, other)| own != other)
        {
            Some(((what, own), (_, other))) => Err(Error::new(format!(
                "{} is of another {what}: {own}, where {} has {other}",
                self.name, first.name
            ))
            .help("build every part from one commit, with the same flags")),
            None => Ok(()),
        }
    }
}

/// The config names the architectures and the key, so it must be the one that built the parts.
fn check_checkout(project: &Project, first: &Part) -> Result<()> {
    match Stamp::read(project.root(), &project.config.tag_pattern()?)?
        .commit
        .zip(first.manifest.commit.as_ref())
    {
        Some((head, built)) if head != *built => Err(Error::new(format!(
            "{} is of another commit: {built}, where this checkout is at {head}",
            first.name
        ))
        .help(format!(
            "run `git checkout {built}`, or build the parts again"
        ))),
        _ => Ok(()),
    }
}

fn disagree(what: &str, one: &Part, other: &Part) -> Error {
    Error::new(format!(
        "{} and {} disagree on {what}",
        one.name, other.name
    ))
    .help("build every part from the same files, with the same flags and environment")
}

/// An rpm is signed here, so that the jobs can do without the key.
fn copy(output: &OutputWriter, copies: &Copies, signing: &Signing) -> Result<Artifact> {
    let (part, artifact) = copies[0];
    if let Some((other, _)) = copies
        .iter()
        .find(|(_, other)| other.sha256 != artifact.sha256)
    {
        return Err(disagree(&artifact.path, part, other));
    }
    output.write_as(artifact.clone(), |out| {
        let mut file =
            BufReader::with_capacity(128 << 10, File::open(part.folder.join(&artifact.path))?);
        match &signing.signer {
            Some(signer) if let Some(manager) = artifact.format.manager() => {
                manager.sign(&mut file, signer, out)
            }
            _ => io::copy(&mut file, out).map(drop),
        }
    })
}

fn join_images(output: &OutputWriter, copies: &Copies, time: u32) -> Result<Artifact> {
    let (first, artifact) = copies[0];
    let (naming, mut latest) = Archive::naming_of(&artifact.references).ok_or_else(|| {
        Error::new(format!(
            "{} gives {} no name",
            first.name.join(MANIFEST),
            artifact.path
        ))
    })?;
    let mut images: BTreeMap<Arch, (Image, &Part)> = BTreeMap::new();
    for (part, own) in copies {
        match Archive::naming_of(&own.references) {
            // One job that knows of a newer release is enough to leave `latest` alone.
            Some((names, own_latest)) if names == naming => latest &= own_latest,
            _ => {
                let what = format!("the names of {}", artifact.path);
                return Err(disagree(&what, first, part));
            }
        }
        for image in Layout::open(&part.folder.join(&own.path))?.images()? {
            let (known, other) = images.entry(image.arch).or_insert((image.clone(), part));
            if known.manifest.digest() != image.manifest.digest() {
                let what = format!("{} for {}", artifact.path, image.arch);
                return Err(disagree(&what, other, part));
            }
        }
    }
    let archive = Archive::new(
        naming,
        images.into_values().map(|(image, _)| image).collect(),
    );
    let mut joined = artifact.clone();
    joined.references = archive.references(latest);
    output.write_as(joined, |out| archive.write(time, out))
}

//! Adds files that other jobs made to the output folder, where they are summed, signed, merged and
//! published with the rest.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::digest::hash_file;
use xship_base::error::{Context, Error, Problems, Result};
use xship_base::files;
use xship_package::model::{Format, PackageArch, Variant};
use xship_project::plan::{Plan, Planned};
use xship_project::preflight;
use xship_project::project::{Project, Session};

use crate::output::manifest::{
    Artifact, CHECKSUMS, FLAT_SIGNATURE, MANIFEST, Manifest, PROVENANCE, SIGNATURE, flat_name,
};
use crate::output::{self, OutputWriter, Signing};

pub struct Options {
    /// These and `out` are relative to the current folder.
    pub files: Vec<Utf8PathBuf>,
    pub out: Option<Utf8PathBuf>,
    pub overwrite: bool,
    pub no_sign: bool,
}

/// A file to attach.
struct Incoming {
    /// As it was typed.
    given: Utf8PathBuf,
    path: Utf8PathBuf,
    name: String,
    sha256: String,
}

/// Returns the output folder, and the manifest in it.
pub fn run(session: &Session, options: Options) -> Result<(Utf8PathBuf, Manifest)> {
    let project = Project::load(session)?;
    let plan = preflight::outline(&project)?;
    let mut problems = Problems::default();
    let mut incoming: BTreeMap<String, Incoming> = BTreeMap::new();
    for given in &options.files {
        if let Some(file) = problems.record(Incoming::read(&session.dir, given))
            && let Some(twin) = incoming.insert(file.name.to_lowercase(), file)
            && incoming[&twin.name.to_lowercase()].sha256 != twin.sha256
        {
            let message = format!("{} and {given} would both be {}", twin.given, twin.name);
            problems.push(Error::new(message).help("rename one of them"));
        }
    }
    std::mem::take(&mut problems).finish()?;

    let out = output::folder(session, &project, options.out.clone());
    if options.out.is_none() {
        output::create_ignored(&project, &out)?;
    }
    // A job may have put its file into the folder already.
    let outside = incoming.values().filter(|file| !file.lies_in(&out));
    let output = OutputWriter::open(&out, outside.map(|it| it.name.as_str()), session.reporter)?;
    let mut manifest = release_in(&output, &plan)?;
    let held = output.earlier().map_or(&[][..], |it| &it.artifacts);
    for file in incoming.values() {
        problems.record(file.check_name(&plan, held, options.overwrite));
    }
    // Committing would otherwise drop a damaged file from the release without a word.
    let kept = held
        .iter()
        .filter(|it| !incoming.contains_key(&it.path.to_lowercase()));
    for Artifact { path, .. } in kept.filter(|it| output.intact(&it.path).is_none()) {
        let error = Error::new(format!("{} is missing or damaged", out.join(path)));
        problems.push(error.help("run `xship release` again"));
    }
    let signing = problems.record(Signing::load(&project, manifest.time, options.no_sign));
    problems.finish()?;

    for file in incoming.values() {
        let artifact = Artifact {
            path: file.name.clone(),
            format: Format::File,
            package: manifest.name.clone(),
            version: manifest.version.clone(),
            arch: PackageArch::All,
            variant: Variant::DEFAULT,
            size: 0,
            sha256: String::new(),
            references: Vec::new(),
        };
        let copy = |out: &mut dyn io::Write| io::copy(&mut File::open(&file.path)?, out).map(drop);
        manifest.artifacts.push(output.write_as(artifact, copy)?);
        let said = format!("{} as {}", file.given, file.name);
        session.reporter.status("Attached", said);
    }
    Ok((out, output.commit(manifest, &signing.unwrap_or_default())?))
}

/// A manifest with no files, for the folder's release, or for the checkout's if it holds none.
fn release_in(output: &OutputWriter, plan: &Plan) -> Result<Manifest> {
    let Some(earlier) = output.earlier() else {
        let commit = plan.stamp.commit.clone();
        let mut manifest = Manifest::new(plan.name.clone(), plan.version.clone(), commit);
        manifest.time = plan.stamp.time;
        return Ok(manifest);
    };
    if let Some((head, built)) = plan.stamp.commit.as_ref().zip(earlier.commit.as_ref())
        && head != built
    {
        let folder = &output.folder;
        let message =
            format!("{folder} holds the release of {built}, but this checkout is at {head}");
        return Err(Error::new(message).help("run `xship release` first, or name another --out"));
    }
    let mut manifest = earlier.clone();
    manifest.artifacts.clear();
    manifest.attachments.clear();
    Ok(manifest)
}

impl Incoming {
    fn read(from: &Utf8Path, given: &Utf8Path) -> Result<Self> {
        let path = from.join(given);
        let unreadable = || format!("cannot read {given}");
        let facts = path.metadata().context(unreadable)?;
        let refuse = |why: &str, help: &str| Err(Error::new(format!("{given} {why}")).help(help));
        if !facts.is_file() {
            return refuse(
                "is not a file",
                "name the files in it, or pack it into an archive",
            );
        }
        if facts.len() == 0 {
            return refuse(
                "is empty",
                "check the job that made it; a forge takes no empty file",
            );
        }
        if facts.len() <= files::TEXT_LIMIT
            && xship_sign::holds_secret_key(&fs::read(&path).context(unreadable)?)
        {
            return refuse("holds a secret key", "leave it out");
        }
        // A forge would rename the file, and the checksums would then not name it.
        let legal = |c: char| match c {
            '+' => '_',
            c if c.is_ascii_alphanumeric() || "-_".contains(c) => c,
            _ => '.',
        };
        let name: String = given
            .file_name()
            .unwrap_or_default()
            .chars()
            .map(legal)
            .collect();
        let words: Vec<_> = name.split('.').filter(|word| !word.is_empty()).collect();
        let name = words.join(".");
        if !name.starts_with(|c: char| c.is_ascii_alphanumeric()) {
            return refuse(
                "has a name that a download cannot have",
                "start it with a letter",
            );
        }
        Ok(Self {
            given: given.to_owned(),
            sha256: hash_file(&path).context(unreadable)?.0,
            path,
            name,
        })
    }

    fn lies_in(&self, out: &Utf8Path) -> bool {
        let places = [
            self.path.canonicalize(),
            out.join(&self.name).canonicalize(),
        ];
        matches!(places, [Ok(own), Ok(there)] if own == there)
    }

    /// Forges and some file systems take no account of letter case.
    fn check_name(&self, plan: &Plan, held: &[Artifact], overwrite: bool) -> Result<()> {
        let Self { given, name, .. } = self;
        let is_same = |path: &str| flat_name(path).eq_ignore_ascii_case(name);
        let reserved = [MANIFEST, CHECKSUMS, SIGNATURE, FLAT_SIGNATURE, PROVENANCE];
        let held = held.iter().find(|it| is_same(&it.path));
        if reserved.into_iter().any(is_same)
            || plan
                .artifacts
                .iter()
                .flat_map(Planned::paths)
                .any(|it| is_same(&it))
            || held.is_some_and(|it| it.format != Format::File || it.path != *name)
        {
            let message = format!("the release has a file of its own named {name}");
            return Err(Error::new(message).help(format!("rename {given}")));
        }
        if held.is_some_and(|it| it.sha256 != self.sha256) && !overwrite {
            let message = format!("another {name} is attached already");
            let help = format!("rename {given}, or replace the other with --overwrite");
            return Err(Error::new(message).help(help));
        }
        Ok(())
    }
}

//! Builds each architecture of an image when its binaries are there, and writes the archive after
//! the last.

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock};

use semver::Version;
use xship_base::digest::hash_bytes;
use xship_base::error::{Context, Error, Problems, Result};
use xship_base::git::Git;
use xship_build::assemble::Binaries;
use xship_build::distro::Distros;
use xship_build::image::{Composed, Composer, Foundation, Supply};
use xship_build::toolchain::Toolchain;
use xship_package::model::{Arch, BuildId, Identity, Libc, PackageArch};
use xship_package::oci::{Archive, Frame, Image, Layout};
use xship_project::plan::{ArtifactSpec, Origin, Plan, Planned};
use xship_project::preflight;
use xship_project::project::{Project, Session};

use super::recipes::Recipe;
use super::writer::Writer;
use crate::output::manifest::Artifact;

/// By the archive's path.
pub struct Images<'a>(BTreeMap<&'a str, Gathering<'a>>);

#[derive(Default)]
struct Gathering<'a> {
    composers: BTreeMap<Arch, Composer<'a>>,
    latest: bool,
    done: Mutex<Vec<Image>>,
    /// The archive that an earlier run left, and its images.
    earlier: OnceLock<Option<(Artifact, Vec<Image>)>>,
}

impl<'a> Images<'a> {
    /// Reads every base, and refuses each image that is already known to be wrong.
    pub fn prepare(
        session: &Session,
        project: &Project,
        plan: &'a Plan,
        distros: &Distros,
        toolchains: &BTreeMap<BuildId, Toolchain>,
    ) -> Result<Self> {
        let mut all: BTreeMap<&str, Gathering> = BTreeMap::new();
        let mut problems = Problems::default();
        let mut is_newest = None;
        let images = plan.artifacts.iter().filter_map(|planned| match planned {
            Planned::Image(image) => Some(image),
            _ => None,
        });
        let platforms = images.flat_map(|image| image.platforms.iter().map(move |it| (image, it)));
        for (image, platform) in platforms {
            let (spec, arch) = (&platform.artifact, platform.arch);
            let base = Foundation::load(session, project.root(), &platform.settings.base, arch);
            let Some(base) =
                problems.record(base.map_err(|error| error.at(image.location.clone())))
            else {
                continue;
            };
            let name = spec.id.name.as_str();
            let load = |distro| Supply::load(distros, distro, arch, name, &base.tree);
            let supply = platform.distro.as_deref().map(load).transpose();
            let Some(supply) = problems.record(supply) else {
                continue;
            };
            let composer = Composer {
                supply,
                platform,
                image,
                base,
                stamp: &plan.stamp,
            };
            let toolchain = toolchains.get(&spec.id.variant.on(arch));
            problems.record(composer.rehearse(toolchain.is_some_and(links_glibc)));
            let gathering = all.entry(&spec.path).or_default();
            gathering.composers.insert(arch, composer);
            gathering.latest = image.wants_latest
                && is_stable(&spec.id.version.semver)
                && *is_newest.get_or_insert_with(|| {
                    problems.record(is_newest_release(session, project, &plan.version))
                        == Some(true)
                });
        }
        problems.finish().map(|()| Self(all))
    }

    /// The archive, if this architecture was the last that it waited for.
    pub fn add(
        &self,
        writer: &Writer,
        spec: &ArtifactSpec,
        binaries: &Binaries,
    ) -> Result<Option<Artifact>> {
        let gathering = &self.0[spec.path.as_str()];
        let composer = &gathering.composers[&spec
            .id
            .arch
            .one()
            .expect("an image's spec is for one architecture")];
        let earlier = gathering.earlier.get_or_init(|| {
            let artifact = writer.output.intact(&spec.path)?;
            let images = Layout::open(&writer.output.folder.join(&spec.path))
                .ok()?
                .images()
                .ok()?;
            Some((artifact.clone(), images))
        });
        let old = earlier.as_ref().map_or(&[][..], |(_, images)| images);
        let image = build(writer, composer, binaries, old)?;
        let mut images = {
            let mut done = gathering.done.lock().unwrap();
            done.push(image);
            if done.len() < gathering.composers.len() {
                return Ok(None);
            }
            std::mem::take(&mut *done)
        };
        // As with packages, a run for other architectures adds to an earlier one.
        let plan = writer.assembler.plan;
        if writer
            .output
            .holds(&plan.version, plan.stamp.commit.as_deref())
        {
            images.extend(
                old.iter()
                    .filter(|image| !plan.targets.contains_key(&spec.id.variant.on(image.arch)))
                    .cloned(),
            );
        }
        let naming = &composer.image.naming;
        let archive = Archive::new(naming.clone(), images);
        let recipe = Recipe::new()
            .with("its images", &archive.digest())
            .with("its names", naming);
        let id = Identity {
            arch: PackageArch::All,
            ..spec.id.clone()
        };
        let intact = || earlier.as_ref().map(|(artifact, _)| artifact);
        let mut artifact = writer.keep_or_write(&spec.path, &id, recipe, intact, |out| {
            archive.write(plan.stamp.time, out)
        })?;
        artifact.references = archive.references(gathering.latest);
        Ok(Some(artifact))
    }
}

/// One architecture's image, which is taken from `old` if nothing that goes into it has changed.
fn build(
    writer: &Writer,
    composer: &Composer,
    binaries: &Binaries,
    old: &[Image],
) -> Result<Image> {
    let Writer {
        assembler,
        recipes,
        reporter,
        ..
    } = writer;
    let Composed {
        spec,
        frame,
        packages,
    } = composer.compose(binaries)?;
    let package = assembler.files(&spec, binaries)?;
    let recipe = Recipe::of(&package, spec.compression)
        .with("its base", &frame.base.map(|base| base.manifest.digest()))
        .with(
            "its settings",
            &(&frame.process, &frame.annotations, &frame.owners),
        );
    // A path in the cache names its package's digest, so these files need not be read to tell.
    let sources = packages.iter().flat_map(|layer| &layer.spec.entries);
    let sources: String = sources
        .filter_map(|entry| match entry.content()? {
            Origin::Disk { path, .. } => Some(path.to_string()),
            Origin::Bytes(bytes) => Some(hash_bytes(bytes)),
            _ => None,
        })
        .collect();
    let owners = packages.as_ref().map(|layer| &layer.owners);
    let recipe = recipe.with(
        "its distro's packages",
        &(hash_bytes(sources.as_bytes()), owners),
    );
    let key = format!("{}#{}", spec.path, frame.arch);
    let shown = format!("the image {} for {}", spec.id.name, frame.arch);
    let find = |digest: &str| {
        old.iter()
            .find(|image| image.manifest.digest() == digest)
            .cloned()
    };
    recipes.reusable(&key, &recipe, find).or_else(|reason| {
        reporter.detail("Writing", format!("{shown}: {reason}"));
        let write = |frame: &Frame, package: &_| {
            Image::build(frame, package, spec.compression, assembler.store)
                .context(|| format!("cannot build {shown}"))
        };
        let mut below = None;
        if let Some(layer) = packages {
            if !layer.unrun_scripts.is_empty() {
                let names = layer.unrun_scripts.join(", ");
                reporter.status(
                    "Skipping",
                    format!("the install scripts of {names} in {shown}"),
                );
            }
            let mut files = assembler.files(&layer.spec, binaries)?;
            // With no date in it, releases share this layer until the lock changes.
            files.time = 0;
            let frame = Frame {
                process: frame.process.clone(),
                annotations: frame.annotations.clone(),
                owners: layer.owners,
                ..frame
            };
            below = Some(write(&frame, &files)?);
        }
        let base = below.as_ref().or(frame.base);
        let image = write(&Frame { base, ..frame }, &package)?;
        recipes.note(&key, recipe, image.manifest.digest());
        Ok(image)
    })
}

fn links_glibc(toolchain: &Toolchain) -> bool {
    let cargo = toolchain.cargo("build", &[]);
    let mut rustflags = cargo
        .get_envs()
        .filter(|(name, _)| *name == "CARGO_ENCODED_RUSTFLAGS")
        .filter_map(|(_, flags)| flags);
    toolchain.target.libc != Libc::Musl
        && !rustflags.any(|flags| flags.to_string_lossy().contains("static"))
}

fn is_stable(version: &Version) -> bool {
    version.pre.is_empty() && version.build.is_empty()
}

/// Whether the version is stable, and no tag names a higher one that is.
fn is_newest_release(session: &Session, project: &Project, version: &Version) -> Result<bool> {
    let Some(git) = Git::discover(project.root()).filter(|_| is_stable(version)) else {
        return Ok(is_stable(version));
    };
    let pattern = project.config.tag_pattern()?;
    let mut tags = git.release_tags(&pattern, "*")?;
    let unfetched = preflight::tags::unfetched(session, project, &git).map_err(|error| {
        let help =
            "build from a full clone (fetch-depth: 0), or set the image's `tags` without `latest`";
        Error::new(format!(
            "cannot tell whether images should get the tag `latest`: {error}"
        ))
        .help(help)
    })?;
    tags.extend(unfetched.into_iter().map(|tagged| tagged.tag));
    tags.sort();
    if let Some(tag) = tags
        .iter()
        .rfind(|tag| tag.version.pre.is_empty() && tag.version.cmp_precedence(version).is_gt())
    {
        session.reporter.status(
            "Leaving",
            format!("the tag `latest` alone, since {} is newer", tag.name),
        );
        return Ok(false);
    }
    Ok(true)
}

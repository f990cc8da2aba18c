//! Which of an image's tags to push, and pushing them.

use std::cmp::Ordering;
use std::collections::HashMap;

use semver::Version;
use xship_base::digest::hash_bytes;
use xship_base::error::{Context, Error, Problems, Result};
use xship_build::skopeo::{Held, Skopeo};
use xship_package::model::Reference;
use xship_package::oci::{self, Layout};
use xship_project::project::Session;

use super::item::{Action, Item, already_published};
use super::options::Options;
use super::temp_folder::TempFolder;
use crate::output::manifest::Artifact;
use crate::output::verified::VerifiedOutput;

pub struct Pushes<'a> {
    skopeo: Skopeo,
    list: Vec<(&'a Reference, Item)>,
}

impl<'a> Pushes<'a> {
    /// `None` if the release has no image.
    pub fn plan(
        session: &Session,
        output: &'a VerifiedOutput,
        options: &Options,
    ) -> Result<Option<Self>> {
        let artifacts = &output.manifest.artifacts;
        if artifacts.iter().all(|it| it.references.is_empty()) {
            return match options.only {
                None => Ok(None),
                Some(_) => Err(Error::new(format!("{} holds no image", output.folder))
                    .help("define one under [image], and run `xship images`")),
            };
        }
        artifacts
            .iter()
            .flat_map(|it| &it.references)
            .try_for_each(check_registry)?;
        let skopeo = Skopeo::require(session, "publishing an image")?;
        skopeo.check_can_push(&output.folder)?;
        let (mut list, mut problems) = (Vec::new(), Problems::default());
        for artifact in artifacts {
            // Several tags name one image, which is fetched once.
            let mut compared = HashMap::new();
            for reference in &artifact.references {
                let action = match skopeo.inspect(&output.folder, &reference.name)? {
                    Held::Manifest(held) => decide(artifact, reference, &held, options, || {
                        let compare = || is_rebuild(&skopeo, output, artifact, reference, &held);
                        compared.entry(held.clone()).or_insert_with(compare).clone()
                    }),
                    Held::Denied if !options.first_push => return Err(denied(&reference.name)),
                    Held::Denied | Held::Nothing => Ok(Action::Upload),
                };
                let item = problems.record(action).map(|action| Item {
                    name: reference.name.clone(),
                    path: artifact.path.clone(),
                    action,
                });
                list.extend(item.map(|item| (reference, item)));
            }
        }
        problems.finish().map(|()| Some(Self { skopeo, list }))
    }

    pub fn send(&self, session: &Session, output: &VerifiedOutput) -> Result<()> {
        for (reference, item) in self.list.iter().filter(|(_, item)| item.action.sends()) {
            session.reporter.status("Pushing", &item.name);
            self.skopeo.push(&output.folder, &item.path, reference)?;
        }
        Ok(())
    }

    pub fn into_items(self) -> Vec<Item> {
        self.list.into_iter().map(|(_, item)| item).collect()
    }
}

/// skopeo would take a bare name for one on Docker Hub.
fn check_registry(Reference { name, .. }: &Reference) -> Result<()> {
    match name.split_once('/') {
        Some((host, _)) if host == "localhost" || host.contains(['.', ':']) => Ok(()),
        _ => Err(Error::new(format!("the image {name} names no registry")).help(
            "start its `name` with one, as in registry.example.org/team/app, or pass --only github",
        )),
    }
}

fn denied(name: &str) -> Error {
    let registry = name.split('/').next().unwrap_or_default();
    Error::new(format!(
        "the registry will not say whether it has {name}, so a push could overwrite it"
    ))
    .help(format!(
        "run `skopeo login {registry}` as a user who may pull; if the image has never been \
         pushed, pass --first-push this once"
    ))
}

/// Whether the registry's image differs from ours only in its dates and its commit.
fn is_rebuild(
    skopeo: &Skopeo,
    output: &VerifiedOutput,
    artifact: &Artifact,
    reference: &Reference,
    held: &str,
) -> Result<bool> {
    let name = &reference.name;
    let mut images = Layout::open(&output.folder.join(&artifact.path))?.images()?;
    images.retain(|image| reference.arch.is_none_or(|arch| arch == image.arch));
    let held: serde_json::Value = serde_json::from_str(held).unwrap_or_default();
    if held["manifests"].as_array().map_or(1, Vec::len) != images.len() {
        return Ok(false);
    }
    for ours in images {
        let scratch = TempFolder::new()?;
        skopeo.pull(name, ours.arch, &scratch.path, "held")?;
        let Some(theirs) = Layout::open(&scratch.path.join("held"))?.find(None, ours.arch)? else {
            return Ok(false);
        };
        let digest = |image| oci::contents_digest(image).context(|| format!("cannot read {name}"));
        if digest(&ours)? != digest(&theirs)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn decide(
    image: &Artifact,
    reference: &Reference,
    held: &str,
    options: &Options,
    is_rebuild: impl FnOnce() -> Result<bool>,
) -> Result<Action> {
    if reference.digest.strip_prefix("sha256:") == Some(&hash_bytes(held.as_bytes())) {
        return Ok(Action::Present);
    }
    if names_version(&reference.name, &image.version) {
        return if options.overwrite {
            Ok(Action::Replace)
        } else if is_rebuild()? {
            Ok(Action::KeepExisting)
        } else {
            Err(already_published(&reference.name))
        };
    }
    let held: serde_json::Value = serde_json::from_str(held).unwrap_or_default();
    let version = held["annotations"]["org.opencontainers.image.version"].as_str();
    let version = version.and_then(|text| Version::parse(text).ok());
    Ok(
        match version.map(|version| version.cmp_precedence(&image.version)) {
            Some(Ordering::Greater) => Action::KeepNewer,
            Some(Ordering::Equal) if !options.overwrite && is_rebuild()? => Action::KeepExisting,
            _ => Action::Replace,
        },
    )
}

/// Whether a tag spells the whole version, and so is not meant to move.
fn names_version(reference: &str, version: &Version) -> bool {
    let words = |text: &str| {
        let text = text.trim_start_matches('v');
        format!(".{}.", text.replace(|c: char| !c.is_alphanumeric(), "."))
    };
    let tag = reference.rsplit(':').next().unwrap_or_default();
    words(tag).contains(&words(&version.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_tag_with_the_whole_version_is_fixed() {
        for (tag, version, fixed) in [
            ("1.2.3", "1.2.3", true),
            ("v1.2.3-slim", "1.2.3", true),
            ("1.0.0_abc", "1.0.0+abc", true),
            ("1.2", "1.2.3", false),
            ("11.2.3", "1.2.3", false),
            ("latest", "1.2.3", false),
        ] {
            let reference = format!("localhost:5000/app:{tag}");
            assert_eq!(
                names_version(&reference, &version.parse().unwrap()),
                fixed,
                "{tag}"
            );
        }
    }
}

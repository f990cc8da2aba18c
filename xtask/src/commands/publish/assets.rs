//! A release's files as GitHub's assets. GitHub has no folders, so a path's parts are joined, and
//! the checksums and the manifest that go with the assets use the joined names.

use std::collections::HashSet;

use camino::Utf8Path;
use xship_base::digest::hash_bytes;
use xship_base::error::{Context, Error, Problems, Result};
use xship_base::files;
use xship_project::project::Project;

use super::item::{Action, Item};
use crate::output::manifest::{
    CHECKSUMS, FLAT_SIGNATURE, MANIFEST, PROVENANCE, SIGNATURE, flat_name,
};
use crate::output::verified::VerifiedOutput;

// GitHub's limits.
const LARGEST_ASSET: u64 = (2 << 30) - 1;
const MOST_ASSETS: usize = 1000;

/// Puts every asset in `folder`, under its name.
pub fn gather(project: &Project, output: &VerifiedOutput, folder: &Utf8Path) -> Result<Vec<Item>> {
    let items = list(output)?;
    for item in &items {
        // gh names an asset after its file, and cuts a path at any `#`.
        let link = folder.join(&item.name);
        std::os::unix::fs::symlink(output.folder.join(&item.path), &link)
            .context(|| format!("cannot create {link}"))?;
    }
    if output.manifest.has_folders() {
        let mut flat = output.manifest.flattened();
        let checksums = flat.checksums();
        if let Some(listed) = flat.attachments.iter_mut().find(|it| it.path == SIGNATURE) {
            let signature = flat_signature(project, output, &checksums)?;
            listed.size = signature.len() as u64;
            listed.sha256 = hash_bytes(signature.as_bytes());
            files::replace(&folder.join(SIGNATURE), signature.as_bytes())?;
        }
        files::replace(&folder.join(CHECKSUMS), checksums.as_bytes())?;
        files::replace(&folder.join(MANIFEST), flat.to_json().as_bytes())?;
    }
    Ok(items)
}

/// Whether an asset has a name of the kind that a release makes, unlike one that a person added.
pub fn looks_released(name: &str) -> bool {
    let endings = [".deb", ".rpm", ".oci.tar", ".cdx.json", "-src.tar.gz"];
    [SIGNATURE, PROVENANCE].contains(&name)
        || endings.iter().any(|ending| name.ends_with(ending))
        || name.starts_with("bin-")
        || name.contains("-linux-") && name.ends_with(".tar.gz")
}

fn flat_signature(project: &Project, output: &VerifiedOutput, checksums: &str) -> Result<String> {
    let mut listed = output.manifest.files();
    if listed.any(|(path, _)| path == FLAT_SIGNATURE) {
        return files::read_exact_text(&output.folder, FLAT_SIGNATURE.into(), files::TEXT_LIMIT);
    }
    match xship_project::signing::signer(project, output.manifest.time) {
        Ok(Some(signer)) => signer.sign_armored(checksums.as_bytes()),
        _ => Err(Error::new(format!(
            "{} has no {FLAT_SIGNATURE}, which signs the checksums under the assets' names",
            output.folder
        ))
        .help("run `xship release` again, or give this command the signing key")),
    }
}

fn list(output: &VerifiedOutput) -> Result<Vec<Item>> {
    let paths = output.manifest.files().map(|(path, _)| path);
    let paths = paths.filter(|path| *path != FLAT_SIGNATURE);
    let (mut items, mut names, mut problems) = (Vec::new(), HashSet::new(), Problems::default());
    for path in paths.chain([CHECKSUMS, MANIFEST]) {
        let name = flat_name(path);
        let facts = output.folder.join(path).metadata();
        if facts.context(|| format!("cannot read {path}"))?.len() > LARGEST_ASSET {
            problems.push(
                Error::new(format!(
                    "{path} is too large for GitHub, whose limit is 2 GiB"
                ))
                .help("split the package, or leave its format out with `release --format`"),
            );
        }
        if !names.insert(name.to_lowercase()) {
            problems.push(
                Error::new(format!("two files would be the asset {name}"))
                    .help("rename one of the packages or programs"),
            );
        }
        items.push(Item {
            name,
            path: path.to_owned(),
            action: Action::Upload,
        });
    }
    if items.len() > MOST_ASSETS {
        problems.push(
            Error::new(format!(
                "GitHub takes {MOST_ASSETS} files a release, not {}",
                items.len()
            ))
            .help("release fewer formats, and serve packages with `xship repo`"),
        );
    }
    problems.finish().map(|()| items)
}

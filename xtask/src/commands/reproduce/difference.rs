//! Where an artifact first differs from its rebuild.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};

use camino::Utf8Path;
use serde::Serialize;
use xship_base::digest::Hashing;
use xship_base::error::{Context, Result};
use xship_package::model::Format;
use xship_package::read::{Contents, Found};

use crate::checking::change::differing;
use crate::checking::package_file::PackageFile;
use crate::checking::survey::survey_one;
use crate::output::manifest::{Artifact, Manifest, flat_name};

#[derive(Serialize)]
pub struct Compared {
    pub path: String,
    pub same: bool,
    /// The first member that differs, if the artifact has members and one does.
    pub member: Option<String>,
    pub detail: Option<String>,
}

/// A member's name, and how it differs.
type Place = (Option<String>, String);

pub fn compare(
    artifact: &Artifact,
    folder: &Utf8Path,
    rebuilt: &Manifest,
    out: &Utf8Path,
) -> Result<Compared> {
    let mut candidates = rebuilt.artifacts.iter();
    let place = match candidates.find(|it| flat_name(&it.path) == flat_name(&artifact.path)) {
        Some(again) => {
            let pair = [(artifact, folder), (again, out)];
            let [old, new] = pair.map(|(it, folder)| PackageFile::of_artifact(it, folder));
            find(&old, &new)?
        }
        None => Some((None, "the rebuild did not make it".to_owned())),
    };
    let (member, detail) = place.unzip();
    Ok(Compared {
        path: artifact.path.clone(),
        same: detail.is_none(),
        member: member.flatten(),
        detail,
    })
}

fn find(old: &PackageFile, new: &PackageFile) -> Result<Option<Place>> {
    // The file itself is what users get, so the manifest's word for it is not enough.
    old.verify()?;
    if old.sha256 == new.sha256 || digest_without_signature(old)? == digest_without_signature(new)?
    {
        return Ok(None);
    }
    if !old.format.is_managed() && !matches!(old.format, Format::Tar | Format::Oci) {
        return Ok(Some((None, "other bytes".to_owned())));
    }
    let (before, after) = (survey_one(old)?, survey_one(new)?);
    let mut pairs = before.iter().zip(&after);
    let place = pairs.find_map(|(a, b)| {
        let (member, detail) = first_difference(&a.contents, &b.contents)?;
        let arch = (before.len() > 1).then(|| format!(" on {}", a.arch()));
        Some((Some(member), detail + &arch.unwrap_or_default()))
    });
    let packing = "the same files, but dated, described or compressed otherwise";
    Ok(place.or_else(|| Some((None, packing.to_owned()))))
}

fn digest_without_signature(package: &PackageFile) -> Result<String> {
    let path = &package.path;
    let start = package.format.manager().map(|it| it.signed_from(path));
    let start = start.transpose()?.unwrap_or(0);
    let digest = || {
        let (mut file, mut hashing) = (File::open(path)?, Hashing::new(io::sink()));
        file.seek(SeekFrom::Start(start))?;
        io::copy(&mut file, &mut hashing)?;
        hashing.finish().map(|(sha256, _)| sha256)
    };
    digest().context(|| format!("cannot read {path}"))
}

/// The files come first, because a field such as the size only follows from them.
fn first_difference(old: &Contents, new: &Contents) -> Option<(String, String)> {
    let mut places = 0..old.files.len().max(new.files.len());
    if let Some(place) = places.find(|at| old.files.get(*at) != new.files.get(*at)) {
        let is_in = |side: &Contents, it: &Found| {
            side.files
                .iter()
                .any(|own| own.member.path == it.member.path)
        };
        let (file, detail) = match (old.files.get(place), new.files.get(place)) {
            (Some(was), _) if !is_in(new, was) => (was, "only in the release"),
            (_, Some(is)) if !is_in(old, is) => (is, "only in the rebuild"),
            (Some(was), Some(is)) if was.member.path != is.member.path => (was, "in another place"),
            (Some(was), Some(is)) if was.sha256 != is.sha256 => (was, "other content"),
            (was, is) => (was.or(is)?, "another type, mode, owner or capability"),
        };
        return Some((file.member.path.clone(), detail.to_owned()));
    }
    let (a, b) = (&old.description, &new.description);
    let scripts = differing(&a.scripts, &b.scripts).map(|(name, ..)| (name.clone(), "script"));
    let relations = differing(&a.relations, &b.relations).map(|(it, ..)| (it.to_string(), "list"));
    let fields = differing(&a.fields, &b.fields).map(|(name, ..)| (name.clone(), "value"));
    let marks = differing(&a.conffiles, &b.conffiles).map(|(it, ..)| (it.clone(), "conffile mark"));
    let (name, what) = scripts.chain(relations).chain(fields).chain(marks).next()?;
    Some((name, format!("another {what}")))
}

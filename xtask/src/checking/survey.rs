//! Reads all that a release's packages hold.

use camino::Utf8PathBuf;
use rayon::prelude::*;
use serde::Serialize;
use xship_base::error::{Error, Problems, Result};
use xship_package::model::Format;
use xship_package::oci::Layout;
use xship_package::read::{Contents, unreadable};

use super::package_file::PackageFile;

/// One package, or one architecture of an image.
#[derive(Serialize)]
pub struct Surveyed {
    pub file: Utf8PathBuf,
    pub format: Format,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    /// Its architecture has xship's name.
    #[serde(flatten)]
    pub contents: Contents,
}

impl Surveyed {
    pub fn new(package: &PackageFile, mut contents: Contents) -> Self {
        let own = &mut contents.description;
        // An image's archive may have a name that tells nothing.
        if !package.version.is_empty() || own.name.is_empty() {
            own.name = package.name.clone();
            own.version = package.version.clone();
        }
        if package.format != Format::Oci {
            own.arch = package.arch.clone();
        }
        Self {
            file: package.path.clone(),
            format: package.format,
            variant: package.variant.clone(),
            contents,
        }
    }

    pub fn name(&self) -> &str {
        &self.contents.description.name
    }

    pub fn version(&self) -> &str {
        &self.contents.description.version
    }

    pub fn arch(&self) -> &str {
        &self.contents.description.arch
    }
}

/// Reports every file that cannot be read.
pub fn survey(packages: &[PackageFile]) -> Result<Vec<Surveyed>> {
    let each = packages.par_iter().with_max_len(1);
    let results: Vec<_> = each.map(survey_one).collect();
    let mut problems = Problems::default();
    let found = results.into_iter().filter_map(|it| problems.record(it));
    let found = found.flatten().collect();
    problems.finish().map(|()| found)
}

pub fn survey_one(package: &PackageFile) -> Result<Vec<Surveyed>> {
    package.verify()?;
    let path = &package.path;
    let contents = match package.format.manager() {
        Some(manager) => vec![Contents::of_package(manager, path)?],
        None if package.format == Format::Oci => {
            let images = Layout::open(path)?.images()?;
            if images.is_empty() {
                let message = format!("{path} holds no image for an architecture that xship knows");
                return Err(Error::new(message));
            }
            let contents: Result<_, _> = images.par_iter().map(Contents::of_image).collect();
            contents.map_err(|cause| unreadable(path, "an image", cause))?
        }
        None => vec![Contents::of_tarball(path)?],
    };
    let surveyed = contents.into_iter().map(|it| Surveyed::new(package, it));
    Ok(surveyed.collect())
}

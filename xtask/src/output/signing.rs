//! Writes the provenance, the checksums that cover it and the artifacts, and their signature.

use camino::Utf8Path;
use xship_base::digest::hash_bytes;
use xship_base::error::Result;
use xship_base::files;
use xship_package::model::Format;
use xship_project::project::Project;
use xship_sign::Signer;

use super::manifest::{Attachment, CHECKSUMS, FLAT_SIGNATURE, Manifest, PROVENANCE, SIGNATURE};
use super::provenance;

#[derive(Default)]
pub struct Signing {
    pub signer: Option<Signer>,
    /// A signature of no bytes. It tells subkeys apart, which the fingerprint does not.
    pub sample: Option<Vec<u8>>,
    /// If unset, provenance is written only when SBOMs are.
    provenance: Option<bool>,
}

impl Signing {
    /// Fails if there is a key that cannot sign.
    pub fn load(project: &Project, time: u32, no_sign: bool) -> Result<Self> {
        let signer = if no_sign {
            None
        } else {
            xship_project::signing::signer(project, time)?
        };
        let sample = signer.as_ref().map(|signer| signer.sign(b"")).transpose()?;
        Ok(Self {
            signer,
            sample,
            provenance: project.config.release.provenance,
        })
    }

    /// The paths of the attachments that a release of these formats gets.
    pub fn paths<'a>(&self, formats: impl Iterator<Item = Format>) -> Vec<&'a str> {
        let formats: Vec<Format> = formats.collect();
        let signs = self.signer.is_some();
        let wanted = [
            (
                PROVENANCE,
                self.provenance.unwrap_or(formats.contains(&Format::Sbom)),
            ),
            (SIGNATURE, signs),
            (FLAT_SIGNATURE, signs && formats.contains(&Format::Bin)),
        ];
        wanted
            .into_iter()
            .filter_map(|(path, wanted)| wanted.then_some(path))
            .collect()
    }

    /// Writes the attachments and the checksums, and lists the former in the manifest.
    pub fn apply(&self, manifest: &mut Manifest, folder: &Utf8Path) -> Result<()> {
        let attach = |manifest: &mut Manifest, path: &str, text: String| {
            manifest.attachments.push(Attachment {
                path: path.to_owned(),
                size: text.len() as u64,
                sha256: hash_bytes(text.as_bytes()),
            });
            files::replace(&folder.join(path), text.as_bytes())
        };
        if self
            .paths(manifest.artifacts.iter().map(|artifact| artifact.format))
            .contains(&PROVENANCE)
        {
            attach(manifest, PROVENANCE, provenance::statement(manifest))?;
        }
        let checksums = manifest.checksums();
        if let Some(signer) = &self.signer {
            attach(
                manifest,
                SIGNATURE,
                signer.sign_armored(checksums.as_bytes())?,
            )?;
            // It is made here so that `publish` needs no key.
            if manifest.has_folders() {
                let flat = signer.sign_armored(manifest.flattened().checksums().as_bytes())?;
                attach(manifest, FLAT_SIGNATURE, flat)?;
            }
        }
        files::replace(&folder.join(CHECKSUMS), checksums.as_bytes())
    }
}

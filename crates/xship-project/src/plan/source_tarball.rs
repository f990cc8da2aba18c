//! Names the source tarball. What it holds is gathered when it is written.

use xship_package::model::{
    Format, Identity, Meta, PackageArch, TarNames, Variant, Version, VersionText,
};

use super::artifact::{ArtifactSpec, PackageSpec};
use super::member::Member;
use super::settings::Settings;

pub fn spec(
    settings: &Settings,
    members: &[Member],
    product: &str,
    version: &semver::Version,
) -> Option<PackageSpec> {
    let name = product.replace(' ', "-").parse().ok();
    let mut id = Identity {
        name: name.or_else(|| Some(members.first()?.name.clone()))?,
        spelling: None,
        version: Version::plain(version),
        arch: PackageArch::All,
        variant: Variant::DEFAULT,
        format: Format::Src,
        tar: None,
    };
    let version = VersionText::semver(&id.version).in_file_name;
    id.tar = Some(TarNames::both(format!(
        "{}-{version}-src",
        id.name_in_file()
    )));
    Some(PackageSpec::plain(ArtifactSpec {
        path: id.file_name(),
        id,
        meta: Meta::default(),
        compression: settings.compression.or_gzip(),
        entries: Vec::new(),
    }))
}

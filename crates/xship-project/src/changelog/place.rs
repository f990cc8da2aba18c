//! Which file is the changelog, where the config names none.

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::files::{self, TEXT_LIMIT};

use super::Changelog;

/// The name of a changelog that xship makes.
pub const DEFAULT_NAME: &str = "CHANGELOG.md";

/// In order of preference, and in any letter case.
const NAMES: [&str; 9] = [
    DEFAULT_NAME,
    "CHANGELOG.markdown",
    "CHANGELOG",
    "CHANGES.md",
    "HISTORY.md",
    "NEWS.md",
    "RELEASES.md",
    "RELEASE-NOTES.md",
    "RELEASE_NOTES.md",
];

/// The changelog beside a crate, else at the workspace's root or in its `docs` folder.
pub fn find(crate_dir: Option<&Utf8Path>, root: Option<&Utf8Path>) -> Option<Utf8PathBuf> {
    let shared = root
        .into_iter()
        .flat_map(|root| [root.into(), root.join("docs"), root.join("doc")]);
    crate_dir
        .map(Utf8Path::to_owned)
        .into_iter()
        .chain(shared)
        .find_map(|folder| in_folder(&folder))
}

pub fn has_usual_name(path: &Utf8Path) -> bool {
    rank(path).is_some()
}

fn rank(path: &Utf8Path) -> Option<usize> {
    let name = path.file_name()?;
    NAMES
        .iter()
        .position(|usual| usual.eq_ignore_ascii_case(name))
}

fn in_folder(folder: &Utf8Path) -> Option<Utf8PathBuf> {
    let paths = folder
        .read_dir_utf8()
        .ok()?
        .flatten()
        .map(|entry| entry.into_path());
    // A file of another name, such as HISTORY.md, may be about anything.
    let lists_releases = |path: &Utf8Path| {
        files::read_exact_text(folder, path, TEXT_LIMIT)
            .is_ok_and(|text| !Changelog::parse(text).sections.is_empty())
    };
    paths
        .filter_map(|path| Some((rank(&path)?, path)))
        .filter(|(rank, path)| path.is_file() && (*rank == 0 || lists_releases(path)))
        .min()
        .map(|(_, path)| path)
}

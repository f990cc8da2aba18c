//! Finds and reads the files that cargo-deb's keys name.

use camino::Utf8Path;
use xship_base::files::{self, TEXT_LIMIT};

use crate::import::paths;
use crate::import::reader::{Reader, Typed};

/// A path from the crate's folder, as release.toml spells it.
pub fn source(reader: &Reader, typed: &Typed) -> Typed {
    let path = reader.folder.join(&typed.text);
    reader.refuse_leftover(typed, &path);
    typed.with(paths::from_root(&reader.workspace.root, &path))
}

/// The first of `names` that is a file in `folder`, by its path from the crate's folder.
pub fn first_file(
    reader: &Reader,
    folder: &Typed,
    names: impl IntoIterator<Item = String>,
) -> Option<Typed> {
    let mut paths = names
        .into_iter()
        .map(|name| Utf8Path::new(&folder.text).join(name));
    paths
        .find(|path| reader.folder.join(path).is_file())
        .map(|path| folder.with(path))
}

/// The file's text. It is empty if the file cannot be read, which planning reports.
pub fn text_of(reader: &Reader, file: &Typed) -> String {
    let source = files::read_source(
        &reader.workspace.root,
        file.text.as_str().into(),
        TEXT_LIMIT,
    );
    source.map(|source| source.text.clone()).unwrap_or_default()
}

//! Where the output folder is.

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::Result;
use xship_base::files;
use xship_base::git::Git;
use xship_project::project::{Project, Session};

use super::manifest::MANIFEST;

/// `out` is relative to the current folder. The default is `dist` at the workspace's root.
pub fn folder(session: &Session, project: &Project, out: Option<Utf8PathBuf>) -> Utf8PathBuf {
    out.map_or(project.root().join("dist"), |out| session.dir.join(out))
}

/// Makes a new folder that git ignores. Cargo reruns a build script when any other file of its
/// crate changes, so each release would otherwise have the next one compile again.
pub fn create_ignored(project: &Project, folder: &Utf8Path) -> Result<()> {
    let git = Git::discover(project.root()).filter(|_| folder.symlink_metadata().is_err());
    let manifest = folder.join(MANIFEST);
    if git.is_some_and(|git| git.read(["check-ignore", manifest.as_str()]).is_err()) {
        files::replace(&folder.join(".gitignore"), b"*\n")?;
    }
    Ok(())
}

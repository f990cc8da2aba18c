//! Which conflicting files xship can settle by itself.

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::pattern;
use xship_project::changelog::place;
use xship_project::project::Project;
use xship_project::{generate, plan};

use crate::checkout::Checkout;
use crate::repo::Repo;

#[derive(Clone, Copy, PartialEq)]
pub enum FileKind {
    Generated,
    Changelog,
    Lock,
    Catalogue,
    Other,
}

pub struct FileKinds {
    /// The project, with the top folder of its checkout.
    project: Option<(Project, Utf8PathBuf)>,
    changelogs: Vec<Utf8PathBuf>,
    regenerate: bool,
}

impl FileKinds {
    /// Goes by the config in `tree`, or by the user's own where a conflict has broken that one.
    pub fn of(repo: &Repo, tree: &Checkout, regenerate: bool) -> Self {
        let load = |tree: &Checkout| {
            let project = Project::load(&repo.session_in(tree)).ok()?;
            Some((project, tree.top.clone()))
        };
        let project = load(tree).or_else(|| load(&repo.checkout));
        let mut changelogs = Vec::new();
        if let Some((project, top)) = &project {
            let paths = plan::changelogs(project).into_keys();
            changelogs.extend(paths.filter_map(|path| Some(path.strip_prefix(top).ok()?.into())));
        }
        Self {
            project,
            changelogs,
            regenerate,
        }
    }

    /// `path` starts at the top of the checkout.
    pub fn kind(&self, path: &Utf8Path) -> FileKind {
        let is_generated = |(project, top): &(Project, Utf8PathBuf)| {
            generate::is_generated(project, &top.join(path))
        };
        let name = path.file_name().unwrap_or_default();
        if self.regenerate && self.project.as_ref().is_some_and(is_generated) {
            FileKind::Generated
        } else if name == "Cargo.lock" {
            FileKind::Lock
        } else if matches!(path.extension(), Some("po" | "pot")) {
            FileKind::Catalogue
        } else if place::has_usual_name(path)
            || pattern!(r"(?i)^change(?:log|s)[._-].*\.md$").is_match(name)
            || self.changelogs.iter().any(|it| it == path)
        {
            FileKind::Changelog
        } else {
            FileKind::Other
        }
    }
}

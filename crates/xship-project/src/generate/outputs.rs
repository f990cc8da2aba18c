//! Which files are generated whole.

use camino::{Utf8Path, Utf8PathBuf};

use super::paths;
use crate::project::Project;

/// The folder that holds a folder of catalogues for each domain.
pub const FOLDER: &str = "translations";

/// Whether regenerating writes all of this file, so that nothing is lost with its old text.
///
/// Catalogues and files that mention a pin hold people's work, and are not generated.
pub fn is_generated(project: &Project, path: &Utf8Path) -> bool {
    let path = path.strip_prefix(project.root()).unwrap_or(path);
    let mut outputs = of_codegen(project).chain(of_translations(project));
    outputs.any(|output| path.starts_with(output))
}

/// The files and folders that generators own.
pub fn of_codegen(project: &Project) -> impl Iterator<Item = Utf8PathBuf> {
    let generators = project.config.codegen.values();
    generators
        .flat_map(|generator| generator.output.iter().chain(&generator.stdout))
        .filter_map(|path| paths::destination(path).ok())
}

/// The files that are written whole.
pub fn of_translations(project: &Project) -> impl Iterator<Item = Utf8PathBuf> {
    project
        .config
        .translations
        .iter()
        .flat_map(|(name, settings)| {
            let template = (!settings.sources.is_empty()).then(|| template_path(name));
            let bindata = settings.bindata.iter();
            bindata
                .filter_map(|path| paths::destination(path).ok())
                .chain(template)
        })
}

pub fn template_path(name: &str) -> Utf8PathBuf {
    [FOLDER, name, "template.pot"].iter().collect()
}

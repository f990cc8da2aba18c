//! Keeps each binary out of Cargo's way, since two builds with different features write one path.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::digest::hash_bytes;
use xship_base::error::{Context, Error, Result};
use xship_base::{files, readings};
use xship_package::elf::Elf;
use xship_project::plan::{Build, Symbols};

use super::{Job, auditable};

/// A finished program, where no later run of Cargo will overwrite it.
#[derive(Clone, Debug)]
pub struct Binary {
    pub path: Utf8PathBuf,
    /// Its debug symbols, if they were split off.
    pub symbols: Option<Utf8PathBuf>,
}

/// Empties the folder if it was last used for other builds.
pub fn prepare(stage: &Utf8Path, builds: &[Build]) -> Result<()> {
    let record = stage.join("builds");
    let digest = hash_bytes(&serde_json::to_vec(builds).expect("builds have string keys"));
    if fs::read_to_string(&record).is_ok_and(|known| known == digest) {
        return Ok(());
    }
    if stage.exists() {
        fs::remove_dir_all(stage).context(|| format!("cannot clear {stage}"))?;
    }
    files::replace(&record, digest.as_bytes())
}

/// Checks `built` and puts it at `path`. If Cargo has not touched it since an earlier run, that
/// run's files stay as they are, and so need not be split or hashed again.
pub(super) fn keep(job: &Job, built: &Utf8Path, path: &Utf8Path) -> Result<Binary> {
    let name = path.file_name().unwrap_or_default();
    let elf = Elf::read(built)?.ok_or_else(|| Error::new(format!("{built} is not a program")))?;
    elf.check(name, &job.toolchain.target)?;
    let is_split = job.build.options.symbols == Symbols::Split;
    let binary = Binary {
        path: path.to_owned(),
        symbols: is_split.then(|| format!("{path}.debug").into()),
    };
    let xship = std::env::current_exe().and_then(|path| path.metadata()?.modified());
    let state = || {
        let all = [built, path].into_iter().chain(binary.symbols.as_deref());
        let states: Vec<_> = all.map(readings::state).collect();
        format!("{xship:?} {states:?}")
    };
    let record = Utf8PathBuf::from(format!("{path}.from"));
    if !fs::read_to_string(&record).is_ok_and(|known| known == state()) {
        write(job, built, &binary)?;
        files::replace(&record, state().as_bytes())?;
    }
    Ok(binary)
}

fn write(job: &Job, built: &Utf8Path, Binary { path, symbols }: &Binary) -> Result<()> {
    files::create_dir(path.parent().unwrap_or(path))?;
    // It may be a link to a file of Cargo's, which must not be written through.
    if path.exists() {
        fs::remove_file(path).context(|| format!("cannot remove {path}"))?;
    }
    let Some(symbols) = symbols else {
        return fs::hard_link(built, path)
            .or_else(|_| fs::copy(built, path).map(drop))
            .context(|| format!("cannot write {path}"));
    };
    let objcopy = |arguments: &[&str]| job.toolchain.objcopy(arguments);
    objcopy(&["--only-keep-debug", built.as_str(), symbols.as_str()])?;
    objcopy(&[
        "--strip-all",
        &format!("--keep-section={}", auditable::SECTION),
        &format!("--add-gnu-debuglink={symbols}"),
        built.as_str(),
        path.as_str(),
    ])
}

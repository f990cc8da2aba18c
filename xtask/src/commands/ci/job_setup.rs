//! What a job needs beyond a plain checkout on the forge's stock machine.

use std::collections::BTreeSet;

use xship_base::error::{Context, Result};
use xship_base::git::Git;
use xship_package::model::{Arch, Linker};
use xship_project::plan::Plan;
use xship_project::project::Project;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Forge {
    Github,
    Gitlab,
}

#[derive(Default)]
pub struct Checkout {
    pub submodules: bool,
    pub lfs: bool,
}

impl Checkout {
    pub fn of(project: &Project) -> Result<Self> {
        let mut checkout = Self::default();
        let Some(git) = Git::discover(project.root()) else {
            return Ok(checkout);
        };
        let list = ["ls-files", "-z", "-co", "--exclude-standard"];
        let wanted = [":(top).gitmodules", ":(top,glob)**/.gitattributes"];
        for name in git.call(list).args(wanted).paths()? {
            let path = project.root().join(&name);
            if !path.exists() {
                continue;
            }
            let bytes = std::fs::read(&path).context(|| format!("cannot read {path}"))?;
            let text = String::from_utf8_lossy(&bytes);
            let lines = text.lines().filter(|line| !line.trim().starts_with('#'));
            let mut words = lines.flat_map(str::split_whitespace);
            if name.ends_with(".gitmodules") {
                checkout.submodules = words.next().is_some();
            } else {
                checkout.lfs |= words.any(|word| word == "filter=lfs");
            }
        }
        Ok(checkout)
    }
}

/// The shell command that installs a job's cross compiler, if any job links with one.
pub fn linkers(plan: &Plan, forge: Forge) -> Option<String> {
    let apt = match forge {
        Forge::Github => "sudo apt-get",
        Forge::Gitlab => "apt-get",
    };
    let compiles = |id| {
        plan.builds
            .iter()
            .any(|it| it.id() == id && !it.bins.is_empty())
    };
    let targets = plan.targets.values();
    // Both forges' machines are amd64.
    let crossed = targets.filter(|it| it.linker == Linker::System && it.arch != Arch::Amd64);
    let crossed = crossed.filter(|target| compiles(target.id()));
    let arches: BTreeSet<Arch> = crossed.map(|target| target.arch).collect();
    let cases: String = arches
        .into_iter()
        .map(|arch| {
            let row = arch.row();
            format!(
                "{arch}) {apt} update && {apt} install --yes g++-{} libc6-dev-{}-cross ;; ",
                row.gnu_triple, row.deb
            )
        })
        .collect();
    (!cases.is_empty()).then(|| format!("case \"$XSHIP_ARCH\" in {cases}esac"))
}

pub fn quote(word: &str) -> Result<String> {
    shlex::try_quote(word)
        .map(Into::into)
        .context(|| format!("cannot quote {word}"))
}

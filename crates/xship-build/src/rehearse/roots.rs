//! Debian systems to rehearse in. Each is made once, and kept in the cache as a tar archive.
//!
//! A base is the smallest system that has apt. A root adds only what the packages ask for, so
//! that a dependency which they fail to declare is missing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::cache::Cache;
use xship_base::digest::hash_bytes;
use xship_base::error::{Error, Result};
use xship_base::files;
use xship_base::process::Call;
use xship_package::model::{Arch, Format, RelationKind};
use xship_project::project::Session;

use super::needs;
use super::sandbox::{Network, PATIENCE, Sandbox};

const FOLDER: &str = "roots-1";
const ARCHIVE: &str = "root.tar";
/// The name and version of each package in a base.
const INSTALLED: &str = "installed";
/// The exit code of add.sh for what the mirror does not have.
const UNAVAILABLE: i32 = 3;

pub struct Roots<'a> {
    pub session: &'a Session<'a>,
    pub cache: Cache,
    mirror: Option<String>,
    /// Threads that want one root take turns here. The cache's own lock is for other runs.
    turns: Mutex<BTreeMap<String, Arc<Mutex<()>>>>,
}

pub(super) enum Root {
    Archive(Utf8PathBuf),
    /// What apt said of the packages that it cannot install.
    Unavailable(String),
}

impl<'a> Roots<'a> {
    pub fn new(session: &'a Session<'a>, mirror: Option<String>) -> Result<Self> {
        Ok(Self {
            session,
            cache: Cache::locate()?,
            mirror,
            turns: Mutex::default(),
        })
    }

    /// A system that meets `wanted`, which are in the words of a Depends field.
    pub(super) fn get(&self, suite: &str, arch: Arch, wanted: &BTreeSet<String>) -> Result<Root> {
        let base = self.base(suite, arch)?;
        let installed = files::read_exact_text(&base, INSTALLED.into(), files::TEXT_LIMIT)?;
        let installed = installed
            .lines()
            .filter_map(|it| it.split_once(' '))
            .collect();
        let lacking = wanted.iter().filter(|it| !is_met(it, &installed));
        let lacking: Vec<_> = lacking.map(String::as_str).collect();
        if lacking.is_empty() {
            return Ok(Root::Archive(base.join(ARCHIVE)));
        }
        let mut unavailable = None;
        let name = self.entry_name(suite, arch, &lacking);
        let made = self.entry(&name, |work| {
            let what = format!("{suite} for {arch} with {}", lacking.join(", "));
            let mut sandbox = self.start_making(&what, arch)?;
            unpack(&mut sandbox, &base.join(ARCHIVE))?;
            let copy = "for file; do if [ -e $file ]; then cp --remove-destination $file root/etc; \
                        fi; done";
            let copied = sandbox.outside(copy, ["/etc/hosts", "/etc/resolv.conf"])?;
            copied.require("copy the settings of the network")?;
            sandbox.enter(Network::Host)?;
            let said = sandbox.inside(include_str!("shell/add.sh"), &lacking, PATIENCE)?;
            unavailable = (said.status == UNAVAILABLE).then(|| said.output.clone());
            said.require(&format!("make {what}"))?;
            sandbox.leave()?;
            pack(&mut sandbox, work)
        });
        match unavailable {
            Some(said) => Ok(Root::Unavailable(said)),
            None => Ok(Root::Archive(made?.join(ARCHIVE))),
        }
    }

    /// The folder of the smallest system.
    pub fn base(&self, suite: &str, arch: Arch) -> Result<Utf8PathBuf> {
        let name = self.entry_name(suite, arch, &[]);
        self.entry(&name, |work| {
            let what = format!("{suite} for {arch}");
            let mut sandbox = self.start_making(&what, arch)?;
            needs::to_make_roots()?;
            let mirror = self.mirror.clone().or_else(mirror_of_apt);
            let args = [arch.row().deb, suite].into_iter().chain(mirror.as_deref());
            let said = sandbox.outside(include_str!("shell/bootstrap.sh"), args)?;
            said.require(&format!("make {what}")).map_err(|error| {
                error.help(format!(
                    "check that the mirror has {what} (see `rehearse.suites` and \
                     `rehearse.mirror`), and that debian-archive-keyring is installed"
                ))
            })?;
            let list = "dpkg-query --admindir=root/var/lib/dpkg --show \
                        --showformat='${Package} ${Version}\\n'";
            let installed = sandbox.outside(list, [""; 0])?.require("list the root")?;
            let folder = pack(&mut sandbox, work)?;
            files::replace(&folder.join(INSTALLED), installed.as_bytes())?;
            Ok(folder)
        })
    }

    fn entry(
        &self,
        name: &str,
        fill: impl FnOnce(&Utf8Path) -> Result<Utf8PathBuf>,
    ) -> Result<Utf8PathBuf> {
        let turn = Arc::clone(self.turns.lock().unwrap().entry(name.into()).or_default());
        let _turn = turn.lock().unwrap();
        self.cache.entry(name, self.session.reporter, fill)
    }

    fn entry_name(&self, suite: &str, arch: Arch, added: &[&str]) -> String {
        let recipe = format!("{:?} {added:?}", self.mirror);
        let digest = hash_bytes(recipe.as_bytes());
        format!("{FOLDER}/{suite}-{}-{}", arch.row().deb, &digest[..16])
    }

    fn start_making(&self, what: &str, arch: Arch) -> Result<Sandbox> {
        if self.session.offline {
            let error = Error::new(format!("the cache has no root of {what}"));
            return Err(error.help("rehearse once without --offline"));
        }
        let object = format!("a root of {what}, once");
        self.session.reporter.status("Making", object);
        Sandbox::start(&self.cache, arch)
    }
}

pub(super) fn unpack(sandbox: &mut Sandbox, archive: &Utf8Path) -> Result<()> {
    let script = r#"mkdir root; tar -xp --numeric-owner -C root <"$1""#;
    let unpacked = sandbox
        .outside(script, [archive])?
        .require("unpack the root");
    let help = format!("if {archive} is damaged, delete its folder");
    unpacked.map(drop).map_err(|error| error.help(help))
}

/// Only the user may read the archive, since its sources may hold a mirror's password.
fn pack(sandbox: &mut Sandbox, work: &Utf8Path) -> Result<Utf8PathBuf> {
    let folder = work.join("made");
    files::create_dir(&folder)?;
    let script = r#"rm -f root/etc/resolv.conf root/etc/hosts
echo '127.0.0.1 localhost' >root/etc/hosts
umask 077
tar -c --numeric-owner --exclude='./dev/*' -C root . >"$1""#;
    let said = sandbox.outside(script, [folder.join(ARCHIVE)])?;
    said.require("store the root").map(|_| folder)
}

fn is_met(relation: &str, installed: &BTreeMap<&str, &str>) -> bool {
    let dpkg = Format::Deb.manager().expect("dpkg installs debs");
    let parsed = dpkg.parse_relations(relation, RelationKind::Depends, &mut |_| Ok(()));
    let mut choices = parsed.iter().flatten().flat_map(|relation| &relation.0);
    choices.any(|choice| {
        let version = installed.get(choice.name.as_str());
        version.is_some_and(|version| dpkg.satisfies(version, choice))
    })
}

/// The Debian mirror in this machine's own sources. Without one, mmdebstrap has a default.
fn mirror_of_apt() -> Option<String> {
    let args = ["indextargets", "--format", "$(REPO_URI)", "Label: Debian"];
    let listed = Call::new("apt-get").args(args).answer().ok()??;
    let mut mirrors = listed.lines();
    mirrors.find(|it| it.starts_with("http")).map(String::from)
}

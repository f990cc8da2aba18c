//! Finds what is on a system after a purge that was not there before the install.

use std::collections::BTreeSet;
use std::time::Duration;

use camino::Utf8Path;
use xship_base::error::Result;
use xship_base::glob::Glob;
use xship_package::model::InstallPath;

use super::sandbox::Sandbox;

/// Lists every path, with a slash after a folder's.
const LIST: &str = "export LC_ALL=C; find / -xdev -ignore_readdir_race \
                    -type d -printf '%p/\\0' -o -print0 | sort -z";

/// What the system's own tools write as they work, with all that is under it.
const SYSTEMS_OWN: [&str; 11] = [
    "/tmp",
    "/var/tmp/systemd-private-*",
    "/etc/{passwd,group,shadow,gshadow,subuid,subgid}-",
    "/etc/{.pwd.lock,.updated,ld.so.cache,machine-id}",
    "/var/.updated",
    "/var/cache/{apt,debconf,ldconfig,man}",
    "/var/lib/{apt,dpkg,rpm,systemd,ucf}",
    "/var/log/{apt,journal}",
    "/var/log/{alternatives.log,dpkg.log,faillog,lastlog}",
    "/var/backups/dpkg.*",
    "/usr/lib/python3*/**/__pycache__",
];

pub fn note_start(sandbox: &mut Sandbox, limit: Duration) -> Result<()> {
    let said = sandbox.inside(&format!("{LIST} >/run/before"), [""; 0], limit)?;
    said.require("list the root").map(drop)
}

/// `kept` are paths that may be there, and `accepted` are the user's globs.
pub fn find(
    sandbox: &mut Sandbox,
    kept: &BTreeSet<String>,
    accepted: &[Glob],
    limit: Duration,
) -> Result<Vec<String>> {
    let script = format!("{LIST} | comm -z -13 /run/before - >/run/added");
    let said = sandbox.inside(&script, [""; 0], limit)?;
    said.require("list the root")?;
    let added = sandbox.read("/run/added", limit)?;
    Ok(judge(
        added.split_terminator('\0').collect(),
        kept,
        accepted,
    ))
}

/// A folder is named only if it is empty; otherwise what it holds speaks for it.
fn judge(added: Vec<&str>, kept: &BTreeSet<String>, accepted: &[Glob]) -> Vec<String> {
    let own = SYSTEMS_OWN.map(|it| Glob::new(it).expect("a fixed glob"));
    let folders: BTreeSet<_> = added.iter().map(|it| Utf8Path::new(it).parent()).collect();
    let is_left = |listed: &&str| {
        let path = Utf8Path::new(listed.trim_end_matches('/'));
        let mut globs = own.iter().chain(accepted);
        !(folders.contains(&Some(path))
            || listed.ends_with('/') && is_shared_folder(path)
            || kept.contains(path.as_str())
            || globs.any(|glob| path.ancestors().any(|it| glob.is_match(it))))
    };
    let left = added.iter().copied().filter(is_left);
    left.map(|it| it.trim_end_matches('/').to_owned()).collect()
}

/// A full system has these folders anyway, and systemd keeps those in which it has put links.
fn is_shared_folder(path: &Utf8Path) -> bool {
    let parsed = path.as_str().parse::<InstallPath>();
    parsed.is_ok_and(|it| it.is_shared_folder())
        || path.starts_with("/etc/systemd")
            && matches!(path.extension(), Some("wants" | "requires"))
}

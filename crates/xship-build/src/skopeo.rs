//! Container registries, reached through `skopeo`, which alone handles credentials.

use std::ffi::OsStr;
use std::net::IpAddr;

use camino::Utf8Path;
use xship_base::error::{Error, Result};
use xship_base::process::Call;
use xship_package::model::{Arch, Reference};
use xship_project::project::Session;

/// The first version that has --preserve-digests.
const OLDEST_TO_PUSH: (u32, u32) = (1, 6);

/// What a registry has under a name.
#[derive(Debug, PartialEq)]
pub enum Held {
    /// The text of an index or a manifest.
    Manifest(String),
    Nothing,
    /// It will not say. Some registries answer so until the first push creates the repository.
    Denied,
}

/// Proof that skopeo is there and may be used.
pub struct Skopeo(());

impl Skopeo {
    /// `purpose` starts the message: "pushing an image".
    pub fn require(session: &Session, purpose: &str) -> Result<Self> {
        if session.offline {
            return Err(Error::new(format!(
                "{purpose} needs a registry, which --offline forbids"
            ))
            .help("run it once without --offline"));
        }
        which::which("skopeo").map(|_| Self(())).map_err(|_| {
            Error::new(format!("{purpose} needs `skopeo`, which is not on PATH"))
                .help("install the package skopeo")
        })
    }

    /// Runs skopeo in a folder and returns what it prints. Failure is an error.
    ///
    /// Name local files from that folder: skopeo cuts a path at its first colon.
    pub fn run<S: AsRef<OsStr>>(
        &self,
        folder: &Utf8Path,
        args: impl IntoIterator<Item = S>,
    ) -> Result<String> {
        let text = Call::new("skopeo").dir(folder).args(args).read();
        text.map(|text| text.trim().to_owned()).map_err(|error| {
            let said = error.to_string();
            let signs = ["unauthorized", "authentication required", "denied"];
            if signs.iter().any(|sign| said.contains(sign)) {
                return error.help("check the name, and run `skopeo login REGISTRY`");
            }
            error
        })
    }

    pub fn check_can_push(&self, folder: &Utf8Path) -> Result<()> {
        let said = self.run(folder, ["--version"])?;
        let version = said.split_whitespace().find_map(|word| {
            let mut numbers = word.split('.').map(str::parse::<u32>);
            Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
        });
        match version.filter(|version| *version < OLDEST_TO_PUSH) {
            Some((major, minor)) => Err(Error::new(format!(
                "skopeo {major}.{minor} cannot push an image without changing its digest"
            ))
            .help("install skopeo 1.6 or later, as Debian 12 and Ubuntu 24.04 have")),
            None => Ok(()),
        }
    }

    pub fn inspect(&self, folder: &Utf8Path, name: &str) -> Result<Held> {
        let image = format!("docker://{name}");
        let args = ["inspect", "--raw", "--retry-times=2"].into_iter();
        let args = args.chain(is_loopback(name).then_some("--tls-verify=false"));
        self.run(folder, args.chain([&*image]))
            .map(Held::Manifest)
            .or_else(|error| understand(&error.to_string(), name).ok_or(error))
    }

    /// Pushes the archive at `path` in `folder`, or the one architecture of it that `to` is for.
    pub fn push(&self, folder: &Utf8Path, path: &str, to: &Reference) -> Result<()> {
        let mut args = copy(to.arch);
        args.push("--preserve-digests".to_owned());
        args.extend(is_loopback(&to.name).then(|| "--dest-tls-verify=false".to_owned()));
        args.extend([
            format!("oci-archive:{path}"),
            format!("docker://{}", to.name),
        ]);
        self.run(folder, args).map(drop)
    }

    /// Copies one architecture of an image into the OCI layout `layout` in `folder`.
    pub fn pull(&self, name: &str, arch: Arch, folder: &Utf8Path, layout: &str) -> Result<()> {
        let mut args = copy(Some(arch));
        args.extend(is_loopback(name).then(|| "--src-tls-verify=false".to_owned()));
        args.extend([format!("docker://{name}"), format!("oci:{layout}:pulled")]);
        self.run(folder, args).map(drop)
    }
}

/// What a failed `inspect` means. Only the registry's own answer shows that an image is absent:
/// a missing credential helper is "not found" too.
fn understand(said: &str, name: &str) -> Option<Held> {
    let (repository, tag) = name.rsplit_once(':')?;
    let said = said
        .replace(name, "")
        .replace(&format!("manifest {tag} in "), "manifest in ");
    let said = said
        .replace(repository, "")
        .to_lowercase()
        .replace('_', " ");
    let says = |signs: &[&str]| signs.iter().any(|sign| said.contains(sign));
    if says(&["denied", "unauthorized", "forbidden", "statuscode: 403"]) {
        return Some(Held::Denied);
    }
    let is_answer = says(&["reading manifest"]) && says(&["not found", "statuscode: 404"]);
    (is_answer || says(&["manifest unknown", "name unknown"])).then_some(Held::Nothing)
}

fn copy(arch: Option<Arch>) -> Vec<String> {
    let parts = arch.iter().flat_map(|arch| arch.row().oci.split('/'));
    let platform = ["os", "arch", "variant"].into_iter().zip(parts);
    (platform.map(|(key, value)| format!("--override-{key}={value}")))
        .chain(["copy", "--quiet", "--retry-times=2"].map(String::from))
        .chain(arch.is_none().then(|| "--all".to_owned()))
        .collect()
}

/// Whether an image's registry is on this machine. As for Docker, such a one needs no TLS.
pub fn is_loopback(name: &str) -> bool {
    name.split_once('/').is_some_and(|(registry, _)| {
        let host = registry.split(':').next().unwrap_or_default();
        host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_registrys_own_not_found_means_absent() {
        let name = "example.org/not_found/denied:1.0";
        let answer = "reading manifest 1.0 in example.org/not_found/denied:";
        for (said, meaning) in [
            (format!("{answer} manifest unknown"), Some(Held::Nothing)),
            (
                format!("{answer} unknown: artifact not found"),
                Some(Held::Nothing),
            ),
            (
                format!("{answer} denied: not found, or private"),
                Some(Held::Denied),
            ),
            (format!("{answer} unexpected HTTP status: 502"), None),
            (
                format!("{name}: credentials: executable file not found"),
                None,
            ),
        ] {
            assert_eq!(understand(&said, name), meaning, "{said}");
        }
    }
}

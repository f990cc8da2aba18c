//! Fetches a distro's indexes, and trusts them only as far as its keyring vouches for them.

use std::fs::{self, File};

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::digest::hash_bytes;
use xship_base::download::{Address, Downloader, Miss, Request};
use xship_base::error::{Context, Error, Result};
use xship_base::files::TEXT_LIMIT;
use xship_package::apt::{Index, Origin, Release};
use xship_package::model::Arch;
use xship_package::read::decompress;
use xship_sign::Keyring;

use super::sources::{Source, Sources};
use crate::config::Text;
use crate::config::distro_lock::System;
use crate::project::Project;

/// Every suite of a distro, with its signature checked.
pub struct Suites<'a> {
    project: &'a Project,
    downloader: &'a Downloader<'a>,
    all: Vec<Suite<'a>>,
}

struct Suite<'a> {
    source: &'a Source<'a>,
    /// The source's place in the config.
    number: usize,
    name: &'a Text,
    release: Release,
}

impl<'a> Suites<'a> {
    pub fn fetch(
        project: &'a Project,
        sources: &'a Sources,
        downloader: &'a Downloader,
    ) -> Result<Self> {
        let mut wanted = Vec::new();
        for (number, source) in sources.0.iter().enumerate() {
            wanted.extend(source.table.suites.iter().map(|it| (number, source, it)));
        }
        let all = downloader.each(&wanted, |&(number, source, name)| {
            let keyring = keyring(project, &source.table.keyring)?;
            let release = release(source, name.trim(), &keyring, downloader);
            Ok(Suite {
                source,
                number,
                name,
                release: release.map_err(|error| error.at(project.config.at(name)))?,
            })
        });
        Ok(Self {
            project,
            downloader,
            all: all.into_iter().collect::<Result<_>>()?,
        })
    }

    /// What the source of glibc says that it is. A vendor's repository beside it has no version.
    pub fn system(&self, source_of_libc: Option<usize>) -> System {
        let rank = |it: &&Suite| {
            (
                Some(it.number) != source_of_libc,
                it.release.get("Version").is_empty(),
            )
        };
        let suite = self
            .all
            .iter()
            .min_by_key(rank)
            .expect("a distro has a suite");
        let field = |name| suite.release.get(name).split_whitespace().next();
        let [origin, version, codename] = ["Origin", "Version", "Codename"].map(|name| {
            let is_plain = |c: &char| c.is_ascii_alphanumeric() || "._-".contains(*c);
            let text = field(name).unwrap_or_default().to_ascii_lowercase();
            text.chars().filter(is_plain).collect::<String>()
        });
        // Debian counts its point releases; os-release does not.
        let major = version.split(['.', '-']).next().unwrap_or_default();
        System {
            version: if origin == "debian" { major } else { &version }.to_owned(),
            id: origin,
            codename,
        }
    }

    pub fn index(&self, arch: Arch) -> Result<Index> {
        let mut index = Index::default();
        let mut has_arch = false;
        for suite in self.all.iter().filter(|suite| suite.source.has(arch)) {
            let read = self.read(suite, arch, &mut index);
            has_arch |= read.map_err(|error| error.at(self.project.config.at(suite.name)))?;
        }
        if !has_arch {
            return Err(Error::new(format!("no source has packages for {arch}"))
                .at(self.project.config.at(self.all[0].name))
                .help(format!(
                    "add a source that has, or name another `distro` under [arch.{arch}]"
                )));
        }
        Ok(index)
    }

    /// Returns whether the suite has an index for the architecture.
    fn read(&self, suite: &Suite, arch: Arch, index: &mut Index) -> Result<bool> {
        let (name, release) = (suite.name.trim(), &suite.release);
        let mut folders = Vec::new();
        if name.ends_with('/') {
            folders.push(String::new());
        } else {
            let known = release.components();
            for component in &suite.source.locked.components {
                if !known.contains(&component.as_str()) {
                    return Err(Error::unknown("component", component, known));
                }
                folders.push(format!("{component}/binary-{}/", arch.row().deb));
                let for_all = format!("{component}/binary-all/");
                folders.extend(release.lists_all_apart().then_some(for_all));
            }
        }
        let origin = Origin {
            source: suite.number,
            is_last_resort: release.is_last_resort(),
        };
        let mut has_arch = false;
        for folder in folders {
            let Some(path) = self.fetch_index(suite, &folder)? else {
                continue;
            };
            let file = File::open(&path).and_then(decompress);
            file.and_then(|mut file| index.read(&mut file, arch.row().deb, origin))
                .context(|| format!("cannot read the index {name}/{folder}Packages"))?;
            has_arch = true;
        }
        Ok(has_arch)
    }

    /// A Release file also lists forms of an index that mirrors do not carry.
    fn fetch_index(&self, suite: &Suite, folder: &str) -> Result<Option<Utf8PathBuf>> {
        let name = suite.name.trim();
        let mut first_miss = None;
        for form in suite.release.index(folder) {
            let paths = form.paths.iter();
            let paths = paths.map(|path| format!("{}{path}", suite_folder(name)));
            let request = Request {
                what: format!("the index {name}/{}", form.paths[0]),
                addresses: paths.flat_map(|path| suite.source.join(&path)).collect(),
                sha256: Some(form.sha256),
                size: Some(form.size),
                help: "the mirror is damaged, or is being updated: try later, or use another"
                    .into(),
            };
            match self.downloader.get(&request) {
                Ok(fetched) => return Ok(Some(fetched.path)),
                Err(miss) if miss.may_be_absent || self.downloader.offline => {
                    first_miss.get_or_insert(miss.error);
                }
                Err(miss) => return Err(miss.error),
            }
        }
        first_miss.map_or(Ok(None), Err)
    }
}

fn suite_folder(suite: &str) -> String {
    if suite.ends_with('/') {
        suite.trim_start_matches("./").to_owned()
    } else {
        format!("dists/{suite}/")
    }
}

fn keyring(project: &Project, path: &Text) -> Result<Keyring> {
    let read = || {
        let bytes = read_small(&project.root().join(path.trim()));
        let help = "the path starts at the workspace's root; get the key from the repository";
        Keyring::parse(&bytes.map_err(|error| error.help(help))?)
    };
    read().map_err(|error| {
        error
            .at(project.config.at(path))
            .reword(|why| format!("cannot use the keyring {path}: {why}"))
    })
}

fn read_small(path: &Utf8Path) -> Result<Vec<u8>> {
    if path.metadata().is_ok_and(|facts| facts.len() > TEXT_LIMIT) {
        return Err(Error::new("it is over the limit of 16 MiB"));
    }
    fs::read(path).map_err(|error| Error::new(error.to_string()))
}

/// The Release file of the first mirror that has one which can be trusted.
fn release(
    source: &Source,
    suite: &str,
    keyring: &Keyring,
    downloader: &Downloader,
) -> Result<Release> {
    let mut failure: Option<Error> = None;
    for root in &source.addresses {
        let folder = root.join(&suite_folder(suite));
        let checks_date = source.table.check_valid_until != Some(false);
        match release_from(&folder, suite, keyring, checks_date, downloader) {
            Ok(release) => return Ok(release),
            Err(error) => failure = failure.into_iter().chain([error]).reduce(Error::and),
        }
    }
    Err(failure.expect("a source has an address"))
}

fn release_from(
    folder: &Address,
    suite: &str,
    keyring: &Keyring,
    checks_date: bool,
    downloader: &Downloader,
) -> Result<Release> {
    let mut fresh = Vec::new();
    let mut get = |file: &str| -> Result<Vec<u8>, Miss> {
        let address = folder.join(file);
        // These files have no digest to be found by, so --offline uses the last copy.
        let name = format!("releases/{}", hash_bytes(address.to_string().as_bytes()));
        if downloader.offline && !address.is_local() {
            return read_small(&downloader.cache.root.join(name)).map_err(|_| Miss {
                error: Error::new(format!(
                    "{address} is not in the cache, and --offline forbids fetching it"
                ))
                .help("run once without --offline"),
                is_absent: true,
                may_be_absent: true,
            });
        }
        let fetched = downloader.fetch(&Request {
            what: format!("{file} of {suite}"),
            addresses: vec![address],
            sha256: None,
            size: None,
            help: "check the source's `url` and `suites`".to_owned(),
        })?;
        fresh.push((name, fetched.path.clone()));
        Ok(read_small(&fetched.path)?)
    };
    let now = jiff::Timestamp::now().as_second();
    let (file, text) = match get("InRelease") {
        Ok(message) => ("InRelease", keyring.open(&message, now)),
        Err(miss) if miss.may_be_absent => {
            let signature = get("Release.gpg").map_err(|_| miss.error)?;
            let text = get("Release").map_err(|miss| miss.error)?;
            let checked = keyring.check_detached(&text, &signature, now);
            let text = String::from_utf8_lossy(&text).into_owned();
            ("Release", checked.map(|()| text))
        }
        Err(miss) => return Err(miss.error),
    };
    let checked = text.map(Release).and_then(|release| {
        release.check(suite, if checks_date { now } else { i64::MIN })?;
        Ok(release)
    });
    let address = folder.join(file);
    let release =
        checked.map_err(|it| it.reword(|why| format!("cannot trust {address}: {why}")))?;
    for (name, path) in fresh {
        downloader.stage(name, path);
    }
    Ok(release)
}

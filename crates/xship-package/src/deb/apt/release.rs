//! A suite's Release file, which gives the digest of each index.

use xship_base::error::{Error, Result};

use super::stanza::Stanza;

/// The forms of an index, best first.
const SUFFIXES: [&str; 4] = [".xz", ".zst", ".gz", ""];

/// Its signature has been checked.
pub struct Release(pub String);

#[derive(Clone)]
pub struct IndexFile {
    /// From the suite's folder, in the order in which to try them.
    pub paths: Vec<String>,
    pub sha256: String,
    pub size: u64,
}

impl Release {
    pub fn get(&self, field: &str) -> &str {
        Stanza(&self.0).get(field)
    }

    /// Refuses a file that is too old to trust, or that was signed for another suite.
    pub fn check(&self, suite: &str, now: i64) -> Result<()> {
        let until = self.get("Valid-Until");
        if !until.is_empty() {
            let parser = jiff::fmt::rfc2822::DateTimeParser::new().relaxed_weekday(true);
            let end = parser.parse_timestamp(until.replace("UTC", "+0000"));
            let end = end.map_err(|_| {
                Error::new(format!("its Valid-Until, `{until}`, is not a date"))
                    .help("tell the repository's maintainers")
            })?;
            if end.as_second() < now {
                return Err(Error::new(format!("it expired on {until}")).help(
                    "use a mirror that is up to date, and check this machine's clock; for a \
                     snapshot, set check-valid-until = false on the source",
                ));
            }
        }
        // Ubuntu's pockets share a codename, and some vendors' suites are paths.
        let names = [self.get("Suite"), self.get("Codename")];
        let is_named = |name: &&str| *name == suite || suite.split('/').any(|part| part == *name);
        let is_flat = suite.ends_with('/');
        if !is_flat && names.iter().all(|it| !it.is_empty()) && !names.iter().any(is_named) {
            let message = format!("it is for {}, not for {suite}", names[1]);
            return Err(Error::new(message).help(format!(
                "write `{}` in `suites`, or use another mirror",
                names[1]
            )));
        }
        Ok(())
    }

    /// Whether apt takes a version from here only when nothing else will do, as with backports.
    pub fn is_last_resort(&self) -> bool {
        self.get("NotAutomatic").eq_ignore_ascii_case("yes")
    }

    /// The forms in which the index of packages in `folder` is listed, best first.
    pub fn index(&self, folder: &str) -> Vec<IndexFile> {
        let find = |suffix: &&str| {
            let path = format!("{folder}Packages{suffix}");
            let (sha256, size, _) = self.files().find(|(.., name)| *name == path)?;
            // A mirror that is being updated keeps the older indexes under their digests.
            let by_hash = self.get("Acquire-By-Hash").eq_ignore_ascii_case("yes");
            let by_hash = by_hash.then(|| format!("{folder}by-hash/SHA256/{sha256}"));
            Some(IndexFile {
                paths: [path].into_iter().chain(by_hash).collect(),
                sha256: sha256.to_ascii_lowercase(),
                size,
            })
        };
        SUFFIXES.iter().filter_map(find).collect()
    }

    /// The components that have an index of packages.
    pub fn components(&self) -> Vec<&str> {
        let folders = self.files().filter_map(|it| it.2.split_once("/binary-"));
        let mut all: Vec<&str> = folders.map(|(component, _)| component).collect();
        all.retain(|component| !component.ends_with("/debian-installer"));
        all.sort();
        all.dedup();
        all
    }

    /// Whether packages for every architecture are listed only in an index of their own.
    pub fn lists_all_apart(&self) -> bool {
        let arches = self.get("Architectures");
        (arches.is_empty() || arches.split_whitespace().any(|arch| arch == "all"))
            && self.get("No-Support-for-Architecture-all").is_empty()
    }

    fn files(&self) -> impl Iterator<Item = (&str, u64, &str)> {
        self.get("SHA256").lines().filter_map(|line| {
            let mut words = line.split_ascii_whitespace();
            let sha256 = words
                .next()
                .filter(|it| xship_base::digest::is_sha256(it))?;
            Some((sha256, words.next()?.parse().ok()?, words.next()?))
        })
    }
}

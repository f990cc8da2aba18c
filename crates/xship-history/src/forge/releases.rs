//! GitHub's releases and their assets.

use std::time::Duration;

use camino::Utf8Path;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use xship_base::digest::hash_file;
use xship_base::error::{Context, Result};

use super::Gh;

/// The seconds to wait between tries, since GitHub takes a while to list a new draft.
const PAUSES: [u64; 5] = [1, 2, 4, 8, 16];

#[derive(Deserialize)]
pub struct Release {
    pub id: u64,
    pub tag_name: String,
    pub draft: bool,
    pub prerelease: bool,
    /// Whether GitHub refuses any change to its assets.
    #[serde(default)]
    pub immutable: bool,
    pub html_url: String,
}

#[derive(Deserialize)]
pub struct Asset {
    pub name: String,
    pub size: u64,
    state: String,
    /// Older servers, and older assets, have none.
    digest: Option<String>,
}

impl Asset {
    /// A failed upload can leave an asset that has a name and no content.
    pub fn is_whole(&self) -> bool {
        self.state == "uploaded"
    }
}

impl Gh<'_> {
    /// Reads below the repository's address in the REST API.
    fn get(&self, path: &str, options: &[&str]) -> Result<String> {
        let path = format!("repos/{{owner}}/{{repo}}/{path}");
        let host = self.repository.as_ref().and_then(|it| it.host.as_deref());
        let host = host.into_iter().flat_map(|host| ["--hostname", host]);
        let args = ["api", &path].into_iter().chain(host);
        self.run(args.chain(options.iter().copied()), "")
    }

    fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        let path = format!("{path}?per_page=100");
        let lines = self.get(&path, &["--paginate", "--jq", ".[]"])?;
        serde_json::Deserializer::from_str(&lines)
            .into_iter()
            .collect::<Result<_, _>>()
            .context(|| "cannot understand GitHub's answer")
    }

    /// The commit that a tag names on GitHub, if the tag is there.
    pub fn tagged_commit(&self, tag: &str) -> Result<Option<String>> {
        let tag = tag
            .replace('%', "%25")
            .replace('#', "%23")
            .replace('+', "%2B");
        match self.get(&format!("commits/tags/{tag}"), &["--jq", ".sha"]) {
            Err(error) if error.to_string().contains("HTTP 422") => Ok(None),
            commit => commit.map(Some),
        }
    }

    /// Lists every release, since GitHub cannot look a draft up by its tag.
    pub fn releases(&self) -> Result<Vec<Release>> {
        self.list("releases")
    }

    pub fn assets(&self, release: &Release) -> Result<Vec<Asset>> {
        self.list(&format!("releases/{}/assets", release.id))
    }

    /// An asset's SHA-256. Where GitHub does not tell it, the asset is fetched into `scratch`.
    pub fn sha256_of(&self, tag: &str, asset: &Asset, scratch: &Utf8Path) -> Result<String> {
        if let Some(sha256) = asset
            .digest
            .as_ref()
            .and_then(|it| it.strip_prefix("sha256:"))
        {
            return Ok(sha256.to_owned());
        }
        let options = ["--pattern", &asset.name, "--dir", scratch.as_str()];
        self.release("download", &options, &[tag], "")?;
        let path = scratch.join(&asset.name);
        let (sha256, _) = hash_file(&path).context(|| format!("cannot read {path}"))?;
        std::fs::remove_file(&path).context(|| format!("cannot remove {path}"))?;
        Ok(sha256)
    }

    /// Returns the draft's address.
    pub fn create_draft(&self, tag: &str, notes: &str, prerelease: bool) -> Result<String> {
        let prerelease = format!("--prerelease={prerelease}");
        let options = [
            "--draft",
            "--verify-tag",
            &prerelease,
            "--title",
            tag,
            "--notes-file",
            "-",
        ];
        self.release("create", &options, &[tag], notes)
    }

    /// The asset takes the file's name.
    pub fn upload(&self, tag: &str, file: &Utf8Path, replace: bool) -> Result<()> {
        let options = replace.then_some("--clobber");
        self.release("upload", options.as_slice(), &[tag, file.as_str()], "")
            .map(drop)
    }

    /// Returns the release's address.
    pub fn publish_draft(&self, tag: &str, latest: bool) -> Result<String> {
        let options = ["--draft=false", &format!("--latest={latest}")];
        self.release("edit", &options, &[tag], "")
    }

    fn release(&self, verb: &str, options: &[&str], words: &[&str], input: &str) -> Result<String> {
        let args = [&["release", verb], options, &["--"], words].concat();
        for pause in PAUSES {
            match self.run(&args, input) {
                Err(error) if error.to_string().contains("release not found") => {
                    std::thread::sleep(Duration::from_secs(pause));
                }
                result => return result,
            }
        }
        self.run(&args, input)
    }
}

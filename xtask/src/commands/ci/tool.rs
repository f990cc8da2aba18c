//! How a pipeline gets xship. Its first job does so once, and hands the program to the others.

use xship_base::digest::hash_bytes;
use xship_base::error::{Error, Result};
use xship_base::template;
use xship_project::config::ci::Download;
use xship_project::project::Project;
use xship_project::workspace::{self, cargo_config::CargoConfig};

use super::job_setup::quote;

pub enum Tool<'a> {
    /// A shell command of the user's puts it on the PATH.
    Install(&'a str),
    Download {
        url: String,
        sha256: String,
    },
    /// The workspace's own xtask is built on xship.
    Xtask,
}

impl<'a> Tool<'a> {
    pub fn choose(project: &Project, install: Option<&'a str>) -> Result<Self> {
        if let Some(command) = install {
            return Ok(Self::Install(command));
        }
        if let Some(download) = &project.config.ci.xship {
            return Self::download(project, download);
        }
        let alias = CargoConfig::load(project.root()).alias("xtask");
        if alias.iter().any(|word| word == "run")
            && project.workspace.crates.iter().any(workspace::runs_xship)
        {
            return Ok(Self::Xtask);
        }
        Err(Error::new(
            "this workspace does not build xship as its xtask, so a job would not have it",
        )
        .help(
            "set xship = { url, sha256 } under [ci], or give the shell command that \
                     installs it: --install 'cargo install --locked --git URL xship'",
        ))
    }

    fn download(project: &Project, Download { url, sha256 }: &Download) -> Result<Self> {
        let (config, pins) = (&project.config, &project.pins);
        let address = template::render_string(url.trim(), &config.at(url), |name| {
            let pin = name.strip_prefix("pins.").and_then(|pin| pins.version(pin));
            let known = pins.0.keys().map(|name| format!("pins.{name}"));
            pin.map(|version| version.trim().to_owned())
                .ok_or_else(|| Error::unknown("variable", name, known))
        })?;
        let has_scheme = ["https://", "http://"]
            .iter()
            .any(|it| address.starts_with(it));
        if !has_scheme || address.contains(|c: char| c.is_whitespace() || c.is_control()) {
            let error = Error::new(format!("`{address}` is not a web address"));
            return Err(error.at(config.at(url)).help("start it with https://"));
        }
        let digits = sha256.trim().trim_start_matches("sha256:");
        if digits.len() != 64 || !digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            let error = Error::new("this is not a SHA-256").at(config.at(sha256));
            return Err(error.help("copy the file's 64 digits from the SHA256SUMS beside it"));
        }
        Ok(Self::Download {
            url: address,
            sha256: digits.to_ascii_lowercase(),
        })
    }

    /// The shell commands that leave the program at `$XSHIP_BIN/xship`. `enter` leads to the
    /// workspace.
    pub fn script(&self, enter: &str) -> Result<String> {
        let place = r#""$XSHIP_BIN/xship""#;
        Ok(match self {
            Self::Install(command) => {
                format!("{command}\ninstall -D \"$(command -v xship)\" {place}")
            }
            Self::Download { url, sha256 } => {
                let path = url.split(['?', '#']).next().unwrap_or_default();
                let unpack = if path.ends_with(".tar.gz") || path.ends_with(".tgz") {
                    "tar -xzf \"$work/file\" -C \"$work\"\n\
                     install -D \"$(find \"$work\" -type f -name xship -perm -u+x)\""
                } else {
                    "install -D \"$work/file\""
                };
                format!(
                    "work=$(mktemp -d)\n\
                     curl --fail --silent --show-error --location --globoff --retry 3 \
                     --output \"$work/file\" {}\n\
                     echo \"{sha256}  $work/file\" | sha256sum --check\n{unpack} {place}",
                    quote(url)?
                )
            }
            // Cargo hands the program and its argument to the runner, which copies it there.
            Self::Xtask => format!(
                "({enter}CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER='install -D' \
                 cargo xtask {place})"
            ),
        })
    }

    /// The key under which the program itself is cached, unless it depends on the checkout.
    pub fn cache_key(&self) -> Option<String> {
        let Self::Install(command) = self else {
            return None;
        };
        let reads_checkout = command.contains("--path") || command.contains("./");
        let digest = hash_bytes(command.as_bytes());
        (!reads_checkout).then(|| format!("xship-{}-{}", env!("CARGO_PKG_VERSION"), &digest[..16]))
    }

    /// The Rust to install it with, since the project's own may be too old for xship.
    pub fn rust(&self) -> Option<&'static str> {
        matches!(self, Self::Install(_)).then_some(env!("CARGO_PKG_RUST_VERSION"))
    }
}

//! The words of a first release.toml and pins.toml.

use camino::Utf8Path;
use cargo_metadata::Package as Crate;
use walkdir::WalkDir;
use xship_base::files::{self, TEXT_LIMIT};
use xship_package::model::PackageName;
use xship_project::import::{Converted, quoted};
use xship_project::workspace::{Workspace, crate_dir};

const RELEASE: &str = r#"# What this workspace ships. Paths start at its root.
# `xship plan -v` shows what this gives, and `xship schema` describes every key.

[release]
# maintainer = "Release Team <team@example.org>"   # default: each crate's first author
# arches = ["amd64", "armhf", "arm64", "ppc64le"]
# formats = ["deb", "rpm", "tar"]
# glibc = "2.28"                                   # the oldest to run on
# prepare = [["make", "manuals"]]                  # commands that make files to package
"#;

const PINS: &str = "# The one place where versions live. `xship pins set NAME VERSION` moves one, \
                    with all its mentions.\n";

pub fn config(workspace: &Workspace, converted: Option<&Converted>) -> String {
    if let Some(converted) = converted {
        return format!("{RELEASE}{}", converted.text);
    }
    let mut text = RELEASE.to_owned();
    for (index, krate) in workspace.programs().enumerate() {
        let Ok(name) = krate.name.parse::<PackageName>() else {
            continue;
        };
        if index == 0 {
            text += "\n# A package holds the programs of the crate with its name, in /usr/bin.";
        }
        text += &format!("\n[package.{name}]\n");
        if index == 0 {
            text += "# depends = [\"ca-certificates\"]\n";
            text += &format!(
                "# files = [{{ src = \"packaging/{name}.toml\", dst = \"/etc/{name}/\" }}]\n"
            );
        }
        let units = units(workspace, krate);
        if !units.is_empty() {
            text += &format!("# services = [{}]\n", units.join(", "));
        }
    }
    text
}

/// The systemd units that lie near a crate, quoted. Whether to enable them is the user's to say.
fn units(workspace: &Workspace, krate: &Crate) -> Vec<String> {
    let walk = WalkDir::new(crate_dir(krate))
        .min_depth(1)
        .max_depth(3)
        .sort_by_file_name()
        .into_iter();
    let own = walk.filter_entry(|entry| {
        let path = entry.path();
        path != workspace.target_dir && !path.ends_with(".git") && !path.join("Cargo.toml").exists()
    });
    let unit = |entry: walkdir::DirEntry| {
        let path = Utf8Path::from_path(entry.path())
            .filter(|path| !path.as_str().contains(char::is_control))?;
        matches!(path.extension()?, "service" | "socket" | "timer")
            .then(|| quoted(files::display(&workspace.root, path)))
    };
    own.flatten().filter_map(unit).collect()
}

/// `None` unless the toolchain file names one version, since a release must run the pinned
/// compiler.
pub fn pinned_rust(root: &Utf8Path) -> Option<String> {
    let read = |name: &str| files::read_source(root, name.into(), TEXT_LIMIT).ok();
    let source = read("rust-toolchain").or_else(|| read("rust-toolchain.toml"))?;
    let table: toml::Table = source.text.parse().ok()?;
    let channel = table.get("toolchain")?.get("channel")?.as_str()?;
    channel.parse::<semver::Version>().ok()?;
    let mut lines = source
        .text
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'));
    let before =
        lines.find_map(|line| Some(line[line.find("channel")?..].split_once(channel)?.0))?;
    let pattern = format!("{before}{{{{ version }}}}{}", before.chars().last()?);
    Some(format!(
        "{PINS}\n[rust]\nversion = \"{channel}\"\nrefs = [{{ path = \"{}\", match = {} }}]\n",
        source.name,
        quoted(&pattern)
    ))
}

pub fn no_pins() -> String {
    format!(
        r#"{PINS}
# With this, a release refuses any other compiler.
# [rust]
# version = "{}.0"
# refs = [{{ path = "rust-toolchain.toml", match = 'channel = "{{{{ version }}}}"' }}]
"#,
        env!("CARGO_PKG_RUST_VERSION")
    )
}

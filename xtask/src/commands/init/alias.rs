//! Makes `cargo xtask` run xship, unless that name is somebody else's.

use toml::de::{DeTable, DeValue};
use xship_base::error::{Error, Result};
use xship_base::files::{self, TEXT_LIMIT};
use xship_project::workspace::cargo_config::CargoConfig;
use xship_project::workspace::{Workspace, lock, runs_xship};

use super::{Action, File};

const BY_ALIAS: &str = "cargo xtask";
const BY_NAME: &str = "xship";

/// What to do with Cargo's config, and how xship is run afterwards.
pub fn plan(workspace: &Workspace) -> Result<(File, &'static str)> {
    let root = &workspace.root;
    // Where both are there, Cargo reads the older name.
    let path = if root.join(".cargo/config").is_file() {
        ".cargo/config"
    } else {
        ".cargo/config.toml"
    };
    let runner = workspace
        .crates
        .iter()
        .filter(|krate| runs_xship(krate))
        .max_by_key(|krate| *krate.name == "xtask");
    let alias = CargoConfig::load(root).alias("xtask");
    if !alias.is_empty() {
        let names = |name: &str| {
            alias
                .iter()
                .flat_map(|word| word.split(['=', '/']))
                .any(|word| word == name)
        };
        return Ok(
            match names("xship") || runner.is_some_and(|krate| names(&krate.name)) {
                true => (
                    File::kept(path, "the alias `xtask` runs xship already"),
                    BY_ALIAS,
                ),
                false => (
                    File::kept(path, "the alias `xtask` runs something else"),
                    BY_NAME,
                ),
            },
        );
    }
    let has_xtask = root.join("xtask/Cargo.toml").exists()
        || workspace
            .crates
            .iter()
            .any(|krate| workspace.is_xtask(krate));
    let alias = match runner {
        // Without this, Cargo would mend a stale lock file before xship could see it.
        Some(krate) if lock::is_tracked(root) => {
            format!("run --locked --release --package {} --", krate.name)
        }
        Some(krate) => format!("run --release --package {} --", krate.name),
        None if has_xtask => {
            return Ok((
                File::kept(path, "the workspace's own xtask does not call xship"),
                BY_NAME,
            ));
        }
        // An alias can name only a subcommand of Cargo's, which the program cargo-xship is.
        None => "xship".to_owned(),
    };
    let (action, old) = match root.join(path).exists() {
        true => (
            Action::Extended,
            files::read_exact_text(root, path.into(), TEXT_LIMIT)?,
        ),
        false => (Action::Created, String::new()),
    };
    let new = with_alias(&old, &alias).ok_or_else(|| {
        Error::new(format!("cannot add the alias to {path}")).help(format!(
            "add xtask = \"{alias}\" under [alias], and run this again"
        ))
    })?;
    Ok((File::written(path, action, new), BY_ALIAS))
}

/// Inserts text, since a TOML editor would drop CRLF line ends and a byte-order mark.
fn with_alias(old: &str, alias: &str) -> Option<String> {
    let body = old.trim_start_matches('\u{feff}');
    let end = if body.contains("\r\n") { "\r\n" } else { "\n" };
    let pair = format!("xtask = \"{alias}\"");
    let after = |before: &str| {
        if before.is_empty() || before.ends_with('\n') {
            ""
        } else {
            end
        }
    };
    let (at, added) = match DeTable::parse(body).ok()?.get_ref().get_key_value("alias") {
        None => {
            let gap = if body.is_empty() { "" } else { end };
            (
                body.len(),
                format!("{}{gap}[alias]{end}{pair}{end}", after(body)),
            )
        }
        Some((key, value)) => {
            let start = value.span().start;
            let is_empty = matches!(value.get_ref(), DeValue::Table(table) if table.is_empty());
            if body[start..].starts_with('{') {
                (
                    start + 1,
                    format!(" {pair}{}", if is_empty { " " } else { "," }),
                )
            } else if body[..key.span().start]
                .trim_end_matches([' ', '\t'])
                .ends_with('[')
            {
                let next = body[start..]
                    .find('\n')
                    .map_or(body.len(), |newline| start + newline + 1);
                (next, format!("{}{pair}{end}", after(&body[..next])))
            } else {
                (key.span().start, format!("alias.{pair}{end}"))
            }
        }
    };
    let mut new = old.to_owned();
    new.insert_str(old.len() - body.len() + at, &added);
    let table: toml::Table = new.trim_start_matches('\u{feff}').parse().ok()?;
    (table.get("alias")?.get("xtask")?.as_str() == Some(alias)).then_some(new)
}

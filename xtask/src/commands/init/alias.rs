//! Makes `cargo xtask` run xship, unless that name is somebody else's.

use toml::de::{DeTable, DeValue};
use xship_base::error::{Error, Result};
use xship_base::files::{self, TEXT_LIMIT};
use xship_project::workspace::cargo_config::CargoConfig;
use xship_project::workspace::{Workspace, lock, runs_xship};

use super::file::{Action, File};

const BY_ALIAS: &str = "cargo xtask";
const BY_NAME: &str = "xship";
/// It starts from `dev`, so that the workspace's release settings, such as LTO, do not reach xship.
const PROFILE: &str = include_str!("profile.toml");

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
        let is_ours = names("xship") || runner.is_some_and(|krate| names(&krate.name));
        let (reason, command) = if is_ours {
            ("the alias `xtask` runs xship already", BY_ALIAS)
        } else {
            ("the alias `xtask` runs something else", BY_NAME)
        };
        return Ok((File::kept(path, reason), command));
    }
    let has_xtask = root.join("xtask/Cargo.toml").exists()
        || workspace
            .crates
            .iter()
            .any(|krate| workspace.is_xtask(krate));
    let alias = match runner {
        // Without this, Cargo would mend a stale lock file before xship could see it.
        Some(krate) if lock::is_tracked(root) => {
            format!("run --locked --profile xtask --package {} --", krate.name)
        }
        Some(krate) => format!("run --profile xtask --package {} --", krate.name),
        None if has_xtask => {
            return Ok((
                File::kept(path, "the workspace's own xtask does not call xship"),
                BY_NAME,
            ));
        }
        // An alias can name only a subcommand of Cargo's, which the program cargo-xship is.
        None => "xship".to_owned(),
    };
    let (action, old) = if root.join(path).exists() {
        let old = files::read_exact_text(root, path.into(), TEXT_LIMIT)?;
        (Action::Extended, old)
    } else {
        (Action::Created, String::new())
    };
    let mut new = with_alias(&old, &alias).ok_or_else(|| {
        Error::new(format!("cannot add the alias to {path}")).help(format!(
            "add xtask = \"{alias}\" under [alias], and run this again"
        ))
    })?;
    if runner.is_some() {
        let manifest = files::read_exact_text(root, "Cargo.toml".into(), TEXT_LIMIT)?;
        if !has_profile(&old) && !has_profile(&manifest) {
            new = with_profile(new).ok_or_else(|| {
                Error::new(format!("cannot add [profile.xtask] to {path}"))
                    .help("write its profiles as [profile.NAME] tables, and run this again")
            })?;
        }
    }
    Ok((File::written(path, action, new), BY_ALIAS))
}

fn parse(text: &str) -> Option<toml::Table> {
    text.trim_start_matches('\u{feff}').parse().ok()
}

fn line_end(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

fn has_profile(text: &str) -> bool {
    parse(text).is_some_and(|table| {
        table
            .get("profile")
            .is_some_and(|all| all.get("xtask").is_some())
    })
}

fn with_profile(mut text: String) -> Option<String> {
    let gap = if text.ends_with('\n') { "\n" } else { "\n\n" };
    text += &format!("{gap}{PROFILE}").replace('\n', line_end(&text));
    has_profile(&text).then_some(text)
}

/// Inserts text, since a TOML editor would drop CRLF line ends and a byte-order mark.
fn with_alias(old: &str, alias: &str) -> Option<String> {
    let body = old.trim_start_matches('\u{feff}');
    let end = line_end(body);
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
    (parse(&new)?.get("alias")?.get("xtask")?.as_str() == Some(alias)).then_some(new)
}

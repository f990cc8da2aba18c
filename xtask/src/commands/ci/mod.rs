//! CI pipelines that split a release by architecture.

mod checks;
mod job_setup;
mod tool;

use std::collections::BTreeMap;

use serde_json::json;
use xship_base::error::Result;
use xship_base::files;
use xship_base::git::Git;
use xship_project::plan::Request;
use xship_project::preflight;
use xship_project::project::{Project, Session};
use xship_project::signing::environment;

pub use job_setup::Forge;

use job_setup::quote;
use tool::Tool;

/// Returns the pipeline. `install` is a shell command that puts `xship` on the PATH, and
/// `previous` is one that fetches the last release.
pub fn run(
    session: &Session,
    forge: Forge,
    install: Option<&str>,
    previous: Option<&str>,
) -> Result<String> {
    let (project, plan) = preflight::plan(session, &mut Request::default())?;
    let tool = Tool::choose(&project, install)?;
    let xship = launcher(session, &project)?;
    let tags = project.config.tag_pattern()?;
    let secrets = project.config.sign.as_ref().map(|sign| {
        let mut names = environment::named_by(&sign.key);
        names.insert(xship_sign::PASSPHRASE.to_owned());
        names
    });
    let checkout = job_setup::Checkout::of(&project)?;
    let rust = project.pins.version("rust").map(|version| version.trim());
    // JSON is YAML, so the user's text stays one value.
    let command = |text: &str| match forge {
        Forge::Github => json!(text.replace("${{", "${{ '${{' }}")),
        Forge::Gitlab => json!(text),
    };
    let mut values: BTreeMap<&str, String> = BTreeMap::new();
    // Jobs start at the repository's root, where `parts` and `dist` go.
    let inside = Git::discover(project.root())
        .map(|git| git.read(["rev-parse", "--show-prefix"]))
        .transpose()?
        .unwrap_or_default();
    let (enter, top) = match inside.as_str() {
        "" => (String::new(), String::new()),
        _ => (
            format!("cd {} && ", quote(&format!("./{inside}"))?),
            "../".repeat(inside.matches('/').count()),
        ),
    };
    for (name, line) in [
        ("verify", format!("{xship} verify")),
        (
            "matrix",
            format!(
                r#"matrix=$({xship} plan --matrix) && echo "matrix=$matrix" >>"$GITHUB_OUTPUT""#
            ),
        ),
        (
            "build",
            format!(
                r#"{xship} release --arch "$XSHIP_ARCH" --no-sign --out "{top}parts/$XSHIP_ARCH""#
            ),
        ),
        (
            "merge",
            format!("{xship} merge {top}parts/* --out {top}dist"),
        ),
        ("diff", checks::diff(&xship, &top)),
        ("rehearse", checks::rehearse(&xship, &top)),
    ] {
        values.insert(name, command(&format!("{enter}{line}")).to_string());
    }
    let previous = checks::fetch_previous(forge, &tags, previous)?;
    values.insert("previous", command(&previous).to_string());
    let rehearsed = checks::arches(&plan);
    values.insert("rehearsed", json!(rehearsed).to_string());
    let linkers = job_setup::linkers(&plan, forge);
    values.extend(linkers.map(|line| ("linkers", command(&line).to_string())));
    values.extend(
        checkout
            .submodules
            .then(|| ("submodules", "recursive".to_owned())),
    );
    let (cache_key, is_xtask) = (tool.cache_key(), matches!(tool, Tool::Xtask));
    let mut get_xship = tool.script(&enter)?;
    if cache_key.is_some() {
        get_xship = format!("if [ ! -x \"$XSHIP_BIN/xship\" ]; then\n{get_xship}\nfi");
    }
    values.insert("get-xship", command(&get_xship).to_string());
    values.extend(
        tool.rust()
            .map(|rust| ("xship-rust", json!(rust).to_string())),
    );
    values.extend(cache_key.clone().map(|key| ("xship-key", key)));
    let switches = [
        ("if-installed", cache_key.is_some()),
        ("if-xtask", is_xtask),
        ("if-cached", cache_key.is_some() || is_xtask),
    ];
    let on = switches.into_iter().filter(|(_, is_on)| *is_on);
    values.extend(on.map(|(name, _)| (name, String::new())));
    let target = json!(format!("{inside}target")).to_string();
    values.extend(is_xtask.then(|| ("xtask-target", target.clone())));
    let template = match forge {
        Forge::Github => {
            let pattern = format!(
                "{}[0-9]*{}",
                escape_glob(&tags.prefix),
                escape_glob(&tags.suffix)
            );
            values.insert("tags", json!([pattern]).to_string());
            values.extend(rust.map(|rust| ("rust", json!(rust).to_string())));
            values.extend(checkout.lfs.then(|| ("lfs", "true".to_owned())));
            if let Some(names) = &secrets {
                let entry = |name| (name, format!("${{{{ secrets.{name} }}}}"));
                let env: BTreeMap<_, _> = names.iter().map(entry).collect();
                values.insert("secrets", json!(env).to_string());
            }
            include_str!("github.yml")
        }
        Forge::Gitlab => {
            let escape = |text: &str| regex::escape(text).replace('/', r"\/");
            let rule = format!(
                "$CI_COMMIT_TAG =~ /^{}[0-9].*{}$/",
                escape(&tags.prefix),
                escape(&tags.suffix)
            );
            values.insert("tags", json!(rule).to_string());
            values.insert(
                "image",
                json!(format!("rust:{}", rust.unwrap_or("1"))).to_string(),
            );
            values.insert("arches", json!(plan.matrix()).to_string());
            values.insert("target", target);
            values.extend(checkout.lfs.then(|| ("lfs", String::new())));
            values.extend(secrets.map(|_| ("sign", String::new())));
            include_str!("gitlab.yml")
        }
    };
    // The job that rehearses comes last, and is left out where there is no deb or rpm.
    let end = xship_base::pattern!(r"(?m)^ *rehearse:$").find(template);
    let end = end.filter(|_| rehearsed.is_empty());
    Ok(template[..end.map_or(template.len(), |it| it.start())]
        .lines()
        .filter_map(|line| fill(line, &values))
        .collect())
}

/// How a job starts xship.
fn launcher(session: &Session, project: &Project) -> Result<String> {
    let mut line = "xship".to_owned();
    if let Some(config) = &session.config {
        line += &format!(
            " --config {}",
            quote(files::display(project.root(), &session.dir.join(config)))?
        );
    }
    for variant in &session.variants {
        line += &format!(" --variant {}", quote(variant)?);
    }
    Ok(line)
}

/// A line holds at most one `<<name>>`, and is left out if that has no value.
fn fill(line: &str, values: &BTreeMap<&str, String>) -> Option<String> {
    let Some((before, (name, after))) = line
        .split_once("<<")
        .and_then(|(before, rest)| Some((before, rest.split_once(">>")?)))
    else {
        return Some(format!("{line}\n"));
    };
    Some(format!("{before}{}{after}\n", values.get(name)?))
}

/// These are the only characters special to GitHub's filters that git allows in a tag.
fn escape_glob(text: &str) -> String {
    text.replace('+', r"\+").replace('!', r"\!")
}

//! Reads `[rehearse]` and the packages' `smoke` commands.

use std::time::Duration;

use xship_base::error::{Context, Error, Problems, Result};
use xship_base::glob::Glob;
use xship_base::{pattern, template};
use xship_build::rehearse::steps::Settings;
use xship_project::config::Text;
use xship_project::project::Project;

const DEFAULT_SUITE: &str = "trixie";
const DEFAULT_TIMEOUT: u32 = 600;

/// An rpm's name may keep capitals and `_` that the config's name for the package lacks.
pub fn is_same_name(a: &str, b: &str) -> bool {
    let fold = |name: &str| name.trim().to_lowercase().replace('_', "-");
    fold(a) == fold(b)
}

/// `names` are those of the packages, as their formats spell them.
pub fn read(project: &Project, names: &[&str]) -> Result<Settings> {
    let (config, mut problems) = (&project.config, Problems::default());
    let table = &config.rehearse;
    let mut packages = |list: &[Text]| -> Vec<String> {
        let checked = list
            .iter()
            .map(|text| word(text, "a Debian package").map_err(|error| error.at(config.at(text))));
        checked.filter_map(|it| problems.record(it)).collect()
    };
    let (install, assume) = (packages(&table.install), packages(&table.assume));
    let leftovers = table.leftovers.iter().filter_map(|text| {
        problems.record(absolute_glob(text).map_err(|error| error.at(config.at(text))))
    });
    let mut settings = Settings {
        install,
        assume,
        leftovers: leftovers.collect(),
        smoke: Default::default(),
        timeout: Duration::from_secs(table.timeout.unwrap_or(DEFAULT_TIMEOUT).into()),
    };
    if settings.timeout.is_zero() {
        let error = Error::new("`rehearse.timeout` is 0, so no step could finish");
        problems.push(error.help("give the number of seconds that one step may take"));
    }
    for (key, package) in &config.package {
        if package.smoke.iter().any(Vec::is_empty) {
            let error = Error::new(format!("a `smoke` command of {key} is empty"));
            let help = format!("write smoke = [[\"{key}\", \"--version\"]]");
            problems.push(error.at(config.at(key)).help(help));
        }
        let words = |command: &Vec<Text>| command.iter().map(Text::to_string).collect();
        for name in names.iter().filter(|name| is_same_name(name, key)) {
            let commands = package.smoke.iter().map(words).collect();
            settings.smoke.insert(name.to_string(), commands);
        }
    }
    problems.finish().map(|()| settings)
}

pub fn suites(project: &Project, asked: &[String]) -> Result<Vec<String>> {
    let (config, what) = (&project.config, "a Debian release");
    let configured = config.rehearse.suites.iter();
    let mut suites: Vec<_> = if asked.is_empty() {
        let check = |it: &Text| word(it, what).map_err(|error| error.at(config.at(it)));
        configured.map(check).collect::<Result<_>>()?
    } else {
        asked
            .iter()
            .map(|it| word(it, what))
            .collect::<Result<_>>()?
    };
    suites.sort();
    suites.dedup();
    if suites.is_empty() {
        suites.push(DEFAULT_SUITE.to_owned());
    }
    Ok(suites)
}

pub fn mirror(project: &Project) -> Result<Option<String>> {
    let Some(text) = &project.config.rehearse.mirror else {
        return Ok(None);
    };
    let at = project.config.at(text);
    let url = template::render_string(text, &at, |name| {
        let variable = name.strip_prefix("env.");
        let variable = variable.ok_or_else(|| Error::unknown("variable", name, ["env.NAME"]))?;
        std::env::var(variable).context(|| format!("cannot read the variable {variable}"))
    })?;
    if !pattern!(r"^https?://\S+$").is_match(url.trim()) {
        let error = Error::new("the mirror is not an http or https address").at(at);
        return Err(error.help("for example: mirror = \"https://mirror.example.org/debian\""));
    }
    Ok(Some(url.trim().to_owned()))
}

fn word(text: &str, what: &str) -> Result<String> {
    let word = text.trim().to_lowercase();
    if pattern!(r"^[a-z0-9][a-z0-9+.-]*$").is_match(&word) {
        return Ok(word);
    }
    let error = Error::new(format!("`{text}` is not the name of {what}"));
    Err(error.help("a name has only letters, digits, `+`, `.` and `-`"))
}

fn absolute_glob(text: &str) -> Result<Glob> {
    if !text.trim().starts_with('/') {
        let error = Error::new(format!("`{text}` is not an absolute path"));
        return Err(error.help("write it as it is on the system, as in /var/lib/demo"));
    }
    Glob::new(text.trim()).context(|| format!("`{text}` is not a glob"))
}

//! Substitutes in an address, and keeps what came from the environment out of messages.

use xship_base::download::Address;
use xship_base::error::{Error, Location, Result};
use xship_base::template;

use crate::project::Project;
use crate::signing::environment;

/// `[vars]` may refer to each other, but not in a circle.
const DEEPEST: usize = 8;

pub struct Template<'a> {
    pub project: &'a Project,
    pub text: &'a str,
    pub location: Location,
    /// The variables that are known here, besides `env.*`, `pins.*` and `vars.*`, or in their place.
    pub values: &'a [(&'a str, &'a str)],
}

impl Template<'_> {
    /// With all but `env.*` filled in. This is the same on every machine, and safe to show.
    pub fn public(&self) -> Result<String> {
        self.render(self.text, 0, &mut |name| format!("{{{{ env.{name} }}}}"))
    }

    /// A variable that is not set is no error here, as the cache or another address may serve.
    pub fn address(&self) -> Result<Address> {
        let (mut secrets, mut unset) = (Vec::new(), None);
        let url = self.render(self.text, 0, &mut |name| {
            let value = environment::variable(name).unwrap_or_default();
            if value.trim().is_empty() {
                unset = Some(format!("the environment variable {name} is not set"));
            }
            secrets.push(value.trim().to_owned());
            value.trim().to_owned()
        })?;
        let public = self.public()?;
        match unset {
            Some(reason) => Ok(Address::unusable(&public, reason)),
            None => Address::new(&url, &public, secrets, self.project.root())
                .map_err(|error| error.at(self.location.clone())),
        }
    }

    fn render(
        &self,
        text: &str,
        depth: usize,
        env: &mut dyn FnMut(&str) -> String,
    ) -> Result<String> {
        let Project { config, pins, .. } = self.project;
        template::render_string(text.trim(), &self.location, |name| {
            if let Some((_, value)) = self.values.iter().find(|(known, _)| *known == name) {
                return Ok(value.to_string());
            }
            let found = match name.split_once('.') {
                Some(("env", variable)) => Some(env(variable)),
                Some(("pins", pin)) => pins.version(pin).map(|it| it.trim().to_owned()),
                Some(("vars", _)) if depth == DEEPEST => {
                    return Err(Error::new(format!("`{name}` nests too deeply"))
                        .help("give it a plain value"));
                }
                Some(("vars", var)) => match config.vars.get(var) {
                    Some(value) => Some(self.render(&value.0, depth + 1, env)?),
                    None => None,
                },
                _ => None,
            };
            found.ok_or_else(|| {
                let plain = self.values.iter().map(|(name, _)| name.to_string());
                let vars = config.vars.keys().map(|name| format!("vars.{name}"));
                let pins = pins.0.keys().map(|name| format!("pins.{name}"));
                let known = plain.chain(vars).chain(pins).chain(["env.NAME".to_owned()]);
                Error::unknown("variable", name, known)
            })
        })
    }
}

//! The messages that a project may word in its own way.

use xship_base::error::{Error, Result};
use xship_base::{pattern, template};
use xship_project::config::Text;

use crate::repo::Repo;

impl Repo<'_> {
    /// Fills in a template from the config. Returns `None` if the config has none.
    pub fn render(&self, text: &Option<Text>, values: &[(&str, &str)]) -> Result<Option<String>> {
        let Some(text) = text else {
            return Ok(None);
        };
        let rendered = template::render_string(text.trim(), &self.config.at(text), |name| {
            let value = values.iter().find(|(known, _)| *known == name);
            let unknown = || Error::unknown("variable", name, values.iter().map(|it| it.0));
            value
                .map(|(_, value)| (*value).to_owned())
                .ok_or_else(unknown)
        })?;
        if text.trim().is_empty() {
            let error = Error::new("this template is empty").at(self.config.at(text));
            return Err(error.help("write a message, or remove the key to get the default"));
        }
        Ok(Some(rendered.replace("\r\n", "\n")))
    }

    /// A version commit's message, which tells the notes to leave the commit out.
    pub fn version_message(&self, text: &str, signoff: bool) -> Result<String> {
        let last = text.rsplit_once("\n\n").map(|(_, last)| last);
        let is_trailer = |line: &str| pattern!(r"^[\w-]+: ").is_match(line);
        let has_trailers = last.is_some_and(|last| last.lines().all(is_trailer));
        let gap = if has_trailers { "\n" } else { "\n\n" };
        let mut message = format!("{text}{gap}Release-Note: NONE\n");
        if signoff {
            message += &format!("{}\n", self.signoff()?);
        }
        Ok(message)
    }

    /// The line that `git commit --signoff` adds.
    pub fn signoff(&self) -> Result<String> {
        self.require_identity()?;
        let identity = self.checkout.git(["var", "GIT_COMMITTER_IDENT"]).read()?;
        let person = identity.rsplit_once('>').unwrap_or_default().0;
        Ok(format!("Signed-off-by: {person}>"))
    }
}

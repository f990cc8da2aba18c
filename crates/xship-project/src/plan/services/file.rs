//! Reads a unit file, as far as planning needs it.

/// The assignments of a unit file: section, key and value.
pub struct UnitFile(Vec<(String, String, String)>);

impl UnitFile {
    /// Fails with the number of a line that is none of systemd's kinds.
    pub fn parse(text: &str) -> Result<Self, usize> {
        let (mut settings, mut section, mut continued) =
            (Vec::<(String, String, String)>::new(), None, false);
        for (line, number) in text
            .lines()
            .map(str::trim_ascii)
            .zip(1_usize..)
            .filter(|(line, _)| !line.starts_with(['#', ';']))
        {
            let content = line.strip_suffix('\\').unwrap_or(line);
            if let Some((_, _, value)) = settings.last_mut().filter(|_| continued) {
                value.extend([" ", content]);
            } else if let Some(name) = line
                .strip_prefix('[')
                .and_then(|rest| rest.strip_suffix(']'))
            {
                section = Some(name);
            } else if !line.is_empty() {
                let (section, (key, value)) = section.zip(content.split_once('=')).ok_or(number)?;
                if !key.is_ascii() || value.trim_ascii_start().starts_with(char::is_whitespace) {
                    return Err(number);
                }
                settings.push((section.to_owned(), key.trim().to_owned(), value.to_owned()));
            }
            continued = content != line;
        }
        // systemd takes an empty unit for a masked one.
        if settings.is_empty() {
            Err(1)
        } else {
            Ok(Self(settings))
        }
    }

    /// Each assignment's key and value, in one section.
    pub fn section(&self, name: &str) -> impl Iterator<Item = (&str, &str)> {
        let settings = self.0.iter().filter(move |(section, ..)| section == name);
        settings.map(|(_, key, value)| (key.as_str(), value.trim()))
    }

    /// A list's words. An empty assignment starts it afresh.
    pub fn words(&self, section: &str, key: &str) -> Vec<&str> {
        let mut words = Vec::new();
        for (_, value) in self.section(section).filter(|(own, _)| *own == key) {
            if value.is_empty() {
                words.clear();
            }
            words.extend(value.split_whitespace());
        }
        words
    }
}

//! What a package's scripts do, as far as plain calls of the usual commands show it.

/// The options of useradd and adduser that take a value.
const WITH_VALUE: &str = "-b -c -d -e -f -g -G -k -K -p -s -u --base-dir --comment --firstuid \
    --gecos --gid --groups --home --home-dir --ingroup --lastuid --shell --uid";

#[derive(Debug, Default, PartialEq)]
pub struct Effects {
    pub users: Vec<String>,
    /// A path, and its capabilities.
    pub capabilities: Vec<(String, String)>,
    /// A conffile's old path, and its new one.
    pub moves: Vec<(String, String)>,
}

pub fn of(script: &str) -> Effects {
    let mut effects = Effects::default();
    for line in script.replace("\\\n", " ").lines() {
        let words = shlex::split(line).unwrap_or_default();
        let words: Vec<_> = words.iter().map(|it| it.trim_end_matches(';')).collect();
        let ends_command =
            |word: &&str| matches!(*word, "if" | "!" | "then" | "else" | "||" | "&&");
        for command in words.split(ends_command) {
            if let [program, arguments @ ..] = command {
                effects.add(program.rsplit('/').next().unwrap_or(program), arguments);
            }
        }
    }
    effects
}

impl Effects {
    fn add(&mut self, program: &str, arguments: &[&str]) {
        let pair = |a: &str, b: &str| (a.to_owned(), b.to_owned());
        match (program, arguments) {
            ("add_user", [name, ..]) => self.users.extend(account(name)),
            ("useradd" | "adduser", _) => self.users.extend(operand(arguments).and_then(account)),
            ("setcap", ["-q", caps, path, ..]) | ("set_caps" | "setcap", [caps, path, ..])
                if !caps.starts_with('-') =>
            {
                self.capabilities.push(pair(path, caps));
            }
            ("move_conffile" | "move_config", [old, new, ..])
            | ("dpkg-maintscript-helper", ["mv_conffile", old, new, ..]) => {
                self.moves.push(pair(old, new));
            }
            _ => {}
        }
    }
}

/// The one word that is not an option. With two, adduser only adds a user to a group.
fn operand<'a>(arguments: &[&'a str]) -> Option<&'a str> {
    let mut words = arguments
        .iter()
        .take_while(|word| !word.contains('>') && **word != "then");
    let mut operands = Vec::new();
    while let Some(word) = words.next() {
        if WITH_VALUE.split_whitespace().any(|option| option == *word) {
            words.next();
        } else if !word.starts_with(['-', '$']) {
            operands.push(*word);
        }
    }
    (operands.len() == 1).then(|| operands[0])
}

fn account(name: &str) -> Option<String> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    (!name.is_empty() && name.chars().all(is_plain)).then(|| name.to_owned())
}

/// The users in a file of sysusers.d(5).
pub fn listed_users(text: &str) -> impl Iterator<Item = String> {
    text.lines().filter_map(|line| {
        let mut words = line.split_whitespace();
        words.next().filter(|kind| matches!(*kind, "u" | "u!"))?;
        account(words.next()?)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_are_found_however_a_script_usually_creates_them() {
        for (script, expected) in [
            (
                "getent passwd a >/dev/null || useradd -r -g b -c 'A b' a",
                &["a"][..],
            ),
            (
                "  /usr/sbin/adduser --system --group \\\n --home /x a >/dev/null",
                &["a"],
            ),
            ("add_user a b /x /bin/false \"\"", &["a"]),
            ("adduser a docker\nuseradd \"$1\"\n# useradd b", &[]),
        ] {
            assert_eq!(of(script).users, expected, "{script}");
        }
    }
}

//! The sysusers.d and tmpfiles.d files that a package ships.

use crate::model::{Entry, Kind, User};

/// The text of a sysusers.d file.
pub fn sysusers(users: &[User]) -> String {
    let field = |text: Option<&str>| {
        text.map_or("-".to_owned(), |text| {
            format!("\"{}\"", text.replace('%', "%%"))
        })
    };
    let mut lines = Vec::new();
    for User {
        name,
        uid,
        group,
        groups,
        home,
        shell,
        description,
    } in users
    {
        let mut ids = uid.map_or("-".to_owned(), |uid| uid.to_string());
        if group != name {
            lines.push(format!("g {group} -\n"));
            ids = format!("{ids}:{group}");
        }
        let [home, shell] =
            [home, shell].map(|path| field(path.as_ref().map(|path| path.as_str())));
        lines.push(format!(
            "u {name} {ids} {} {home} {shell}\n",
            field(Some(description))
        ));
        lines.extend(groups.iter().map(|group| format!("m {name} {group}\n")));
    }
    lines.concat()
}

/// The text of a tmpfiles.d file, which makes the folders and links again at each boot.
pub fn tmpfiles(entries: &[Entry<()>]) -> String {
    let escaped = |text: &str| text.replace('\\', "\\\\").replace('%', "%%");
    let line = |Entry { path, kind, access }: &Entry<()>| {
        let mut path = escaped(path.as_str());
        if path.contains([' ', '"', '\'', '\\']) {
            path = format!("\"{}\"", path.replace('"', "\\\""));
        }
        match kind {
            Kind::Link(target) => format!("L {path} - - - - {}\n", escaped(target)),
            _ => format!(
                "d {path} {} {} {} -\n",
                access.mode, access.owner, access.group
            ),
        }
    };
    entries.iter().map(line).collect()
}

//! An image's /etc/passwd and /etc/group. No script runs in an image, so its users are written
//! there directly.

use std::ops::Range;

use sha2::{Digest, Sha256};
use xship_base::error::{Error, Result};
use xship_package::model::User;

/// Above what bases give their own accounts, and within what a rootless runtime maps.
const DERIVED_IDS: Range<u32> = 10_000..60_000;

/// The id of an account that is given none. Volumes outlive images, so it depends on the name
/// alone, and this function must never change.
fn derived_id(name: &str) -> u32 {
    let hash = Sha256::digest(name);
    let number = u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]]);
    DERIVED_IDS.start + number % (DERIVED_IDS.end - DERIVED_IDS.start)
}

/// The id of the user that has the image's own name, as the first system user usually has.
const NAMESAKE_ID: u32 = 999;

/// Lines of fields between colons. The third is the id.
pub struct Table {
    what: &'static str,
    rows: Vec<Vec<String>>,
    pub changed: bool,
}

impl Table {
    fn new(what: &'static str, text: &str, root: &str) -> Self {
        let text = if text.trim().is_empty() { root } else { text };
        let rows = text
            .lines()
            .map(|line| line.split(':').map(str::to_owned).collect());
        Self {
            what,
            rows: rows.collect(),
            changed: false,
        }
    }

    fn row(&self, name: &str) -> Option<&[String]> {
        self.rows
            .iter()
            .find(|row| row[0] == name)
            .map(Vec::as_slice)
    }

    fn holder(&self, id: u32) -> Option<&[String]> {
        let row = self.rows.iter().find(|row| number(row, 2) == Some(id));
        row.map(Vec::as_slice)
    }

    /// The id that a name or a number stands for.
    pub fn id(&self, name: &str) -> Result<u32> {
        let listed = self.row(name).and_then(|row| number(row, 2));
        listed
            .or(name.parse().ok())
            .or((name == "root").then_some(0))
            .ok_or_else(|| {
                Error::new(format!(
                    "the {} `{name}` does not exist in the image",
                    self.what
                ))
                .help("declare it in the `users` of one of the image's packages")
            })
    }

    fn push(&mut self, fields: &[&str]) {
        self.rows
            .push(fields.iter().map(|field| field.to_string()).collect());
        self.changed = true;
    }

    pub fn text(&self) -> String {
        self.rows.iter().map(|row| row.join(":") + "\n").collect()
    }
}

fn number(row: &[String], field: usize) -> Option<u32> {
    row.get(field)?.parse().ok()
}

/// Who a container runs as.
pub struct Credentials {
    pub uid: u32,
    pub gids: Vec<u32>,
}

pub struct Accounts {
    pub users: Table,
    pub groups: Table,
}

impl Accounts {
    /// The accounts in two files' texts, and the declared users that are not among them.
    pub fn new(passwd: &str, group: &str, declared: &[User], image: &str) -> Result<Self> {
        let mut accounts = Self {
            users: Table::new("user", passwd, "root:x:0:0:root:/root:/sbin/nologin"),
            groups: Table::new("group", group, "root:x:0:"),
        };
        let mut declared = declared.to_vec();
        if accounts.users.row(image).is_none() && accounts.users.holder(NAMESAKE_ID).is_none() {
            for user in declared
                .iter_mut()
                .filter(|user| user.name.as_str() == image)
            {
                user.uid.get_or_insert(NAMESAKE_ID);
            }
        }
        for user in &declared {
            accounts.add(user, &declared)?;
        }
        Ok(accounts)
    }

    fn add(&mut self, user: &User, declared: &[User]) -> Result<()> {
        let name = user.name.as_str();
        let existing = self.users.id(name).ok();
        let uid = user.uid.or(existing).unwrap_or_else(|| derived_id(name));
        if let Some(existing) = existing.filter(|&id| id != uid) {
            return Err(Error::new(format!(
                "{name} cannot have the uid {uid} in the image, where it already has {existing}"
            ))
            .help(format!("set its `uid` to {existing}, or leave it out")));
        }
        if existing.is_none() {
            if let Some(other) = self.users.holder(uid) {
                return Err(Error::new(format!(
                    "{name} cannot have the uid {uid} in the image, where {} has it",
                    other[0]
                ))
                .help("give the newer of the two users another `uid`"));
            }
            let gid = self.group(user.group.as_str(), declared)?;
            let [home, shell] = [(&user.home, "/"), (&user.shell, "/sbin/nologin")]
                .map(|(path, default)| path.as_ref().map_or(default, |path| path.as_str()));
            self.users.push(&[
                name,
                "x",
                &uid.to_string(),
                &gid.to_string(),
                &user.description,
                home,
                shell,
            ]);
        }
        for group in &user.groups {
            self.group(group.as_str(), declared)?;
            for row in self
                .groups
                .rows
                .iter_mut()
                .filter(|row| row[0] == group.as_str())
            {
                row.resize(4, String::new());
                if row[3].split(',').all(|member| member != name) {
                    row[3] = format!("{},{name}", row[3])
                        .trim_start_matches(',')
                        .to_owned();
                    self.groups.changed = true;
                }
            }
        }
        Ok(())
    }

    /// A group's id, after creating the group if it is missing.
    fn group(&mut self, name: &str, declared: &[User]) -> Result<u32> {
        if let Ok(gid) = self.groups.id(name) {
            return Ok(gid);
        }
        // A group takes the `uid` of the user that it is made for, which is its namesake if any.
        let owner = declared
            .iter()
            .filter(|user| user.group.as_str() == name)
            .min_by_key(|user| (user.name.as_str() != name, user.uid.is_none()));
        let wish = owner.and_then(|user| user.uid);
        let gid = wish
            .filter(|&gid| self.groups.holder(gid).is_none())
            .unwrap_or_else(|| derived_id(name));
        if let Some(other) = self.groups.holder(gid) {
            return Err(Error::new(format!(
                "the group {name} cannot have the gid {gid} in the image, where {} has it",
                other[0]
            ))
            .help("rename the newer of the two groups, or give its user a `uid`"));
        }
        self.groups.push(&[name, "x", &gid.to_string(), ""]);
        Ok(gid)
    }

    /// `USER[:GROUP]` by number. No group is added, as a runtime would then drop the further ones.
    pub fn in_numbers(&self, text: &str) -> Result<String> {
        let parts = text.splitn(2, ':').zip([&self.users, &self.groups]);
        let numbers = parts.map(|(name, table)| match name {
            "" => Ok(String::new()),
            _ => table.id(name).map(|id| id.to_string()),
        });
        Ok(numbers.collect::<Result<Vec<_>>>()?.join(":"))
    }

    /// Reads `USER[:GROUP]` as a runtime does. Empty is root.
    pub fn credentials(&self, text: &str) -> Result<Credentials> {
        let (user, group) = text.split_once(':').unwrap_or((text, ""));
        let uid = if user.is_empty() {
            0
        } else {
            self.users.id(user)?
        };
        let row = self.users.holder(uid);
        let gids = match (group, row) {
            ("", None) => vec![0],
            ("", Some(row)) => {
                let is_member = |group: &&Vec<String>| {
                    group
                        .get(3)
                        .is_some_and(|members| members.split(',').any(|name| name == row[0]))
                };
                let further = self
                    .groups
                    .rows
                    .iter()
                    .filter(is_member)
                    .filter_map(|group| number(group, 2));
                number(row, 3).into_iter().chain(further).collect()
            }
            _ => vec![self.groups.id(group)?],
        };
        Ok(Credentials { uid, gids })
    }
}

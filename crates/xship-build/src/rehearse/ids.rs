//! Gives a new user namespace its users, so that a package can own files as any of them.

use std::fs;

use xship_base::error::{Context, Error, Result};
use xship_base::process::Call;

/// Debian's `nobody` is 65534, and id 0 is the user's own.
const WANTED: u32 = 65535;

/// Maps the ids of the process `pid`, which has just left for a namespace of its own.
pub fn map(pid: u32) -> Result<()> {
    let id = |flag: &str| Call::new("id").arg(flag).read();
    let uid = id("-u")?;
    if uid == "0" {
        return ["uid", "gid"].iter().try_for_each(|it| map_alike(pid, it));
    }
    let name = id("-un").unwrap_or_else(|_| uid.clone());
    for (kind, own) in [("uid", uid.clone()), ("gid", id("-g")?)] {
        let (program, file) = (format!("new{kind}map"), format!("/etc/sub{kind}"));
        super::tools::program(&program, "uidmap")?;
        let ranges = match fs::read_to_string(&file) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => String::new(),
            other => other.context(|| format!("cannot read {file}"))?,
        };
        let start = first_of_range(&ranges, [&name, &uid]).ok_or_else(|| {
            Error::new(format!("{file} gives {name} no range of {WANTED} ids")).help(format!(
                "have root run `usermod --add-subuids 200000-265535 --add-subgids 200000-265535 \
                 {name}`, with a range that nobody else has"
            ))
        })?;
        let (pid, count) = (pid.to_string(), WANTED.to_string());
        let words = [&pid, "0", &own, "1", "1", start, &count];
        Call::new(program).args(words).run()?;
    }
    Ok(())
}

/// Root may hand on every id that it has, which inside a container is not all of them.
fn map_alike(pid: u32, kind: &str) -> Result<()> {
    let write = || {
        let own = fs::read_to_string(format!("/proc/self/{kind}_map"))?;
        let ranges = own.lines().filter_map(|line| {
            let mut words = line.split_whitespace();
            let (start, count) = (words.next()?, words.nth(1)?);
            Some(format!("{start} {start} {count}\n"))
        });
        let ranges: String = ranges.collect();
        fs::write(format!("/proc/{pid}/{kind}_map"), ranges)
    };
    write().context(|| format!("cannot map the {kind}s of a user namespace"))
}

fn first_of_range<'a>(ranges: &'a str, owners: [&str; 2]) -> Option<&'a str> {
    ranges.lines().find_map(|line| {
        let mut fields = line.trim().split(':');
        let (owner, start, count) = (fields.next()?, fields.next()?, fields.next()?);
        (owners.contains(&owner) && count.parse::<u32>().ok()? >= WANTED).then_some(start)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_is_found_by_name_or_number_if_it_is_large_enough() {
        let ranges = "bo:100000:65536\nal:200000:10\n# none\n1001:300000:65536\r\n";
        assert_eq!(first_of_range(ranges, ["al", "1001"]), Some("300000"));
        assert_eq!(first_of_range(ranges, ["bo", "1000"]), Some("100000"));
        assert_eq!(first_of_range(ranges, ["al", "1002"]), None);
    }
}

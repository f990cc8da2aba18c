//! Unpacks an archive into a folder, which none of its members may leave.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{PermissionsExt, symlink};

use camino::{Utf8Path, Utf8PathBuf};
use xship_package::read::{Allowance, Member, MemberKind, decompress, each_in_tar};

use super::zip;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

pub fn unpack(archive: &Utf8Path, folder: &Utf8Path) -> io::Result<()> {
    // Links are made last, so that nothing is ever written through one.
    let mut links = BTreeMap::<String, String>::new();
    let place = |path: &str| folder.join(path.trim_start_matches('/'));
    let mut visit = |member: Member, content: &mut dyn Read| {
        let path = place(&member.path);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        // tar stores a file that it is given twice as a hard link to itself.
        if matches!(&member.kind, MemberKind::HardLink(original) if *original == member.path) {
            return Ok(());
        }
        links.remove(&member.path);
        match member.kind {
            MemberKind::Folder => fs::create_dir_all(&path),
            MemberKind::File => {
                io::copy(content, &mut File::create(&path)?)?;
                set_mode(&path, member.mode & 0o100 != 0)
            }
            MemberKind::HardLink(original) => match links.get(&original).cloned() {
                Some(target) => {
                    links.insert(member.path, target);
                    Ok(())
                }
                None => fs::copy(place(&original), &path).map(drop),
            },
            MemberKind::Link(target) => {
                links.insert(member.path, target);
                Ok(())
            }
            MemberKind::Ghost | MemberKind::Special => Ok(()),
        }
    };
    let mut file = File::open(archive)?;
    let mut allowance = Allowance::new(file.metadata()?.len(), None);
    if zip::is_zip(&mut file)? {
        zip::each_member(&file, &mut visit)?;
    } else {
        each_in_tar(decompress(file)?, &mut allowance, &mut visit)?;
    }
    for (path, target) in &links {
        if !stays_inside(path, &links) || place(path).exists() {
            return Err(io::Error::other(format!(
                "the link `{}` to `{}` leads outside the archive's folder, or hides a member",
                path[1..].escape_debug(),
                target.escape_debug()
            )));
        }
    }
    let mut all = links.iter();
    all.try_for_each(|(path, target)| symlink(target, place(path)))
}

/// The same under every umask.
pub fn set_mode(path: &Utf8Path, is_executable: bool) -> io::Result<()> {
    let mode = if is_executable { 0o755 } else { 0o644 };
    fs::set_permissions(path, Permissions::from_mode(mode))
}

/// Follows a path through the links, as the kernel would.
fn stays_inside(path: &str, links: &BTreeMap<String, String>) -> bool {
    let mut rest: Vec<&str> = path.rsplit('/').collect();
    let (mut real, mut followed) = (Utf8PathBuf::from("/"), 0);
    while let Some(part) = rest.pop() {
        match part {
            "" | "." => continue,
            ".." if real.pop() => continue,
            ".." => return false,
            name => real.push(name),
        }
        if let Some(target) = links.get(real.as_str()) {
            followed += 1;
            if target.starts_with('/') || followed > MOST_LINKS {
                return false;
            }
            real.pop();
            rest.extend(target.rsplit('/'));
        }
    }
    true
}

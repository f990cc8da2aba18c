//! Walks a tar stream within limits.

use std::cell::Cell;
use std::io::{self, Read};

use tar::EntryType;

use super::{Allowance, Member, MemberKind, Visit, cut_short, damaged, deliver, member_path};
use crate::oci::capabilities;

/// The most that may stand between two members, or after the last. The tar crate holds long
/// names and attributes in memory.
const GAP_LIMIT: u64 = 1 << 20;
const BLOCK: u64 = 512;

/// Fails once it has given as many bytes as its owner has allowed.
struct Metered<'a, R> {
    inner: R,
    left: &'a Cell<u64>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        let left = self.left.get().checked_sub(count as u64);
        self.left
            .set(left.ok_or_else(|| damaged("it has over 1 MiB of data outside any file"))?);
        Ok(count)
    }
}

/// Visits each member of an uncompressed tar but its top folder `.`, and reads the stream to its
/// end, where a compressor keeps its checksum.
pub fn each_in_tar(tar: impl Read, allowance: &mut Allowance, visit: Visit) -> io::Result<()> {
    let left = Cell::new(GAP_LIMIT);
    let mut archive = tar::Archive::new(Metered {
        inner: tar,
        left: &left,
    });
    for entry in archive.entries()? {
        let mut entry = entry?;
        let member = member(&mut entry)?;
        allowance.spend((GAP_LIMIT - left.get()).saturating_sub(2 * BLOCK))?;
        left.set(entry.size());
        match member {
            Some(member) => {
                allowance.admit(&member)?;
                deliver(member, &mut entry, visit)?;
            }
            None => allowance.spend(BLOCK)?,
        }
        left.set(GAP_LIMIT);
    }
    // A whole archive ends with blocks of zeros, and the walk has read the first of them.
    if GAP_LIMIT - left.get() < BLOCK {
        return Err(cut_short());
    }
    io::copy(&mut archive.into_inner(), &mut io::sink()).map(drop)
}

fn member(entry: &mut tar::Entry<impl Read>) -> io::Result<Option<Member>> {
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let name = text(&entry.path_bytes());
    let target = || text(&entry.link_name_bytes().unwrap_or_default());
    let kind = match entry.header().entry_type() {
        EntryType::Directory => MemberKind::Folder,
        EntryType::Regular if name.ends_with('/') => MemberKind::Folder,
        EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => MemberKind::File,
        EntryType::Symlink => MemberKind::Link(target()),
        EntryType::Link => MemberKind::HardLink(member_path(&target())?),
        EntryType::Char | EntryType::Block | EntryType::Fifo => MemberKind::Special,
        _ => return Ok(None),
    };
    let path = member_path(&name)?;
    if path.is_empty() {
        return Ok(None);
    }
    let mut caps = None;
    // The tar crate cannot split a record that holds a newline, which is no reason to give up.
    for attribute in entry.pax_extensions()?.into_iter().flatten().flatten() {
        if attribute.key_bytes() == b"SCHILY.xattr.security.capability" {
            caps = Some(capabilities::decode(attribute.value_bytes()));
        }
    }
    let header = entry.header();
    let account = |name: Option<&[u8]>, id: io::Result<u64>| match name {
        Some(name) if !name.is_empty() => text(name),
        _ => match id.unwrap_or(0) {
            0 => "root".to_owned(),
            id => id.to_string(),
        },
    };
    Ok(Some(Member {
        path,
        size: if kind == MemberKind::File {
            entry.size()
        } else {
            0
        },
        kind,
        mode: header.mode()? & 0o7777,
        owner: account(header.username_bytes(), header.uid()),
        group: account(header.groupname_bytes(), header.gid()),
        caps,
    }))
}

//! GNU tar streams. dpkg refuses PAX headers, and wants a `./` that the tar crate's builder strips.

use std::io::{self, Write};
use std::sync::Arc;

use tar::{EntryType, Header};

use crate::model::{Access, Account, Entry, Kind, Mode};
use crate::payload::{Body, Sink};

const BLOCK: usize = 512;

/// A user's number and a group's.
pub type Ids = (u32, u32);

/// Writes a whole archive: the folder `top`, which ends in a slash, and the entries under it.
pub fn write_tree(
    sink: &mut impl Sink,
    top: &str,
    entries: &[Entry<Arc<Body>>],
    time: u32,
) -> io::Result<()> {
    let access = Access::root(Mode::EXECUTABLE);
    let folder = owned_header(&access, None, time)?;
    write_member(sink, top, &Kind::Folder, folder.clone())?;
    // Neighbours mostly have the same owner and mode, which take long to spell.
    let mut last = (&access, folder);
    for entry in entries {
        if entry.access != *last.0 {
            last = (&entry.access, owned_header(&entry.access, None, time)?);
        }
        write_member(sink, &name_of(top, entry), &entry.kind, last.1.clone())?;
    }
    end(sink)
}

/// Without `ids`, owners go by name, with the id 0: the real ids are known only where the package
/// is installed.
pub fn write_entry(
    sink: &mut impl Sink,
    top: &str,
    entry: &Entry<Arc<Body>>,
    ids: Option<Ids>,
    time: u32,
) -> io::Result<()> {
    let header = owned_header(&entry.access, ids, time)?;
    write_member(sink, &name_of(top, entry), &entry.kind, header)
}

fn name_of(top: &str, entry: &Entry<Arc<Body>>) -> String {
    let mut name = String::with_capacity(top.len() + entry.path.as_str().len());
    name.push_str(top);
    name.push_str(entry.path.relative());
    if entry.is_folder() {
        name.push('/');
    }
    name
}

/// Gives the next entry an extended attribute, by a PAX header.
pub fn write_attribute(out: &mut dyn Write, name: &str, value: &[u8]) -> io::Result<()> {
    let mut builder = tar::Builder::new(Vec::new());
    builder.append_pax_extensions([(&*format!("SCHILY.xattr.{name}"), value)])?;
    out.write_all(builder.get_ref())
}

/// A member of root's with a short name: a file of `size` bytes, which `content` writes, or a
/// folder.
pub fn write_plain(
    out: &mut dyn Write,
    name: &str,
    size: Option<u64>,
    time: u32,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut header = match size {
        Some(size) => header(EntryType::Regular, size, Mode::FILE, time),
        None => header(EntryType::Directory, 0, Mode::EXECUTABLE, time),
    };
    header.set_path(name)?;
    header.set_cksum();
    out.write_all(header.as_bytes())?;
    content(out)?;
    pad(out, size.unwrap_or(0))
}

pub fn end(out: &mut dyn Write) -> io::Result<()> {
    out.write_all(&[0; 2 * BLOCK])
}

/// A header that still lacks its name, type and size.
fn owned_header(access: &Access, ids: Option<Ids>, time: u32) -> io::Result<Header> {
    /// The id of the user and the group that have no rights.
    const NOBODY: u64 = 65534;
    let mut header = header(EntryType::Regular, 0, access.mode, time);
    if let Some((uid, gid)) = ids {
        header.set_uid(uid.into());
        header.set_gid(gid.into());
    } else {
        header.set_username(access.owner.as_str())?;
        header.set_groupname(access.group.as_str())?;
        // Where the name is unknown, tar and dpkg take the id, and 0 would lend root's rights.
        if access.mode.is_setuid() && access.owner != Account::ROOT {
            header.set_uid(NOBODY);
        }
        if access.mode.is_setgid() && access.group != Account::ROOT {
            header.set_gid(NOBODY);
        }
    }
    Ok(header)
}

fn write_member(
    sink: &mut impl Sink,
    name: &str,
    kind: &Kind<Arc<Body>>,
    mut header: Header,
) -> io::Result<()> {
    let (entry_type, size) = match kind {
        Kind::File(body, _) => (EntryType::Regular, body.size),
        Kind::Folder => (EntryType::Directory, 0),
        Kind::Link(_) => (EntryType::Symlink, 0),
    };
    header.set_entry_type(entry_type);
    header.set_size(size);
    if let Kind::Link(target) = kind {
        set_name(
            sink,
            &mut header.as_old_mut().linkname,
            target,
            EntryType::GNULongLink,
        )?;
    }
    set_name(
        sink,
        &mut header.as_old_mut().name,
        name,
        EntryType::GNULongName,
    )?;
    header.set_cksum();
    sink.write_all(header.as_bytes())?;
    if let Kind::File(body, _) = kind {
        sink.body(body)?;
    }
    pad(sink, size)
}

fn header(entry_type: EntryType, size: u64, mode: Mode, time: u32) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(entry_type);
    header.set_size(size);
    header.set_mode(mode.bits());
    header.set_mtime(time.into());
    header.set_uid(0);
    header.set_gid(0);
    header
}

/// Fills a header's field, after writing the whole name as a member of its own if it is too long.
fn set_name(
    sink: &mut impl Sink,
    field: &mut [u8; 100],
    name: &str,
    long: EntryType,
) -> io::Result<()> {
    let fitting = name.len().min(field.len());
    field[..fitting].copy_from_slice(&name.as_bytes()[..fitting]);
    if name.len() < field.len() {
        return Ok(());
    }
    let size = name.len() as u64 + 1;
    let mut header = header(long, size, Mode::FILE, 0);
    header.as_old_mut().name[..13].copy_from_slice(b"././@LongLink");
    header.set_cksum();
    sink.write_all(&[header.as_bytes(), name.as_bytes(), b"\0"].concat())?;
    pad(sink, size)
}

fn pad(sink: &mut dyn Write, size: u64) -> io::Result<()> {
    sink.write_all(&[0; BLOCK][..(size.next_multiple_of(BLOCK as u64) - size) as usize])
}

//! Streams any rpm's files. The header says what each is, and the cpio payload has the contents.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Write};

use rpm::IndexTag::*;
use rpm::{FileFlags, PackageMetadata};
use xship_base::digest::Hashing;

use super::open::{numbers, texts};
use crate::read::{
    Allowance, Member, MemberKind, Visit, cut_short, damaged, decompress, deliver, member_path,
};

const LONGEST_NAME: u64 = 64 << 10;
const MOST_PADDING: u64 = 1 << 20;

pub struct Listed {
    pub member: Member,
    pub flags: FileFlags,
    /// The device and inode, which the names of one file share.
    inode: Option<(u64, u64)>,
}

/// The files that the header lists.
pub fn files(rpm: &PackageMetadata) -> io::Result<Vec<Listed>> {
    let (folders, indexes) = (
        texts(rpm, RPMTAG_DIRNAMES)?,
        numbers(rpm, RPMTAG_DIRINDEXES)?,
    );
    let names = [
        texts(rpm, RPMTAG_BASENAMES)?,
        texts(rpm, RPMTAG_OLDFILENAMES)?,
    ]
    .concat();
    let sizes = [
        numbers(rpm, RPMTAG_LONGFILESIZES)?,
        numbers(rpm, RPMTAG_FILESIZES)?,
    ]
    .concat();
    let (modes, flags) = (
        numbers(rpm, RPMTAG_FILEMODES)?,
        numbers(rpm, RPMTAG_FILEFLAGS)?,
    );
    let (owners, groups) = (
        texts(rpm, RPMTAG_FILEUSERNAME)?,
        texts(rpm, RPMTAG_FILEGROUPNAME)?,
    );
    let (targets, caps) = (
        texts(rpm, RPMTAG_FILELINKTOS)?,
        texts(rpm, RPMTAG_FILECAPS)?,
    );
    let (devices, inodes) = (
        numbers(rpm, RPMTAG_FILEDEVICES)?,
        numbers(rpm, RPMTAG_FILEINODES)?,
    );
    let columns = [
        sizes.len(),
        modes.len(),
        flags.len(),
        owners.len(),
        groups.len(),
    ];
    if columns.iter().any(|length| *length < names.len())
        || indexes.iter().any(|index| *index >= folders.len() as u64)
    {
        return Err(damaged("its list of files is damaged"));
    }
    // The sizes are the header's own statement, which the payload is then held to.
    let mut allowance = Allowance::at_most(u64::MAX);
    let listed = |(place, name): (usize, &String)| {
        let folder = indexes.get(place).map_or("", |it| &folders[*it as usize]);
        let flags = FileFlags::from_bits_retain(flags[place] as u32);
        let kind = match modes[place] & 0o170000 {
            _ if flags.contains(FileFlags::GHOST) => MemberKind::Ghost,
            0o040000 => MemberKind::Folder,
            0o100000 => MemberKind::File,
            0o120000 => MemberKind::Link(targets.get(place).cloned().unwrap_or_default()),
            _ => MemberKind::Special,
        };
        let is_file = kind == MemberKind::File;
        let member = Member {
            path: member_path(&format!("{folder}{name}"))?,
            kind,
            mode: modes[place] as u32 & 0o7777,
            owner: owners[place].clone(),
            group: groups[place].clone(),
            size: if is_file { sizes[place] } else { 0 },
            caps: caps.get(place).filter(|caps| !caps.is_empty()).cloned(),
        };
        allowance.admit(&member)?;
        let inode = devices.get(place).copied().zip(inodes.get(place).copied());
        Ok(Listed {
            member,
            flags,
            inode: inode.filter(|_| is_file),
        })
    };
    names.iter().enumerate().map(listed).collect()
}

pub fn each(rpm: &PackageMetadata, payload: BufReader<File>, visit: Visit) -> io::Result<()> {
    let mut payload = Summed {
        inner: payload,
        digest: Hashing::new(io::sink()),
    };
    walk(&files(rpm)?, &mut decompress(&mut payload)?, visit)?;
    io::copy(&mut payload, &mut io::sink())?;
    let (sha256, _) = payload.digest.finish()?;
    let stated = texts(rpm, RPMTAG_PAYLOADSHA256)?;
    if stated
        .first()
        .is_some_and(|it| it.len() == sha256.len() && *it != sha256)
    {
        return Err(damaged("its payload does not match its digest"));
    }
    Ok(())
}

struct Summed {
    inner: BufReader<File>,
    digest: Hashing<io::Sink>,
}

impl Read for Summed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.digest.write_all(&buffer[..count]).map(|()| count)
    }
}

fn walk(files: &[Listed], cpio: &mut dyn Read, visit: Visit) -> io::Result<()> {
    let places: HashMap<_, _> = (0..)
        .zip(files)
        .map(|(at, it)| (&*it.member.path, at))
        .collect();
    let mut names = HashMap::<_, usize>::new();
    for inode in files.iter().filter_map(|file| file.inode) {
        *names.entry(inode).or_default() += 1;
    }
    let mut seen = vec![false; files.len()];
    // Of a file's several names, only the last in the payload has the content.
    let mut waiting = HashMap::<_, Vec<&Member>>::new();
    loop {
        let (place, stored) = match record(cpio)? {
            Record::End => break,
            Record::Named(path, size) => (places.get(&*path).copied(), Some(size)),
            Record::Numbered(place) => (Some(place), None),
        };
        let place = place.filter(|place| seen.get(*place) == Some(&false));
        let place = place.ok_or_else(|| damaged("its payload has a file that it does not list"))?;
        seen[place] = true;
        let Listed { member, inode, .. } = &files[place];
        let earlier = waiting.entry(*inode).or_default();
        let has_later_name = inode.is_some_and(|it| earlier.len() + 1 < names[&it]);
        let size = match &member.kind {
            MemberKind::Link(target) => target.len() as u64,
            _ => member.size,
        };
        if has_later_name && size > 0 && stored.unwrap_or(0) == 0 {
            earlier.push(member);
            continue;
        }
        if let Some(stored) = stored.filter(|stored| *stored != size) {
            return Err(damaged(format!(
                "it says that {} has {size} bytes, but its payload has {stored}",
                member.path
            )));
        }
        if member.path.is_empty() {
            continue;
        }
        deliver(member.clone(), cpio, visit)?;
        skip(cpio, size - member.size + size.wrapping_neg() % 4)?;
        for other in earlier.drain(..) {
            let link = Member {
                kind: MemberKind::HardLink(member.path.clone()),
                size: 0,
                ..other.clone()
            };
            visit(link, &mut io::empty())?;
        }
    }
    let lacks = |it: &Member| damaged(format!("its payload lacks {}", it.path));
    for (file, _) in files.iter().zip(seen).filter(|(_, seen)| !seen) {
        if file.member.kind != MemberKind::Ghost {
            return Err(lacks(&file.member));
        }
        visit(file.member.clone(), &mut io::empty())?;
    }
    if let Some(member) = waiting.values().flatten().next() {
        return Err(lacks(member));
    }
    // The compressor's checksum comes last.
    if io::copy(&mut cpio.take(MOST_PADDING), &mut io::sink())? == MOST_PADDING {
        return Err(damaged("it has over 1 MiB of data outside any file"));
    }
    Ok(())
}

enum Record {
    /// A path, and the size of the content that follows.
    Named(String, u64),
    /// rpm's short form, which gives a place in the header's list.
    Numbered(usize),
    End,
}

fn record(cpio: &mut dyn Read) -> io::Result<Record> {
    let wrong = || damaged("its payload is damaged");
    let number = |digits: &[u8]| {
        let digits = str::from_utf8(digits).map_err(|_| wrong())?;
        u64::from_str_radix(digits, 16).map_err(|_| wrong())
    };
    let mut header = [0; 110];
    cpio.read_exact(&mut header[..16])?;
    match &header[..6] {
        b"07070X" => return Ok(Record::Numbered(number(&header[6..14])? as usize)),
        b"070701" | b"070702" => cpio.read_exact(&mut header[16..])?,
        _ => return Err(wrong()),
    }
    let (size, length) = (number(&header[54..62])?, number(&header[94..102])?);
    if length > LONGEST_NAME {
        return Err(wrong());
    }
    let mut name = vec![0; (110 + length as usize).next_multiple_of(4) - 110];
    cpio.read_exact(&mut name)?;
    Ok(
        match String::from_utf8_lossy(&name).trim_end_matches('\0') {
            "TRAILER!!!" => Record::End,
            name => Record::Named(member_path(name)?, size),
        },
    )
}

fn skip(cpio: &mut dyn Read, count: u64) -> io::Result<()> {
    if io::copy(&mut cpio.take(count), &mut io::sink())? < count {
        return Err(cut_short());
    }
    Ok(())
}

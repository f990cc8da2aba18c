//! What an ELF file says of itself, read with no tool of the host's, so for any architecture.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;

use camino::Utf8Path;
use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, SectionTable, Sym};
use object::{Endianness, FileKind, ReadCache, ReadRef};
use xship_base::error::{Context, Error, Result};

use crate::model::{Arch, Glibc, Target};

pub const MAGIC: &[u8] = b"\x7fELF";

/// Whether a library is part of glibc.
pub fn is_glibc(soname: &str) -> bool {
    let names = [
        "libc.so.6",
        "libm.so.6",
        "libdl.so.2",
        "libpthread.so.0",
        "librt.so.1",
        "libutil.so.1",
        "libresolv.so.2",
        "libanl.so.1",
        "libmvec.so.1",
    ];
    names.contains(&soname) || soname.starts_with("ld-linux") || soname.starts_with("ld64.so.")
}

#[derive(Debug, Default)]
pub struct Elf {
    /// `None` for a machine or ABI that xship does not release for. Any 32-bit ARM is armhf.
    pub arch: Option<Arch>,
    /// Whether it says that it has ARM instructions which an ARMv6 processor lacks.
    needs_armv7: bool,
    pub interpreter: Option<String>,
    pub soname: Option<String>,
    /// Its RUNPATH, else its RPATH.
    run_path: Option<String>,
    /// Whether that is an RPATH, which glibc also searches for its libraries' libraries.
    pub hands_down_run_path: bool,
    /// Each library that it needs, with the symbol versions wanted of it.
    pub needs: BTreeMap<String, BTreeSet<String>>,
    /// The symbol versions that a library defines.
    pub defines: Vec<String>,
    /// For each version needed, a symbol that has it.
    pub examples: BTreeMap<String, String>,
    /// The symbols that it takes from libraries, as `NAME@VERSION`, or `NAME@Base` with no version.
    pub imports: Vec<String>,
    pub build_id: Option<String>,
}

impl Elf {
    /// `None` for an object file or a core dump, which nothing loads.
    pub fn read(path: &Utf8Path) -> Result<Option<Self>> {
        let file = File::open(path).context(|| format!("cannot read {path}"))?;
        let data = ReadCache::new(&file);
        match FileKind::parse(&data) {
            Ok(FileKind::Elf32) => Self::parse::<FileHeader32<Endianness>>(&data),
            _ => Self::parse::<FileHeader64<Endianness>>(&data),
        }
        .context(|| format!("{path} is a damaged ELF file"))
    }

    fn parse<'data, H: FileHeader<Endian = Endianness>>(
        data: impl ReadRef<'data>,
    ) -> object::Result<Option<Self>> {
        // `ElfFile` would read every symbol, which takes longer than all else here.
        let header = H::parse(data)?;
        let endian = header.endian()?;
        let sections = header.sections(endian, data)?;
        if ![elf::ET_EXEC, elf::ET_DYN].contains(&header.e_type(endian)) {
            return Ok(None);
        }
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        const SOFT_FLOAT: u32 = 0x200;
        let is_for = |arch: &Arch| {
            let row = arch.row();
            (row.elf_machine, row.bits == 64, row.big_endian)
                == (
                    header.e_machine(endian).0,
                    header.is_class_64(),
                    header.is_big_endian(),
                )
                && (row.elf_machine != elf::EM_ARM.0 || header.e_flags(endian).0 & SOFT_FLOAT == 0)
        };
        let mut facts = Self {
            arch: Arch::ALL.into_iter().find(is_for),
            build_id: build_id(&sections, endian, data)?.map(hex::encode),
            ..Self::default()
        };
        if facts.arch == Some(Arch::Armhf) {
            // 8 is ARMv6T2, which has Thumb-2, and 10 is ARMv7.
            let version = arm_version(&sections, endian, data).ok().flatten();
            facts.needs_armv7 = matches!(version, Some(8 | 10..));
        }
        for segment in header.program_headers(endian, data)? {
            facts.interpreter =
                facts
                    .interpreter
                    .or(segment.interpreter(endian, data).ok().flatten().map(text));
        }
        let dynamic = sections.dynamic_table(endian, data)?;
        for item in dynamic.iter() {
            match item.tag {
                elf::DT_NEEDED => drop(facts.needs.entry(text(dynamic.string(item)?)).or_default()),
                elf::DT_SONAME => facts.soname = Some(text(dynamic.string(item)?)),
                elf::DT_RUNPATH | elf::DT_RPATH
                    if item.tag == elf::DT_RUNPATH || facts.run_path.is_none() =>
                {
                    facts.run_path = Some(text(dynamic.string(item)?));
                    facts.hands_down_run_path = item.tag == elf::DT_RPATH;
                }
                _ => {}
            }
        }
        if let Some((mut libraries, link)) = sections.gnu_verneed(endian, data)? {
            let strings = sections.strings(endian, data, link)?;
            while let Some((library, mut versions)) = libraries.next()? {
                let wanted = facts
                    .needs
                    .entry(text(library.file(endian, strings)?))
                    .or_default();
                while let Some(version) = versions.next()? {
                    // The loader does without a weak version.
                    if version.vna_flags.get(endian).0 & elf::VER_FLG_WEAK.0 == 0 {
                        wanted.insert(text(version.name(endian, strings)?));
                    }
                }
            }
        }
        if let Some((mut versions, link)) = sections.gnu_verdef(endian, data)? {
            let strings = sections.strings(endian, data, link)?;
            while let Some((version, mut names)) = versions.next()? {
                if let Some(name) = names
                    .next()?
                    .filter(|_| version.vd_flags.get(endian).0 & elf::VER_FLG_BASE.0 == 0)
                {
                    facts.defines.push(text(name.name(endian, strings)?));
                }
            }
        }
        let versions = sections.versions(endian, data)?;
        let symbols = sections.symbols(endian, data, elf::SHT_DYNSYM)?;
        for (index, symbol) in symbols.enumerate().filter(|it| it.1.is_undefined(endian)) {
            let name = text(symbols.symbol_name(endian, symbol)?);
            let version = match &versions {
                Some(all) => all.version(all.version_index(endian, index).index())?,
                None => None,
            };
            let version = version.map(|version| text(version.name()));
            let import = format!("{name}@{}", version.as_deref().unwrap_or("Base"));
            facts.imports.push(import);
            facts
                .examples
                .extend(version.map(|version| (version, name)));
        }
        Ok(Some(facts))
    }

    /// The folders that it names for its libraries, when it is installed at `path`.
    pub fn library_folders(&self, path: &str) -> Vec<String> {
        let origin = path.rsplit_once('/').unwrap_or_default().0;
        let folders = self.run_path.iter().flat_map(|list| list.split(':'));
        folders
            .map(|folder| {
                folder
                    .replace("${ORIGIN}", origin)
                    .replace("$ORIGIN", origin)
            })
            .collect()
    }

    /// The newest glibc that it needs, and the symbol version that calls for it.
    pub fn glibc(&self) -> Option<(Glibc, &str)> {
        self.needs
            .values()
            .flatten()
            .filter_map(|version| Some((Glibc::of_symbol_version(version)?, version.as_str())))
            .max()
    }

    /// Whether every machine of the architecture can load it.
    pub fn runs_on(&self, arch: Arch) -> bool {
        match arch {
            Arch::Armv6 => self.arch == Some(Arch::Armhf) && !self.needs_armv7,
            _ => self.arch == Some(arch),
        }
    }

    /// Refuses a file that would not run on the target. `name` is how messages call it.
    pub fn check(&self, name: &str, target: &Target) -> Result<()> {
        if target.arch == Arch::Armv6 && self.needs_armv7 {
            let message = format!("{name} is built for ARMv7, so it would crash on armv6");
            return Err(Error::new(message).help(
                "Debian's armhf compilers and libraries are for ARMv7; link with zig, and choose \
                 each architecture's file with `{{ arch }}` in `src`",
            ));
        }
        if !self.runs_on(target.arch) {
            let found = self
                .arch
                .map_or("another machine".to_owned(), |arch| arch.to_string());
            return Err(Error::new(format!(
                "{name} is built for {found}, not for {}",
                target.arch
            ))
            .help(
                "choose each architecture's file with `{{ arch }}` in `src`, or with \
                       `arches`; for firmware, set inspect-elf = false",
            ));
        }
        match (self.glibc(), target.glibc_floor()) {
            (Some((needed, version)), Some(floor)) if needed > floor => {
                let symbol = self
                    .examples
                    .get(version)
                    .map_or(version.to_owned(), |symbol| format!("{symbol}@{version}"));
                Err(Error::new(format!(
                    "{name} needs {symbol}, which is newer than glibc {floor}"
                ))
                .help(format!(
                    "link it for the older glibc, as linker = \"zig\" does, or \
                                   set glibc = \"{needed}\" under {}",
                    target.table()
                )))
            }
            _ => Ok(()),
        }
    }
}

fn build_id<'data, H: FileHeader<Endian = Endianness>, R: ReadRef<'data>>(
    sections: &SectionTable<'data, H, R>,
    endian: Endianness,
    data: R,
) -> object::Result<Option<&'data [u8]>> {
    for section in sections.iter() {
        for note in section.notes(endian, data)?.into_iter().flatten() {
            let note = note?;
            if (note.name(), note.n_type(endian)) == (elf::ELF_NOTE_GNU, elf::NT_GNU_BUILD_ID) {
                return Ok(Some(note.desc()));
            }
        }
    }
    Ok(None)
}

/// The value of `Tag_CPU_arch` among an ARM file's build attributes.
fn arm_version<'data, H: FileHeader<Endian = Endianness>, R: ReadRef<'data>>(
    sections: &SectionTable<'data, H, R>,
    endian: Endianness,
    data: R,
) -> object::Result<Option<u64>> {
    let mut sections = sections.iter();
    let Some(section) = sections.find(|it| it.sh_type(endian) == elf::SHT_ARM_ATTRIBUTES) else {
        return Ok(None);
    };
    let mut vendors = section.attributes(endian, data)?.subsections()?;
    while let Some(vendor) = vendors.next()? {
        let standard = vendor.vendor() == b"aeabi";
        let Some(whole_file) = vendor.subsubsections().next()?.filter(|_| standard) else {
            continue;
        };
        let mut attributes = whole_file.attributes();
        while let Some(tag) = attributes.read_tag()? {
            match tag {
                6 => return attributes.read_integer().map(Some),
                // The processor's names, and the version of the ABI.
                4 | 5 | 67 => drop(attributes.read_string()?),
                _ => drop(attributes.read_integer()?),
            }
        }
    }
    Ok(None)
}

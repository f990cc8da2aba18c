//! One deb in the cache. Its files are kept under numbers, so no name in it is ever used as a path.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::os::unix::fs::PermissionsExt;

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::cache::Cache;
use xship_base::download::{Downloader, Request};
use xship_base::error::{Context, Error, Result};
use xship_base::files;
use xship_package::apt;
use xship_package::manager::LibraryTerms;
use xship_package::model::InstallPath;
use xship_package::read::{Member, MemberKind};
use xship_project::config::distro_lock::LockedPackage;

/// The number is the schema of what the folder holds.
const FOLDER: &str = "debs-1";
/// A line for each file. Plain text is read many times faster than JSON, on every release.
const LISTING: &str = "listing";
const LIBRARIES: &str = "libraries";
const CONTROL_FILES: [&str; 5] = ["control", "symbols", "shlibs", "preinst", "postinst"];
/// Neither a compiler nor a container reads these. Copyright files are kept.
const DOCUMENTS: [&str; 5] = ["doc", "man", "info", "lintian", "bug"];

pub struct Unpacked {
    pub name: String,
    pub locked: LockedPackage,
    /// The names of its libraries that lie where the loader looks.
    pub libraries: BTreeSet<String>,
    folder: Utf8PathBuf,
}

pub struct File {
    pub path: String,
    pub kind: FileKind,
    pub mode: u32,
    pub owner: String,
    pub group: String,
}

pub enum FileKind {
    Folder,
    Link(String),
    /// Where its bytes are.
    Content(Utf8PathBuf),
}

impl Unpacked {
    fn entry(locked: &LockedPackage) -> String {
        format!("{FOLDER}/{}", locked.sha256)
    }

    pub(super) fn is_cached(cache: &Cache, locked: &LockedPackage) -> bool {
        cache.root.join(Self::entry(locked)).is_dir()
    }

    pub(super) fn stage(
        request: &Request,
        locked: &LockedPackage,
        downloader: &Downloader,
    ) -> Result<()> {
        let deb = downloader.get(request).map_err(|miss| miss.error)?.path;
        let folder = downloader.work_path()?;
        files::create_dir(&folder)?;
        unpack(&deb, &folder).map_err(|error| {
            Error::new(error.to_string().replace(deb.as_str(), &request.what))
                .help("the package is unsound: tell the repository's maintainers")
        })?;
        downloader.stage(Self::entry(locked), folder);
        Ok(())
    }

    pub(super) fn open(cache: &Cache, name: &str, locked: &LockedPackage) -> Result<Self> {
        let mut package = Self {
            name: name.to_owned(),
            locked: locked.clone(),
            libraries: BTreeSet::new(),
            folder: cache.root.join(Self::entry(locked)),
        };
        package.libraries = package.text(LIBRARIES)?.lines().map(Into::into).collect();
        Ok(package)
    }

    /// One of the control files. It is empty if the package has none of that name.
    pub fn text(&self, name: &str) -> Result<String> {
        fs::read_to_string(self.folder.join(name))
            .context(|| format!("cannot read {}", self.folder))
            .map_err(|error| error.help("remove that folder, and run again"))
    }

    pub fn terms(&self) -> Result<LibraryTerms> {
        Ok(LibraryTerms {
            package: self.name.clone(),
            symbols: self.text("symbols")?,
            shlibs: self.text("shlibs")?,
        })
    }

    /// Parents come before what they hold.
    pub fn files(&self) -> Result<Vec<File>> {
        let file = |line: &str| {
            let mut fields = line.split('\t');
            let (path, mode) = (fields.next()?.to_owned(), fields.next()?.parse().ok()?);
            let (owner, group) = (fields.next()?.to_owned(), fields.next()?.to_owned());
            let kind = match (fields.next()?, fields.next()?) {
                ("folder", _) => FileKind::Folder,
                ("link", target) => FileKind::Link(target.to_owned()),
                (_, number) => FileKind::Content(self.folder.join(number)),
            };
            Some(File {
                path,
                kind,
                mode,
                owner,
                group,
            })
        };
        let files: Option<_> = self.text(LISTING)?.lines().map(file).collect();
        files.ok_or_else(|| {
            Error::new(format!("{} is damaged", self.folder)).help("remove it, and run again")
        })
    }
}

fn unpack(deb: &Utf8Path, folder: &Utf8Path) -> Result<()> {
    let (mut listing, mut libraries) = (BTreeMap::new(), String::new());
    let mut numbers: BTreeMap<String, usize> = BTreeMap::new();
    let mut count = 0;
    apt::members(deb, &mut |member, content| {
        let path = check(&member)?;
        let kind = match &member.kind {
            MemberKind::Folder => "folder\t".to_owned(),
            MemberKind::Link(target) => format!("link\t{target}"),
            MemberKind::File if is_document(&member) => return Ok(()),
            MemberKind::File => {
                count += 1;
                let mut file = fs::File::create(folder.join(count.to_string()))?;
                io::copy(content, &mut file)?;
                let mode = if member.mode & 0o100 == 0 {
                    0o444
                } else {
                    0o555
                };
                file.set_permissions(fs::Permissions::from_mode(mode))?;
                numbers.insert(member.path.clone(), count);
                format!("file\t{count}")
            }
            MemberKind::HardLink(original) => match numbers.get(original) {
                Some(number) => format!("file\t{number}"),
                None => return Ok(()),
            },
            MemberKind::Ghost | MemberKind::Special => return Ok(()),
        };
        if path.is_in_loader_path() && path.name().contains(".so") {
            libraries.extend([path.name(), "\n"]);
        }
        if !is_document(&member) {
            let Member {
                mode, owner, group, ..
            } = member;
            let line = format!("{path}\t{mode}\t{owner}\t{group}\t{kind}\n");
            listing.insert(path, line);
        }
        Ok(())
    })?;
    let mut control = apt::control_files(deb)?;
    let control = CONTROL_FILES.map(|name| (name, control.remove(name).unwrap_or_default()));
    let own = [
        (LISTING, listing.into_values().collect()),
        (LIBRARIES, libraries),
    ];
    for (name, text) in control.into_iter().chain(own) {
        fs::write(folder.join(name), text).context(|| format!("cannot write in {folder}"))?;
    }
    Ok(())
}

fn check(member: &Member) -> io::Result<InstallPath> {
    let path: InstallPath = member.path.parse().map_err(io::Error::other)?;
    let target = match &member.kind {
        MemberKind::Link(target) => target.as_str(),
        _ => "",
    };
    let texts = [target, &member.owner, &member.group];
    if texts.iter().any(|text| text.contains(char::is_control)) {
        return Err(io::Error::other(format!("{path} has a control character")));
    }
    let start = if target.starts_with('/') {
        0
    } else {
        path.ancestors().count()
    };
    let depth = target.split('/').try_fold(start, |depth, part| match part {
        "" | "." => Some(depth),
        ".." => depth.checked_sub(1),
        _ => Some(depth + 1),
    });
    if depth.is_none() {
        let message = format!("the link {path} to `{target}` leads outside the package's root");
        return Err(io::Error::other(message));
    }
    Ok(path)
}

fn is_document(member: &Member) -> bool {
    let inside = member.path.strip_prefix("/usr/share/");
    let Some((folder, rest)) = inside.and_then(|it| it.split_once('/')) else {
        return false;
    };
    // A package's folder may be a link to another's, which has the copyright file.
    let is_copyright = folder == "doc" && (rest.ends_with("/copyright") || !rest.contains('/'));
    DOCUMENTS.contains(&folder) && !is_copyright
}

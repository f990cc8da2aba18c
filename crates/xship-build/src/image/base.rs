//! A base image: fetched if need be, and read once into the user's cache.

use std::fs::{self, File};
use std::io::{self, BufRead, Read, Write};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use tar::EntryType;
use xship_base::cache::Cache;
use xship_base::error::{Context, Error, Result};
use xship_base::files;
use xship_package::elf;
use xship_package::model::Arch;
use xship_package::model::image::Base;
use xship_package::oci::config::{Process, STANDARD};
use xship_package::oci::{self, Annotations, Blob, Ids, Layout};
use xship_project::project::Session;

use super::tree::{Content, Node, Shape, Tree};
use crate::skopeo::Skopeo;

/// The number in the folder's name is the schema of what it holds.
const LAYERS: &str = "layers-2";
const LISTING: &str = "listing.json";

/// The default is `scratch`.
#[derive(Default)]
pub struct Foundation {
    pub image: Option<oci::Image>,
    pub process: Process,
    pub tree: Tree,
    /// Those that name the base.
    pub annotations: Annotations,
}

#[derive(Deserialize, Serialize)]
struct Member {
    path: String,
    kind: MemberKind,
    mode: u32,
    ids: Ids,
}

#[derive(Deserialize, Serialize)]
enum MemberKind {
    Folder,
    Link(String),
    HardLink(String),
    /// Its bytes are in the cache, named by the member's number.
    Kept,
    Other,
}

impl Foundation {
    pub fn load(session: &Session, root: &Utf8Path, base: &Base, arch: Arch) -> Result<Self> {
        let (path, tag) = match base {
            Base::Scratch => return Ok(Self::default()),
            Base::Local { path, tag, .. } => (root.join(path), tag.as_deref()),
            Base::Registry { digest, .. } => (fetch(session, base, digest, arch)?, None),
        };
        let image = Layout::open(&path)
            .and_then(|layout| layout.find(tag, arch))
            .map_err(|error| {
                error.help("`skopeo copy --all docker://NAME oci:FOLDER:TAG` makes a layout")
            })?;
        let image = image.ok_or_else(|| {
            Error::new(format!(
                "the base {base} has no image for {}",
                arch.row().oci
            ))
            .help("use a base that has, copied with skopeo's --all, or narrow the image's `arches`")
        })?;
        let config = image
            .config()
            .context(|| format!("cannot read the base {base}"))?;
        let mut tree = Tree::default();
        for layer in &image.layers {
            let name = format!("{LAYERS}/{}", layer.digest().replace(':', "-"));
            let folder = Cache::locate()?.entry(&name, session.reporter, |work| {
                let folder = work.join("layer");
                files::create_dir(&folder)?;
                unpack(layer, &folder)
                    .context(|| format!("cannot read a layer of the base {base}"))
                    .map(|()| folder)
            })?;
            let listing = fs::read(folder.join(LISTING))
                .and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
            let listing = listing
                .context(|| format!("cannot read {folder}"))
                .map_err(|error| error.help("remove that folder"))?;
            apply(&mut tree, listing, &folder);
        }
        let (name, digest) = match base {
            Base::Registry { repository, digest } => (Some(repository.as_str()), digest.as_str()),
            _ => (None, image.manifest.digest()),
        };
        let annotations = [("base.name", name), ("base.digest", Some(digest))]
            .into_iter()
            .filter_map(|(key, value)| Some((format!("{STANDARD}{key}"), value?.to_owned())))
            .collect();
        Ok(Self {
            process: config.config.unwrap_or_default(),
            tree,
            annotations,
            image: Some(image),
        })
    }
}

/// The digest names the content, so a base that was fetched once needs no registry again.
fn fetch(session: &Session, base: &Base, digest: &str, arch: Arch) -> Result<Utf8PathBuf> {
    let name = format!("bases/{}-{arch}", digest.replace(':', "-"));
    Cache::locate()?.entry(&name, session.reporter, |work| {
        let skopeo = Skopeo::require(session, &format!("fetching the base {base}"))?;
        session
            .reporter
            .status("Fetching", format!("the base {digest} for {arch}"));
        skopeo
            .pull(&base.to_string(), arch, work, "layout")
            .map_err(|error| {
                error.help(format!(
                    "check that {base} can be reached, and has an image for {}",
                    arch.row().oci
                ))
            })?;
        Ok(work.join("layout"))
    })
}

/// Lists a layer, and keeps the files that tell what it has and what can start. Its names are never
/// used as paths here, so none can lead outside the folder.
fn unpack(layer: &Blob, folder: &Utf8Path) -> io::Result<()> {
    layer.copy_to(&mut io::sink())?;
    let mut reader = layer.reader()?;
    let plain: Box<dyn Read> = match reader.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(reader)),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => Box::new(zstd::Decoder::with_buffer(reader)?),
        _ => reader,
    };
    let mut members = Vec::new();
    for entry in tar::Archive::new(plain).entries()? {
        let mut entry = entry?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let path = text(&entry.path_bytes()).trim_end_matches('/').to_owned();
        let target = text(&entry.link_name_bytes().unwrap_or_default());
        let header = entry.header();
        let (mode, ids) = (
            header.mode().unwrap_or(0) & 0o7777,
            (
                header.uid().unwrap_or(0) as u32,
                header.gid().unwrap_or(0) as u32,
            ),
        );
        let kind = match header.entry_type() {
            EntryType::Directory => MemberKind::Folder,
            EntryType::Symlink => MemberKind::Link(target),
            EntryType::Link => MemberKind::HardLink(target),
            _ => {
                let mut head = Vec::new();
                entry.by_ref().take(4).read_to_end(&mut head)?;
                let is_setting = path.split('/').any(|part| part == "etc")
                    || path.contains("var/lib/dpkg/status")
                    || ["passwd", "group"].iter().any(|name| path.ends_with(name));
                if head == elf::MAGIC || head.starts_with(b"#!") || is_setting {
                    let mut file = File::create(folder.join(members.len().to_string()))?;
                    file.write_all(&head)?;
                    io::copy(&mut entry, &mut file)?;
                    MemberKind::Kept
                } else {
                    MemberKind::Other
                }
            }
        };
        members.push(Member {
            path,
            kind,
            mode,
            ids,
        });
    }
    fs::write(folder.join(LISTING), serde_json::to_vec(&members)?)
}

/// Whiteouts hide only what lower layers hold, wherever they stand in their own, so they go first.
fn apply(tree: &mut Tree, members: Vec<Member>, folder: &Utf8Path) {
    fn split(path: &str) -> (&str, &str) {
        path.rsplit_once('/').unwrap_or(("", path))
    }
    let (whiteouts, others): (Vec<_>, Vec<_>) = members
        .into_iter()
        .enumerate()
        .partition(|(_, member)| split(&member.path).1.starts_with(".wh."));
    for (parent, name) in whiteouts.iter().map(|(_, member)| split(&member.path)) {
        match (tree.resolve(parent), &name[".wh.".len()..]) {
            (Some(parent), ".wh..opq") => tree.empty(&parent),
            (Some(parent), hidden) => tree.remove(&format!("{parent}/{hidden}")),
            (None, _) => {}
        }
    }
    for (
        number,
        Member {
            path,
            kind,
            mode,
            ids,
        },
    ) in others
    {
        let shape = match kind {
            MemberKind::Folder => Shape::Folder,
            MemberKind::Link(target) => Shape::Link(target),
            MemberKind::HardLink(target) => {
                let original = tree.place(&target).and_then(|real| tree.at(&real));
                original.map_or(Shape::File(Content::Dropped), |node| node.shape.clone())
            }
            MemberKind::Kept => Shape::File(Content::Disk(folder.join(number.to_string()))),
            MemberKind::Other => Shape::File(Content::Dropped),
        };
        if let Some(real) = tree
            .place(&path)
            .filter(|_| !matches!(split(&path).1, "" | "." | ".."))
        {
            tree.insert(real, Node { shape, mode, ids });
        }
    }
}

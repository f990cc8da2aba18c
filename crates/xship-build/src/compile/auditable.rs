//! Gives a program the list of its crates, in the form that cargo-auditable does, which
//! `cargo audit`, Trivy, Syft and Grype read.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::Write;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use xship_base::digest::hash_bytes;
use xship_base::error::{Context, Error, Result};
use xship_base::files;
use xship_package::elf_section;
use xship_project::workspace::tree;

use super::job::Job;

pub const SECTION: &str = ".dep-v0";

#[derive(Serialize)]
struct Listed<'a> {
    name: &'a str,
    version: &'a str,
    source: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<&'static str>,
    /// Places in the list.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    dependencies: Vec<usize>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    root: bool,
}

/// A copy of `built` that has the list. It is made again only when Cargo has linked again.
pub fn with_list(job: &Job, manifest: &Utf8Path, built: &Utf8Path) -> Result<Utf8PathBuf> {
    let build = serde_json::to_vec(&(&job.build.options.features, &job.build.crates, built));
    let name = hash_bytes(&build.expect("it has no maps"));
    let copy = built.with_file_name("xship-listed").join(&name[..16]);
    let facts = built
        .metadata()
        .and_then(|it| Ok((it.len(), it.modified()?)));
    let facts = facts.context(|| format!("cannot read {built}"))?;
    let (record, state) = (
        copy.with_extension("from"),
        format!("{} {facts:?}", env!("CARGO_PKG_VERSION")),
    );
    if copy.exists() && fs::read_to_string(&record).is_ok_and(|known| known == state) {
        return Ok(copy);
    }
    let list = list(job, manifest.parent().unwrap_or(manifest))?;
    files::replace(&record, b"")?;
    let write = || {
        let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::best());
        zlib.write_all(list.as_bytes())?;
        // An earlier build's stage may hold a link to the old copy.
        let _ = fs::remove_file(&copy);
        fs::copy(built, &copy)?;
        let file = File::options().read(true).write(true).open(&copy)?;
        elf_section::append(&file, SECTION, &zlib.finish()?)
    };
    write().context(|| format!("cannot write {copy}"))?;
    files::replace(&record, state.as_bytes()).map(|()| copy)
}

/// The JSON for the programs of the crate in `folder`.
fn list(job: &Job, folder: &Utf8Path) -> Result<String> {
    let ask = |edges| job.toolchain.cargo_tree(edges, job.build);
    let (all, linked) = (ask("normal,build")?, ask("normal,no-proc-macro")?);
    let (all, linked) = (tree::parse(&all)?, tree::parse(&linked)?);
    let root = all.iter().find(|line| line.place == folder);
    let root = root.ok_or_else(|| Error::new(format!("`cargo tree` does not list {folder}")))?;
    let (needs, linked) = (reached(&all, root.id), reached(&linked, root.id));
    let ids: Vec<&str> = needs.keys().copied().collect();
    let lines: BTreeMap<_, _> = all.iter().map(|line| (line.id, line)).collect();
    let listed = needs.iter().map(|(id, needs)| Listed {
        name: lines[id].name,
        version: lines[id].version,
        source: source(lines[id].place),
        kind: (!linked.contains_key(id)).then_some("build"),
        dependencies: needs.iter().flat_map(|it| ids.binary_search(it)).collect(),
        root: *id == root.id,
    });
    let packages: Vec<_> = listed.collect();
    Ok(serde_json::json!({ "packages": packages, "format": 1 }).to_string())
}

/// The crates that `root` leads to, each with those that it needs.
fn reached<'a>(lines: &[tree::Line<'a>], root: &'a str) -> BTreeMap<&'a str, BTreeSet<&'a str>> {
    let mut needs: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    let mut above: Vec<&str> = Vec::new();
    for line in lines {
        above.truncate(line.depth);
        if let Some(user) = above.last() {
            needs.entry(user).or_default().insert(line.id);
        }
        above.push(line.id);
    }
    let (mut found, mut queue) = (BTreeMap::new(), vec![root]);
    while let Some(id) = queue.pop() {
        found.entry(id).or_insert_with(|| {
            let own = needs.remove(id).unwrap_or_default();
            queue.extend(&own);
            own
        });
    }
    found
}

/// The kind of source alone, since a path or an address may be private.
fn source(place: &str) -> &'static str {
    match place
        .trim_start_matches("proc-macro")
        .trim_start_matches(") (")
    {
        "" => "crates.io",
        place if place.starts_with('/') => "local",
        place if place.contains('#') => "git",
        _ => "registry",
    }
}

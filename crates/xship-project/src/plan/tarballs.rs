//! A tarball's own name and layout.

use std::collections::{BTreeMap, BTreeSet};

use xship_base::error::{Error, Result};
use xship_package::model::{
    Entry, Format, Identity, InstallPath, Kind, PackageArch, TarNames, Target, keyword,
};

use super::artifact::{Origin, PackageSpec};
use super::member::{Member, Share};
use super::scope::{Planner, Scope};
use super::variants::VariantPlan;
use crate::workspace::outputs::Output;

/// What `tar.name` calls the tarball, if it is set.
pub fn names(
    planner: &Planner,
    member: &Member,
    id: &Identity,
    target: Option<&Target>,
) -> Option<TarNames> {
    let text = member.table.tar.name.as_ref()?;
    let mut scope = Scope::new(planner);
    if let Some(target) = target {
        scope = scope.with_target(target);
    }
    let name = scope.with_package(id, &[]).parse(text, file_stem)?;
    Some(TarNames::both(name))
}

fn file_stem(text: &str) -> Result<String> {
    // Forges rename a file with `+`, which a version may have.
    let name = text.replace('+', "_");
    if name.ends_with(".tar.gz") || name.ends_with(".tgz") {
        return Err(
            Error::new("`tar.name` also names the top folder, so it has no extension")
                .help("remove the extension; the file gets .tar.gz"),
        );
    }
    let is_legal = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
    if !name.starts_with(|c: char| c.is_ascii_alphanumeric()) || !name.chars().all(is_legal) {
        return Err(Error::new(format!("`{text}` cannot be a tarball's name"))
            .help("use letters, digits, `-`, `.` and `_`, starting with a letter or digit"));
    }
    Ok(name)
}

/// The tarballs that `tar.name` names, in every build of the config. So a run for one build refuses
/// a name that another run's would share.
#[derive(Default)]
pub struct Taken {
    owners: BTreeMap<String, String>,
    pub has_clash: bool,
}

impl Taken {
    pub fn add(&mut self, planner: &Planner, variant: &VariantPlan, members: &[Member]) {
        for member in members.iter().filter(|it| it.share == Share::Own) {
            let Some(text) = &member.table.tar.name else {
                continue;
            };
            for target in &variant.tarball_targets {
                let arch = PackageArch::One(target.arch);
                let id = member.identity(planner, Format::Tar, arch);
                let own = format!("{} for {}", member.name, target.id());
                if member.is_made(planner, Format::Tar, arch)
                    && let Some(TarNames { stem, .. }) = names(planner, member, &id, Some(target))
                    && let Some(other) = self.owners.insert(stem.clone(), own.clone())
                    && !std::mem::replace(&mut self.has_clash, true)
                {
                    let message = format!("{other} and {own} would both be {stem}.tar.gz");
                    let help = "tell them apart with {{ name }}, {{ target }} or {{ variant }}";
                    planner.reject(text, Error::new(message).help(help));
                }
            }
        }
    }
}

pub fn is_flat(planner: &Planner, member: &Member) -> bool {
    let read = |text: &str| keyword("layout", text, &[("tree", false), ("flat", true)]);
    let text = member.table.tar.layout.as_ref();
    text.and_then(|text| Scope::new(planner).parse(text, read)) == Some(true)
}

/// Moves programs, licences and documents to the top. The rest keeps its path, less /usr.
pub fn flatten(planner: &Planner, member: &Member, spec: &mut PackageSpec) {
    let name = &spec.id.name;
    let tops = ["/usr/bin", "/usr/sbin", "/usr/local/bin", "/bin", "/sbin"].map(str::to_owned);
    let documents = ["doc", "licenses"].map(|folder| format!("/usr/share/{folder}/{name}"));
    let tops = [&tops[..], &documents, &["/usr".to_owned()]].concat();
    let new_place = |entry: &Entry<Origin>| -> InstallPath {
        let path = &entry.path;
        let rest = match entry.content() {
            Some(Origin::Built { bin, .. }) if Output::of(bin) != Output::Library => path.name(),
            _ => {
                let top = tops.iter().find(|top| path.is_under(top));
                &path.as_str()[top.map_or(0, String::len)..]
            }
        };
        path.resolve(&format!("/{rest}"))
    };
    let old = std::mem::take(&mut spec.artifact.entries);
    let moves: BTreeMap<_, _> = old.iter().map(|it| (&it.path, new_place(it))).collect();
    let parents: BTreeSet<_> = old.iter().flat_map(|it| it.path.ancestors()).collect();
    let mut flat: BTreeMap<InstallPath, (&InstallPath, Entry<Origin>)> = BTreeMap::new();
    for entry in &old {
        if entry.is_plain_folder() && parents.contains(entry.path.as_str()) {
            continue;
        }
        let mut moved = Entry::clone(entry);
        moved.path = moves[&entry.path].clone();
        if let Kind::Link(target) = &mut moved.kind
            && let Some(place) = moves.get(&entry.path.resolve(target))
        {
            *target = "../".repeat(moved.path.ancestors().count()) + place.relative();
            // A link from /usr/bin to a program of the same name has no use beside it.
            if *place == moved.path {
                continue;
            }
        }
        let blocker = moved.path.ancestors().find_map(|above| flat.get(above));
        let blocker = blocker
            .filter(|(_, above)| !above.is_folder())
            .map(|it| it.0);
        let twin = flat.insert(moved.path.clone(), (&entry.path, moved));
        let hidden = flat.range(moves[&entry.path].clone()..).skip(1);
        let hidden = hidden
            .take_while(|(path, _)| path.as_str().starts_with(moves[&entry.path].as_str()))
            .find(|(path, _)| !entry.is_folder() && path.is_under(moves[&entry.path].as_str()));
        if let Some(other) = twin.map(|it| it.0).or(blocker).or(hidden.map(|it| it.1.0)) {
            let message = format!("{other} and {} would clash in a flat tarball", entry.path);
            let help = "rename one, or leave it out of the tarball with `formats`";
            planner.error(member.place(planner, Error::new(message).help(help)));
        }
    }
    spec.entries = flat.into_values().map(|(_, entry)| entry.into()).collect();
    Entry::add_ancestors(&mut spec.entries);
}

//! How the files of two versions of a package differ, and which of them users rely on.

use std::collections::{BTreeMap, BTreeSet};

use xship_package::model::RelationKind;
use xship_package::read::{Conffile, Contents, Found, Member, MemberKind, is_unit};

use super::change::{Difference, Kind, differing, relation_name};
use super::package_file::upstream_version;
use super::survey::Surveyed;

const SETUID: u32 = 0o4000;
const SETGID: u32 = 0o2000;
const EXECUTABLE: u32 = 0o111;
/// Most systems have these as links to the same name under /usr.
const MERGED_FOLDERS: [&str; 4] = ["/bin/", "/sbin/", "/lib/", "/lib64/"];

/// Whether a command, a service or another program may stop working without this file.
pub fn is_relied_on(contents: &Contents, member: &Member) -> bool {
    let path = &member.path;
    let (folder, name) = path.rsplit_once('/').unwrap_or_default();
    if contents.description.conffiles.contains_key(path) {
        return true;
    }
    if matches!(member.kind, MemberKind::Folder | MemberKind::Ghost)
        || path.contains("/share/doc/")
        || path.contains("/share/bash-completion/")
        || is_debug_file(path)
    {
        return false;
    }
    // Programs load a library by its soname, and the file behind that may have any name.
    if name.ends_with(".so") || name.contains(".so.") {
        return name.ends_with(".so") || contents.programs.sonames.contains(name);
    }
    is_unit(path)
        || ["/bin", "/sbin", "/pkgconfig"]
            .iter()
            .any(|it| folder.ends_with(it))
        || path.starts_with("/usr/include/")
        || has_content(member) && member.mode & EXECUTABLE != 0 && !is_data(path)
}

/// Whole trees of data are often shipped executable by accident.
fn is_data(path: &str) -> bool {
    let (_, name) = path.rsplit_once('/').unwrap_or_default();
    let is_script = [".sh", ".py", ".pl"].iter().any(|it| name.ends_with(it));
    path.starts_with("/usr/share/") && name.contains('.') && !is_script
}

/// These are named for a build, so no two releases share one.
fn is_debug_file(path: &str) -> bool {
    path.starts_with("/usr/lib/debug/") || path.starts_with("/usr/lib/.build-id")
}

fn has_content(member: &Member) -> bool {
    matches!(member.kind, MemberKind::File | MemberKind::HardLink(_))
}

/// The bits that lend a program its owner's rights, or its group's.
pub fn lent_rights(member: &Member) -> u32 {
    if has_content(member) {
        member.mode & (SETUID | SETGID)
    } else {
        0
    }
}

/// The files by the path that they have on a system with a merged /usr.
fn by_path(contents: &Contents) -> BTreeMap<String, &Found> {
    let files = contents.files.iter();
    let files = files.filter(|file| !is_debug_file(&file.member.path));
    files.map(|it| (merged(&it.member.path), it)).collect()
}

fn merged(path: &str) -> String {
    let is_merged = MERGED_FOLDERS.iter().any(|it| path.starts_with(it));
    format!("{}{path}", if is_merged { "/usr" } else { "" })
}

/// `siblings` are the other packages that can be installed beside `new`.
pub fn compare(old: &Surveyed, new: &Surveyed, siblings: &[&Surveyed]) -> Vec<Difference> {
    let (before, mut after) = (by_path(&old.contents), by_path(&new.contents));
    let (old_version, new_version) = (
        upstream_version(old.version()),
        upstream_version(new.version()),
    );
    let (mut differences, mut elsewhere) = (Vec::new(), None);
    let mut gone = Vec::new();
    for (path, file) in &before {
        match after.remove(path) {
            Some(kept) => differences.extend(compare_one(old, file, new, kept)),
            None => gone.push((path, file)),
        }
    }
    for (path, file) in gone {
        let member = &file.member;
        let renamed = new.contents.moves.get(&member.path).map(|it| merged(it));
        let renamed = renamed.unwrap_or_else(|| path.replace(old_version, new_version));
        if let Some(kept) = after.remove(&renamed) {
            differences.extend(compare_one(old, file, new, kept));
        } else if !is_plain_folder(member) {
            let elsewhere = elsewhere.get_or_insert_with(|| files_of(siblings));
            differences.extend(departure(old, member, new, elsewhere.get(path).copied()));
        }
    }
    for Found { member, .. } in after.into_values() {
        if !is_plain_folder(member) {
            let added = Difference::new(Kind::Added).at(&member.path);
            differences.push(added.between(None::<&str>, Some(role(&new.contents, member))));
            differences.extend(new_rights(None, member));
        }
    }
    differences
}

/// The rights that a new package's files have, unless a file of the old release had them.
pub fn rights_of_new_package(new: &Surveyed, earlier: &[&Surveyed]) -> Vec<Difference> {
    let before = files_of(earlier);
    let rights = |Found { member, .. }: &Found| {
        let old = before.get(&merged(&member.path));
        new_rights(old.map(|(_, file)| &file.member), member)
    };
    new.contents.files.iter().flat_map(rights).collect()
}

/// A package, and a file of it.
type Holder<'a> = (&'a Surveyed, &'a Found);

fn files_of<'a>(packages: &[&'a Surveyed]) -> BTreeMap<String, Holder<'a>> {
    let files = |&package: &&'a Surveyed| {
        let own = by_path(&package.contents).into_iter();
        own.map(move |(path, file)| (path, (package, file)))
    };
    packages.iter().flat_map(files).collect()
}

/// Tools differ in whether they list the folders above a file, which changes nothing for users.
fn is_plain_folder(member: &Member) -> bool {
    member.kind == MemberKind::Folder
        && (member.mode, &*member.owner, &*member.group) == (0o755, "root", "root")
}

/// A file that moves to another package stays with its users only if the first brings the second.
fn departure(
    old: &Surveyed,
    member: &Member,
    new: &Surveyed,
    holder: Option<Holder>,
) -> Vec<Difference> {
    let is_relied_on = is_relied_on(&old.contents, member);
    let Some((holder, file)) = holder else {
        let removed = Difference::new(Kind::Removed).at(&member.path);
        let removed = removed.between(Some(role(&old.contents, member)), None::<&str>);
        return vec![removed.breaking_if(is_relied_on)];
    };
    let relations = &new.contents.description.relations;
    let needs = [RelationKind::PreDepends, RelationKind::Depends].map(|it| relations.get(&it));
    let mut needs = needs.into_iter().flatten().flatten();
    let is_brought = needs.any(|it| !it.contains('|') && relation_name(it) == holder.name());
    let moved = Difference::new(Kind::Moved).at(&member.path);
    let moved = moved.between(Some(old.name()), Some(holder.name()));
    let mut differences = vec![moved.breaking_if(is_relied_on && !is_brought)];
    differences.extend(conffile_change(old, member, holder, &file.member));
    differences
}

fn role(contents: &Contents, member: &Member) -> &'static str {
    match &member.kind {
        _ if contents.description.conffiles.contains_key(&member.path) => "conffile",
        _ if is_unit(&member.path) => "unit",
        _ if has_content(member) && member.mode & EXECUTABLE != 0 => "executable",
        kind => kind.name(),
    }
}

fn compare_one(old: &Surveyed, was: &Found, new: &Surveyed, is: &Found) -> Vec<Difference> {
    let (a, b) = (&was.member, &is.member);
    let at = |kind| Difference::new(kind).at(&a.path);
    let mut differences = new_rights(Some(a), b);
    if a.path != b.path && b.kind != MemberKind::Folder {
        differences.push(at(Kind::Moved).between(Some(&a.path), Some(&b.path)));
    }
    differences.extend(conffile_change(old, a, new, b));
    if a.kind.name() != b.kind.name() && !(has_content(a) && has_content(b)) {
        let is_lost = matches!(b.kind, MemberKind::Folder | MemberKind::Ghost)
            && is_relied_on(&old.contents, a);
        let change = at(Kind::Type).between(Some(a.kind.name()), Some(b.kind.name()));
        differences.push(change.breaking_if(is_lost));
        return differences;
    }
    if let (MemberKind::Link(from), MemberKind::Link(to)) = (&a.kind, &b.kind) {
        differences.extend((from != to).then(|| at(Kind::Link).between(Some(from), Some(to))));
        return differences;
    }
    if a.mode != b.mode && lent_rights(b) & !lent_rights(a) == 0 {
        // A command that only some may run is gone for the others.
        let is_command = a.path.contains("bin/") && has_content(a);
        let stops_running = is_command && a.mode & !b.mode & EXECUTABLE != 0;
        let change = at(Kind::Mode).between(Some(octal(a)), Some(octal(b)));
        differences.push(change.breaking_if(stops_running));
    }
    if owner(a) != owner(b) {
        let lends_another = b.owner != a.owner && lent_rights(b) & SETUID != 0
            || b.group != a.group && lent_rights(b) & SETGID != 0;
        let change = at(Kind::Owner).between(Some(owner(a)), Some(owner(b)));
        differences.push(change.breaking_if(lends_another));
    }
    let units = old
        .contents
        .units
        .get(&a.path)
        .zip(new.contents.units.get(&b.path));
    let settings = units.map(|(from, to)| unit_changes(&a.path, from, to));
    let settings = settings.unwrap_or_default();
    let digests = was.sha256.as_ref().zip(is.sha256.as_ref());
    // Every release has a new changelog.
    let is_changelog = a.path.contains("/share/doc/") && a.path.contains("/changelog.");
    if settings.is_empty() && digests.is_some_and(|(from, to)| from != to) && !is_changelog {
        differences.push(at(Kind::Content));
    }
    differences.extend(settings);
    differences
}

fn conffile_change(old: &Surveyed, a: &Member, new: &Surveyed, b: &Member) -> Option<Difference> {
    let was = old.contents.description.conffiles.get(&a.path);
    let is = new.contents.description.conffiles.get(&b.path);
    let loses_edits = was.is_some() && is != Some(&Conffile::Kept);
    let change = || Difference::new(Kind::Conffile).at(&a.path).between(was, is);
    (was != is).then(|| change().breaking_if(loses_edits))
}

fn new_rights(old: Option<&Member>, new: &Member) -> Vec<Difference> {
    let at = |kind| Difference::new(kind).at(&new.path);
    let mut differences = Vec::new();
    if lent_rights(new) & !old.map_or(0, lent_rights) != 0 {
        let change = at(Kind::Setuid).between(old.map(octal), Some(octal(new)));
        differences.push(change.breaking_if(true));
    }
    let (was, is) = (old.and_then(|it| it.caps.as_deref()), new.caps.as_deref());
    if was != is {
        let gains = !capabilities(is).is_subset(&capabilities(was));
        differences.push(at(Kind::Capabilities).between(was, is).breaking_if(gains));
    }
    differences
}

/// Each capability with each of its flags.
fn capabilities(text: Option<&str>) -> BTreeSet<(&str, char)> {
    let mut all = BTreeSet::new();
    for clause in text.unwrap_or_default().split_whitespace() {
        let (names, flags) = clause.split_once('=').unwrap_or((clause, "p"));
        for name in names.split(',') {
            all.extend(flags.chars().map(|flag| (name, flag)));
        }
    }
    all
}

fn octal(member: &Member) -> String {
    format!("{:04o}", member.mode)
}

fn owner(member: &Member) -> String {
    format!("{}:{}", member.owner, member.group)
}

fn unit_changes(path: &str, old: &str, new: &str) -> Vec<Difference> {
    let settings = |text: &str| {
        let mut settings = BTreeMap::<String, Vec<String>>::new();
        for line in text.replace("\\\n", " ").lines().map(str::trim) {
            if let Some((key, value)) = line.split_once('=')
                && !line.starts_with(['#', ';'])
            {
                let setting = format!("{}={}", key.trim(), value.trim());
                settings
                    .entry(key.trim().to_owned())
                    .or_default()
                    .push(setting);
            }
        }
        settings
    };
    let (old, new) = (settings(old), settings(new));
    let joined = |lines: Option<&Vec<String>>| lines.map(|it| it.join("; "));
    let changes = differing(&old, &new).map(|(_, was, is)| (joined(was), joined(is)));
    let change = |(was, is)| Difference::new(Kind::Unit).at(path).between(was, is);
    changes.map(change).collect()
}

//! cargo-deb's `systemd-units`.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;

use super::lookup::{first_file, source, text_of};
use crate::import::assets::{Asset, Assets, Content};
use crate::import::draft::Draft;
use crate::import::note::Severity;
use crate::import::reader::{Reader, Table, Typed};
use crate::import::value::Fields;

pub const UNIT_FOLDER: &str = "/usr/lib/systemd/system";
const UNIT_TYPES: [&str; 6] = ["mount", "path", "service", "socket", "target", "timer"];

/// One table of `systemd-units`.
pub struct Group {
    name: Option<String>,
    folder: Typed,
    actions: Actions,
    /// Whether its folder gave it a unit, a tmpfiles.d entry or users.
    has_files: bool,
}

#[derive(Clone, Copy, Default)]
struct Actions {
    enable: bool,
    start: bool,
    on_upgrade: OnUpgrade,
}

/// Where several tables name one unit, the last of these wins.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum OnUpgrade {
    #[default]
    Nothing,
    Restart,
    Stop,
}

impl Group {
    pub fn read(
        reader: &Reader,
        mut table: Table,
        scripts: Option<&Typed>,
        package: &Typed,
        assets: &mut Assets,
    ) -> Self {
        let here = Typed {
            text: "systemd".to_owned(),
            at: table.at.clone(),
        };
        let folder = reader
            .text(&mut table, "unit-scripts")
            .or(scripts.cloned())
            .unwrap_or(here.clone());
        let name = reader.text(&mut table, "unit-name").map(|name| name.text);
        let [enable, start, restart, stop] = [
            "enable",
            "start",
            "restart-after-upgrade",
            "stop-on-upgrade",
        ]
        .map(|key| reader.flag(&mut table, key).unwrap_or(true));
        reader.finish(table, Severity::Refusal);
        if scripts.is_none() {
            reader.warn(
                &here.at,
                "without `maintainer-scripts`, units are installed but not enabled or started",
                "set it to a folder, which may be empty",
            );
        }
        let on_upgrade = match (restart, stop && start) {
            (true, _) => OnUpgrade::Restart,
            (false, true) => OnUpgrade::Stop,
            (false, false) => OnUpgrade::Nothing,
        };
        let mut group = Self {
            name,
            folder: folder.clone(),
            actions: Actions {
                enable,
                start,
                on_upgrade,
            },
            has_files: false,
        };
        let names = [package.text.as_str(), reader.krate.name.as_str()];
        let units = names
            .into_iter()
            .map(|name| group.find_units(reader, &folder, name))
            .find(|units| !units.is_empty());
        let users = first_file(
            reader,
            &folder,
            [format!("{}.sysusers", package.text), "sysusers".to_owned()],
        );
        let users = users.map(|file| (file, format!("/usr/lib/sysusers.d/{}.conf", package.text)));
        for (file, dst) in units.into_iter().flatten().chain(users) {
            group.has_files = true;
            // Several tables may find one file.
            if !assets.has(&dst) {
                assets.push(Asset::new(
                    Content::File(source(reader, &file)),
                    file.with(dst),
                    Some(file.with("0644")),
                ));
            }
        }
        group
    }

    /// Its units may have been found in its folder, or listed as assets.
    pub fn refuse_if_empty(&self, reader: &Reader, draft: &Draft) {
        let start = format!("{UNIT_FOLDER}/{}", self.name.as_deref().unwrap_or_default());
        if !self.has_files
            && !draft
                .assets
                .iter()
                .any(|asset| asset.dst.text.starts_with(&start))
        {
            let (package, Typed { text, at }) = (&draft.name.text, &self.folder);
            let help = format!("name one like {}", self.file_names(package, "service")[0]);
            reader.refuse(
                at,
                format!("there are no units for {package} in `{text}`"),
                help,
            );
        }
    }

    /// The names that debhelper tries for a package's file, in order.
    pub fn file_names(&self, package: &str, kind: &str) -> Vec<String> {
        let kinds = self
            .name
            .iter()
            .map(|name| format!("{name}.{kind}"))
            .chain([kind.to_owned()]);
        kinds
            .flat_map(|kind| [format!("{package}.{kind}"), kind])
            .collect()
    }

    /// Each file with the path to install it at.
    fn find_units(&self, reader: &Reader, folder: &Typed, package: &str) -> Vec<(Typed, String)> {
        let stem = self.name.as_deref().unwrap_or(package);
        let find =
            |names: Vec<String>, dst: String| Some((first_file(reader, folder, names)?, dst));
        let units = UNIT_TYPES.iter().flat_map(|kind| {
            let mut templates = self.file_names(&format!("{package}@"), kind);
            templates.retain(|name| name.contains('@'));
            [
                find(
                    self.file_names(package, kind),
                    format!("{UNIT_FOLDER}/{stem}.{kind}"),
                ),
                find(templates, format!("{UNIT_FOLDER}/{stem}@.{kind}")),
            ]
        });
        let tmpfiles = find(
            self.file_names(package, "tmpfile"),
            format!("/usr/lib/tmpfiles.d/{stem}.conf"),
        );
        units.chain([tmpfiles]).flatten().collect()
    }
}

/// Moves the units that cargo-deb would look after from the assets to `services`.
pub fn add_services(reader: &Reader, groups: &[Group], draft: &mut Draft) {
    let unit_of = |asset: &Asset| {
        let name = asset
            .dst
            .text
            .strip_prefix(UNIT_FOLDER)?
            .strip_prefix('/')?;
        match &asset.content {
            Content::File(file) if !name.contains(['@', '/']) => {
                Some((name.to_owned(), file.clone()))
            }
            _ => None,
        }
    };
    let units: BTreeMap<String, Typed> = draft.assets.iter().filter_map(unit_of).collect();
    let mut managed: BTreeMap<&str, Actions> = BTreeMap::new();
    for group in groups {
        let is_named = |unit: &&String| {
            group
                .name
                .as_deref()
                .is_none_or(|name| Utf8Path::new(unit).file_stem() == Some(name))
        };
        let (mut queue, mut seen): (Vec<&String>, _) =
            (units.keys().filter(is_named).collect(), BTreeSet::new());
        while let Some(unit) = queue.pop() {
            if seen.insert(unit) {
                let actions = managed.entry(unit).or_default();
                actions.enable |= group.actions.enable;
                actions.start |= group.actions.start;
                actions.on_upgrade = actions.on_upgrade.max(group.actions.on_upgrade);
                let text = text_of(reader, &units[unit]);
                queue.extend(
                    words(&text, "Also").filter_map(|also| Some(units.get_key_value(also)?.0)),
                );
            }
        }
    }
    let services = managed.iter().map(|(&name, actions)| {
        let (file, mut fields) = (&units[name], Fields::default());
        let text = text_of(reader, file);
        // Debian's helper starts no unit that is disabled, or that cannot be enabled.
        let is_static = !text.is_empty() && !text.lines().any(|line| line.trim() == "[Install]");
        fields.set("unit", file.clone());
        fields.maybe(
            "name",
            (Utf8Path::new(&file.text).file_name() != Some(name)).then(|| file.with(name)),
        );
        fields.maybe("enable", (!actions.enable).then_some(false));
        fields.maybe(
            "start",
            (!actions.start || !actions.enable || is_static).then_some(false),
        );
        let on_upgrade = match actions.on_upgrade {
            OnUpgrade::Nothing => Some("none"),
            OnUpgrade::Restart => None,
            OnUpgrade::Stop => Some("stop"),
        };
        fields.maybe("on-upgrade", on_upgrade.map(|word| file.with(word)));
        fields.maybe("template", text.contains("{{").then_some(false));
        fields.shortened(&file.at)
    });
    draft.shared.list("services", services);
    draft.assets.retain(|asset| {
        unit_of(asset).is_none_or(|(name, _)| !managed.contains_key(name.as_str()))
    });
}

fn words<'a>(unit: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    let values = unit
        .lines()
        .filter_map(|line| line.split_once('='))
        .filter(move |(name, _)| name.trim() == key);
    values
        .flat_map(|(_, value)| value.split_whitespace())
        .map(|word| word.trim_matches(['"', '\'']))
}

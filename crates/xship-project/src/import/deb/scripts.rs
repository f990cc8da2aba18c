//! cargo-deb's `maintainer-scripts` and `triggers-file`.

use xship_package::model::Format;

use super::lookup::{first_file, source, text_of};
use super::units::{self, Group, UNIT_FOLDER};
use crate::import::assets::Assets;
use crate::import::draft::Draft;
use crate::import::reader::{Reader, Table, Typed};
use crate::import::value::Fields;

pub struct Scripts {
    folder: Option<Typed>,
    triggers: Option<Typed>,
    groups: Vec<Group>,
}

impl Scripts {
    /// Adds the units that it finds to `assets`.
    pub fn read(reader: &Reader, table: &mut Table, package: &Typed, assets: &mut Assets) -> Self {
        let folder = reader.text(table, "maintainer-scripts");
        let tables = table
            .take("systemd-units")
            .into_iter()
            .flat_map(|node| node.one_or_more());
        let groups: Vec<Group> = tables
            .filter_map(|node| reader.as_table(node))
            .map(|table| Group::read(reader, table, folder.as_ref(), package, assets))
            .collect();
        assets
            .singled_out
            .extend((!groups.is_empty()).then(|| UNIT_FOLDER.to_owned()));
        Self {
            folder,
            triggers: reader.text(table, "triggers-file"),
            groups,
        }
    }

    pub fn add(self, reader: &Reader, draft: &mut Draft) {
        for group in &self.groups {
            group.refuse_if_empty(reader, draft);
        }
        let triggers = self.triggers.iter().map(|file| ("triggers", file.clone()));
        let mut found: Vec<_> = triggers.collect();
        if let Some(folder) = &self.folder {
            let package = &draft.name.text;
            let scripts = Format::Deb
                .manager()
                .into_iter()
                .flat_map(|manager| manager.script_rules().slots)
                .map(|(name, slot)| (*name, slot.hook().is_some()));
            for (name, has_steps) in scripts.chain([("templates", false)]) {
                // With units, debhelper's longer names count too.
                let groups = self.groups.iter().rev().filter(|_| has_steps);
                let names = groups.flat_map(|group| group.file_names(package, name));
                found.extend(
                    first_file(reader, folder, names.chain([name.to_owned()]))
                        .map(|file| (name, file)),
                );
            }
            // Units need the key, but no folder: git keeps no empty one.
            let (is_there, has_units) = (
                reader.folder.join(&folder.text).is_dir(),
                !self.groups.is_empty(),
            );
            let message = format!("there are no scripts in `{}`", folder.text);
            let help = "the path starts at the crate's folder; mend it, or remove this key";
            match (is_there, has_units) {
                (false, false) => reader.refuse(&folder.at, message, help),
                (false, true) => reader.warn(&folder.at, message, "create the folder"),
                (true, false) if found.is_empty() => reader.warn(&folder.at, message, help),
                (true, _) => {}
            }
            units::add_services(reader, &self.groups, draft);
        }
        draft.is_bound |= !found.is_empty();
        for (name, file) in found {
            let (mut fields, file) = (Fields::default(), source(reader, &file));
            fields.set("src", file.clone());
            fields.maybe(
                "template",
                text_of(reader, &file).contains("{{").then_some(false),
            );
            draft
                .own
                .set(&format!("scripts.{name}"), fields.shortened(&file.at));
        }
    }
}

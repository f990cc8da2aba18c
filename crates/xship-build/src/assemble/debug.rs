//! The package that holds another's debug symbols, where gdb looks for them: by build id.

use xship_base::error::{Error, Result};
use xship_package::formats::Package;
use xship_package::model::{Entry, Format, Meta, Op, Relation, RelationKind, Relations};
use xship_package::payload::Store;

use super::Loadable;

pub fn package(parent: &Package, loadables: &[Loadable], store: &Store) -> Result<Package> {
    let (name, format) = (&parent.id.name, parent.id.format);
    let id = parent.id.for_debug();
    let mut relations = Relations::default();
    relations.add(
        RelationKind::Depends,
        Relation::versioned(name.as_str(), Op::Equal, parent.id.full_version()),
    );
    let (mut entries, mut build_ids) = (Vec::new(), Vec::new());
    for (loadable, symbols) in loadables
        .iter()
        .filter_map(|loadable| Some((loadable, loadable.symbols?)))
    {
        let build_id = loadable
            .elf
            .build_id
            .as_deref()
            .filter(|id| id.len() > 2)
            .ok_or_else(|| {
                Error::new(format!(
                    "{} has no build id, so a debugger could not find its symbols",
                    loadable.name
                ))
                .help("remove --build-id=none from the linker's flags")
            })?;
        if !build_ids.contains(&build_id) {
            build_ids.push(build_id);
            let path = format!(
                "/usr/lib/debug/.build-id/{}/{}.debug",
                &build_id[..2],
                &build_id[2..]
            );
            entries.push(Entry::file(path.parse()?, store.file(symbols)?));
        }
    }
    let mut fields = Vec::new();
    if format == Format::Deb {
        fields = vec![
            ("Auto-Built-Package", "debug-symbols".to_owned()),
            ("Build-Ids", build_ids.join(" ")),
        ];
        entries.push(Entry::link(
            format!("/usr/share/doc/{}", id.name).parse()?,
            name.to_string(),
        ));
    } else {
        build_ids.iter().for_each(|&build_id| {
            relations.add(
                RelationKind::Provides,
                Relation::versioned("debuginfo(build-id)", Op::Equal, build_id),
            )
        });
    }
    Entry::add_ancestors(&mut entries);
    entries.retain(|entry| format == Format::Deb || !entry.path.is_shared_folder());
    let meta = Meta {
        summary: format!("Debug symbols for {name}"),
        description: format!(
            "Debuggers use these symbols to name the functions and lines of\n{name}."
        ),
        section: if format == Format::Deb {
            "debug"
        } else {
            "Development/Debug"
        }
        .to_owned(),
        priority: "optional".to_owned(),
        source: Some(name.clone()),
        relations,
        fields,
        ..parent.meta.clone()
    };
    Ok(Package {
        id,
        meta,
        entries,
        scripts: Default::default(),
        control_files: Default::default(),
        time: parent.time,
    })
}

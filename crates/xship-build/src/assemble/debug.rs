//! The package that holds another's debug symbols, where gdb looks for them.

use xship_base::error::{Error, Result};
use xship_package::Package;
use xship_package::formats::Manager;
use xship_package::model::{Entry, Meta, Op, Relation, RelationKind, Relations};
use xship_package::payload::Store;

use super::loadable::Loadable;

pub fn package(
    manager: Manager,
    parent: &Package,
    loadables: &[Loadable],
    store: &Store,
) -> Result<Package> {
    let name = &parent.id.name;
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
            entries.push(Entry::file(path.parse()?, store.built_file(symbols)?));
        }
    }
    let meta = Meta {
        summary: format!("Debug symbols for {name}"),
        description: format!(
            "Debuggers use these symbols to name the functions and lines of\n{name}."
        ),
        priority: "optional".to_owned(),
        source: Some(name.clone()),
        relations,
        ..parent.meta.clone()
    };
    let mut debug = Package::of_files(id, meta, entries, parent.time);
    manager.finish_debug_package(&mut debug, &parent.id, &build_ids)?;
    Ok(debug)
}

/// Each program's symbols lie in `.debug` beside it, under the name that it gives for them.
pub fn tarball(parent: &Package, loadables: &[Loadable], store: &Store) -> Result<Package> {
    let mut entries = Vec::new();
    for loadable in loadables {
        if let Some(symbols) = loadable.symbols {
            let (folder, _) = loadable.path.split();
            let path = format!("{folder}.debug/{}", symbols.file_name().unwrap_or_default());
            entries.push(Entry::file(path.parse()?, store.built_file(symbols)?));
        }
    }
    Entry::add_ancestors(&mut entries);
    entries.dedup_by(|a, b| a.path == b.path);
    let (id, meta) = (parent.id.for_debug(), parent.meta.clone());
    Ok(Package::of_files(id, meta, entries, parent.time))
}

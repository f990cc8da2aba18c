//! Translations, codegen, pins and `verify`.

mod beacon;
mod bindata;
mod catalogues;
mod codegen;
mod extract;
mod handwritten;
mod interruptions;
mod merge;
mod oracle;
mod pins;
mod verify;

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;

use crate::support::Folder;

const DOMAIN: &str = "[translations.demo]\nsources = [\"crates/demo/src\"]\n\
                      bindata = \"crates/demo/src/messages.rs\"\n";
const MAIN: &str = "crates/demo/src/main.rs";
const BINDATA: &str = "crates/demo/src/messages.rs";
const TEMPLATE: &str = "translations/demo/template.pot";
const GERMAN: &str = "translations/demo/de.po";
const TWO_FORMS: &str = "nplurals=2; plural=(n != 1);";

/// A workspace whose messages are extracted from `source`.
fn translated(source: &str) -> Folder {
    let folder = Folder::workspace();
    folder.config(DOMAIN).write(MAIN, source);
    folder
}

/// A workspace whose catalogues are only read.
fn with_catalogue(text: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::workspace();
    folder.config(&format!("[translations.demo]\nbindata = \"{BINDATA}\"\n"));
    folder.write(GERMAN, text);
    folder
}

/// A catalogue with its rule on line 4, and `entries` from line 6.
fn catalogue(rule: &str, entries: &str) -> String {
    format!(
        "msgid \"\"\nmsgstr \"\"\n\"Content-Type: text/plain; charset=UTF-8\\n\"\n\
         \"Plural-Forms: {rule}\\n\"\n\n{entries}"
    )
}

/// Every file outside target/, with its inode: a file that was written again has another.
fn snapshot(folder: &Folder) -> BTreeMap<String, (String, u64)> {
    let walk = walkdir::WalkDir::new(&folder.path).into_iter();
    walk.filter_entry(|entry| entry.file_name() != "target")
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file())
        .map(|entry| {
            let text = String::from_utf8_lossy(&std::fs::read(entry.path()).unwrap()).into_owned();
            (
                entry.path().display().to_string(),
                (text, entry.metadata().unwrap().ino()),
            )
        })
        .collect()
}

/// Compiles a crate root with no warning allowed, to `program` in the folder.
#[track_caller]
fn compile(folder: &Folder, root: &str) {
    folder
        .run(&format!(
            "rustc --edition 2021 -Dwarnings -o program {root}"
        ))
        .ok();
}

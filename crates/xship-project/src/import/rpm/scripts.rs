//! cargo-generate-rpm's scriptlets.

use camino::Utf8Path;
use xship_base::files::{self, TEXT_LIMIT};
use xship_package::model::{Interpreter, ScriptFlag};

use super::assets::base_of;
use crate::import::paths;
use crate::import::reader::{Reader, Table};
use crate::import::value::{Fields, Value};

/// Each key, with rpm's name for its script.
pub const KEYS: [(&str, &str); 8] = [
    ("pre_trans_script", "pretrans"),
    ("pre_install_script", "pre"),
    ("post_install_script", "post"),
    ("post_trans_script", "posttrans"),
    ("pre_untrans_script", "preuntrans"),
    ("pre_uninstall_script", "preun"),
    ("post_uninstall_script", "postun"),
    ("post_untrans_script", "postuntrans"),
];

/// The value is a file's path if there is such a file, and else the script itself.
pub fn read<'a>(
    reader: &Reader<'a>,
    table: &mut Table,
    key: &str,
    bases: [&'a Utf8Path; 2],
) -> Option<Value> {
    let (program, flags) = (format!("{key}_prog"), format!("{key}_flags"));
    let Some(typed) = reader
        .text(table, key)
        .filter(|typed| !typed.text.is_empty())
    else {
        for node in [program, flags].iter().filter_map(|key| table.take(key)) {
            reader.warn(
                &node.at,
                format!("this has no effect without `{key}`"),
                "remove it",
            );
        }
        return None;
    };
    let root = &reader.workspace.root;
    let path = base_of(reader, bases, &typed.text).join(&typed.text);
    // An absolute path is a command on the machine that installs, whatever this one has there.
    let is_path = !typed.text.starts_with('/')
        && (path.is_file()
            || typed.text.contains('/') && !typed.text.contains(char::is_whitespace));
    let mut fields = Fields::default();
    let text = if is_path {
        reader.refuse_leftover(&typed, &path);
        let text = files::read_source(root, &path, TEXT_LIMIT)
            .map(|source| source.text.clone())
            .unwrap_or_default();
        fields.set("src", typed.with(paths::from_root(root, &path)));
        fields.maybe("template", text.contains("{{").then_some(false));
        text
    } else {
        fields.set("text", typed.clone());
        typed.text.clone()
    };
    // rpm does not read the `#!` line, so an option on it, such as -e, never applied.
    let shell =
        Interpreter::of(text.trim_start()).filter(|line| line.is_shell() && line.0.len() > 1);
    let shell = shell.map(|line| {
        vec![typed.with(if line.language() == "bash" {
            "/bin/bash"
        } else {
            "/bin/sh"
        })]
    });
    fields.list(
        "interpreter",
        reader.texts(table, &program).or(shell).unwrap_or_default(),
    );
    if let Some(flags) = reader.scalar(table, &flags) {
        let bits = flags.text.parse::<u8>().ok().filter(|bits| *bits < 8);
        let bits = bits.or_else(|| {
            reader.wrong(
                &flags.at,
                "a sum of 1 (expand), 2 (qformat) and 4 (critical)",
            )
        })?;
        let set = ScriptFlag::NAMES
            .into_iter()
            .filter(|&(_, flag)| bits & flag as u8 != 0);
        fields.list("flags", set.map(|(name, _)| flags.with(name)));
    }
    Some(if is_path {
        fields.shortened(&typed.at)
    } else {
        Value::Table(fields, typed.at)
    })
}

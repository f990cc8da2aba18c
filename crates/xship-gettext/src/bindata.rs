//! The Rust module that carries a domain's translations inside a program.

use std::fmt::Write;

use camino::Utf8Path;

use super::aliases;
use super::locale::Locale;
use super::plural::Rule;
use super::po::Catalogue;

/// The look-up code, which explains the layout of the tables.
const RUNTIME: &str = include_str!("bindata.rs.in");

/// The line of the look-up that only a module with aliases has.
const ALIAS_LOOKUP: &str = "                    let wanted = ALIASES.iter()\
    .find(|alias| alias.0.eq_ignore_ascii_case(&wanted))\
    .map_or(wanted, |alias| alias.1.to_owned());\n";

/// One locale's part of the module.
pub struct Table {
    locale: Locale,
    code: String,
}

impl Table {
    pub fn new(locale: &Locale, catalogue: &Catalogue, rule: &Rule) -> Self {
        let mut entries: Vec<_> = catalogue.translated().collect();
        entries.sort_unstable_by_key(|entry| entry.key());
        let mut code = format!(
            "    Table {{\n        locale: \"{locale}\",\n        form: |n| \
             {},\n        records: concat!(\n",
            rule.to_rust()
        );
        for entry in entries {
            code.push_str("            \"");
            escape(&mut code, &entry.id);
            code.push_str("\\x04");
            if let Some(context) = &entry.context {
                code.push('@');
                escape(&mut code, context);
            }
            for form in &entry.forms {
                code.push_str("\\x04");
                escape(&mut code, &form.text);
            }
            code.push_str("\\0\",\n");
        }
        code.push_str("        ),\n    },\n");
        let locale = locale.clone();
        Self { locale, code }
    }
}

pub fn module(domain: &str, path: &Utf8Path, mut tables: Vec<Table>) -> String {
    tables.sort_by(|a, b| a.locale.cmp(&b.locale));
    let (export, import) = if path.ends_with("lib.rs") {
        ("#[macro_export]\n", "")
    } else {
        ("", "pub(crate) use tr;\n")
    };
    let locales: Vec<_> = tables.iter().map(|table| &table.locale).collect();
    let aliases = aliases::for_programs(&locales);
    let lookup = if aliases.is_empty() { "" } else { ALIAS_LOOKUP };
    let mut code = RUNTIME
        .replace("%ALIAS%\n", lookup)
        .replace("%DOMAIN%", domain)
        .replace("%MODULE%", &module_path(path))
        .replace("%EXPORT%\n", export)
        .replace("%IMPORT%\n", import);
    if !aliases.is_empty() {
        code += "\n/// Other names of the locales, each with the locale that it stands for.\n";
        code += "static ALIASES: &[(&str, &str)] = &[\n";
        for (alias, locale) in aliases {
            let _ = writeln!(code, "    (\"{alias}\", \"{locale}\"),");
        }
        code += "];\n";
    }
    code += &format!("\nstatic TABLES: [Table; {}] = [\n", tables.len());
    code.extend(tables.into_iter().map(|table| table.code));
    code + "];\n"
}

/// `$crate::a::b` for src/a/b.rs. A macro cannot reach its own module by any shorter way.
fn module_path(path: &Utf8Path) -> String {
    let path = path.with_extension("");
    let parts: Vec<_> = path.iter().collect();
    let inside = parts
        .iter()
        .rposition(|part| *part == "src")
        .map_or(parts.len() - 1, |src| src + 1);
    let modules = match &parts[inside..] {
        ["lib"] => &[],
        ["bin", _, modules @ ..] if !modules.is_empty() => modules,
        modules => modules,
    };
    let identifier =
        |part: &&str| format!("::{}", part.replace(|c: char| !c.is_alphanumeric(), "_"));
    let modules = modules.strip_suffix(&["mod"]).unwrap_or(modules);
    "$crate".to_owned() + &modules.iter().map(identifier).collect::<String>()
}

/// The standard library's escaping follows its Unicode tables, so it would vary with the compiler.
fn escape(code: &mut String, text: &str) {
    for c in text.chars() {
        // rustc refuses marks that change the direction of text, and a reviewer cannot see the
        // rest.
        let is_hidden = matches!(c, '\u{ad}' | '\u{61c}' | '\u{200b}'..='\u{200f}')
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}');
        if is_hidden || c.is_control() || c == '"' || c == '\\' {
            let _ = write!(code, "{}", c.escape_default());
        } else {
            code.push(c);
        }
    }
}

//! Times `verify` on this repository, and `translations` against msgmerge and msgfmt.
//!
//! Run it with `cargo bench --bench generate`.

#[allow(dead_code)]
#[path = "../tests/it/support/mod.rs"]
mod support;

use std::time::Instant;

use rayon::prelude::*;
use support::{Folder, repository};

const WORDS: &str = "agent cannot open file socket version remote branch package missing \
    write read network timeout while before after config value unknown service start stop user \
    group archive";

fn main() {
    let folder = Folder::new();
    let verify = || drop(folder.xship(&format!("-C '{}' verify", repository())).ok());
    verify();
    println!(
        "verify, unchanged repository: {:.3} s",
        median(11, || (), verify)
    );

    println!("\nlocales  messages  xship s  µs/entry  gettext s  gettext -N s");
    for (locales, messages) in [(50, 5_000), (500, 5_000), (50, 50_000)] {
        let corpus = Corpus::new(locales, messages);
        let ours = median(3, || corpus.reset(), || corpus.xship());
        let each = ours * 1e6 / (locales * messages) as f64;
        print!("{locales:>7}  {messages:>8}  {ours:>7.2}  {each:>8.2}");
        if locales * messages <= 250_000 {
            let theirs = |flags| median(3, || corpus.reset(), || corpus.gettext(flags));
            print!(
                "  {:>9.2}  {:>12.2}",
                theirs(""),
                theirs("--no-fuzzy-matching")
            );
        }
        println!();
    }
}

fn median(runs: usize, prepare: impl Fn(), work: impl Fn()) -> f64 {
    let mut seconds: Vec<_> = (0..runs)
        .map(|_| {
            prepare();
            let start = Instant::now();
            work();
            start.elapsed().as_secs_f64()
        })
        .collect();
    seconds.sort_by(f64::total_cmp);
    seconds[runs / 2]
}

/// Fully translated catalogues, and source in which one message in a hundred has been reworded.
struct Corpus {
    folder: Folder,
    locales: Vec<String>,
    catalogue: String,
}

impl Corpus {
    fn new(locales: usize, messages: usize) -> Self {
        let words: Vec<_> = WORDS.split_whitespace().collect();
        let mut catalogue =
            "msgid \"\"\nmsgstr \"\"\n\"Content-Type: text/plain; charset=UTF-8\\n\"\n\
             \"Plural-Forms: nplurals=2; plural=(n != 1);\\n\"\n"
                .to_owned();
        let mut calls = Vec::new();
        for index in 0..messages {
            let mixed = index.wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let text = [8, 16, 24, 32, 40, 48].map(|shift| words[(mixed >> shift) % words.len()]);
            let id = format!("{} {index} {{name}}", text.join(" "));
            let now = if index % 100 == 1 {
                format!("now {id}")
            } else {
                id.clone()
            };
            catalogue += &format!("\n#, rust-format\nmsgid \"{id}\"\n");
            if index % 10 == 0 {
                catalogue += &format!(
                    "msgid_plural \"{id}s\"\nmsgstr[0] \"ä {id}\"\nmsgstr[1] \"ö {id}\"\n"
                );
                calls.push(format!("tr!(\"{now}\" | \"{id}s\" % n, name);\n"));
            } else {
                catalogue += &format!("msgstr \"ü {id}\"\n");
                calls.push(format!("tr!(\"{now}\", name);\n"));
            }
        }
        let folder = Folder::workspace();
        folder.config("[translations.demo]\nsources = [\"app\"]\nbindata = \"app/messages.rs\"\n");
        for (index, calls) in calls.chunks(50).enumerate() {
            folder.write(
                &format!("app/m{index}.rs"),
                format!("fn f() {{\n{}}}\n", calls.concat()),
            );
        }
        let locales = (0..locales).map(|index| format!("xx_{index:03}")).collect();
        Self {
            folder,
            locales,
            catalogue,
        }
    }

    fn reset(&self) {
        self.folder.run("rm -rf app/messages.rs mo").ok();
        for locale in &self.locales {
            self.folder
                .write(&format!("translations/demo/{locale}.po"), &self.catalogue);
        }
    }

    /// More than gettext is asked for: it also extracts, and writes the Rust module.
    fn xship(&self) {
        self.folder.xship("translations").ok();
        self.folder.xship("translations export mo").ok();
    }

    /// On all cores, as `make -j` would run it.
    fn gettext(&self, flags: &str) {
        self.locales.par_iter().for_each(|locale| {
            let path = format!("translations/demo/{locale}.po");
            let merge = format!(
                "msgmerge -q -U --backup=none {flags} {path} translations/demo/template.pot"
            );
            self.folder.run(&merge).ok();
            self.folder
                .run(&format!("msgfmt -c -o {locale}.mo {path}"))
                .ok();
        });
    }
}

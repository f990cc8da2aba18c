//! What a library's package asks its users to depend on: deb-symbols(5) and deb-shlibs(5).

use std::collections::{BTreeMap, BTreeSet};

use super::relations;
use super::version::compare;
use crate::manager::LibraryTerms;
use crate::model::{Relation, RelationKind};

impl LibraryTerms {
    /// What dpkg-shlibdeps would ask for. `imports` are symbols, each as `NAME@VERSION`.
    pub(super) fn depends(&self, soname: &str, imports: &BTreeSet<&str>) -> Vec<Relation> {
        let text = self.by_symbols(soname, imports);
        let text = text.or_else(|| self.by_soname(soname).map(str::to_owned));
        let parse = |text: String| relations::parse(&text, RelationKind::Depends, &mut |_| Ok(()));
        let relations = text.and_then(|text| parse(text).ok());
        relations.unwrap_or_else(|| vec![Relation::named(&self.package)])
    }

    fn by_symbols(&self, soname: &str, imports: &BTreeSet<&str>) -> Option<String> {
        let mut lines = self.symbols.lines();
        let main = lines.find_map(|line| line.strip_prefix(soname)?.strip_prefix(' '))?;
        let mut templates = vec![main];
        // The version that each template needs, by its number.
        let mut needed: BTreeMap<usize, &str> = BTreeMap::new();
        let mut oldest: Option<&str> = None;
        for line in lines.take_while(|line| line.starts_with([' ', '\t', '|', '*', '#'])) {
            if let Some(template) = line.strip_prefix('|') {
                templates.push(template);
            }
            let mut words = line.split_ascii_whitespace();
            let (true, Some(symbol), Some(version)) =
                (line.starts_with([' ', '\t']), words.next(), words.next())
            else {
                continue;
            };
            let number = words.next().and_then(|it| it.parse().ok()).unwrap_or(0);
            let is_older = |old: &str| old != version && compare(version, old).is_lt();
            if number == 0 && oldest.is_none_or(is_older) {
                oldest = Some(version);
            }
            if imports.contains(symbol) {
                let known = needed.entry(number).or_insert(version);
                if compare(version, known).is_gt() {
                    *known = version;
                }
            }
        }
        needed.entry(0).or_insert(oldest.unwrap_or("0"));
        let filled = needed.into_iter().filter_map(|(number, version)| {
            let bound = match version {
                "0" => String::new(),
                _ => format!("(>= {version})"),
            };
            Some(templates.get(number)?.replace("#MINVER#", &bound))
        });
        Some(filled.collect::<Vec<_>>().join(", "))
    }

    fn by_soname(&self, soname: &str) -> Option<&str> {
        let (name, version) = soname
            .split_once(".so.")
            .or_else(|| soname.strip_suffix(".so")?.rsplit_once('-'))?;
        self.shlibs.lines().find_map(|line| {
            let rest = line.trim().strip_prefix(name)?;
            let rest = rest.strip_prefix([' ', '\t'])?.trim_start();
            rest.strip_prefix(version)?.strip_prefix([' ', '\t'])
        })
    }
}

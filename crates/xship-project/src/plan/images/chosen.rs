//! Which images a run makes, and which packages each holds.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use xship_base::error::Error;
use xship_package::model::{Arch, Format, PackageName, Variant};

use super::dependencies::Dependencies;
use crate::config::{self, Text};
use crate::plan::member::Member;
use crate::plan::members;
use crate::plan::request::Request;
use crate::plan::scope::{Planner, Scope};

/// An image that this run makes.
pub struct Chosen<'a> {
    pub key: &'a Text,
    pub name: PackageName,
    pub table: &'a config::image::Image,
    pub variant: Variant,
    /// The packages that the table names.
    pub listed: Vec<PackageName>,
    /// Those, and then what they depend on.
    pub held: BTreeMap<Arch, Vec<PackageName>>,
    /// All that it holds on any architecture.
    pub packages: BTreeSet<PackageName>,
}

/// The images that hold any of the `selected` packages.
pub fn choose<'a>(
    planner: &Planner<'a>,
    members: &[Member],
    selected: &BTreeSet<PackageName>,
    request: &Request,
) -> Vec<Chosen<'a>> {
    let config = &planner.project.config;
    if config.image.is_empty() && request.formats.contains(&Format::Oci) {
        let example = members
            .first()
            .map_or("NAME", |member| member.name.as_str());
        planner.error(Error::new("no image is defined").help(format!(
            "add a table [image.{example}] to {}",
            config.source.name
        )));
    }
    let scope = Scope::new(planner);
    let find = |text: &str| members::find(members, text);
    let dependencies =
        LazyCell::new(|| Arch::ALL.map(|arch| (arch, Dependencies::read(planner, members, arch))));
    let mut chosen: Vec<Chosen> = Vec::new();
    for (key, table) in &config.image {
        let Some(name) = scope.value::<PackageName>(key) else {
            continue;
        };
        let texts = table
            .packages
            .as_deref()
            .unwrap_or(std::slice::from_ref(key));
        if texts.is_empty() {
            planner.reject(
                key,
                Error::new(format!("the image {name} holds no package"))
                    .help("name one in `packages`"),
            );
        }
        if chosen.iter().any(|other| other.name == name) {
            planner.reject(
                key,
                Error::new(format!("two images would be named {name}"))
                    .help("rename one of the tables"),
            );
            continue;
        }
        let mut listed: Vec<PackageName> = texts
            .iter()
            .filter_map(|text| scope.parse(text, find))
            .collect();
        let mut seen = BTreeSet::new();
        listed.retain(|name| seen.insert(name.clone()));
        let held: BTreeMap<_, _> = dependencies
            .iter()
            .map(|(arch, all)| (*arch, all.with_needed(&listed)))
            .collect();
        let packages: BTreeSet<_> = held.values().flatten().cloned().collect();
        let variant = match &table.variant {
            Some(text) => scope.parse(text, |text| config.variant_named(text)),
            None => Some(Variant::DEFAULT),
        };
        if let Some(variant) = variant.filter(|_| !packages.is_disjoint(selected)) {
            chosen.push(Chosen {
                key,
                name,
                table,
                variant,
                listed,
                held,
                packages,
            });
        }
    }
    chosen
}

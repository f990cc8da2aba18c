//! The packages of the release that an image needs because its own packages depend on them.

use xship_package::model::{Arch, Format, PackageArch, PackageName};

use crate::config::Text;
use crate::config::package::Merged;
use crate::plan::member::Member;
use crate::plan::relations::for_arch;
use crate::plan::scope::{Planner, Scope};

/// One package's relations by name alone. Each is a list of alternatives.
struct Names<'a> {
    name: &'a PackageName,
    is_made: bool,
    depends: Vec<Vec<PackageName>>,
    provides: Vec<Vec<PackageName>>,
}

/// Who depends on whom, on one architecture.
pub struct Dependencies<'a>(Vec<Names<'a>>);

impl<'a> Dependencies<'a> {
    pub fn read(planner: &Planner, members: &'a [Member], arch: Arch) -> Self {
        // Mistakes are reported where the packages are planned, for the release's architectures.
        let quiet = Planner::new(planner.project, planner.stamp.clone());
        let one = PackageArch::One(arch);
        let identity = |member: &Member| member.identity(&quiet, Format::Oci, one);
        let ids: Vec<_> = members.iter().map(identity).collect();
        let all = members.iter().zip(&ids).map(|(member, id)| {
            let scope = Scope::new(&quiet).with_arch(arch).with_package(id, &ids);
            let read = |list: fn(&Merged) -> &[Text]| -> Vec<Vec<PackageName>> {
                let texts = member.keys_in_each_format().flat_map(list);
                texts
                    .filter_map(|text| scope.parse(text, |it| Ok(for_arch(it, one)?.map(names)))?)
                    .flatten()
                    .collect()
            };
            let is_made = |arch| member.is_made(&quiet, Format::Oci, arch);
            Names {
                name: &member.name,
                is_made: is_made(one) || is_made(PackageArch::All),
                depends: [read(|it| &it.pre_depends), read(|it| &it.depends)].concat(),
                provides: read(|it| &it.provides),
            }
        });
        Self(all.collect())
    }

    /// `listed`, followed by all that they need. Of alternatives, one that is in already will do.
    pub fn with_needed(&self, listed: &[PackageName]) -> Vec<PackageName> {
        let named = |name: &PackageName| self.0.iter().find(|package| package.name == name);
        let mut held: Vec<&Names> = listed.iter().filter_map(named).collect();
        let mut next = 0;
        while let Some(&package) = held.get(next) {
            for choices in &package.depends {
                let providers = self.0.iter().filter(|other| {
                    let mut provided = other.provides.iter().flatten();
                    other.is_made && provided.any(|name| choices.contains(name))
                });
                let fitting: Vec<_> = choices.iter().filter_map(named).chain(providers).collect();
                let is_held = |other: &&Names| held.iter().any(|it| it.name == other.name);
                if !fitting.iter().any(is_held) {
                    held.extend(fitting.into_iter().min_by_key(|other| !other.is_made));
                }
            }
            next += 1;
        }
        held.iter().map(|package| package.name.clone()).collect()
    }
}

/// The names in `a (>= 1) | b, c`, which may be spelled for either format.
fn names(text: &str) -> Vec<Vec<PackageName>> {
    let name = |choice: &str| {
        let mut words = choice.trim().split([' ', '\t', '(', '<', '>', '=', ':']);
        words.next()?.parse().ok()
    };
    text.split(',')
        .map(|relation| relation.split('|').filter_map(name).collect())
        .collect()
}

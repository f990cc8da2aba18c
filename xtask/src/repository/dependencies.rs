//! Finds the packages of a channel that other packages cannot be installed without.

use std::collections::{BTreeSet, HashMap, HashSet};

use xship_package::index::{Listing, Offered};
use xship_package::manager::PackageManager;
use xship_package::model::{Constraint, Op, PackageArch, Relation};

use super::index::ChannelIndex;

const ANY_ARCH: &str = "all";

/// A dependency, and the package that meets it.
pub struct Need<'a> {
    pub dependent: &'a Listing,
    pub relation: Relation,
    pub provider: &'a Listing,
}

/// Those of the packages at `leaving` that the rest of the channel needs.
pub fn still_needed<'a>(index: &'a ChannelIndex, leaving: &HashSet<String>) -> Vec<Need<'a>> {
    let packages = index.catalogue.packages.iter();
    let (spare, rest): (Vec<_>, Vec<_>) = packages.partition(|it| leaving.contains(&it.file.path));
    needed(index.manager, &rest, &rest, &spare)
}

/// The packages among `spare` that `dependents` need, directly or through one another, on top of
/// those that are `present`. A dependency that neither list meets is left to the distribution.
pub fn needed<'a>(
    manager: &dyn PackageManager,
    dependents: &[&'a Listing],
    present: &[&'a Listing],
    spare: &[&'a Listing],
) -> Vec<Need<'a>> {
    if spare.is_empty() {
        return Vec::new();
    }
    let all = || present.iter().chain(spare);
    let mut arches: BTreeSet<&str> = all().map(|it| arch_of(it)).collect();
    if arches.len() > 1 {
        arches.remove(ANY_ARCH);
    }
    // An rpm offers each of its files, so only the names that something asks for are kept.
    let relations = all().flat_map(|it| manager.listed_needs(it));
    let asked: HashSet<String> = relations.flat_map(|it| it.0).map(|it| it.name).collect();
    let spare = Providers::new(manager, &asked, spare);
    let mut present = Providers::new(manager, &asked, present);
    let (mut queue, mut needs) = (dependents.to_vec(), Vec::new());
    while let Some(dependent) = queue.pop() {
        let own = arch_of(dependent);
        for relation in manager.listed_needs(dependent) {
            // A package for any architecture must stay installable on each one.
            for arch in arches.iter().filter(|it| own == ANY_ARCH || own == **it) {
                if present.find(&relation, arch).is_none()
                    && let Some(provider) = spare.find(&relation, arch)
                {
                    present.insert(provider);
                    queue.push(provider);
                    let relation = relation.clone();
                    needs.push(Need {
                        dependent,
                        relation,
                        provider,
                    });
                }
            }
        }
    }
    needs
}

fn arch_of(listing: &Listing) -> &str {
    match listing.arch.parse() {
        Ok(PackageArch::All) => ANY_ARCH,
        _ => &listing.arch,
    }
}

/// The packages that offer each name, for each architecture.
struct Providers<'a, 'b> {
    manager: &'b dyn PackageManager,
    asked: &'b HashSet<String>,
    offers: HashMap<(&'b str, &'a str), Offers<'a>>,
}

#[derive(Default)]
struct Offers<'a> {
    /// From the oldest version to the newest.
    versioned: Vec<(String, &'a Listing)>,
    any_version: Option<&'a Listing>,
    no_version: Option<&'a Listing>,
}

impl<'a, 'b> Providers<'a, 'b> {
    fn new(
        manager: &'b dyn PackageManager,
        asked: &'b HashSet<String>,
        listings: &[&'a Listing],
    ) -> Self {
        let mut providers = Self {
            manager,
            asked,
            offers: HashMap::new(),
        };
        let mut listings = listings.to_vec();
        listings.sort_by(|a, b| {
            a.name
                .cmp(&b.name)
                .then_with(|| manager.compare_versions(&a.version, &b.version))
        });
        listings.into_iter().for_each(|it| providers.insert(it));
        providers
    }

    fn insert(&mut self, listing: &'a Listing) {
        for (name, offered) in self.manager.listed_offers(listing) {
            let Some(name) = self.asked.get(&name) else {
                continue;
            };
            let offers = self.offers.entry((name, arch_of(listing))).or_default();
            match offered {
                Offered::AnyVersion => offers.any_version = Some(listing),
                Offered::NoVersion => offers.no_version = Some(listing),
                Offered::Version(version) => {
                    let is_before =
                        |it: &(String, _)| self.manager.compare_versions(&it.0, &version).is_le();
                    let place = offers.versioned.partition_point(is_before);
                    offers.versioned.insert(place, (version, listing));
                }
            }
        }
    }

    /// The newest package that meets the first choice that can be met.
    fn find(&self, relation: &Relation, arch: &str) -> Option<&'a Listing> {
        relation.0.iter().find_map(|choice| {
            [arch, ANY_ARCH].into_iter().find_map(|arch| {
                let offers = self.offers.get(&(choice.name.as_str(), arch))?;
                let unversioned = offers.no_version.filter(|_| choice.version.is_none());
                self.newest(&offers.versioned, choice)
                    .or(offers.any_version)
                    .or(unversioned)
            })
        })
    }

    fn newest(&self, offers: &[(String, &'a Listing)], choice: &Constraint) -> Option<&'a Listing> {
        let mut ceiling = choice.clone();
        match &mut ceiling.version {
            Some((op @ Op::Equal, _)) => *op = Op::AtMost,
            Some((Op::Less | Op::AtMost, _)) => {}
            other => *other = None,
        }
        let end = offers.partition_point(|(version, _)| self.manager.satisfies(version, &ceiling));
        let (version, listing) = offers[..end].last()?;
        self.manager.satisfies(version, choice).then_some(*listing)
    }
}

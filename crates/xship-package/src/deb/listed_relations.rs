//! Reads a deb's relations back from its entry in an index.

use super::index::PACKAGES;
use crate::index::{Listing, Offered};
use crate::model::{Relation, RelationKind};

pub fn needs(listing: &Listing) -> Vec<Relation> {
    [field(listing, "Pre-Depends"), field(listing, "Depends")].concat()
}

pub fn offers(listing: &Listing) -> Vec<(String, Offered)> {
    let provided = field(listing, "Provides").into_iter().flat_map(|it| it.0);
    let provided = provided.map(|it| match it.version {
        Some((_, version)) => (it.name, Offered::Version(version)),
        None => (it.name, Offered::NoVersion),
    });
    let own = (
        listing.name.clone(),
        Offered::Version(listing.version.clone()),
    );
    provided.chain([own]).collect()
}

fn field(listing: &Listing, name: &str) -> Vec<Relation> {
    let mut lines = listing.entry(PACKAGES).lines();
    let value = lines.find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
    let parse = |item| {
        Relation::parse_list(item, RelationKind::Depends, |constraint| {
            // A qualifier, as in `python3:any`, is no part of the name.
            constraint
                .name
                .truncate(constraint.name.find(':').unwrap_or(usize::MAX));
            Ok(())
        })
    };
    let items = value.into_iter().flat_map(|value| value.split(','));
    items.flat_map(parse).flatten().collect()
}

//! The entries that a tree or glob gives, kept so that every format and architecture shares them.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use xship_base::listing::{Found, Listing};
use xship_package::model::{Access, Entry, InstallPath};

use super::artifact::Origin;

/// All that a member's entry depends on, unless the member is a link or a template.
#[derive(PartialEq)]
pub struct Placing {
    pub top: InstallPath,
    /// For a plain file, and for a program.
    pub access: [Access; 2],
    /// The keys of the config's entry that are true or false.
    pub switches: [Option<bool>; 6],
}

pub struct Tree {
    listing: Rc<Listing>,
    placing: Placing,
    /// One for each member of the listing, set when it is first made.
    pub entries: Vec<OnceCell<Arc<Entry<Origin>>>>,
}

impl Tree {
    /// The one among `known` that places this listing so, which is added if there is none.
    pub fn find(
        known: &mut Vec<Rc<Self>>,
        listing: &Rc<Listing>,
        members: &[Found],
        placing: Placing,
    ) -> Rc<Self> {
        let is_same = |it: &&Rc<Self>| Rc::ptr_eq(&it.listing, listing) && it.placing == placing;
        if let Some(tree) = known.iter().find(is_same) {
            return tree.clone();
        }
        let tree = Rc::new(Self {
            listing: listing.clone(),
            placing,
            entries: vec![OnceCell::new(); members.len()],
        });
        known.push(tree.clone());
        tree
    }
}

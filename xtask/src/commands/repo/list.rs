//! Lists the packages of a repository.

use xship_base::error::Result;
use xship_project::project::{Project, Session};

use super::open::{Options, no_repository};
use super::report::{self, Row};
use crate::repository::index::ChannelIndex;
use crate::repository::selection::Filter;

/// It takes no lock and no key, and needs a workspace only to find the default folder.
pub fn run(session: &Session, options: &Options, filter: &Filter) -> Result<Vec<Row>> {
    let top = match &options.to {
        Some(to) => session.dir.join(to),
        None => options.folder(session, &Project::load(session)?),
    };
    let indexes = ChannelIndex::read_all(&top)?;
    if indexes.is_empty() {
        return Err(no_repository(&top));
    }
    let listed = filter
        .apply(&indexes)?
        .into_iter()
        .filter(|it| !it.is_removed);
    let mut rows: Vec<_> = listed.map(|it| Row::new(it, None)).collect();
    report::sort(&mut rows);
    Ok(rows)
}

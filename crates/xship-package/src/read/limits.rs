//! How much a package may unpack to before it is taken for a bomb.

use std::io;

use super::{Member, MemberKind, damaged};

const MOST_MEMBERS: usize = 1_000_000;
const MOST_NAME_BYTES: usize = 128 << 20;
/// Small packages are often careless about their stated size, and cost little to read.
const SLACK: u64 = 64 << 20;
/// gzip cannot do better than this.
const BEST_RATIO: u64 = 1100;
/// Real files seldom compress better than this.
const USUAL_RATIO: u64 = 50;

/// What is left of the limits on one archive.
pub struct Allowance {
    limit: u64,
    stated: Option<u64>,
    bytes: u64,
    members: usize,
    name_bytes: usize,
}

impl Allowance {
    /// For an archive of `packed` bytes, which may state how many it unpacks to.
    pub fn new(packed: u64, stated: Option<u64>) -> Self {
        let expected = match stated {
            Some(size) => size
                .saturating_mul(4)
                .max(packed.saturating_mul(USUAL_RATIO)),
            None => packed.saturating_mul(BEST_RATIO),
        };
        Self {
            stated,
            ..Self::at_most(expected.saturating_add(SLACK))
        }
    }

    pub(crate) fn at_most(limit: u64) -> Self {
        Self {
            limit,
            stated: None,
            bytes: 0,
            members: 0,
            name_bytes: 0,
        }
    }

    /// Counts a member before its content is read, so that a huge one is refused at once.
    pub(crate) fn admit(&mut self, member: &Member) -> io::Result<()> {
        let target = match &member.kind {
            MemberKind::Link(target) | MemberKind::HardLink(target) => target.len(),
            _ => 0,
        };
        self.members += 1;
        self.name_bytes += member.path.len() + member.owner.len() + member.group.len() + target;
        if self.members > MOST_MEMBERS || self.name_bytes > MOST_NAME_BYTES {
            return Err(damaged(format!(
                "it is over the limit of {MOST_MEMBERS} files, or of {} MiB for their names",
                MOST_NAME_BYTES >> 20
            )));
        }
        self.spend(member.size)
    }

    pub(crate) fn spend(&mut self, bytes: u64) -> io::Result<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes <= self.limit {
            return Ok(());
        }
        let limit = self.limit >> 20;
        Err(damaged(match self.stated {
            Some(size) => format!(
                "it says that it holds {} KiB, but unpacks to over {limit} MiB",
                size >> 10
            ),
            None => format!("it unpacks to over {limit} MiB, which is the limit for its size"),
        }))
    }
}

//! Looks for the fewest earlier changes with which a conflicting pick applies, by trying them.
//!
//! It tries single changes first. Then it keeps adding the newest change to the lines in the way
//! until the pick applies, and drops what proves needless. Last, it tries every smaller set.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

use xship_base::error::{Error, Result};
use xship_changes::Oid;

use super::earlier::{Earlier, Position};
use super::file_kinds::FileKinds;
use super::suspects::{Obstacle, Reach};
use super::target::Target;
use super::trial::{self, Applied, Trial};
use crate::repo::Repo;

const TIME_LIMIT: Duration = Duration::from_secs(6);
const MOST_MERGES: usize = 400;
/// More would not fit in one cherry-pick.
const MOST_CHANGES: usize = 20;
const NEWEST: Reach = Reach::Lines(1);
const SAME_LINES: Reach = Reach::Lines(2 * MOST_CHANGES);
const SAME_FILES: Reach = Reach::Files(2 * MOST_CHANGES);

pub enum Answer {
    Found {
        /// With their titles, oldest first.
        needs: Vec<(Oid, String)>,
        /// Those and the pick's own commits, in the order in which they were applied.
        commits: Vec<Oid>,
        /// The same, as `cherry-pick` takes them.
        names: Vec<String>,
        /// Whether the proof rests on a Cargo.lock that Cargo has not seen.
        has_merged_a_lock: bool,
    },
    NothingHelps,
    GaveUp,
}

type Set = BTreeSet<Position>;

enum Halt {
    Limit,
    Failure(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failure(error)
    }
}

pub fn search(repo: &Repo, target: &Target, kinds: &FileKinds) -> Result<Answer> {
    trial::require_support(&repo.checkout)?;
    let earlier = Earlier::read(repo, target)?;
    let deadline = Instant::now() + TIME_LIMIT;
    let mut search = Search {
        trial: Trial {
            git: &repo.checkout,
            kinds,
            merges_locks: true,
            deadline: Some(deadline),
        },
        base: &target.base,
        earlier: &earlier,
        deadline,
        merges: HashMap::new(),
        suspects: HashMap::new(),
        best: None,
        has_skipped: false,
    };
    let has_ended = match search.run() {
        Err(Halt::Failure(error)) => return Err(error),
        ended => ended.is_ok(),
    };
    Ok(match search.best {
        Some((set, has_merged_a_lock)) => Answer::Found {
            needs: set
                .iter()
                .map(|&at| earlier.get(at))
                .map(|it| (it.id.clone(), it.message.title.clone()))
                .collect(),
            commits: earlier.sequence(&set).into_iter().cloned().collect(),
            names: earlier.names(&set),
            has_merged_a_lock,
        },
        None if has_ended && !search.has_skipped => Answer::NothingHelps,
        None => Answer::GaveUp,
    })
}

struct Search<'a> {
    trial: Trial<'a>,
    base: &'a Oid,
    earlier: &'a Earlier<'a>,
    deadline: Instant,
    /// By tree and commit. Sets that start alike share their first merges.
    merges: HashMap<(Oid, Oid), Applied>,
    suspects: HashMap<(Obstacle, Reach), Vec<Oid>>,
    /// The smallest set that has applied, and whether a lock file was merged for it.
    best: Option<(Set, bool)>,
    /// Whether a limit has left some sets untried.
    has_skipped: bool,
}

impl Search<'_> {
    fn run(&mut self) -> Result<(), Halt> {
        let none = Set::new();
        let mut obstacle = self.attempt(&none)?;
        if obstacle.is_none() {
            // The real pick did conflict, so Cargo has turned down the merged lock file.
            self.trial.merges_locks = false;
            self.merges.clear();
            obstacle = self.attempt(&none)?;
        }
        let Some(obstacle) = obstacle else {
            return Ok(());
        };
        for reach in [NEWEST, SAME_LINES] {
            if self.try_each(&obstacle, reach)? {
                return Ok(());
            }
        }
        self.follow_the_lines()?;
        if !self.try_each(&obstacle, SAME_FILES)? {
            self.try_smaller_sets()?;
        }
        Ok(())
    }

    /// Returns whether one suspect alone is enough.
    fn try_each(&mut self, obstacle: &Obstacle, reach: Reach) -> Result<bool, Halt> {
        for one in self.candidates(obstacle, reach, &Set::new())? {
            if self.attempt(&[one].into())?.is_none() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn follow_the_lines(&mut self) -> Result<(), Halt> {
        let mut set = Set::new();
        while let Some(obstacle) = self.attempt(&set)? {
            let mut next = None;
            for reach in [NEWEST, SAME_LINES, SAME_FILES] {
                if next.is_none() {
                    next = self.candidates(&obstacle, reach, &set)?.first().copied();
                }
            }
            match next {
                Some(next) if set.len() < MOST_CHANGES => set.insert(next),
                _ => {
                    self.has_skipped |= next.is_some();
                    return Ok(());
                }
            };
        }
        for one in set.clone().into_iter().rev() {
            set.remove(&one);
            if self.attempt(&set)?.is_some() {
                set.insert(one);
            }
        }
        Ok(())
    }

    /// Goes breadth first. A set can only be completed by a change to what stops it.
    fn try_smaller_sets(&mut self) -> Result<(), Halt> {
        let (mut queue, mut seen) = (VecDeque::from([Set::new()]), HashSet::new());
        while let Some(set) = queue.pop_front() {
            let Some(obstacle) = self.attempt(&set)? else {
                break;
            };
            let to_beat = self
                .best
                .as_ref()
                .map_or(MOST_CHANGES, |(best, _)| best.len());
            if set.len() + 1 >= to_beat {
                continue;
            }
            let mut candidates = self.candidates(&obstacle, SAME_LINES, &set)?;
            if candidates.is_empty() {
                candidates = self.candidates(&obstacle, SAME_FILES, &set)?;
            }
            let larger = candidates.into_iter().map(|one| &set | &[one].into());
            queue.extend(larger.filter(|set| seen.insert(set.clone())));
        }
        Ok(())
    }

    /// Applies the set and the pick, and returns what stops them, if anything does.
    fn attempt(&mut self, set: &Set) -> Result<Option<Obstacle>, Halt> {
        let (mut head, mut any_lock) = (self.base.clone(), false);
        for commit in self.earlier.sequence(set) {
            let key = (head, commit.clone());
            let is_new = !self.merges.contains_key(&key);
            if Instant::now() > self.deadline || (is_new && self.merges.len() >= MOST_MERGES) {
                return Err(Halt::Limit);
            }
            if is_new {
                self.merges
                    .insert(key.clone(), self.trial.apply(&key.0, commit)?);
            }
            match self.merges[&key].clone() {
                Applied::Cleanly {
                    tree,
                    has_merged_a_lock,
                } => {
                    (head, any_lock) = (tree, any_lock || has_merged_a_lock);
                }
                Applied::Conflict(files) => {
                    return Ok(Some(Obstacle {
                        commit: key.1,
                        files,
                    }));
                }
                Applied::OutOfTime => return Err(Halt::Limit),
            }
        }
        if !set.is_empty()
            && self
                .best
                .as_ref()
                .is_none_or(|(best, _)| set.len() < best.len())
        {
            self.best = Some((set.clone(), any_lock));
        }
        Ok(None)
    }

    /// The changes that could join `set` to remove an obstacle, likeliest first.
    fn candidates(
        &mut self,
        obstacle: &Obstacle,
        reach: Reach,
        set: &Set,
    ) -> Result<Vec<Position>, Halt> {
        let key = (obstacle.clone(), reach);
        if !self.suspects.contains_key(&key) {
            let found = obstacle.suspects(self.trial.git, self.base, reach, self.deadline)?;
            let found = found.ok_or(Halt::Limit)?;
            self.has_skipped |= found.len() >= 2 * MOST_CHANGES && reach == SAME_LINES;
            self.suspects.insert(key.clone(), found);
        }
        Ok(self.earlier.candidates(&self.suspects[&key], set))
    }
}

//! Chooses the packages that a list of names needs.
//!
//! Choices are tried in apt's order: depth first, the first alternative, a real package before one
//! that provides its name, and the newest version. At a dead end the search goes back to the latest
//! choice that had a part in it.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;

use xship_base::error::{Error, Result, closest};

use super::packages::{Candidate, Index};
use crate::deb::relations::{self, satisfies, spell};
use crate::deb::version::compare;
use crate::model::{Constraint, Relation, RelationKind};

/// Real requests take about one try for each package.
const MOST_TRIES: usize = 100_000;
/// The search goes one call deeper for each package.
const MOST_PACKAGES: usize = 5_000;
const STACK: usize = 64 << 20;
const PRIORITIES: [&str; 4] = ["required", "important", "standard", "optional"];

#[derive(Default)]
pub struct Preferences {
    /// The version to keep of each package, if it can be kept.
    pub versions: BTreeMap<String, String>,
    /// The versions that were asked for by an update. No other may be chosen.
    pub newest: BTreeMap<String, String>,
    /// The only version that may be chosen of each package.
    pub fixed: BTreeMap<String, String>,
    /// The packages to try first among alternatives.
    pub earlier: BTreeSet<String>,
}

/// Each package, with the packages that meet its dependencies.
pub type Solution<'a> = BTreeMap<&'a str, (Candidate<'a>, BTreeSet<&'a str>)>;

/// Reads a name, with a version or alternatives if it has them.
pub fn parse_request(text: &str) -> Result<Relation> {
    let mut all = relations::parse(text, RelationKind::Depends, &mut |_| Ok(()))?;
    match (all.pop(), all.is_empty()) {
        (Some(one), true) => Ok(one),
        _ => Err(Error::new(format!("`{text}` names several packages"))
            .help("give each a string of its own")),
    }
}

pub fn resolve<'a>(
    index: &'a Index,
    requests: &[Relation],
    preferences: &Preferences,
) -> Result<Solution<'a>> {
    let search = || {
        let mut search = Search {
            index,
            preferences,
            chosen: BTreeMap::new(),
            tries: 0,
            dead_end: None,
        };
        search.run(requests)
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK);
        let thread = thread.spawn_scoped(scope, search);
        let thread = thread.map_err(|error| Error::new(format!("cannot start a thread: {error}")));
        thread?.join().expect("the search does not panic")
    })
}

impl Index {
    /// The version that apt would install.
    pub fn newest(&self, name: &str) -> Option<Candidate<'_>> {
        self.named(name).min_by(by_version)
    }

    /// Refuses a request that names nothing, or that leaves open which package is meant.
    pub fn check_request(&self, request: &Relation) -> Result<()> {
        let [Constraint { name, .. }] = &request.0[..] else {
            return Ok(());
        };
        let providers: BTreeSet<&str> = self.providers(name).map(|it| it.name).collect();
        if self.named(name).next().is_some() || providers.len() == 1 {
            return Ok(());
        }
        if !providers.is_empty() {
            let providers: Vec<&str> = providers.into_iter().collect();
            return Err(Error::new(format!("several packages provide `{name}`"))
                .help(format!("name one of: {}", providers.join(", "))));
        }
        let error = Error::new(format!("unknown package `{name}`"));
        Err(match closest(name, self.names()) {
            Some(near) => error.help(format!("did you mean `{near}`?")),
            None => error.help("check its name, and the source's `suites` and `components`"),
        })
    }
}

/// The better version comes first.
fn by_version(a: &Candidate, b: &Candidate) -> Ordering {
    let rank = a.origin.is_last_resort.cmp(&b.origin.is_last_resort);
    rank.then_with(|| compare(b.version, a.version))
}

struct Choice<'a> {
    candidate: Candidate<'a>,
    depends: Vec<Relation>,
    conflicts: Vec<Relation>,
    provides: Vec<Relation>,
}

impl<'a> Choice<'a> {
    fn new(candidate: Candidate<'a>) -> Result<Self> {
        Ok(Self {
            candidate,
            depends: candidate.fields.depends()?,
            conflicts: candidate.fields.relations(&["Conflicts", "Breaks"])?,
            provides: candidate.fields.relations(&["Provides"])?,
        })
    }

    /// A name that is provided with no version meets only a constraint that has none.
    fn meets(&self, wanted: &Constraint) -> bool {
        let mut provided = self.provides.iter().flat_map(|it| &it.0);
        self.candidate.name == wanted.name && satisfies(self.candidate.version, wanted)
            || provided.any(|it| {
                let version = it.version.as_ref();
                it.name == wanted.name
                    && version.map_or(wanted.version.is_none(), |it| satisfies(&it.1, wanted))
            })
    }

    fn excludes(&self, other: &Self) -> bool {
        let mut conflicts = self.conflicts.iter().flat_map(|it| &it.0);
        conflicts.any(|constraint| other.meets(constraint))
    }
}

#[derive(Clone)]
struct Goal<'a> {
    relation: Rc<Relation>,
    /// The package that has this dependency, or none for a request.
    user: Option<&'a str>,
}

enum Failure<'a> {
    /// The chosen packages that together leave no way on.
    Blame(BTreeSet<&'a str>),
    Fatal(Error),
}

struct Search<'a, 'p> {
    index: &'a Index,
    preferences: &'p Preferences,
    chosen: BTreeMap<&'a str, Choice<'a>>,
    tries: usize,
    /// The first, which is on the path that the user would expect.
    dead_end: Option<String>,
}

impl<'a> Search<'a, '_> {
    fn run(&mut self, requests: &[Relation]) -> Result<Solution<'a>> {
        let goals = requests.iter().map(|relation| Goal {
            relation: Rc::new(relation.clone()),
            user: None,
        });
        match self.solve(goals.collect()) {
            Ok(()) => {}
            Err(Failure::Fatal(error)) => return Err(error),
            Err(Failure::Blame(_)) => {
                return Err(Error::new(self.dead_end.take().unwrap_or_default())
                    .help("add the suite or component that has it, or ask for other packages"));
            }
        }
        let solution = self.chosen.iter().map(|(name, choice)| {
            let needs = choice.depends.iter().filter_map(|it| self.met_by(it));
            let needs = needs.filter(|needed| needed != name).collect();
            (*name, (choice.candidate, needs))
        });
        Ok(solution.collect())
    }

    fn met_by(&self, relation: &Relation) -> Option<&'a str> {
        relation.0.iter().find_map(|wanted| {
            let real = self.chosen.get(wanted.name.as_str());
            let mut all = real.into_iter().chain(self.chosen.values());
            Some(all.find(|choice| choice.meets(wanted))?.candidate.name)
        })
    }

    /// A request for a real package is not met by another that provides its name.
    fn is_met(&self, goal: &Goal) -> bool {
        match (goal.user, &goal.relation.0[..]) {
            (None, [wanted]) if self.index.named(&wanted.name).next().is_some() => {
                let real = self.chosen.get(wanted.name.as_str());
                real.is_some_and(|choice| choice.meets(wanted))
            }
            _ => self.met_by(&goal.relation).is_some(),
        }
    }

    fn solve(&mut self, mut agenda: VecDeque<Goal<'a>>) -> Result<(), Failure<'a>> {
        let Some(goal) = std::iter::from_fn(|| agenda.pop_front()).find(|it| !self.is_met(it))
        else {
            return Ok(());
        };
        let mut blame: BTreeSet<&str> = goal.user.into_iter().collect();
        let mut obstacles = Vec::new();
        for choice in self.options(&goal).map_err(Failure::Fatal)? {
            self.tries += 1;
            if self.tries > MOST_TRIES || self.chosen.len() >= MOST_PACKAGES {
                let error = Error::new(format!(
                    "no answer was found within {MOST_PACKAGES} packages and {MOST_TRIES} tries"
                ));
                return Err(Failure::Fatal(error.help("ask for fewer packages")));
            }
            let name = choice.candidate.name;
            let is_in_the_way = |other: &&Choice| {
                other.candidate.name == name || other.excludes(&choice) || choice.excludes(other)
            };
            if let Some(other) = self.chosen.values().find(is_in_the_way) {
                let (ours, theirs) = (choice.candidate, other.candidate);
                blame.insert(theirs.name);
                obstacles.push(format!(
                    "{name} {} conflicts with {} {}",
                    ours.version, theirs.name, theirs.version
                ));
                continue;
            }
            let needs = choice.depends.iter().map(|relation| Goal {
                relation: Rc::new(relation.clone()),
                user: Some(name),
            });
            // All requests are chosen before any dependency, so that alternatives can see them.
            let next = match goal.user {
                None => agenda.iter().cloned().chain(needs).collect(),
                Some(_) => needs.chain(agenda.iter().cloned()).collect(),
            };
            self.chosen.insert(name, choice);
            let mut causes = match self.solve(next) {
                Err(Failure::Blame(causes)) => causes,
                settled => return settled,
            };
            self.chosen.remove(name);
            if !causes.remove(name) {
                return Err(Failure::Blame(causes));
            }
            blame.extend(causes);
        }
        if self.dead_end.is_none() {
            self.dead_end = Some(self.describe(&goal, obstacles));
        }
        Err(Failure::Blame(blame))
    }

    /// The packages that would meet a goal, best first.
    fn options(&self, goal: &Goal) -> Result<Vec<Choice<'a>>> {
        let Preferences {
            versions,
            newest,
            fixed,
            earlier,
        } = self.preferences;
        let mut options = Vec::new();
        for wanted in &goal.relation.0 {
            let mut all: Vec<Candidate> = self.index.named(&wanted.name).collect();
            if goal.user.is_some() || all.is_empty() {
                all.extend(self.index.providers(&wanted.name));
            }
            all.retain(|it| {
                let only = fixed.get(it.name).or(newest.get(it.name));
                only.is_none_or(|only| only == it.version)
            });
            all.sort_by(by_version);
            all.sort_by_cached_key(|it| {
                let priority = it.fields.get("Priority");
                let priority = PRIORITIES.iter().position(|known| *known == priority);
                let is_real = it.name == wanted.name;
                let standing = (
                    it.fields.get("Essential") != "yes",
                    priority.unwrap_or(PRIORITIES.len()),
                    it.name,
                );
                let is_kept = versions.get(it.name).is_some_and(|old| old == it.version);
                ((!is_real).then_some(standing), !is_kept)
            });
            for candidate in all {
                options.extend(Some(Choice::new(candidate)?).filter(|it| it.meets(wanted)));
            }
        }
        // As apt does, try a later alternative before an older version of the first.
        options.sort_by_cached_key(|Choice { candidate: it, .. }| {
            let usual = versions.get(it.name).map(String::as_str);
            let usual = usual.or_else(|| Some(self.index.newest(it.name)?.version));
            (!earlier.contains(it.name), usual != Some(it.version))
        });
        Ok(options)
    }

    fn describe(&self, goal: &Goal, mut obstacles: Vec<String>) -> String {
        if obstacles.is_empty() {
            let all = goal.relation.0.iter();
            let all = all.flat_map(|wanted| self.index.named(&wanted.name));
            let all: BTreeSet<_> = all
                .map(|it| format!("{} {}", it.name, it.version))
                .collect();
            let all: Vec<String> = all.into_iter().collect();
            obstacles.push(if all.is_empty() {
                "no source has it".to_owned()
            } else {
                format!("the sources have {}", all.join(", "))
            });
        }
        obstacles.dedup();
        let (relation, why) = (spell(&goal.relation), obstacles.join(", and "));
        match goal.user {
            Some(user) => format!("{user} depends on {relation}, but {why}"),
            None => format!("{relation} is asked for, but {why}"),
        }
    }
}

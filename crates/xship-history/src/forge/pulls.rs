//! Pull requests, fetched in batches and cached.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::time::Duration;

use camino::Utf8Path;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xship_base::error::{Error, Result};
use xship_base::report::Event;

use super::Gh;
use super::cache::Cache;

/// Small enough to be answered within GitHub's ten seconds.
const BATCH: usize = 50;
/// People mend a note by editing the merged pull request.
const LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
const LABELS: &str = "nodes { name } pageInfo { hasNextPage endCursor }";
const MOST_LABEL_PAGES: usize = 20;

#[derive(Debug, Deserialize, Serialize)]
pub struct Pull {
    pub number: u64,
    pub title: String,
    pub body: String,
    pub branch: String,
    pub labels: Vec<String>,
    /// The merge, the squash, or the last of the rebased commits. `None` until it is merged.
    pub landed: Option<String>,
    pub commit_count: u64,
}

pub struct Pulls<'a> {
    gh: Gh<'a>,
    cache: Cache,
}

impl<'a> Pulls<'a> {
    pub fn new(gh: Gh<'a>, cache: &Utf8Path, refresh: bool) -> Self {
        let name = gh
            .repository
            .as_ref()
            .map_or("default".to_owned(), ToString::to_string);
        let lifetime = match (refresh, gh.session.offline) {
            (true, _) => Duration::ZERO,
            (_, true) => Duration::MAX,
            _ => LIFETIME,
        };
        let dir = cache.join(name);
        Self {
            gh,
            cache: Cache { dir, lifetime },
        }
    }

    /// Those of the numbers that are pull requests.
    pub fn get(&self, numbers: impl IntoIterator<Item = u64>) -> Result<BTreeMap<u64, Pull>> {
        let field = |number: &u64| {
            format!(
                "pullRequest(number: {number}) {{ title body headRefName mergeCommit {{ oid }} \
                 commits {{ totalCount }} labels(first: 100) {{ {LABELS} }} }}"
            )
        };
        // GraphQL's integers have 32 bits, and one too large would fail its whole batch.
        let numbers = numbers
            .into_iter()
            .filter(|&number| i32::try_from(number).is_ok());
        self.fetch("pull", numbers, field, |&number, pull| {
            let text = |field: &str| pull[field].as_str().unwrap_or_default().to_owned();
            Ok(Some(Pull {
                number,
                title: text("title"),
                body: text("body"),
                branch: text("headRefName"),
                labels: self.labels(number, pull["labels"].clone())?,
                landed: pull["mergeCommit"]["oid"].as_str().map(str::to_owned),
                commit_count: pull["commits"]["totalCount"].as_u64().unwrap_or(1),
            }))
        })
    }

    /// The merged pull request that brought each commit, where one did.
    pub fn numbers_of(
        &self,
        commits: impl IntoIterator<Item = String>,
    ) -> Result<BTreeMap<String, u64>> {
        let field = |id: &String| {
            format!(
                "object(oid: \"{id}\") {{ ... on Commit {{ \
                 associatedPullRequests(first: 10) {{ nodes {{ number merged }} }} }} }}"
            )
        };
        self.fetch("commit", commits, field, |_, commit| {
            let mut pulls = nodes(&commit["associatedPullRequests"]);
            Ok(pulls
                .find(|pull| pull["merged"] == true)
                .and_then(|pull| pull["number"].as_u64()))
        })
    }

    fn labels(&self, number: u64, mut page: Value) -> Result<Vec<String>> {
        let mut labels = Vec::new();
        for _ in 0..MOST_LABEL_PAGES {
            labels
                .extend(nodes(&page).filter_map(|label| Some(label["name"].as_str()?.to_owned())));
            if page["pageInfo"]["hasNextPage"] != true {
                break;
            }
            let cursor = &page["pageInfo"]["endCursor"];
            let more = self.gh.query(&format!(
                "pullRequest(number: {number}) {{ \
                 labels(first: 100, after: {cursor}) {{ {LABELS} }} }}"
            ))?;
            page = more["pullRequest"]["labels"].clone();
        }
        Ok(labels)
    }

    fn fetch<K: Ord + Display, T: Serialize + DeserializeOwned>(
        &self,
        kind: &str,
        keys: impl IntoIterator<Item = K>,
        field: impl Fn(&K) -> String,
        read: impl Fn(&K, &Value) -> Result<Option<T>>,
    ) -> Result<BTreeMap<K, T>> {
        let alias = |key: &K| format!("{kind}_{key}");
        let (mut found, mut wanted) = (BTreeMap::new(), Vec::new());
        for key in keys.into_iter().collect::<BTreeSet<_>>() {
            match self.cache.get::<Option<T>>(&alias(&key)) {
                Some(answer) => found.extend(answer.map(|answer| (key, answer))),
                None => wanted.push(key),
            }
        }
        let reporter = self.gh.session.reporter;
        let total = wanted.len() as u64;
        if self.gh.session.offline && total > 0 {
            let message = format!("the cache lacks GitHub's answers for {total} of the changes");
            return Err(Error::new(message).help("run without --offline, or without --github"));
        }
        let task = || "GitHub".to_owned();
        while !wanted.is_empty() {
            reporter.report(Event::Progress {
                task: task(),
                done: total - wanted.len() as u64,
                total,
                item: format!("{kind}s"),
            });
            let batch = wanted.split_off(wanted.len().saturating_sub(BATCH));
            let fields = batch
                .iter()
                .map(|key| format!("{}: {} ", alias(key), field(key)));
            let answers = self.gh.query(&fields.collect::<String>())?;
            for key in batch {
                let answer = match &answers[alias(&key)] {
                    Value::Null => None,
                    value => read(&key, value)?,
                };
                self.cache.put(&alias(&key), &answer)?;
                found.extend(answer.map(|answer| (key, answer)));
            }
        }
        reporter.report(Event::Finished { task: task() });
        Ok(found)
    }
}

fn nodes(connection: &Value) -> impl Iterator<Item = &Value> {
    connection["nodes"].as_array().into_iter().flatten()
}

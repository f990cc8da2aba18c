//! One GraphQL query about the repository, tried again for as long as GitHub's limits ask.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::Value;
use xship_base::error::Result;

use super::{Gh, failure};

const ATTEMPTS: u32 = 5;
/// A longer wait is the user's to decide on.
const LONGEST_WAIT: u64 = 5 * 60;

impl Gh<'_> {
    /// The values of some fields of `Repository`. One that names nothing is null.
    pub(super) fn query(&self, fields: &str) -> Result<Value> {
        let query = format!(
            "query=query($owner: String!, $name: String!) {{ \
             repository(owner: $owner, name: $name) {{ {fields} }} }}"
        );
        let mut args = ["api", "graphql", "--include", "-f", &query]
            .map(str::to_owned)
            .to_vec();
        let mut add = |flag: &str, value: String| args.extend([flag.to_owned(), value]);
        match &self.repository {
            Some(repository) => {
                add("-f", format!("owner={}", repository.owner));
                add("-f", format!("name={}", repository.name));
                repository
                    .host
                    .iter()
                    .for_each(|host| add("--hostname", host.clone()));
            }
            None => {
                add("-F", "owner={owner}".to_owned());
                add("-F", "name={repo}".to_owned());
            }
        }
        let mut attempt = 0;
        loop {
            let output = self.output(&args, "")?;
            let mut reply = Reply::parse(&String::from_utf8_lossy(&output.stdout));
            // gh fails when any field is not found, though the others are there.
            if reply.body["data"]["repository"].is_object()
                && reply.errors().all(|it| it == "NOT_FOUND")
            {
                return Ok(reply.body["data"]["repository"].take());
            }
            let wait = reply.wait(attempt).ok_or_else(|| failure(&output))?;
            attempt += 1;
            if attempt == ATTEMPTS || wait > LONGEST_WAIT {
                return Err(failure(&output).help(format!(
                    "what was fetched is kept; run the command again in {} min",
                    wait.div_ceil(60).max(1)
                )));
            }
            self.session
                .reporter
                .status("Waiting", format!("{wait} s, as GitHub asks"));
            std::thread::sleep(Duration::from_secs(wait));
        }
    }
}

/// What `gh api --include` prints.
struct Reply {
    status: u16,
    headers: HashMap<String, String>,
    body: Value,
}

impl Reply {
    fn parse(text: &str) -> Self {
        let text = text.replace("\r\n", "\n");
        let (head, body) = text.split_once("\n\n").unwrap_or(("", &text));
        let headers = head.lines().filter_map(|line| line.split_once(':'));
        Self {
            status: head
                .split_whitespace()
                .nth(1)
                .and_then(|code| code.parse().ok())
                .unwrap_or(0),
            headers: headers
                .map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()))
                .collect(),
            body: serde_json::from_str(body).unwrap_or_default(),
        }
    }

    fn errors(&self) -> impl Iterator<Item = &str> {
        let errors = self.body["errors"].as_array().into_iter().flatten();
        errors.map(|error| error["type"].as_str().unwrap_or_default())
    }

    /// The seconds to wait before another attempt; `None` if one would be no use.
    fn wait(&self, attempt: u32) -> Option<u64> {
        let number = |name: &str| self.headers.get(name)?.parse::<u64>().ok();
        let message = self.body["message"].as_str().unwrap_or_default();
        if let Some(seconds) = number("retry-after") {
            Some(seconds)
        } else if let (Some(0), Some(reset)) =
            (number("x-ratelimit-remaining"), number("x-ratelimit-reset"))
        {
            let now = jiff::Timestamp::now().as_second().unsigned_abs();
            Some(reset.saturating_sub(now).saturating_add(1))
        } else if self.status == 429
            || message.contains("rate limit")
            || self.errors().any(|kind| kind.starts_with("RATE_LIMIT"))
        {
            Some(60 << attempt)
        } else {
            (self.status >= 500).then_some(1 << attempt)
        }
    }
}

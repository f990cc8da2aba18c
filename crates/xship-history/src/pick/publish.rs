//! Pushes a finished pick and opens its pull request. Nothing else in `history` sends anything.

use xship_base::error::{Error, Result};
use xship_changes::markdown;
use xship_changes::statement::Statement;

use super::job::Options;
use super::outcome::{Outcome, Status};
use super::target::Target;
use crate::forge::Repository;
use crate::repo::Repo;

/// GitHub's limit, in characters.
const LONGEST_TITLE: usize = 256;

/// Finds what would stop the push before any work is done.
pub fn prepare(repo: &Repo, options: Options) -> Result<()> {
    if !options.push {
        return Ok(());
    }
    if repo.session.offline {
        return Err(Error::new("--offline forbids --push and --pr").help("leave one of them out"));
    }
    if repo.address_of(repo.fork())?.is_none() {
        return Err(
            Error::new(format!("there is no remote `{}` to push to", repo.fork()))
                .help("add it with `git remote add`, or name another as `fork` under [git]"),
        );
    }
    if options.pr {
        repo.gh()?.require()?;
        head_prefix(repo)?;
    }
    Ok(())
}

/// Refuses a push that would also send commits from below the picks, which nobody named.
pub fn require_only_picks(repo: &Repo, targets: &[Target], options: Options) -> Result<()> {
    for target in targets.iter().filter(|_| options.push) {
        let tip = match target.status {
            Some(Status::AlreadyApplied) => continue,
            Some(_) => repo.checkout.commit(&target.reference())?,
            None => target.base.clone(),
        };
        let unpushed = repo.unpushed(&tip, &target.name)?;
        let Some(first) = unpushed.first() else {
            continue;
        };
        let message = repo
            .checkout
            .git(["log", "-1", "--format=%B", first, "--"])
            .read()?;
        let is_pick = target
            .steps
            .iter()
            .any(|step| message.contains(&*step.commit));
        if is_pick && target.status.is_some() {
            continue;
        }
        let (remote, name) = (repo.remote(), &target.name);
        let help = if repo.checkout.contains(&target.base, first)? {
            format!("push them first, with `git push {remote} {name}`, or move them off {name}")
        } else {
            format!("pick anew, after `git branch -D '{}'`", target.branch)
        };
        return Err(Error::new(format!(
            "the push would also send commits that {remote}/{name} lacks, such as {}: {}",
            first.short(),
            message.lines().next().unwrap_or_default()
        ))
        .help(help));
    }
    Ok(())
}

pub fn publish(
    repo: &Repo,
    target: &Target,
    options: Options,
    outcome: &mut Outcome,
) -> Result<()> {
    if !options.push || outcome.status != Status::Picked {
        return Ok(());
    }
    let (fork, branch, reporter) = (repo.fork(), &target.branch, repo.session.reporter);
    reporter.status("Pushing", format!("{branch} to {fork}"));
    // The push is never forced. Hooks run, since git-lfs uploads in one.
    let refspec = format!("{0}:{0}", target.reference());
    let push = [
        "push",
        "-q",
        "--no-follow-tags",
        "--recurse-submodules=no",
        "--",
        fork,
        &refspec,
    ];
    let again = "the branch is kept: run the same cherry-pick again to retry";
    repo.checkout.git_with_hooks(push).run().map_err(|error| {
        if error.to_string().contains("[rejected]") {
            Error::new(format!("{fork} already has a different {branch}")).help(
                "xship never overwrites a branch; if that one is yours, delete it there \
                       and run this again",
            )
        } else {
            error.help(again)
        }
    })?;
    outcome.pushed = true;
    if options.pr {
        let (title, body) = describe(repo, target)?;
        let head = head_prefix(repo)? + branch;
        let opened = repo.gh()?.open_pull(&target.name, &head, &title, &body);
        outcome.pull_request = Some(opened.map_err(|error| error.help(again))?);
    }
    Ok(())
}

/// `OWNER:` where the branch is in a fork.
fn head_prefix(repo: &Repo) -> Result<String> {
    if repo.fork() == repo.remote() {
        return Ok(String::new());
    }
    let address = repo.address_of(repo.fork())?.unwrap_or_default();
    let fork = Repository::from_address(&address).ok_or_else(|| {
        Error::new(format!("cannot tell who owns the remote `{}`", repo.fork()))
            .help("give it an address that ends in OWNER/NAME")
    })?;
    Ok(format!("{}:", fork.owner))
}

/// Refuses to reuse an earlier run's branch if it lacks the sign-off that is now asked for.
pub fn require_signoff(repo: &Repo, targets: &[Target], options: Options) -> Result<()> {
    let reused = targets
        .iter()
        .filter(|it| options.signoff && it.status == Some(Status::Picked));
    for target in reused {
        let message = repo
            .checkout
            .git(["log", "-1", "--format=%B", &target.reference(), "--"]);
        if !message.read()?.contains(&repo.signoff()?) {
            let error = Error::new(format!(
                "{} was picked without your sign-off",
                target.branch
            ));
            return Err(error.help(format!(
                "pick anew, after `git branch -D '{}'`",
                target.branch
            )));
        }
    }
    Ok(())
}

/// Finds a mistake in the templates before anything is pushed.
pub fn check_templates(repo: &Repo) -> Result<()> {
    fill_templates(repo, [""; 5]).map(drop)
}

fn fill_templates(repo: &Repo, values: [&str; 5]) -> Result<[Option<String>; 2]> {
    let names = ["branch", "changes", "title", "list", "notes"];
    let values: Vec<_> = names.into_iter().zip(values).collect();
    let git = &repo.config.git;
    Ok([
        repo.render(&git.pr_title, &values[..3])?,
        repo.render(&git.pr_body, &values)?,
    ])
}

/// The title and the body of the pull request.
fn describe(repo: &Repo, target: &Target) -> Result<(String, String)> {
    let mut labels: Vec<_> = target
        .steps
        .iter()
        .map(|step| step.label.as_str())
        .collect();
    labels.dedup();
    let labels = labels.join(" ");
    let titles: Vec<_> = target
        .steps
        .iter()
        .map(|step| step.title.as_str())
        .collect();
    let mut list = String::new();
    let mut statement = Statement::default();
    for step in &target.steps {
        list += &markdown::bullet(&format!("{} ({})", step.title, step.label));
        statement.absorb(&step.statement);
    }
    // One change's NONE must not speak for another that gave no answer.
    statement.declined &= target.steps.iter().all(|step| step.statement.answered());
    let (list, notes, titles) = (list.trim_end(), statement.to_text(), titles.join("; "));
    let [title, _] = fill_templates(repo, [&target.name, &labels, &titles, "", ""])?;
    let [branch, escaped] = [&target.name, &titles].map(|text| markdown::escape(text));
    let [_, body] = fill_templates(repo, [&branch, &labels, &escaped, list, &notes])?;
    let title = title.unwrap_or_else(|| match target.steps.len() {
        1 => format!("Automated cherry pick of {labels}: {titles}"),
        _ => format!("Automated cherry pick of {labels}"),
    });
    let body = body
        .unwrap_or_else(|| format!("Cherry pick of {labels} on {branch}.\n\n{list}\n\n{notes}"));
    Ok((
        title
            .replace('\n', " ")
            .chars()
            .take(LONGEST_TITLE)
            .collect(),
        body + "\n",
    ))
}

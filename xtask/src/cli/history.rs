//! The history commands.

use std::process::ExitCode;

use camino::Utf8PathBuf;
use clap::{ArgGroup, Args, Subcommand};
use xship_base::error::Result;
use xship_history::pick::{self, Search, Status};
use xship_history::series::Series;
use xship_history::{Lookup, branch, bump, notes};
use xship_project::project::Session;

use super::console::{Console, table};

#[derive(Subcommand)]
pub enum Command {
    /// Gather release notes from the git history
    Notes(Notes),
    /// Apply changes that have landed to a release branch, on a new branch of their own
    CherryPick(CherryPick),
    /// Show each fix against each supported release branch
    Backports(Backports),
    /// Set the version, add to the changelog, commit and tag
    Bump(Bump),
    /// Cut a release branch, and move this branch on to the next series
    Branch(Branch),
}

#[derive(Args)]
pub struct Forge {
    /// Ask GitHub, through gh, for the numbers, bodies and labels that commits lack
    #[arg(long)]
    github: bool,
    /// Ask again for what is cached
    #[arg(long, requires = "github")]
    refresh: bool,
}

#[derive(Args)]
pub struct Notes {
    /// Either end may be left out [default: from the previous final release to HEAD]
    #[arg(value_name = "FROM..TO")]
    range: Option<String>,
    /// Keep only the changes that touch this package's crates or their workspace dependencies
    #[arg(short, long = "package", value_name = "PACKAGE", value_delimiter = ',')]
    packages: Vec<String>,
    /// Check that one pull request's body gives a note or NONE; `-` is the standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = ["range", "packages", "github"])]
    check: Option<Utf8PathBuf>,
    #[command(flatten)]
    forge: Forge,
}

#[derive(Args)]
#[command(group(
    ArgGroup::new("paused").conflicts_with_all(["branch", "dry_run", "candidates", "github"])
))]
pub struct CherryPick {
    /// The target branch, or several with commas between
    #[arg(required_unless_present = "paused")]
    branch: Option<String>,
    /// A pull request's number, or a commit
    #[arg(value_name = "CHANGE", required_unless_present_any = ["paused", "candidates"])]
    changes: Vec<String>,
    /// Go on, once the conflicts are resolved
    #[arg(long = "continue", group = "paused")]
    resume: bool,
    /// Drop the paused cherry-pick, with its worktree and branch
    #[arg(long, group = "paused", conflicts_with_all = ["push", "pr", "no_regenerate", "signoff"])]
    abort: bool,
    /// List the fixes on the main branch that BRANCH lacks
    #[arg(long, conflicts_with_all = [
        "changes", "dry_run", "push", "pr", "no_regenerate", "signoff",
    ])]
    candidates: bool,
    /// Say whether it would apply, and keep nothing
    #[arg(long)]
    dry_run: bool,
    /// Push the new branch
    #[arg(long)]
    push: bool,
    /// Push the new branch, and open a pull request for it
    #[arg(long)]
    pr: bool,
    /// Add a Signed-off-by line to each commit
    #[arg(short, long)]
    signoff: bool,
    /// Treat generated files like any others, and leave the config unchecked
    #[arg(long)]
    no_regenerate: bool,
    #[command(flatten)]
    forge: Forge,
}

#[derive(Args)]
pub struct Backports {
    /// The release branches [default: `git.supported`, else the newest three]
    #[arg(value_name = "BRANCH", value_delimiter = ',')]
    branches: Vec<String>,
    /// Print the table as Markdown
    #[arg(long)]
    markdown: bool,
    #[command(flatten)]
    forge: Forge,
}

#[derive(Args)]
pub struct Bump {
    /// major, minor, patch, rc, final, or a version
    #[arg(value_name = "LEVEL|VERSION")]
    level: bump::Level,
    /// Add a Signed-off-by line to the commit
    #[arg(short, long)]
    signoff: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    forge: Forge,
}

#[derive(Args)]
pub struct Branch {
    /// The series that the branch will release; X alone if branches are for a major version
    #[arg(value_name = "X.Y")]
    series: Series,
    /// Cut at this commit or tag [default: HEAD]
    #[arg(long, value_name = "COMMIT")]
    from: Option<String>,
    /// Add a Signed-off-by line to each commit
    #[arg(short, long)]
    signoff: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Command {
    pub fn run(self, session: &Session, console: &Console) -> Result<ExitCode> {
        match self {
            Self::Notes(command) => command.run(session, console)?,
            Self::CherryPick(command) => return command.run(session, console),
            Self::Backports(command) => command.run(session, console)?,
            Self::Bump(command) => command.run(session, console)?,
            Self::Branch(command) => command.run(session, console)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Forge {
    pub fn lookup(&self) -> Lookup {
        match (self.github, self.refresh) {
            (false, _) => Lookup::Never,
            (true, false) => Lookup::Cached,
            (true, true) => Lookup::Fresh,
        }
    }
}

impl Notes {
    fn run(self, session: &Session, console: &Console) -> Result<()> {
        if let Some(path) = &self.check {
            let checked = notes::check(session, path)?;
            console.result(&checked, || {
                if checked.notes.is_empty() {
                    "NONE".to_owned()
                } else {
                    checked.notes.join("\n\n")
                }
            });
            return Ok(());
        }
        let request = notes::NotesRequest {
            range: self.range,
            packages: self.packages,
            lookup: self.forge.lookup(),
        };
        let notes = notes::run(session, &request)?;
        console.result(&notes, || notes.markdown());
        Ok(())
    }
}

impl CherryPick {
    fn run(self, session: &Session, console: &Console) -> Result<ExitCode> {
        let targets = self.branch.iter().flat_map(|names| names.split(','));
        let request = pick::PickRequest {
            targets: targets.map(str::to_owned).collect(),
            changes: self.changes,
            lookup: self.forge.lookup(),
            dry_run: self.dry_run,
            options: pick::Options {
                push: self.push || self.pr,
                pr: self.pr,
                no_regenerate: self.no_regenerate,
                signoff: self.signoff,
            },
        };
        if self.abort {
            let done = pick::abort(session)?;
            let dropped = done
                .aborted
                .iter()
                .map(|branch| format!("Dropped {branch}\n"));
            let kept = done.kept.iter().map(|branch| format!("Kept {branch}\n"));
            console.result(&done, || dropped.chain(kept).collect());
        } else if self.candidates {
            let found = pick::candidates(session, &request.targets, request.lookup)?;
            let rows = found.candidates.iter().map(|it| {
                let kinds = it
                    .kinds
                    .iter()
                    .map(String::as_str)
                    .collect::<Vec<_>>()
                    .join(",");
                vec![
                    notes::label(it.pr, &it.commit),
                    it.target.clone(),
                    kinds,
                    it.title.clone(),
                ]
            });
            if found.candidates.is_empty() {
                session
                    .reporter
                    .status("Found", "no fix that is lacking".to_owned());
            }
            console.result(&found, || table(&rows.collect::<Vec<_>>(), &[]));
        } else {
            let report = if self.resume {
                pick::resume(session, request.options)?
            } else {
                pick::start(session, &request)?
            };
            let told = report
                .targets
                .iter()
                .map(|outcome| describe(outcome, report.dry_run));
            console.result(&report, || told.collect());
            if report.primary.status == Status::Conflict {
                return Ok(ExitCode::FAILURE);
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn describe(outcome: &pick::Outcome, dry_run: bool) -> String {
    let branch = outcome.branch.as_deref().unwrap_or_default();
    let mut text = format!("{}: ", outcome.target);
    text += &match (outcome.status, dry_run) {
        (Status::AlreadyApplied, _) => "already applied\n".to_owned(),
        (Status::Picked, true) => "would apply\n".to_owned(),
        (Status::Picked, false) if outcome.pushed => format!("picked and pushed as {branch}\n"),
        (Status::Picked, false) => format!(
            "picked as {branch}\n  to send it, pick the same changes again with --push or --pr\n"
        ),
        (Status::Conflict, true) => "would conflict in\n".to_owned(),
        (Status::Conflict, false) => "conflicts in\n".to_owned(),
    };
    text.extend(outcome.conflicts.iter().map(|path| format!("  {path}\n")));
    text.extend(
        outcome
            .pull_request
            .iter()
            .map(|address| format!("  {address}\n")),
    );
    if !outcome.resolved.is_empty() {
        let paths: Vec<_> = outcome.resolved.iter().map(|path| path.as_str()).collect();
        text += &format!("Merged by xship: {}\n", paths.join(", "));
    }
    if let Some(worktree) = &outcome.worktree {
        text += &format!(
            "Resolve them in {worktree}\nThen, from here, run `xship cherry-pick --continue`, \
             or `--abort` to drop it.\n"
        );
    }
    text + &describe_needs(outcome)
}

/// What the search for earlier changes came to.
fn describe_needs(outcome: &pick::Outcome) -> String {
    match outcome.search {
        None => String::new(),
        Some(Search::NothingHelps) => "No earlier change makes it apply.\n".to_owned(),
        Some(Search::GaveUp) => {
            "The search for earlier changes that make it apply gave up.\n".to_owned()
        }
        Some(Search::Found) => {
            let needs = outcome.needs.iter().zip(&outcome.need_titles);
            let needs: String = needs
                .map(|(id, title)| format!("  {} {title}\n", id.short()))
                .collect();
            let abort = outcome
                .worktree
                .as_ref()
                .map_or("", |_| "  xship cherry-pick --abort\n");
            let command = outcome.command.as_deref().unwrap_or_default();
            format!(
                "It applies after these earlier changes:\n{needs}\
                 To pick them too:\n{abort}  {command}\n"
            )
        }
    }
}

impl Backports {
    fn run(self, session: &Session, console: &Console) -> Result<()> {
        let found = pick::backports(session, &self.branches, self.forge.lookup())?;
        console.result(&found, || {
            if self.markdown {
                found.markdown()
            } else {
                table(&found.rows(), &[])
            }
        });
        Ok(())
    }
}

impl Bump {
    fn run(self, session: &Session, console: &Console) -> Result<()> {
        let request = bump::BumpRequest {
            level: self.level,
            signoff: self.signoff,
            lookup: self.forge.lookup(),
            dry_run: self.dry_run,
        };
        let done = bump::run(session, &request)?;
        console.result(&done, || {
            let verb = if done.dry_run { "Would bump" } else { "Bumped" };
            let mut text = format!(
                "{verb} {} to {}, with the tag {}\n",
                done.previous, done.version, done.tag
            );
            text.extend(done.files.iter().map(|path| format!("  {path}\n")));
            text + &if done.dry_run {
                format!("\n{}", done.changelog.as_deref().unwrap_or_default())
            } else {
                push_advice(&done.remote, done.unpushed, [&done.branch, &done.tag])
            }
        });
        Ok(())
    }
}

impl Branch {
    fn run(self, session: &Session, console: &Console) -> Result<()> {
        let request = branch::BranchRequest {
            series: self.series,
            from: self.from,
            signoff: self.signoff,
            dry_run: self.dry_run,
        };
        let cut = branch::run(session, &request)?;
        console.result(&cut, || {
            let verb = if cut.dry_run { "Would cut" } else { "Cut" };
            let mut text = format!("{verb} {} at {}\n", cut.release.branch, cut.from.short());
            let sides = || [&cut.release].into_iter().chain(&cut.main);
            for side in sides() {
                let tag = side.tag.iter().map(|tag| format!(", with the tag {tag}"));
                text += &format!(
                    "  {}: {}{}\n",
                    side.branch,
                    side.version,
                    tag.collect::<String>()
                );
            }
            if !cut.dry_run {
                let names = sides().flat_map(|side| [&side.branch].into_iter().chain(&side.tag));
                text += &push_advice(&cut.remote, cut.unpushed, names);
            }
            text
        });
        Ok(())
    }
}

fn push_advice<'a>(
    remote: &str,
    unpushed: usize,
    names: impl IntoIterator<Item = &'a String>,
) -> String {
    let names: Vec<_> = names.into_iter().map(String::as_str).collect();
    let words = shlex::try_join([remote].into_iter().chain(names)).unwrap_or_default();
    let also = match unpushed {
        0 => String::new(),
        1 => format!("1 earlier commit is not on {remote} yet, and would be sent too.\n"),
        _ => {
            format!("{unpushed} earlier commits are not on {remote} yet, and would be sent too.\n")
        }
    };
    format!("{also}To publish: git push --atomic {words}\n")
}

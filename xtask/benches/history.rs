//! Times `notes`, `cherry-pick` and its search for prerequisites on long histories made by a bot.
//!
//! Run it with `cargo bench --bench history`.

#[allow(dead_code)]
#[path = "../tests/it/support/mod.rs"]
mod support;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::time::Instant;

use support::{Folder, Run};

fn main() {
    println!(" merges  git log s  notes s  notes -p s  candidates s  pick s  needs s");
    for merges in [10_000, 100_000] {
        let repo = history(merges);
        let json = repo.xship("notes --json").json();
        assert_eq!(json["notes"].as_array().unwrap().len(), merges / 2);
        // The last merge changes a line that only the second has changed before.
        let conflicting = format!("cherry-pick --dry-run --json release-1.2 {merges}");
        let run = |args: &str| drop(repo.xship(args).ok());
        let [log, notes, of_package, candidates, pick, needs] = medians([
            &|| drop(repo.run("git log --format=%H%P%B v1.2.3..main").ok()),
            &|| run("notes"),
            &|| run("notes -p demo"),
            &|| run("cherry-pick --candidates release-1.2"),
            &|| run("cherry-pick --dry-run release-1.2 1"),
            &|| {
                let said = repo.xship(&conflicting).exits(1).stdout;
                assert!(said.contains(&format!("release-1.2 2 {merges}")), "{said}");
            },
        ]);
        println!(
            "{merges:>7}  {log:>9.2}  {notes:>7.2}  {of_package:>10.2}  \
             {candidates:>12.2}  {pick:>6.2}  {needs:>7.2}"
        );
    }
}

/// The jobs take three turns.
fn medians<const N: usize>(jobs: [&dyn Fn(); N]) -> [f64; N] {
    let time = |job: &dyn Fn()| {
        let start = Instant::now();
        job();
        start.elapsed().as_secs_f64()
    };
    let turns = [(); 3].map(|()| jobs.map(time));
    std::array::from_fn(|index| {
        let mut seconds = turns.map(|turn| turn[index]);
        seconds.sort_by(f64::total_cmp);
        seconds[1]
    })
}

/// Each merge brings one commit, and every second one has a note. Every tenth changes busy.txt.
fn history(merges: usize) -> Folder {
    let repo = Folder::workspace();
    let mut lines: Vec<_> = (0..500).map(|line| format!("line {line}\n")).collect();
    let start = repo.write("busy.txt", lines.concat()).commit("Start");
    repo.run("git tag v1.2.3").ok();
    repo.run("git branch release-1.2").ok();
    let path = repo.join(".git/stream");
    let mut stream = BufWriter::new(File::create(&path).unwrap());
    let mut tip = start;
    for number in 1..=merges {
        let folder = ["crates/demo/data", "docs"][number % 2];
        let mut file = format!(
            "M 644 inline {folder}/{}\ndata <<END\n{number}\nEND",
            number % 100
        );
        let rare = [2, merges].contains(&number).then_some(0);
        if rare.is_some() {
            file.clear();
        }
        if let Some(line) = rare.or((number % 10 == 0).then_some(10 + number / 10 % 490)) {
            lines[line] = format!("line {line} of {number}\n");
            file = format!(
                "M 644 inline busy.txt\ndata <<END\n{}END\n{file}",
                lines.concat()
            );
        }
        let mut commit = |mark: usize, message: &str, merge: &str| {
            writeln!(
                stream,
                "commit refs/heads/main\nmark :{mark}\ncommitter Bot <bot@example.org> {} +0000\n\
                 data {}\n{message}\nfrom {tip}\n{merge}{file}",
                2_000_000_000 + mark,
                message.len(),
            )
            .unwrap();
        };
        commit(2 * number - 1, &format!("Work on part {number}"), "");
        commit(
            2 * number,
            &message(number),
            &format!("merge :{}\n", 2 * number - 1),
        );
        tip = format!(":{}", 2 * number);
    }
    stream.flush().unwrap();
    let mut import = repo.command("git");
    import
        .args(["fast-import", "--quiet"])
        .stdin(File::open(&path).unwrap());
    import.outcome().ok();
    repo
}

fn message(number: usize) -> String {
    let note = match number % 2 {
        0 => format!("Part {number} no longer loses its `--state` when the agent restarts."),
        _ => "NONE".to_owned(),
    };
    let kind = ["bug", "feature", "cleanup"][number % 3];
    format!(
        "Merge pull request #{number} from dev/topic-{number}\n\n\
         Automatic merge from submit-queue (batch tested with PRs {number}, {})\n\n\
         Mend part {number}\n\n\
         <!-- Thank you for the pull request. Before you send it:\r\n\
         1. Read the guide for contributors.\r\n2. Say which issue it closes.\r\n\
         3. Add a note, like this:\r\n```release-note\r\nAn example\r\n```\r\n-->\r\n\r\n\
         **What this does, and why**:\r\n\r\n\
         The agent wrote its state before the folder existed, so the first start lost it. \
         This creates\r\n\
         the folder first, and adds a test that starts from an empty root.\r\n\r\n\
         Fixes #{}\r\n\r\n/kind {kind}\r\n/sig node\r\n\r\n\
         **Release note**:\r\n<!-- Write NONE if users will notice nothing. -->\r\n\
         ```release-note\r\n{note}\r\n```\r\n",
        number + 1,
        number + 500_000,
    )
}

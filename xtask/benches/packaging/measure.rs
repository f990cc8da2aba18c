//! Times commands that take turns, so that a slow minute of the machine falls on all alike.

use std::time::Instant;

use crate::support::{Folder, Run};

pub struct Entrant {
    name: String,
    /// Shell code that runs before each turn, and is not timed.
    prepare: String,
    command: String,
}

impl Entrant {
    pub fn new(name: &str, prepare: &str, command: &str) -> Self {
        Self {
            name: name.to_owned(),
            prepare: prepare.to_owned(),
            command: command.to_owned(),
        }
    }

    fn run(&self, folder: &Folder) -> Figures {
        let mut shell = folder.command("sh");
        shell
            .args(["-c", &format!("{}; sync", self.prepare)])
            .outcome()
            .ok();
        // A new file in the workspace would count as a change.
        let notes = Folder::new();
        let timed = format!(
            "/usr/bin/time -f '%U %S %M' -o {}/used {}",
            notes.path, self.command
        );
        let start = Instant::now();
        folder.run(&timed).ok();
        let seconds = start.elapsed().as_secs_f64();
        let used: Vec<f64> = notes
            .read("used")
            .split_whitespace()
            .flat_map(str::parse)
            .collect();
        let files = folder
            .join("dist")
            .read_dir_utf8()
            .into_iter()
            .flatten()
            .flatten();
        let packages = files.filter(|file| matches!(file.path().extension(), Some("deb" | "rpm")));
        Figures {
            seconds,
            processor: used[0] + used[1],
            kibibytes: used[2],
            bytes: packages
                .map(|file| file.metadata().unwrap().len() as f64)
                .sum(),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Figures {
    pub seconds: f64,
    processor: f64,
    /// The peak memory of the largest process.
    pub kibibytes: f64,
    /// Of the debs and rpms in dist/.
    bytes: f64,
}

impl std::ops::Add for Figures {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            seconds: self.seconds + other.seconds,
            processor: self.processor + other.processor,
            kibibytes: self.kibibytes.max(other.kibibytes),
            bytes: self.bytes + other.bytes,
        }
    }
}

impl Figures {
    pub fn compare(self, name: &str, other: Self) {
        println!(
            "  => {name} takes {:.2} times as long ({:+.2} s); ours is {:+.1}% in size",
            other.seconds / self.seconds,
            other.seconds - self.seconds,
            (self.bytes / other.bytes - 1.0) * 100.0
        );
    }
}

/// Each entrant's median run.
pub fn race<const N: usize>(folder: &Folder, turns: usize, entrants: [Entrant; N]) -> [Figures; N] {
    let rounds: Vec<_> = (0..turns)
        .map(|_| entrants.each_ref().map(|it| it.run(folder)))
        .collect();
    std::array::from_fn(|index| {
        let mut runs: Vec<Figures> = rounds.iter().map(|round| round[index]).collect();
        let times: Vec<_> = runs
            .iter()
            .map(|run| format!("{:.2}", run.seconds))
            .collect();
        runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        let median = runs[turns / 2];
        println!(
            "  {:<36} {:>7.2} s {:>7.2} s CPU {:>5.0} MiB {:>8.2} MB  of {}",
            entrants[index].name,
            median.seconds,
            median.processor,
            median.kibibytes / 1024.0,
            median.bytes / 1e6,
            times.join(" ")
        );
        median
    })
}

//! One rehearsal: a group of packages through its whole life, in one root.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use camino::Utf8PathBuf;
use serde::Serialize;
use xship_base::error::{Error, Result};
use xship_base::glob::Glob;
use xship_package::installer::Installer;
use xship_package::model::Arch;

use super::edits::Edits;
use super::groups::Group;
use super::leftovers;
use super::package::{Candidate, words};
use super::roots::{self, Root, Roots};
use super::sandbox::{Network, Said, Sandbox};
use super::services::Units;

/// Where the root holds the packages' files.
const PACKAGES: &str = "/var/tmp/rehearsal";
/// The one architecture that can be booted.
pub const BOOTABLE: Arch = Arch::Amd64;
const TO_BOOT: [&str; 3] = ["linux-image-cloud-amd64", "systemd-sysv", "udev"];

pub struct Settings {
    /// Further Debian packages for every root.
    pub install: Vec<String>,
    pub assume: Vec<String>,
    pub leftovers: Vec<Glob>,
    /// Each package's commands, by its name in the format.
    pub smoke: BTreeMap<String, Vec<Vec<String>>>,
    pub timeout: Duration,
}

pub struct Rehearsal<'a> {
    pub suite: &'a str,
    pub arch: Arch,
    /// If there are none, the new packages are installed afresh and then over themselves.
    pub old: Group<'a>,
    pub new: Group<'a>,
    /// What the packages need from Debian, in the words of a Depends field.
    pub needs: BTreeSet<String>,
    pub boot: bool,
    /// A new folder to copy the root to at the end.
    pub keep: Option<Utf8PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(into = "&str")]
pub enum Step {
    Dependencies,
    Install,
    Edit,
    Upgrade,
    Reinstall,
    Conffiles,
    Libraries,
    Services,
    Smoke,
    Remove,
    Purge,
    Leftovers,
}

impl From<Step> for &'static str {
    fn from(step: Step) -> Self {
        match step {
            Step::Dependencies => "dependencies",
            Step::Install => "install",
            Step::Edit => "edit",
            Step::Upgrade => "upgrade",
            Step::Reinstall => "reinstall",
            Step::Conffiles => "conffiles",
            Step::Libraries => "libraries",
            Step::Services => "services",
            Step::Smoke => "smoke",
            Step::Remove => "remove",
            Step::Purge => "purge",
            Step::Leftovers => "leftovers",
        }
    }
}

#[derive(Serialize)]
pub struct Done {
    pub step: Step,
    pub ok: bool,
    pub output: String,
}

#[derive(Default)]
pub struct Outcome {
    pub steps: Vec<Done>,
    pub leftovers: Vec<String>,
    /// Whether the root was made, and so was kept or booted if that was asked for.
    pub began: bool,
}

impl Rehearsal<'_> {
    /// A step that fails is part of the outcome. An error means that there is no verdict.
    pub fn run(&self, roots: &Roots, settings: &Settings) -> Result<Outcome> {
        let archive = match roots.get(self.suite, self.arch, &self.wanted(settings))? {
            Root::Archive(archive) => archive,
            Root::Unavailable(output) => {
                let (step, ok) = (Step::Dependencies, false);
                return Ok(Outcome {
                    steps: vec![Done { step, ok, output }],
                    ..Outcome::default()
                });
            }
        };
        let mut sandbox = Sandbox::start(&roots.cache, self.arch)?;
        roots::unpack(&mut sandbox, &archive)?;
        let copy = r#"while [ $# -gt 0 ]; do install -D -m 644 "$1" "root$2"; shift 2; done"#;
        let sides = [("old", &self.old), ("new", &self.new)];
        let pairs = sides.into_iter().flat_map(|(side, group)| {
            let sources = group.iter().map(|it| it.path.to_string());
            sources.zip(places(side, group)).flat_map(<[_; 2]>::from)
        });
        sandbox.outside(copy, pairs)?.require("copy the packages")?;
        if self.boot {
            sandbox.boot()?;
        } else {
            sandbox.enter(Network::Loopback)?;
        }
        let mut running = Running {
            rehearsal: self,
            roots,
            settings,
            sandbox,
            units: Units::default(),
            outcome: Outcome::default(),
        };
        running.all_steps()?;
        if let Some(folder) = &self.keep {
            running.sandbox.leave()?;
            let kept = running
                .sandbox
                .outside(include_str!("shell/keep.sh"), [folder])?;
            kept.require(&format!("keep the root in {folder}"))?;
        }
        Ok(running.outcome)
    }

    pub fn has_units(&self) -> bool {
        self.both().iter().any(|it| !it.units.is_empty())
    }

    fn both(&self) -> Group<'_> {
        [&self.old[..], &self.new].concat()
    }

    fn installer(&self) -> &'static Installer {
        self.new[0].manager.installer()
    }

    fn wanted(&self, settings: &Settings) -> BTreeSet<String> {
        let is_assumed = |it: &str| words(it).any(|name| settings.assume.iter().any(|a| a == name));
        let needs = self.needs.iter().filter(|it| !is_assumed(it));
        let mut wanted: BTreeSet<_> = needs.chain(&settings.install).cloned().collect();
        let mut add = |names: &[&str]| wanted.extend(names.iter().map(|it| it.to_string()));
        add(self.installer().tools);
        if self.boot {
            add(&TO_BOOT);
        } else if self.has_units() {
            add(&["systemd"]);
        }
        wanted
    }
}

fn places(side: &str, group: &[&Candidate]) -> Vec<String> {
    let numbered = group.iter().enumerate();
    let place = |(number, it): (_, &&Candidate)| {
        format!("{PACKAGES}/{side}-{number}.{}", it.manager.format())
    };
    numbered.map(place).collect()
}

struct Running<'a> {
    rehearsal: &'a Rehearsal<'a>,
    roots: &'a Roots<'a>,
    settings: &'a Settings,
    sandbox: Sandbox,
    /// How the units were when last asked.
    units: Units,
    outcome: Outcome,
}

impl Running<'_> {
    /// Stops at a step that the package manager fails, since all later ones build on it.
    fn all_steps(&mut self) -> Result<()> {
        let Rehearsal { old, new, .. } = self.rehearsal;
        let (installer, limit) = (self.rehearsal.installer(), self.settings.timeout);
        self.outcome.began = true;
        let assumed = self.run(include_str!("shell/assume.sh"), &self.settings.assume)?;
        assumed.require("install what `rehearse.assume` names")?;
        let prepared = self.run(installer.prepare, &[])?;
        prepared.require("prepare the root")?;
        leftovers::note_start(&mut self.sandbox, limit)?;

        let (side, first, again) = match old[..] {
            [] => ("new", new, Step::Reinstall),
            _ => ("old", old, Step::Upgrade),
        };
        if !self.manage(Step::Install, installer.install, &places(side, first))? {
            return Ok(());
        }
        let checks = self.outcome.steps.len();
        self.check_installed(first)?;
        if again == Step::Upgrade {
            self.excuse_since(checks);
        }
        let edits = Edits::make(&mut self.sandbox, first, limit)?;
        self.record(Step::Edit, true, edits.edited.join("\n"));

        if !self.manage(again, installer.install, &places("new", new))? {
            return Ok(());
        }
        let lost = edits.lost(&mut self.sandbox, new, limit)?;
        self.record(Step::Conffiles, lost.is_empty(), lost.join("\n"));
        self.check_installed(new)?;

        let both = self.rehearsal.both();
        let names: BTreeSet<_> = both.iter().map(|it| it.name().to_owned()).collect();
        let names: Vec<_> = names.into_iter().collect();
        if !self.manage(Step::Remove, installer.remove, &names)? {
            return Ok(());
        }
        self.check_services(&[])?;
        if let Some(purge) = installer.purge
            && !self.manage(Step::Purge, purge, &names)?
        {
            return Ok(());
        }
        let (mut kept, accepted) = (edits.set_aside(new), &self.settings.leftovers);
        kept.extend(
            both.iter()
                .flat_map(|it| it.borrowed_folders())
                .map(String::from),
        );
        let left = leftovers::find(&mut self.sandbox, &kept, accepted, limit)?;
        self.record(Step::Leftovers, left.is_empty(), left.join("\n"));
        self.outcome.leftovers = left;
        Ok(())
    }

    fn run(&mut self, script: &str, args: &[String]) -> Result<Said> {
        self.sandbox.inside(script, args, self.settings.timeout)
    }

    fn record(&mut self, step: Step, ok: bool, output: String) {
        self.outcome.steps.push(Done { step, ok, output });
    }

    fn manage(&mut self, step: Step, script: &str, args: &[String]) -> Result<bool> {
        let said = self.run(script, args)?;
        let ok = said.is_ok();
        self.record(step, ok, said.output);
        Ok(ok)
    }

    /// The old release cannot be mended any more, and today's smoke test may ask too much of it.
    fn excuse_since(&mut self, start: usize) {
        let checks = self.outcome.steps.split_off(start);
        let (passed, failed): (Vec<_>, Vec<_>) = checks.into_iter().partition(|it| it.ok);
        self.outcome.steps.extend(passed);
        for Done { step, output, .. } in failed {
            let step: &str = step.into();
            let message = format!("the old release fails the step `{step}`:\n{output}");
            let warning = Error::new(message).help("only the new release has to pass it");
            self.roots.session.reporter.warn(warning);
        }
    }

    fn check_installed(&mut self, packages: &[&Candidate]) -> Result<()> {
        let programs: Vec<_> = packages.iter().flat_map(|it| it.programs.clone()).collect();
        self.manage(
            Step::Libraries,
            include_str!("shell/libraries.sh"),
            &programs,
        )?;
        self.check_services(packages)?;
        let smoke = &self.settings.smoke;
        for command in packages
            .iter()
            .flat_map(|it| smoke.get(it.name()))
            .flatten()
        {
            // What a program writes in its home or its folder is no leftover of the package's.
            let said = self.run(r#"HOME=$(mktemp -d); cd "$HOME"; exec "$@""#, command)?;
            let mut output = format!("$ {}\n{}", command.join(" "), said.output);
            if !said.is_ok() {
                output = format!("{}\nIt exited with {}.", output.trim_end(), said.status);
            }
            self.record(Step::Smoke, said.is_ok(), output);
        }
        Ok(())
    }

    fn check_services(&mut self, installed: &[&Candidate]) -> Result<()> {
        if !self.rehearsal.boot || !self.rehearsal.has_units() {
            return Ok(());
        }
        let both = self.rehearsal.both();
        let units = Units::ask(&mut self.sandbox, &both, self.settings.timeout)?;
        let mut faults = Vec::new();
        for name in units.failed().filter(|_| !installed.is_empty()) {
            let journal = r#"journalctl --no-pager --lines=20 --unit="$1""#;
            let journal = self.run(journal, &[name.to_owned()])?.output;
            faults.push(format!("{name} has failed:\n{journal}"));
        }
        let stopped = units.stopped(&self.units, installed).into_iter();
        faults.extend(stopped.map(|name| format!("{name} ran before the upgrade, but not after.")));
        let orphans = units.orphans(installed);
        faults.extend(orphans.map(|name| format!("{name} still runs, though it was removed.")));
        let ok = faults.is_empty();
        let lines: Vec<_> = units.describe().chain(faults).collect();
        self.record(Step::Services, ok, lines.join("\n"));
        self.units = units;
        Ok(())
    }
}

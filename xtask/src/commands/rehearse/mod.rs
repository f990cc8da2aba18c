//! Rehearses a release: each build and format, installed afresh and as an upgrade.

mod packages;
mod settings;

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use serde::Serialize;
use xship_base::error::{Error, Problems, Result};
use xship_build::rehearse::roots::Roots;
use xship_build::rehearse::steps::{BOOTABLE, Outcome, Rehearsal};
use xship_build::rehearse::{Candidate, groups, needs};
use xship_package::formats::MANAGERS;
use xship_package::model::{Arch, Format, Variant};
use xship_project::project::{Project, Session};

use crate::checking::release::Release;
use crate::output;
use packages::Packages;
use settings::is_same_name;

pub struct Options {
    pub from: Option<Utf8PathBuf>,
    pub out: Option<Utf8PathBuf>,
    pub arches: Vec<Arch>,
    pub formats: Vec<Format>,
    pub packages: Vec<String>,
    pub suites: Vec<String>,
    pub boot: bool,
    pub keep: bool,
}

/// What tells one rehearsal from the others.
#[derive(Serialize)]
pub struct Label {
    pub suite: String,
    pub arch: Arch,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    pub format: Format,
    /// `upgrade` or `fresh`.
    pub scenario: &'static str,
    pub packages: Vec<String>,
    pub booted: bool,
}

pub struct Report {
    pub label: Label,
    pub outcome: Outcome,
    pub kept: Option<Utf8PathBuf>,
}

impl Report {
    pub fn ran_systemd(&self) -> bool {
        self.label.booted && self.outcome.began
    }
}

impl Label {
    pub fn build(&self) -> String {
        let variant = self.variant.iter().map(|it| format!("-{it}"));
        format!("{}{}", self.arch, variant.collect::<String>())
    }

    pub fn package_list(&self) -> String {
        match &self.packages[..] {
            [first, rest @ ..] if rest.len() > 2 => format!("{first} and {} more", rest.len()),
            all => all.join(", "),
        }
    }
}

impl Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (packages, build) = (self.package_list(), self.build());
        let (format, suite, scenario) = (self.format, &self.suite, self.scenario);
        write!(f, "{packages} ({format}, {build}, {suite}, {scenario})")
    }
}

pub fn run(session: &Session, options: &Options) -> Result<Vec<Report>> {
    let project = Project::load(session)?;
    let suites = settings::suites(&project, &options.suites)?;
    let roots = Roots::new(session, settings::mirror(&project)?)?;
    let out = output::folder(session, &project, options.out.clone());
    if !out.exists() && options.out.is_none() {
        let error = Error::new(format!("there is no release in {out}"));
        return Err(error.help("run `xship release` first, or name its folder with --out"));
    }
    let (old, new) = open(
        session,
        &project,
        options,
        options.out.as_ref().unwrap_or(&out),
    )?;
    let names: Vec<_> = new.names().chain(old.names()).collect();
    let settings = settings::read(&project, &names)?;
    let mut rehearsals = plan(options, &suites, &old, &new)?;
    check_plan(session, options, &rehearsals)?;
    if options.keep {
        let top = project.workspace.scratch_dir().join("rehearsal");
        for (label, rehearsal) in &mut rehearsals {
            let (suite, build, format) = (&label.suite, label.build(), label.format);
            let name = label.packages[0].replace('/', "-");
            let name = format!("{suite}-{build}-{format}-{}-{name}", label.scenario);
            rehearsal.keep = Some(top.join(name));
        }
    }

    // All that the machine lacks is reported before the first root takes its minutes.
    let mut problems = Problems::default();
    let arches: BTreeSet<_> = rehearsals.iter().map(|(label, _)| label.arch).collect();
    for arch in &arches {
        problems.record(needs::sandbox(&roots.cache, *arch));
    }
    if options.boot {
        problems.record(needs::to_boot());
    }
    problems.finish()?;
    let bases = rehearsals.iter().map(|(_, it)| (it.suite, it.arch));
    let bases: BTreeSet<_> = bases.collect();
    let make = |(suite, arch)| roots.base(suite, arch).map(drop);
    bases.into_par_iter().try_for_each(make)?;

    let reports = rehearsals.into_par_iter().map(|(label, rehearsal)| {
        session.reporter.status("Rehearsing", label.to_string());
        let outcome = rehearsal.run(&roots, &settings)?;
        Ok(Report {
            label,
            kept: rehearsal.keep.filter(|_| outcome.began),
            outcome,
        })
    });
    reports.collect()
}

/// The old release, which may be empty, and the new one.
fn open(
    session: &Session,
    project: &Project,
    options: &Options,
    out: &Utf8Path,
) -> Result<(Packages, Packages)> {
    let mut new = Release::open(&session.dir, out)?;
    let old = options
        .from
        .as_ref()
        .map(|it| Release::open(&session.dir, it));
    let mut old = old.transpose()?;
    if let Some(old) = &mut old {
        old.find_variants(&new);
        new.find_variants(old);
    }
    if !project.variants.is_empty() {
        let is_chosen = |name: &str| project.variants.iter().any(|it| it.as_str() == name);
        let default = Variant::DEFAULT.as_str();
        new.packages
            .retain(|it| is_chosen(it.variant.as_deref().unwrap_or(default)));
    }
    // An old package for an architecture that xship does not know has nothing to upgrade to.
    let mut arches = Arch::ALL.to_vec();
    arches.retain(|it| options.arches.is_empty() || options.arches.contains(it));
    let old = old.map(|it| Packages::read(&it, &arches)).transpose()?;
    Ok((
        old.unwrap_or_default(),
        Packages::read(&new, &options.arches)?,
    ))
}

fn plan<'a>(
    options: &Options,
    suites: &'a [String],
    old: &'a Packages,
    new: &'a Packages,
) -> Result<Vec<(Label, Rehearsal<'a>)>> {
    for name in &options.packages {
        if !new.names().any(|it| is_same_name(it, name)) {
            let known: BTreeSet<_> = new.names().collect();
            return Err(Error::unknown("package", name, known));
        }
    }
    if let Some(format) = options.formats.iter().find(|it| !it.is_managed()) {
        let error = Error::new(format!("no package manager installs the format `{format}`"));
        return Err(error.help("--format takes deb and rpm"));
    }
    let is_chosen = |package: &Candidate| {
        let (names, formats) = (&options.packages, &options.formats);
        (names.is_empty() || names.iter().any(|it| is_same_name(it, package.name())))
            && (formats.is_empty() || formats.contains(&package.manager.format()))
    };
    let mut rehearsals = Vec::new();
    for build in new.builds(&options.arches, is_chosen) {
        let formats = MANAGERS.map(|it| it.format());
        let groups = formats.map(|it| new.groups(&build, it, is_chosen));
        for group in groups.into_iter().flatten() {
            let format = group[0].manager.format();
            let earlier = groups::predecessors(&group, &old.of(&build, format));
            let upgrade = (!earlier.is_empty()).then_some(("upgrade", earlier));
            for (scenario, earlier) in upgrade.into_iter().chain([("fresh", Vec::new())]) {
                let mut needs = new.needs(&build, &group);
                needs.extend(old.needs(&build, &earlier));
                let boot = options.boot && build.arch == BOOTABLE;
                let mut packages: Vec<_> = group.iter().map(|it| it.name().to_owned()).collect();
                packages.sort();
                rehearsals.extend(suites.iter().map(|suite| {
                    let label = Label {
                        suite: suite.clone(),
                        arch: build.arch,
                        variant: build.variant.clone(),
                        format,
                        scenario,
                        packages: packages.clone(),
                        booted: boot,
                    };
                    let rehearsal = Rehearsal {
                        suite,
                        arch: build.arch,
                        old: earlier.clone(),
                        new: group.clone(),
                        needs: needs.clone(),
                        boot,
                        keep: None,
                    };
                    (label, rehearsal)
                }));
            }
        }
    }
    Ok(rehearsals)
}

/// Refuses to pass a release on less than was asked for.
fn check_plan(session: &Session, options: &Options, plan: &[(Label, Rehearsal)]) -> Result<()> {
    let labels = || plan.iter().map(|(label, _)| label);
    let arches = options.arches.iter();
    let arches = arches.filter(|arch| !labels().any(|it| it.arch == **arch));
    let formats = options.formats.iter();
    let formats = formats.filter(|format| !labels().any(|it| it.format == **format));
    let absent = arches.map(|arch| format!("no deb or rpm for {arch}"));
    let mut absent = absent.chain(formats.map(|format| format!("no {format}")));
    let nothing = plan.is_empty().then(|| "no deb or rpm".to_owned());
    if let Some(what) = absent.next().or(nothing) {
        let error = Error::new(format!("the release has {what} to rehearse"));
        return Err(error.help("`xship inspect` shows what it has"));
    }
    if options.boot && !labels().any(|it| it.booted) {
        let error = Error::new(format!("--boot can boot only {BOOTABLE}"));
        return Err(error.help(format!("rehearse {BOOTABLE} too, or leave --boot out")));
    }
    if let Some(from) = &options.from
        && plan.iter().all(|(_, it)| it.old.is_empty())
    {
        let message = format!("{from} has none of these packages, so no upgrade is rehearsed");
        let help = "if a package was renamed, name the old one in its `replaces`";
        session.reporter.warn(Error::new(message).help(help));
    }
    Ok(())
}

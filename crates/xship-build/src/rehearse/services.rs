//! Asks a booted systemd how the packages' units are.

use std::collections::BTreeSet;
use std::time::Duration;

use xship_base::error::Result;

use super::package::Candidate;
use super::sandbox::Sandbox;

#[derive(Default)]
pub struct Units(Vec<Unit>);

struct Unit {
    name: String,
    state: String,
    substate: String,
}

impl Unit {
    fn is_running(&self) -> bool {
        matches!(&*self.substate, "running" | "listening" | "waiting")
    }

    fn has_failed(&self) -> bool {
        self.state == "failed" || self.substate.starts_with("auto-restart")
    }

    fn is_in(&self, packages: &[&Candidate]) -> bool {
        let template = xship_base::pattern!(r"@.*\.").replace(&self.name, "@.");
        let mut shipped = packages.iter().flat_map(|it| &it.units);
        shipped.any(|name| *name == self.name || *name == template)
    }
}

impl Units {
    pub fn ask(sandbox: &mut Sandbox, packages: &[&Candidate], limit: Duration) -> Result<Self> {
        let names = packages.iter().flat_map(|it| &it.units);
        let patterns: BTreeSet<_> = names.map(|name| name.replace("@.", "@*.")).collect();
        let said = sandbox.inside(include_str!("shell/units.sh"), patterns, limit)?;
        let listed = said.require("ask systemd")?;
        let units = listed.lines().filter_map(|line| {
            let mut words = line.split_whitespace().map(String::from);
            Some(Unit {
                name: words.next()?,
                state: words.nth(1)?,
                substate: words.next()?,
            })
        });
        Ok(Self(units.collect()))
    }

    pub fn describe(&self) -> impl Iterator<Item = String> {
        let describe = |it: &Unit| format!("{} is {} ({})", it.name, it.state, it.substate);
        self.0.iter().map(describe)
    }

    pub fn failed(&self) -> impl Iterator<Item = &str> {
        let failed = self.0.iter().filter(|it| it.has_failed());
        failed.map(|it| it.name.as_str())
    }

    /// The units that run although none of the `installed` packages ships them.
    pub fn orphans(&self, installed: &[&Candidate]) -> impl Iterator<Item = &str> {
        let units = self.0.iter();
        let orphans = units.filter(|it| it.is_running() && !it.is_in(installed));
        orphans.map(|it| it.name.as_str())
    }

    /// The units of the `installed` packages that ran `before`, and have stopped.
    pub fn stopped<'a>(&self, before: &'a Self, installed: &[&Candidate]) -> Vec<&'a str> {
        let runs = |name: &str| self.0.iter().any(|it| it.name == name && it.is_running());
        let ran = before.0.iter().filter(|it| it.is_running());
        let stopped = ran.filter(|it| it.is_in(installed) && !runs(&it.name));
        stopped.map(|it| it.name.as_str()).collect()
    }
}

//! Checks that something creates each account that owns a file. Else root would own it.

use std::collections::BTreeSet;

use xship_base::error::{Error, closest};
use xship_package::formats::Manager;
use xship_package::model::{Access, Account, Hook, Lifecycle, Slot};

use super::contents::Contents;
use super::subject::Subject;

/// The accounts that every system of a format has.
pub fn stock_accounts(manager: Manager) -> impl Iterator<Item = &'static str> {
    const SHARED: &str = "root adm audio bin cdrom daemon dialout disk floppy games kmem lp mail \
        man nobody sys tape tty users utmp video";
    let own = manager.layout().stock_accounts;
    SHARED.split(' ').chain(own.iter().copied())
}

/// The owners and groups that the package does not create, which its scripts must check for.
pub fn foreign(
    subject: &Subject,
    manager: Manager,
    lifecycle: &Lifecycle,
    contents: &Contents,
) -> BTreeSet<Account> {
    // systemd makes these, and most systems have it.
    const USUAL: [&str; 4] = ["input", "kvm", "render", "systemd-journal"];
    let is_roots = |it: &Access| it.owner == Account::ROOT && it.group == Account::ROOT;
    let owned: Vec<_> = contents
        .iter()
        .filter(|it| !is_roots(&it.0.access))
        .collect();
    if owned.is_empty() {
        return BTreeSet::new();
    }
    let Subject { table, id, .. } = subject;
    let declared: Vec<&str> = lifecycle.accounts().map(Account::as_str).collect();
    let has_script = |hook, slot| {
        lifecycle.hooks.contains_key(&hook) || lifecycle.own_scripts.contains_key(&slot)
    };
    let made_before = has_script(Hook::Preinstall, Slot::BeforeUnpack);
    let made_after = has_script(Hook::Postinstall, Slot::AfterUnpack)
        || contents
            .iter()
            .any(|(entry, _)| entry.path.split().0.ends_with("/sysusers.d/"))
            && lifecycle.users.is_empty();
    let has_dependencies = !table.depends.is_empty() || !table.pre_depends.is_empty();
    let mut foreign = BTreeSet::new();
    for (entry, location) in owned {
        let access = &entry.access;
        for (account, lender) in [&access.owner, &access.group]
            .into_iter()
            .zip(entry.runs_as())
        {
            let name = account.as_str();
            if *account == Account::ROOT
                || declared.contains(&name)
                || stock_accounts(manager).any(|stock| stock == name)
            {
                continue;
            }
            foreign.insert(account.clone());
            let help = match closest(name, declared.iter().copied()) {
                _ if made_before || USUAL.contains(&name) => continue,
                Some(near) => format!("did you mean `{near}`?"),
                // A setuid program must have its owner from the moment that it is unpacked.
                None if has_dependencies || made_after && lender.is_none() => continue,
                None => {
                    format!("add users = [\"{name}\"]; an account that exists is left as it is")
                }
            };
            let message = format!(
                "`{name}` owns files, but nothing in the {} creates it",
                id.format
            );
            contents.reject(location, Error::new(message).help(help));
        }
    }
    foreign
}

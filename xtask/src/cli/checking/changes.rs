//! What `diff` prints: a short table, in plain text or Markdown.

use std::collections::{BTreeMap, BTreeSet};

use indicatif::HumanBytes;

use super::printable::printable;
use crate::checking::change::{Change, Difference, EVERY_ARCH, Kind};
use crate::cli::console::{heading, table};

/// How many changes of one kind a package shows, besides the breaking ones.
const MOST_OF_A_KIND: usize = 10;
const WIDEST_VALUE: usize = 60;
const NOTHING: &str = "No changes.\n";

/// With `verbose`, no change is left out, and the changed lines of scripts follow the table.
pub fn text(changes: &[Change], verbose: bool) -> String {
    if changes.is_empty() {
        return NOTHING.to_owned();
    }
    let mut lines = vec![heading(" PACKAGE IN CHANGE WHAT")];
    lines.extend(rows(changes, verbose, printable).into_iter().map(Vec::from));
    let mut text = table(&lines, &[]);
    let mut seen = BTreeSet::new();
    for change in changes
        .iter()
        .filter(|it| verbose && it.difference.kind == Kind::Script)
    {
        if seen.insert((&change.package, &change.difference)) {
            text += &format!("\n{} ({}):\n", printable(&change.id), change.format);
            let lines = changed_lines(&change.difference);
            text.extend(lines.map(|(sign, line)| format!("  {sign} {}\n", printable(line))));
        }
    }
    text + "\n" + &summary(changes)
}

pub fn markdown(changes: &[Change], verbose: bool) -> String {
    if changes.is_empty() {
        return NOTHING.to_owned();
    }
    let mut text =
        summary(changes) + "\n| | Package | In | Change | What |\n|---|---|---|---|---|\n";
    for [verdict, package, place, kind, what] in rows(changes, verbose, code) {
        let verdict = verdict.replace("BREAKING", "**breaking**");
        text += &format!("| {verdict} | {package} | {place} | {kind} | {what} |\n");
    }
    text
}

/// Text as Markdown's code, where it can be neither a link, a mention nor the end of a cell.
fn code(text: &str) -> String {
    let runs = text.split(|c| c != '`').map(str::len);
    let fence = "`".repeat(runs.max().unwrap_or(0) + 1);
    let space = if fence.len() > 1 || text.is_empty() {
        " "
    } else {
        ""
    };
    format!(
        "{fence}{space}{}{space}{fence}",
        printable(text).replace('|', "\\|")
    )
}

fn summary(changes: &[Change]) -> String {
    let count = |test: fn(&Change) -> bool| {
        let ids = changes.iter().filter(|it| test(it)).map(|it| &it.id);
        ids.collect::<BTreeSet<_>>().len()
    };
    let (refused, accepted) = (count(Change::is_refused), count(|it| it.accepted.is_some()));
    let others = count(|it| !it.difference.breaking);
    format!("Changes: {refused} breaking, {accepted} accepted, {others} harmless.\n")
}

/// One row for all the formats and architectures that share a change. `quote` makes a package's
/// own text safe to print.
fn rows(changes: &[Change], verbose: bool, quote: fn(&str) -> String) -> Vec<[String; 5]> {
    let mut rows = Vec::new();
    let kind = |it: &Change| (it.difference.breaking, it.difference.kind);
    for group in changes.chunk_by(|a, b| a.package == b.package && kind(a) == kind(b)) {
        let (first, breaking) = (&group[0], group[0].difference.breaking);
        let mut alike: Vec<(String, Vec<&Change>)> = Vec::new();
        for change in group {
            let what = what(change, verbose, quote);
            let same_path = alike.iter_mut().rev();
            let mut same_path = same_path.take_while(|(_, all)| all[0].id == change.id);
            match same_path.find(|(text, _)| *text == what) {
                Some((_, all)) => all.push(change),
                None => alike.push((what, vec![change])),
            }
        }
        let row = |verdict: &str, place, what| {
            let kind = first.difference.kind.to_string();
            [verdict.to_owned(), quote(&first.package), place, kind, what]
        };
        let shown = if verbose || breaking {
            alike.len()
        } else {
            MOST_OF_A_KIND
        };
        for (what, all) in alike.iter().take(shown) {
            let verdict = match (breaking, &all[0].accepted) {
                (false, _) => "",
                (true, Some(_)) => "accepted",
                (true, None) => "BREAKING",
            };
            rows.push(row(verdict, quote(&place(all)), what.clone()));
        }
        if let Some(more @ 1..) = alike.len().checked_sub(shown) {
            rows.push(row(
                "",
                String::new(),
                format!("and {more} more, which -v shows"),
            ));
        }
    }
    rows
}

/// Such as `deb,rpm` or `deb (arm64)`.
fn place(changes: &[&Change]) -> String {
    let mut arches = BTreeMap::<_, BTreeSet<&str>>::new();
    for change in changes {
        let key = (change.format, &change.variant);
        arches.entry(key).or_default().insert(&change.arch);
    }
    let mut formats = BTreeMap::<_, Vec<String>>::new();
    for ((format, variant), mut arches) in arches {
        arches.remove(EVERY_ARCH);
        let name = variant
            .as_ref()
            .map_or(format.to_string(), |it| format!("{format}-{it}"));
        formats.entry(arches).or_default().push(name);
    }
    let parts = formats.into_iter().map(|(arches, formats)| {
        let arches: Vec<_> = arches.into_iter().collect();
        format!("{} ({})", formats.join(","), arches.join(",")).replace(" ()", "")
    });
    parts.collect::<Vec<_>>().join(" ")
}

fn what(change: &Change, verbose: bool, quote: fn(&str) -> String) -> String {
    let difference = &change.difference;
    let value = |text: &Option<String>| match (text, difference.kind) {
        (None, _) => "none".to_owned(),
        (Some(bytes), Kind::Size) => HumanBytes(bytes.parse().unwrap_or(0)).to_string(),
        (Some(text), _) if !verbose && text.chars().count() > WIDEST_VALUE => {
            quote(&(text.chars().take(WIDEST_VALUE).collect::<String>() + "..."))
        }
        (Some(text), _) => quote(text),
    };
    let Difference {
        kind,
        path,
        old,
        new,
        ..
    } = difference;
    let values = match (kind, old, new) {
        (_, None, None) => None,
        (Kind::Added | Kind::PackageAdded, ..) => Some(value(new)),
        (Kind::Removed | Kind::PackageRemoved, _, None) => Some(value(old)),
        (Kind::Moved, ..) if old == path => Some(format!("to {}", value(new))),
        (Kind::User | Kind::Library | Kind::Script, None, _) => Some("added".to_owned()),
        (Kind::User | Kind::Library | Kind::Script, _, None) => Some("removed".to_owned()),
        (Kind::Script, ..) => {
            let count = |sign| changed_lines(difference).filter(|it| it.0 == sign).count();
            Some(format!("+{} -{} lines", count('+'), count('-')))
        }
        _ => Some(format!("{} -> {}", value(old), value(new))),
    };
    let parts: Vec<_> = path
        .as_deref()
        .map(quote)
        .into_iter()
        .chain(values)
        .collect();
    let why = change
        .accepted
        .iter()
        .map(|why| format!(" ({})", quote(why)));
    parts.join(": ") + &why.collect::<String>()
}

fn changed_lines(difference: &Difference) -> impl Iterator<Item = (char, &str)> {
    let [old, new] = [&difference.old, &difference.new].map(|text| {
        text.as_deref()
            .unwrap_or_default()
            .lines()
            .collect::<Vec<_>>()
    });
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(1);
    let steps = similar::capture_diff_slices_deadline(
        similar::Algorithm::Myers,
        &old,
        &new,
        Some(deadline),
    );
    let mut lines = Vec::new();
    for (tag, removed, added) in steps.iter().map(|step| step.as_tag_tuple()) {
        if tag != similar::DiffTag::Equal {
            lines.extend(old[removed].iter().map(|line| ('-', *line)));
            lines.extend(new[added].iter().map(|line| ('+', *line)));
        }
    }
    lines.into_iter()
}

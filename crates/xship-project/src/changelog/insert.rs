//! Copies a node from one changelog to another, in the style of the file that receives it.

use semver::Version;

use super::outline::{Node, Outline, Role};

/// A part of the changelog that receives entries.
#[derive(Clone, Copy, PartialEq)]
pub enum Place<'a> {
    /// The text that belongs to no section.
    Outside,
    /// "Unreleased", or a version that is marked as yet to come.
    Upcoming,
    Release(&'a Version),
}

impl Outline {
    /// Where a node of `from` belongs in this changelog.
    pub fn place_for<'a>(&self, from: &'a Self, node: &Node) -> Place<'a> {
        let Some(source) = from.section_of(node) else {
            return Place::Outside;
        };
        let Some(version) = &source.version else {
            return Place::Upcoming;
        };
        match self.log.section(version) {
            Some(own) if own.is_pending || !source.is_pending => Place::Release(version),
            _ => Place::Upcoming,
        }
    }

    /// The nodes of a place, with their indexes.
    pub fn nodes_in(&self, place: Place) -> impl Iterator<Item = (usize, &Node)> + use<'_> {
        let sections = || self.log.sections.iter();
        let section = match place {
            Place::Outside => Some(None),
            Place::Release(version) => sections()
                .position(|it| it.version.as_ref() == Some(version))
                .map(Some),
            Place::Upcoming => sections()
                .position(|it| it.version.is_none())
                .or_else(|| sections().position(|it| it.is_pending))
                .map(Some),
        };
        let nodes = self.nodes.iter().enumerate();
        nodes.filter(move |(_, node)| Some(node.section) == section)
    }

    pub fn find(&self, place: Place, path: &[String]) -> Option<usize> {
        let found = self.nodes_in(place).find(|(_, node)| node.path == path);
        found.map(|(at, _)| at)
    }

    /// Copies a node without its children, and any heading above it that is missing. Returns its
    /// index here, or `None` if there is no certain place for it.
    pub fn copy(&mut self, from: &Self, node: &Node, place: Place) -> Option<usize> {
        if let Some(found) = self.find(place, &node.path) {
            return Some(found);
        }
        if node.role == Role::Section {
            self.add_unreleased(from, node);
            return self.find(place, &[]);
        }
        let outer = &from.nodes[node.parent?];
        let may_copy = place != Place::Outside && (outer.role != Role::Item || is_category(outer));
        self.find(place, &outer.path)
            .map(drop)
            .or(may_copy.then_some(()))?;
        let parent = self.copy(from, outer, place)?;
        self.insert(from, node, parent);
        while let Some(empty) = self.placeholder_under(self.find(place, &outer.path)?) {
            if node.is_placeholder() {
                break;
            }
            self.delete(empty.span.clone());
        }
        self.find(place, &node.path)
    }

    fn placeholder_under(&self, parent: usize) -> Option<&Node> {
        let is_leaf = |node: &&Node| node.end == node.span.end;
        self.children(Some(parent))
            .filter(is_leaf)
            .find(|node| node.is_placeholder())
    }

    fn add_unreleased(&mut self, from: &Self, source: &Node) {
        let first = self.nodes.iter().find(|node| node.role == Role::Section);
        let is_unreleased = from
            .section_of(source)
            .is_some_and(|it| it.version.is_none());
        let model = first.map_or(&source.text, |first| &first.text);
        let level = first.map_or(source.level, |first| first.level);
        let title = if model.contains('[') && !model.contains("](") {
            "[Unreleased]"
        } else {
            "Unreleased"
        };
        let heading = if is_unreleased && level == source.level && !source.text.contains("](") {
            from.log.slice(source.span.clone())
        } else {
            format!("{} {title}", "#".repeat(level))
        };
        let at = match (self.log.sections.first(), self.log.newest()) {
            // The file runs from the oldest release to the newest.
            (Some(first), Some(newest)) if newest.heading != first.heading => newest.end,
            (Some(first), _) => self.log.start_of(first),
            (None, _) => self.log.text.len(),
        };
        self.insert_block(at, &heading);
    }

    fn insert(&mut self, from: &Self, node: &Node, parent: usize) {
        let rank = |node: &Node| node.role.max(Role::Paragraph);
        let outer = &self.nodes[parent];
        let siblings: Vec<_> = self
            .children(Some(parent))
            .filter(|it| rank(it) == rank(node))
            .collect();
        let twin = |other: &Node| siblings.iter().copied().find(|it| it.path == other.path);
        let (before, after): (Vec<_>, Vec<_>) = from
            .children(node.parent)
            .filter(|it| rank(it) == rank(node) && it.span != node.span)
            .partition(|it| it.span.start < node.span.start);
        let next = if after.is_empty() {
            None
        } else if let Some(previous) = before.iter().rev().find_map(|it| twin(it)) {
            let mut later = siblings.iter().copied();
            later.find(|it| it.span.start > previous.span.start)
        } else {
            // A project that puts new entries first has them first here too.
            let first = siblings.iter().copied().find(|it| it.role == Role::Item);
            let first = first.filter(|_| before.iter().all(|it| it.role != Role::Item));
            after.iter().find_map(|it| twin(it)).or(first)
        };
        let model = siblings.iter().copied().find(|it| it.role == node.role);
        let (indent, text) = self.restyled(from, node, outer, model);
        let gap_beside = |other: &Node| match (node.role, other.role) {
            (Role::Item, Role::Item) => self.gap_between_items(parent),
            _ => "\n\n",
        };
        if let Some(next) = next {
            let at = next.span.start - self.indent(next).len();
            return self.replace(at..at, &format!("{indent}{text}{}", gap_beside(next)));
        }
        let last = self
            .children(Some(parent))
            .filter(|it| rank(it) <= rank(node))
            .last();
        let (at, above) = match last {
            Some(last) => (last.end, gap_beside(last)),
            None => (
                outer.span.end,
                self.gap_below(outer, node).unwrap_or_else(|| {
                    let first = from.children(node.parent).next().unwrap_or(node);
                    let outer = node
                        .parent
                        .map_or(first.span.start, |at| from.nodes[at].span.end);
                    from.gap(outer, first.span.start)
                }),
            ),
        };
        // Without a blank line, Markdown would join what follows to the new text.
        let following = self.nodes.iter().find(|it| it.span.start >= at);
        let is_list = node.role == Role::Item && following.is_some_and(|it| it.role == Role::Item);
        let below = self.log.next_line_with_text(at);
        let is_tight = below < self.log.text.len() && self.gap(at, below) == "\n";
        let blank = if is_tight && !is_list { "\n" } else { "" };
        self.replace(at..at, &format!("{above}{indent}{text}{blank}"));
    }

    /// The indent and the text for a copy of `node` under `parent`, beside `model` if there is one.
    pub fn restyled(
        &self,
        from: &Self,
        node: &Node,
        parent: &Node,
        model: Option<&Node>,
    ) -> (String, String) {
        let mut text = from.log.slice(node.span.clone());
        let outer = node.parent.map_or(node, |at| &from.nodes[at]);
        if node.role == Role::Heading && text.starts_with('#') {
            let below = parent.level + node.level.saturating_sub(outer.level).max(1);
            let level = model.map_or(below, |model| model.level).min(6);
            text = "#".repeat(level) + text.trim_start_matches('#');
        }
        if node.role != Role::Item {
            return (from.indent(node).to_owned(), text);
        }
        let is_nested = parent.role == Role::Item;
        let is_alike = |it: &&Node| {
            let under_item = it
                .parent
                .is_some_and(|at| self.nodes[at].role == Role::Item);
            it.role == Role::Item && it.section.is_some() && under_item == is_nested
        };
        let any = model.or_else(|| self.nodes.iter().find(is_alike));
        let bullets = ['-', '*', '+'];
        if let Some(any) = any.filter(|it| self.log.text[it.span.start..].starts_with(bullets))
            && text.starts_with(bullets)
        {
            text.replace_range(..1, &self.log.text[any.span.start..][..1]);
        }
        let old = from.indent(node);
        let indent = match model {
            Some(model) => self.indent(model).to_owned(),
            None if is_nested => {
                self.indent(parent).to_owned() + old.strip_prefix(from.indent(outer)).unwrap_or(old)
            }
            None => any.map_or(old, |any| self.indent(any)).to_owned(),
        };
        let lines = text.split('\n').enumerate().map(|(at, line)| {
            match line
                .strip_prefix(old)
                .filter(|rest| at > 0 && !rest.is_empty())
            {
                Some(rest) => format!("{indent}{rest}"),
                None => line.to_owned(),
            }
        });
        let text = lines.collect::<Vec<_>>().join("\n");
        (indent, text)
    }

    /// The gap that the list under `parent` has between its items, else that of the first list.
    fn gap_between_items(&self, parent: usize) -> &'static str {
        let gap_under = |parent: usize| {
            let mut items = self
                .children(Some(parent))
                .filter(|it| it.role == Role::Item);
            Some(self.gap(items.next()?.end, items.next()?.span.start))
        };
        let is_nested = self.nodes[parent].role == Role::Item;
        let others = self.nodes.iter().enumerate().filter(|_| !is_nested);
        let mut others = others.filter(|(_, it)| it.section.is_some() && it.role > Role::Paragraph);
        gap_under(parent)
            .or_else(|| others.find_map(|(at, _)| gap_under(at)))
            .unwrap_or("\n")
    }

    /// The gap that this file has between a node like `parent` and a first child like `child`.
    fn gap_below(&self, parent: &Node, child: &Node) -> Option<&'static str> {
        let pair = self.nodes.windows(2).find(|pair| {
            let roles = (pair[0].role, pair[1].role);
            roles == (parent.role, child.role) && pair[1].span.start < pair[0].end
        })?;
        Some(self.gap(pair[0].span.end, pair[1].span.start))
    }
}

/// Whether an item only groups its children, as "- Networking:" does, and reports no change itself.
fn is_category(item: &Node) -> bool {
    let is_short = item.name().split(' ').count() <= 3 && !item.text.ends_with('.');
    !item.text.contains('#') && (is_short || item.text.trim_end_matches(['*', '_']).ends_with(':'))
}

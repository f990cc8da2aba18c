//! A changelog as a tree: sections hold headings, headings hold entries, and entries hold entries.

use std::ops::Range;

use pulldown_cmark::Parser;
use xship_base::pattern;

use super::{Block, Changelog, Kind, Section, blocks, with_plain_spaces};

/// A line such as "Bug fixes:" ranks below every Markdown heading.
const LABEL_LEVEL: usize = 7;

pub struct Outline {
    pub log: Changelog,
    /// In the order of the file.
    pub nodes: Vec<Node>,
    /// In the order of the file.
    pub definitions: Vec<Definition>,
    /// The blocks without words, such as comments.
    pub markup: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    Item,
    Paragraph,
    /// A paragraph that serves as a heading.
    Label,
    Heading,
    /// The heading of a release, or "Unreleased".
    Section,
}

#[derive(Clone)]
pub struct Node {
    pub role: Role,
    /// The rank of a heading, and 0 for anything else.
    pub level: usize,
    /// An index into the changelog's sections.
    pub section: Option<usize>,
    pub parent: Option<usize>,
    /// Its own text, without its children.
    pub span: Range<usize>,
    /// Where its last child ends.
    pub end: usize,
    /// Its text on one line, without the bullet.
    pub text: String,
    /// The name of each node from below the section down to this one. A name is the node's words
    /// in lower case, so that style does not matter.
    pub path: Vec<String>,
}

/// A line such as `[#12]: https://example.org/12`.
#[derive(Clone)]
pub struct Definition {
    /// In lower case, with its brackets.
    pub label: String,
    pub address: String,
    pub span: Range<usize>,
}

impl Node {
    pub fn name(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }

    pub fn is_entry(&self) -> bool {
        self.role < Role::Heading
    }

    /// Whether it only marks a list as empty.
    pub fn is_placeholder(&self) -> bool {
        let words = pattern!(r"^(?:none|n a|nothing|tbd|no (?:\w+ )?changes)(?: yet| so far)?$");
        self.is_entry() && words.is_match(self.name())
    }
}

impl Outline {
    pub fn parse(text: impl Into<String>) -> Self {
        let log = Changelog::parse(text);
        let plain = with_plain_spaces(&log.text);
        let definitions = Parser::new(&plain);
        let definitions = definitions.reference_definitions().iter();
        let definitions = definitions.map(|(label, found)| Definition {
            label: format!("[{}]", label.to_lowercase()),
            address: found.dest.to_string(),
            span: found.span.start..plain[..found.span.end].trim_end().len(),
        });
        let mut outline = Self {
            log,
            nodes: Vec::new(),
            definitions: definitions.collect(),
            markup: Vec::new(),
        };
        outline.definitions.sort_by_key(|it| it.span.start);
        outline.read_blocks(&plain);
        outline
    }

    fn read_blocks(&mut self, plain: &str) {
        let blocks = blocks(plain);
        // The headings that the next block stands under.
        let mut open = Vec::<usize>::new();
        let mut next_section = 0;
        for (at, block) in blocks.iter().enumerate() {
            let text = &plain[block.span.clone()];
            let (role, level) = match block.kind {
                Kind::Item => (Role::Item, 0),
                Kind::Heading(level) => (Role::Heading, level),
                Kind::Other if block.words.is_empty() => {
                    self.markup.push(text.to_owned());
                    continue;
                }
                Kind::Other if is_label(text, blocks.get(at + 1)) => (Role::Label, LABEL_LEVEL),
                Kind::Other => (Role::Paragraph, 0),
            };
            let section = self.log.sections.get(next_section);
            if section.is_some_and(|section| section.heading == block.span) {
                open = vec![self.push(Role::Section, level, None, &block.span, plain)];
                self.nodes[open[0]].section = Some(next_section);
                next_section += 1;
                continue;
            }
            let ends_list = role == Role::Paragraph
                && self
                    .nodes
                    .last()
                    .is_some_and(|last| last.role == Role::Item);
            let closes = if ends_list { LABEL_LEVEL } else { level };
            open.retain(|&outer| closes == 0 || self.nodes[outer].level < closes);
            let parent = open.last().copied();
            if role == Role::Item {
                self.push_item(parent, &block.span, &block.nested, plain);
                continue;
            }
            let node = self.push(role, level, parent, &block.span, plain);
            open.extend((level > 0).then_some(node));
        }
    }

    /// `nested` holds the items inside this one, at every depth.
    fn push_item(
        &mut self,
        parent: Option<usize>,
        span: &Range<usize>,
        mut nested: &[Range<usize>],
        plain: &str,
    ) {
        let mut children = Vec::new();
        while let Some((child, rest)) = nested.split_first() {
            let (inside, later) = rest.split_at(rest.partition_point(|it| it.start < child.end));
            children.push((child, inside));
            nested = later;
        }
        let next_starts = children.iter().skip(1).map(|(child, _)| child.start);
        let is_bare_list = children
            .iter()
            .zip(next_starts.chain([span.end]))
            .all(|((child, _), next)| plain.get(child.end..next).is_some_and(is_blank));
        let mut own = span.clone();
        match children.first() {
            Some((first, _)) if is_bare_list && plain[span.start..first.start].contains('\n') => {
                own.end = plain[..first.start].trim_end().len();
            }
            // An item with text after its inner list is treated as a whole.
            _ => children.clear(),
        }
        let item = self.push(Role::Item, 0, parent, &own, plain);
        for (child, inside) in children {
            self.push_item(Some(item), child, inside, plain);
        }
    }

    fn push(
        &mut self,
        role: Role,
        level: usize,
        parent: Option<usize>,
        span: &Range<usize>,
        plain: &str,
    ) -> usize {
        let words = plain[span.clone()].split_whitespace();
        let words: Vec<_> = words.skip(usize::from(role == Role::Item)).collect();
        let text = words.join(" ");
        let mut path = parent.map_or(Vec::new(), |parent| self.nodes[parent].path.clone());
        if role != Role::Section {
            let lower = text.to_lowercase();
            let words = lower.split(|c: char| !c.is_alphanumeric());
            let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
            path.push(if words.is_empty() {
                lower.clone()
            } else {
                words.join(" ")
            });
        }
        let mut outer = parent;
        while let Some(at) = outer {
            self.nodes[at].end = span.end;
            outer = self.nodes[at].parent;
        }
        self.nodes.push(Node {
            role,
            level,
            section: parent.and_then(|parent| self.nodes[parent].section),
            parent,
            span: span.clone(),
            end: span.end,
            text,
            path,
        });
        self.nodes.len() - 1
    }

    pub fn section_of(&self, node: &Node) -> Option<&Section> {
        node.section.map(|at| &self.log.sections[at])
    }

    pub fn children(&self, parent: Option<usize>) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(move |node| node.parent == parent)
    }

    pub fn definition(&self, label: &str) -> Option<&Definition> {
        self.definitions.iter().find(|it| it.label == label)
    }

    /// The white space between the start of a node's line and the node.
    pub fn indent(&self, node: &Node) -> &str {
        let above = &self.log.text[..node.span.start];
        &above[above.trim_end_matches([' ', '\t']).len()..]
    }

    /// One line end, or two if a blank line stands between the two offsets.
    pub fn gap(&self, from: usize, to: usize) -> &'static str {
        let lines = self.log.slice(from..to).matches('\n').count();
        if lines > 1 { "\n\n" } else { "\n" }
    }

    /// `new` has LF line ends, and gets the file's own.
    pub fn replace(&mut self, span: Range<usize>, new: &str) {
        let mut text = self.log.text.clone();
        text.replace_range(span, &new.replace('\n', self.log.newline()));
        *self = Self::parse(text);
    }

    pub fn insert_block(&mut self, at: usize, block: &str) {
        self.log.insert_block(at, block);
        *self = Self::parse(std::mem::take(&mut self.log.text));
    }

    pub fn delete(&mut self, span: Range<usize>) {
        self.replace(super::entries::with_gap(&self.log.text, span), "");
    }
}

fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}

fn is_label(text: &str, next: Option<&Block>) -> bool {
    let has_list = next.is_some_and(|next| next.kind == Kind::Item);
    pattern!(r"^(?:\*\*[^*\n]+\*\*|__[^_\n]+__|[^\n]+:)$").is_match(text)
        && (has_list || text.split_whitespace().count() <= 4)
}

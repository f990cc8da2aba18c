//! Finds container images that can change under their name: those with no tag, or with `latest`.

use std::collections::{HashMap, HashSet};

use xship_base::error::{Error, Problems, Result};

use super::text::{as_source, read};
use crate::generate::paths::FileSet;
use crate::generate::sync::Change;
use crate::project::Project;

/// Looks at each file as it will be after `changes`, since a ref may mend a `latest`.
pub fn check(project: &Project, changes: &[Change], problems: &mut Problems) {
    for text in project.pins.image_files() {
        let listed = FileSet::new(project.root(), text, project.pins.at(text))
            .and_then(|files| files.list_some(&project.workspace));
        for path in problems.record(listed).unwrap_or_default() {
            let changed = changes.iter().find(|change| change.path == path);
            let bytes = match changed.and_then(|change| change.new.as_ref()) {
                Some(content) => Ok(content.bytes().to_vec()),
                None => read(project.root(), &path).map(|text| text.bytes),
            };
            let source = as_source(&path, &problems.record(bytes).unwrap_or_default());
            let mut scanner = Scanner::default();
            let mut start = 0;
            for line in source.text.split_inclusive('\n') {
                let text = line.trim_start_matches('\u{feff}').trim();
                let keyed = keyed_images(text)
                    .into_iter()
                    .map(|image| (image, image.to_owned()));
                for (written, image) in scanner.image_in(text).into_iter().chain(keyed) {
                    let from = start + (written.as_ptr().addr() - line.as_ptr().addr());
                    let at = source.at(from..from + written.len());
                    problems.record(judge(&image).map_err(|error| error.at(at)));
                }
                start += line.len();
            }
        }
    }
}

fn judge(image: &str) -> Result<()> {
    // A colon before the last slash is a registry's port.
    let last = image.rsplit('/').next().unwrap_or(image);
    let fault = match last.split_once(':') {
        _ if last.contains(['@', '$', '{', '}']) => return Ok(()),
        None | Some((_, "")) => "has no tag",
        Some((_, tag)) if tag.eq_ignore_ascii_case("latest") => "follows `latest`",
        Some(_) => return Ok(()),
    };
    Err(Error::new(format!("the image `{image}` {fault}"))
        .help("name a version or a digest, and keep it in build/pins.toml"))
}

/// What the earlier lines of a Dockerfile have declared.
#[derive(Default)]
struct Scanner<'a> {
    stages: HashSet<String>,
    arguments: HashMap<&'a str, &'a str>,
}

impl<'a> Scanner<'a> {
    /// The image that a Dockerfile's line names, as written and with build arguments filled in.
    fn image_in(&mut self, line: &'a str) -> Option<(&'a str, String)> {
        let words: Vec<_> = line.split_whitespace().collect();
        let plain: Vec<_> = words
            .iter()
            .copied()
            .filter(|word| !word.starts_with("--"))
            .collect();
        let keyword = plain.first()?.to_ascii_uppercase();
        let (written, stage) = match (keyword.as_str(), &plain[1..]) {
            ("ARG", [setting]) => {
                let (name, value) = setting.split_once('=')?;
                self.arguments.insert(name, value.trim_matches(['"', '\'']));
                return None;
            }
            ("FROM", [image]) => (*image, None),
            ("FROM", [image, word, stage]) if word.eq_ignore_ascii_case("as") => {
                (*image, Some(stage))
            }
            ("COPY", _) => (
                words.iter().find_map(|word| word.strip_prefix("--from="))?,
                None,
            ),
            _ => return None,
        };
        let image = self.expand(written);
        let is_local = image == "scratch"
            || image.parse::<u32>().is_ok()
            || self.stages.contains(&image.to_lowercase());
        self.stages.extend(stage.map(|stage| stage.to_lowercase()));
        (!is_local && image != "\\").then_some((written, image))
    }

    fn expand(&self, written: &str) -> String {
        let mut pieces = written.split('$');
        let mut image = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let bare_end = piece.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            let braced = piece
                .strip_prefix('{')
                .and_then(|inner| inner.split_once('}'));
            let (name, rest) = braced.unwrap_or(piece.split_at(bare_end.unwrap_or(piece.len())));
            image.extend(match self.arguments.get(name) {
                Some(value) if !value.is_empty() => [*value, rest],
                _ => ["$", piece],
            });
        }
        image
    }
}

/// The values of `image` keys in YAML, JSON, TOML or a unit, and a workflow's containers.
fn keyed_images(line: &str) -> Vec<&str> {
    let quotes = ['"', '\''];
    let mut rest = line
        .split(" #")
        .next()
        .filter(|line| !line.starts_with('#'))
        .unwrap_or_default();
    let mut images = Vec::new();
    // A key starts the line, or an item of a one-line table.
    while let Some((key, value)) = rest.split_once([':', '=']) {
        let key = key
            .rsplit(['{', ','])
            .next()
            .unwrap_or(key)
            .trim_start_matches(['-', ' ', '\t']);
        let key = key.trim_end().trim_matches(quotes).to_ascii_lowercase();
        rest = value.trim_start().trim_start_matches(quotes);
        if !["image", "container", "uses"].contains(&key.as_str()) || rest.starts_with(['{', '[']) {
            continue;
        }
        let end = rest.find(|c: char| c.is_whitespace() || "\"',".contains(c));
        let (word, after) = rest.split_at(end.unwrap_or(rest.len()));
        let word = if word.contains('{') {
            word
        } else {
            word.trim_end_matches(['}', ']'])
        };
        let is_name =
            word.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '$') && word != "null";
        images.extend(match key.as_str() {
            "uses" => word.strip_prefix("docker://"),
            _ => is_name.then_some(word),
        });
        rest = after;
    }
    images
}

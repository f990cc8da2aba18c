//! Reads the output of `cargo tree`.

use xship_base::error::{Error, Result};

/// The arguments that make `cargo tree` print what [`parse`] reads.
pub const FORMAT: [&str; 2] = ["--prefix=depth", "--format=\t{p}\t{f}\t{l}\t{r}\t"];

/// One use of a crate. The lines for its dependencies follow it, one level deeper.
pub struct Line<'a> {
    pub depth: usize,
    /// The name, the version and the source, which together tell this crate from every other.
    pub id: &'a str,
    pub name: &'a str,
    pub version: &'a str,
    /// What Cargo shows in brackets: nothing, a folder, a git address or a registry.
    pub place: &'a str,
    pub features: &'a str,
    pub license: &'a str,
    pub repository: &'a str,
}

pub fn parse(text: &str) -> Result<Vec<Line<'_>>> {
    let wrong = |line| {
        Error::new(format!(
            "cannot understand this line of `cargo tree`: {line}"
        ))
    };
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    lines
        .map(|line| parse_line(line).ok_or_else(|| wrong(line)))
        .collect()
}

fn parse_line(line: &str) -> Option<Line<'_>> {
    let mut fields = line.split('\t').map(str::trim);
    let [depth, id, features, license, repository] =
        [(); 5].map(|()| fields.next().unwrap_or_default());
    let (name, rest) = id.split_once(" v")?;
    let (version, place) = rest.split_once(" (").unwrap_or((rest, ")"));
    Some(Line {
        depth: depth.parse().ok()?,
        id,
        name,
        version,
        place: place.strip_suffix(')')?,
        features,
        license,
        repository,
    })
}

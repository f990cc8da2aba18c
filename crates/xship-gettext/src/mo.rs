//! gettext's compiled format, little-endian on every architecture: its readers take either order.

use super::po::{CONTEXT_END, Catalogue};

const MAGIC: u32 = 0x9504_12de;
const HEADER_SIZE: usize = 28;

pub fn compile(catalogue: &Catalogue) -> Vec<u8> {
    // Readers differ in what spellings they take, so these two lines are ours.
    let mut header = "Content-Type: text/plain; charset=UTF-8\n".to_owned();
    header.extend(
        catalogue
            .field("Plural-Forms")
            .map(|rule| format!("Plural-Forms: {rule}\n")),
    );
    for line in catalogue.header_text().lines() {
        let name = line
            .split(':')
            .next()
            .unwrap_or(line)
            .trim()
            .to_ascii_lowercase();
        if !["content-type", "plural-forms", "pot-creation-date"].contains(&name.as_str()) {
            header.extend([line, "\n"]);
        }
    }
    let mut pairs = vec![[String::new(), header]];
    for entry in catalogue.translated() {
        let mut original = String::new();
        original.extend(
            entry
                .context
                .iter()
                .map(|context| format!("{context}{CONTEXT_END}")),
        );
        original.push_str(&entry.id);
        original.extend(entry.plural.iter().flat_map(|plural| ["\0", plural]));
        let forms: Vec<_> = entry.forms.iter().map(|form| form.text.as_str()).collect();
        pairs.push([original, forms.join("\0")]);
    }
    // With no hash table, readers search the sorted originals.
    pairs.sort_unstable();

    let table_size = pairs.len() * 8;
    let strings_at = HEADER_SIZE + 2 * table_size;
    let mut words = vec![
        MAGIC as usize,
        0,
        pairs.len(),
        HEADER_SIZE,
        HEADER_SIZE + table_size,
        0,
        strings_at,
    ];
    let mut strings = Vec::new();
    for side in [0, 1] {
        for pair in &pairs {
            words.extend([pair[side].len(), strings_at + strings.len()]);
            strings.extend_from_slice(pair[side].as_bytes());
            strings.push(0);
        }
    }
    // The limit on a catalogue's size keeps every offset within 32 bits.
    let words = words
        .into_iter()
        .flat_map(|word| (word as u32).to_le_bytes());
    words.chain(strings).collect()
}

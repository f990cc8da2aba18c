//! A schema: `message Name`, then `field: text` or `field: number` lines, each under its `#`
//! comment.

pub struct Message<'a> {
    pub doc: Vec<&'a str>,
    pub name: &'a str,
    pub fields: Vec<Field<'a>>,
}

pub struct Field<'a> {
    pub doc: Vec<&'a str>,
    pub name: &'a str,
    pub rust_type: &'static str,
}

impl<'a> Message<'a> {
    /// An error starts with its line number.
    pub fn parse(text: &'a str) -> Result<Self, String> {
        let mut message: Option<Self> = None;
        let mut comment = Vec::new();
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        for (line, number) in lines.zip(1..).filter(|(line, _)| !line.is_empty()) {
            if let Some(text) = line.strip_prefix('#') {
                comment.push(text.trim());
                continue;
            }
            let doc = std::mem::take(&mut comment);
            let Some(message) = &mut message else {
                let name = line.strip_prefix("message ").and_then(identifier);
                let name = name.ok_or(format!("{number}: expected `message Name`"))?;
                let fields = Vec::new();
                message = Some(Self { doc, name, fields });
                continue;
            };
            let field = Field::parse(line, doc);
            let field =
                field.ok_or(format!("{number}: expected `name: text` or `name: number`"))?;
            message.fields.push(field);
        }
        message.ok_or("1: expected `message Name`".to_owned())
    }
}

impl<'a> Field<'a> {
    fn parse(line: &'a str, doc: Vec<&'a str>) -> Option<Self> {
        let (name, kind) = line.split_once(':')?;
        let rust_type = match kind.trim() {
            "text" => "String",
            "number" => "u64",
            _ => return None,
        };
        Some(Self {
            doc,
            name: identifier(name)?,
            rust_type,
        })
    }
}

fn identifier(text: &str) -> Option<&str> {
    let text = text.trim();
    let is_word = text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    (is_word && text.starts_with(|c: char| c.is_ascii_alphabetic())).then_some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_reach_the_generated_code() {
        for (text, line) in [
            ("message A {}", "1:"),
            ("message A\n\na\"b: text", "3:"),
            ("message A\na: u8", "2:"),
        ] {
            assert!(
                Message::parse(text).err().unwrap().starts_with(line),
                "{text}"
            );
        }
    }
}

//! gettext's .po format, read with the place of everything and written back without loss.

mod catalogue;
mod read;
mod write;

pub use catalogue::{CONTEXT_END, Catalogue, Entry, Form, State};
pub use read::{parse, read};
pub use write::{quote, write};

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use xship_base::error::Source;

    fn said(catalogue: &Catalogue) -> Vec<String> {
        let said = |entry: &Entry| {
            let forms: Vec<_> = entry.forms.iter().map(|form| &form.text).collect();
            format!(
                "{:?}",
                (
                    entry.key(),
                    &entry.plural,
                    forms,
                    &entry.comments,
                    &entry.flags,
                    entry.is_obsolete
                )
            )
        };
        catalogue.entries.iter().map(said).collect()
    }

    proptest! {
        #![proptest_config(xship_base::testing::seeded(512))]
        #[test]
        fn any_text_comes_back_as_it_was_written(
            id in "[^\0\u{4}]{1,40}",
            context in proptest::option::of("[a \"\\\\]{0,3}"),
            text in "([a-zé \n\t\r\"\\\\\u{7}\u{1b}0-9]){0,200}",
            is_obsolete: bool,
        ) {
            let forms = vec![Form { text, span: 0..0 }];
            let entry = Entry { id, context, forms, is_obsolete, ..Entry::default() };
            let catalogue = Catalogue::template("d", vec![entry]);
            let back = read::parse(Source::new("de.po", write(&catalogue))).unwrap();
            prop_assert_eq!(said(&back), said(&catalogue));
        }

        #[test]
        fn any_file_is_refused_with_a_place_or_rewritten_without_loss(
            text in "((#~ |#, fuzzy\n|# c\n| )?(msgid \"[a-z]\"|msgstr \"b\"|msgid \
                \"[a-z]\" msgstr \"\"\n\
                |msgid_plural \"\"|msgstr\\[[01]\\] \"é\"|msgctxt|\"|\\\\)\n?){0,5}",
        ) {
            match read::parse(Source::new("de.po", text)) {
                Err(error) => {
                    prop_assert!(error.problems().iter().all(|it| it.location.is_some()));
                }
                Ok(catalogue) => {
                    let back = read::parse(Source::new("de.po", write(&catalogue))).unwrap();
                    prop_assert_eq!(said(&back), said(&catalogue));
                }
            }
        }
    }
}

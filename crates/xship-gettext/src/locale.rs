//! Locale names, and the plural rule of each language.

use std::fmt;

use xship_base::error::{Error, Result};

/// `language[_Script][_REGION][@modifier]`, spelled as gettext looks for it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Locale(String);

impl Locale {
    const HELP: &str =
        "a locale is a language code, with a region or modifier if needed: de, pt_BR, sr@latin";

    /// Parses a locale. Spellings such as `pt-br` and `de_DE.UTF-8` are accepted too.
    pub fn parse(text: &str) -> Result<Self> {
        let (base, modifier) = match text.trim().split_once('@') {
            Some((base, modifier)) => (base, Some(modifier)),
            None => (text.trim(), None),
        };
        let base = base.to_ascii_lowercase();
        let base = base.trim_end_matches(".utf-8").trim_end_matches(".utf8");
        let mut parts = base.split(['_', '-']);
        let mut name = parts.next().unwrap_or_default().to_owned();
        let is_word =
            |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let mut is_valid =
            (2..=3).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_lowercase());
        for part in parts {
            is_valid &= is_word(part) && (2..=4).contains(&part.len());
            let capitals = if part.len() == 4 { 1 } else { part.len() };
            let (head, tail) = part.split_at_checked(capitals).unwrap_or_default();
            name += &format!("_{}{tail}", head.to_ascii_uppercase());
        }
        if let Some(modifier) = modifier {
            is_valid &= is_word(modifier);
            name += &format!("@{}", modifier.to_ascii_lowercase());
        }
        if !is_valid {
            return Err(Error::new(format!("`{text}` is not a locale")).help(Self::HELP));
        }
        let first = name.split(['_', '@']).next().unwrap_or_default();
        if let Some((country, language)) = COUNTRIES.iter().find(|(known, _)| *known == first) {
            return Err(Error::new(format!(
                "`{country}` is a country's code, so no system asks for it as a language"
            ))
            .help(format!("name the catalogue `{language}`")));
        }
        Ok(Self(name))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The usual `Plural-Forms` of this locale, else of its language.
    pub fn plural_forms(&self) -> Option<&'static str> {
        let find = |name: &str| {
            RULES
                .iter()
                .find(|(names, _)| names.split(' ').any(|known| known == name))
        };
        let language = self.0.split(['_', '@']).next()?;
        find(&self.0)
            .or_else(|| find(language))
            .map(|(_, rule)| *rule)
    }
}

impl fmt::Display for Locale {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Countries' codes that are often typed for their language's, and are no language's own.
const COUNTRIES: [(&str, &str); 7] = [
    ("cn", "zh_CN"),
    ("cz", "cs"),
    ("dk", "da"),
    ("gr", "el"),
    ("jp", "ja"),
    ("ua", "uk"),
    ("vn", "vi"),
];

/// Where gettext's `msginit` knows a language, the forms are in its order, so that translators'
/// tools agree.
const RULES: [(&str, &str); 15] = [
    (
        "bo dz id ig ja jv km ko lo ms my su th vi wo yo yue zh",
        "nplurals=1; plural=0;",
    ),
    (
        "af ast az bg ca da de el en eo es et eu fi fo fur fy gl ha he hu it ka kk \
         ku ky lb ml mn mr nb ne nl nn \
         no or ps pt so sq sv sw ta te tk tr ug ur uz",
        "nplurals=2; plural=(n != 1);",
    ),
    (
        "ak am as bn fa fr gu hi hy kn ln mg oc pa pt_BR si ti wa zu",
        "nplurals=2; plural=(n > 1);",
    ),
    ("is mk", "nplurals=2; plural=(n%10 != 1 || n%100 == 11);"),
    (
        "be bs hr ru sr uk",
        "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && \
         (n%100<10 || n%100>=20) ? 1 : 2);",
    ),
    (
        "cs sk",
        "nplurals=3; plural=(n==1 ? 0 : n>=2 && n<=4 ? 1 : 2);",
    ),
    (
        "pl",
        "nplurals=3; plural=(n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2);",
    ),
    (
        "lt",
        "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && (n%100<10 || \
         n%100>=20) ? 1 : 2);",
    ),
    (
        "lv",
        "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n!=0 ? 1 : 2);",
    ),
    (
        "ro",
        "nplurals=3; plural=(n==1 ? 0 : n==0 || (n%100>0 && n%100<20) ? 1 : 2);",
    ),
    ("ga", "nplurals=3; plural=(n==1 ? 0 : n==2 ? 1 : 2);"),
    (
        "sl",
        "nplurals=4; plural=(n%100==1 ? 0 : n%100==2 ? 1 : n%100==3 || n%100==4 ? 2 : 3);",
    ),
    (
        "gd",
        "nplurals=4; plural=(n==1 || n==11 ? 0 : n==2 || n==12 ? 1 : n>2 && n<20 ? 2 : 3);",
    ),
    (
        "cy",
        "nplurals=6; plural=(n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : n==3 ? 3 : n==6 ? 4 : 5);",
    ),
    (
        "ar",
        "nplurals=6; plural=(n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : n%100>=3 && n%100<=10 \
         ? 3 : n%100>=11 ? 4 : 5);",
    ),
];

#[cfg(test)]
mod tests {
    use super::super::plural::Rule;
    use super::*;

    #[test]
    fn names_are_spelled_as_gettext_looks_for_them() {
        for (typed, expected) in [
            ("DE", "de"),
            ("pt-br", "pt_BR"),
            ("de_DE.UTF-8", "de_DE"),
            ("zh-hans-cn", "zh_Hans_CN"),
            ("es_419", "es_419"),
            ("sr_RS@Latin", "sr_RS@latin"),
        ] {
            assert_eq!(Locale::parse(typed).unwrap().0, expected);
        }
        for typed in [
            "",
            "german",
            "de (copy)",
            "de_",
            "../de",
            "de@",
            "de_éé",
            "de.old",
        ] {
            assert!(Locale::parse(typed).is_err(), "{typed}");
        }
    }

    #[test]
    fn every_rule_is_sound() {
        for (_, rule) in RULES {
            assert!(Rule::parse(rule).is_ok(), "{rule}");
        }
    }
}

//! The other names of a locale. Translators' tools write `zh_Hans`, where `LANG` says `zh_CN`.

use std::collections::BTreeMap;

use super::locale::Locale;

/// Names that the rules for scripts do not cover, and what the C library calls those locales.
const SYSTEM_NAMES: [(&str, &str); 13] = [
    ("zh_Hans zh_CHS", "zh_CN zh_SG"),
    ("zh_Hant zh_CHT", "zh_TW zh_HK zh_MO"),
    (
        "es_419",
        "es_AR es_BO es_CL es_CO es_CR es_CU es_DO es_EC es_GT es_HN es_MX es_NI es_PA es_PE \
         es_PR es_PY es_SV es_US es_UY es_VE",
    ),
    ("pa_Arab", "pa_PK"),
    ("az_Arab", "az_IR"),
    ("sr@latn", "sr@latin"),
    ("en_UK", "en_GB"),
    ("no no_NO", "nb"),
    ("iw iw_IL", "he"),
    ("in in_ID", "id"),
    ("ji", "yi"),
    ("tl", "fil"),
    ("fil", "tl"),
];

/// The script that a locale of these languages has if it names none. For the rest it is Latin.
const USUAL_SCRIPTS: [(&str, &str); 6] = [
    (
        "Cyrl",
        "ab ba be bg ce cv kk ky mk mn os ru sah sr tg tt uk",
    ),
    ("Arab", "ar ckb fa ks ps sd ug ur"),
    ("Deva", "hi kok mai mr ne sa"),
    ("Guru", "pa"),
    ("Jpan", "ja"),
    ("Kore", "ko"),
];

/// How the C library names a script that is not the language's usual one.
const MODIFIERS: [(&str, &str); 3] = [
    ("Latn", "latin"),
    ("Cyrl", "cyrillic"),
    ("Deva", "devanagari"),
];

/// Each name that has no catalogue of its own, with the locale whose catalogue serves it.
pub type Aliases<'a> = BTreeMap<String, &'a Locale>;

/// The names that `LANG` has for these locales.
pub fn for_systems<'a>(locales: &[&'a Locale]) -> Aliases<'a> {
    collect(locales, system_names)
}

/// The aliases for programs, which include the names that a browser would send.
pub fn for_programs<'a>(locales: &[&'a Locale]) -> Aliases<'a> {
    collect(locales, |name| {
        let mut names = system_names(name);
        names.extend(script_name(name));
        names
    })
}

fn collect<'a>(locales: &[&'a Locale], names: impl Fn(&str) -> Vec<String>) -> Aliases<'a> {
    let mut locales = locales.to_vec();
    // The more exact locale comes later and so wins: zh_Hant_HK over zh_Hant.
    locales.sort_by_key(|locale| (locale.as_str().len(), *locale));
    let mut aliases = Aliases::new();
    for &locale in &locales {
        aliases.extend(names(locale.as_str()).into_iter().map(|it| (it, locale)));
    }
    for locale in locales {
        aliases.remove(locale.as_str());
    }
    aliases
}

fn system_names(name: &str) -> Vec<String> {
    if let Some((_, names)) = SYSTEM_NAMES.iter().find(|(known, _)| lists(known, name)) {
        return names.split(' ').map(str::to_owned).collect();
    }
    let (language, script, region) = match name.split('_').collect::<Vec<_>>()[..] {
        _ if name.contains('@') => return Vec::new(),
        [language, script] if script.len() == 4 => (language, script, String::new()),
        [language, script, region] | [language, region, script] if script.len() == 4 => {
            (language, script, format!("_{region}"))
        }
        _ => return Vec::new(),
    };
    let usual = USUAL_SCRIPTS.iter().find(|(_, all)| lists(all, language));
    let is_usual = script == usual.map_or("Latn", |(script, _)| script);
    match MODIFIERS.iter().find(|(known, _)| *known == script) {
        Some((_, modifier)) if !is_usual => vec![format!("{language}{region}@{modifier}")],
        // Chinese in another script than its region's usual one has no locale.
        _ if language == "zh" => {
            let all = system_names(&format!("zh_{script}"));
            all.into_iter().filter(|it| it[2..] == region).collect()
        }
        _ if is_usual || !region.is_empty() => vec![format!("{language}{region}")],
        _ => Vec::new(),
    }
}

fn script_name(name: &str) -> Option<String> {
    match (name, name.split_once('@')) {
        ("zh_CN", _) => Some("zh_Hans".to_owned()),
        ("zh_TW", _) => Some("zh_Hant".to_owned()),
        ("zh_HK", _) => Some("zh_Hant_HK".to_owned()),
        (_, Some((base, modifier))) => {
            let (script, _) = MODIFIERS.iter().find(|(_, known)| *known == modifier)?;
            let (language, region) = base.split_at(base.find('_').unwrap_or(base.len()));
            Some(format!("{language}_{script}{region}"))
        }
        _ => None,
    }
}

fn lists(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

//! The versions of a file that git could not merge.

use camino::Utf8PathBuf;
use xship_base::error::Result;

use crate::checkout::Checkout;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Blob {
    pub mode: String,
    pub id: String,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Unmerged {
    pub path: Utf8PathBuf,
    /// As the picked commit's parent has it.
    pub before: Option<Blob>,
    /// As the picked commit has it.
    pub after: Option<Blob>,
    pub branch: Option<Blob>,
}

impl Unmerged {
    pub fn in_index(tree: &Checkout) -> Result<Vec<Self>> {
        let listed = tree.git(["ls-files", "-z", "--unmerged"]).read()?;
        Ok(Self::parse(&listed))
    }

    /// Reads records of the form `MODE ID STAGE<tab>PATH`, each ended by a NUL.
    pub fn parse(records: &str) -> Vec<Self> {
        let mut files = Vec::<Self>::new();
        for (facts, path) in records.split('\0').filter_map(|it| it.split_once('\t')) {
            let mut facts = facts.split(' ').map(str::to_owned);
            let [mode, id, stage] = [(); 3].map(|()| facts.next().unwrap_or_default());
            let mut file = files.pop_if(|last| last.path == path).unwrap_or_default();
            file.path = path.into();
            *match &*stage {
                "1" => &mut file.before,
                "2" => &mut file.branch,
                _ => &mut file.after,
            } = Some(Blob { mode, id });
            files.push(file);
        }
        files
    }

    /// The texts before the change, after it, and on the branch, if all three are text files.
    pub fn texts(&self, git: &Checkout) -> Result<Option<[String; 3]>> {
        let mut texts = Vec::new();
        for blob in [&self.before, &self.after, &self.branch]
            .into_iter()
            .flatten()
        {
            texts.extend(blob.text(git)?);
        }
        Ok(texts.try_into().ok())
    }
}

impl Blob {
    /// Stores a new text for a file of this one's mode.
    pub fn with_text(&self, git: &Checkout, text: String) -> Result<Self> {
        let store = git.git(["hash-object", "-w", "--no-filters", "--stdin"]);
        Ok(Self {
            mode: self.mode.clone(),
            id: store.input(text).read()?,
        })
    }

    /// `None` for a link, a submodule, or a file that is not UTF-8.
    pub fn text(&self, git: &Checkout) -> Result<Option<String>> {
        if !self.mode.starts_with("100") {
            return Ok(None);
        }
        let bytes = git.git(["cat-file", "blob", &self.id]).bytes()?;
        Ok(String::from_utf8(bytes).ok())
    }
}

/// A record for `git update-index -z --index-info`, which sets or removes a file.
pub fn index_record(path: &Utf8PathBuf, blob: Option<&Blob>, id_length: usize) -> String {
    match blob {
        Some(Blob { mode, id }) => format!("{mode} {id}\t{path}"),
        None => format!("0 {}\t{path}", "0".repeat(id_length)),
    }
}

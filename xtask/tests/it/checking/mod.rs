//! `inspect`, `diff` and `reproduce`.

mod damage;
mod diff;
mod inspect;
mod patch;
mod reproduce;

use crate::support::Folder;

const UNIT: &str = "[Service]\nExecStart=/usr/bin/demo\n[Install]\nWantedBy=multi-user.target\n";
const PROGRAM: &str = "{ src = 'tool', dst = '/usr/bin/demo' }";
const CONTROL: &str = "{ src = 'tool', dst = '/usr/bin/democtl' }";
const SETTINGS: &str = "{ src = 'demo.conf', dst = '/etc/demo.conf' }";

/// A workspace whose package has nothing to compile.
fn workspace() -> Folder {
    let folder = Folder::workspace();
    folder.write_executable("tool", "#!/bin/sh\necho hello\n");
    folder
        .write("demo.conf", "port = 1\n")
        .write("demo.service", UNIT);
    folder.write(".gitignore", "/dist\n/target\n/out\n/site\n");
    folder
}

/// Commits a config with these files. `rest` continues the package's table.
fn configure(folder: &Folder, version: &str, files: &[&str], rest: &str) {
    folder.config(&format!(
        "[release]\nversion = '{version}'\narches = ['amd64', 'arm64']\n\
         [package.demo]\nbins = []\narches = ['amd64', 'arm64']\nfiles = [{}]\n{rest}\n",
        files.join(", ")
    ));
    folder.commit(version);
}

/// Releases into out/VERSION.
#[track_caller]
fn release(folder: &Folder, version: &str, files: &[&str], rest: &str) {
    configure(folder, version, files, rest);
    folder.xship(&format!("release --out out/{version}")).ok();
}

fn accepting(id: &str, version: &str) -> String {
    format!("[diff]\naccept = [{{ id = '{id}', in = '{version}', why = 'it is meant' }}]")
}

/// The one file in a folder whose name ends so.
#[track_caller]
fn file_in(folder: &Folder, path: &str, ending: &str) -> String {
    let files = folder.join(path).read_dir_utf8().unwrap().flatten();
    let mut names = files.map(|it| format!("{path}/{}", it.file_name()));
    names.find(|it| it.ends_with(ending)).unwrap()
}

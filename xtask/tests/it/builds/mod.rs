//! Variants, the rarer CPUs, and the downloads that are made of them.

mod attach;
mod binstall;
mod channels;
mod examples;
mod source;
mod tarballs;
mod variants;

use crate::support::Folder;

/// A workspace whose `demo` prints whether it has the feature `x` and the cfg `marked`. It is
/// released for amd64, with the system's linker. `config` continues `[release]`.
fn demo(config: &str) -> Folder {
    let folder = Folder::workspace();
    folder.add_crate(
        "demo",
        "[features]\nx = []\n[lints.rust]\nunexpected_cfgs = 'allow'\n",
        r#"fn main() { println!("{} {}", cfg!(feature = "x"), cfg!(marked)); }"#,
    );
    configure(&folder, config);
    folder
}

fn configure(folder: &Folder, config: &str) {
    folder.config(&format!(
        "[release]\narches = ['amd64']\nlinker = 'system'\n{config}\n"
    ));
}

/// The paths of a manifest's or a plan's artifacts.
fn paths(json: &serde_json::Value) -> Vec<&str> {
    let artifacts = json["artifacts"].as_array().unwrap().iter();
    let mut paths: Vec<_> = artifacts.map(|it| it["path"].as_str().unwrap()).collect();
    paths.sort();
    paths
}

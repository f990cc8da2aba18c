use super::*;
use crate::support::{Outcome, assert_has};

const REMOVED: &str = "demo:removed:/usr/bin/democtl";

fn add(folder: &Folder, version: &str, flags: &str) -> Outcome {
    folder.run(&format!("git tag -f v{version}")).ok();
    folder.xship(&format!(
        "repo --out out/{version} --to site --allow-unsigned {flags}"
    ))
}

fn published() -> Folder {
    let folder = workspace();
    release(&folder, "1.0.0", &[PROGRAM, CONTROL], "");
    add(&folder, "1.0.0", "").ok();
    folder
}

#[test]
fn repo_refuses_a_breaking_patch_though_only_the_indexes_are_on_disk() {
    let folder = published();
    folder.run("rm -r site/apt/pool site/rpm/stable/pool").ok();
    let index = folder.read("site/apt/dists/stable/Release");
    release(&folder, "1.0.1", &[PROGRAM], "");
    assert_has(
        &add(&folder, "1.0.1", "").fails(),
        &["patch release", REMOVED],
    );
    assert_eq!(folder.read("site/apt/dists/stable/Release"), index);
    release(&folder, "1.0.2", &[PROGRAM], &accepting(REMOVED, "1.0.2"));
    add(&folder, "1.0.2", "").ok();
}

#[test]
fn a_minor_release_may_break_and_a_backport_is_held_to_its_own_series() {
    let folder = published();
    release(&folder, "1.1.0", &[CONTROL, SETTINGS], "");
    add(&folder, "1.1.0", "").ok();
    release(&folder, "1.0.1", &[PROGRAM, CONTROL], "");
    add(&folder, "1.0.1", "").ok();
}

#[test]
fn promote_refuses_a_patch_that_breaks_the_target_channel() {
    let folder = published();
    release(&folder, "1.0.1", &[PROGRAM], "");
    add(&folder, "1.0.1", "--channel testing").ok();
    let promote = "repo promote 1.0.1 --to site --from testing --channel stable";
    assert_has(&folder.xship(promote).fails(), &[REMOVED]);
    configure(&folder, "1.0.1", &[PROGRAM], &accepting(REMOVED, "1.0.1"));
    folder.xship(promote).ok();
}

#[test]
fn a_patch_may_come_in_parts_but_may_not_drop_a_package() {
    let folder = workspace();
    let tools = format!("[package.tools]\ncrate = 'demo'\nbins = []\nfiles = [{CONTROL}]");
    release(&folder, "1.0.0", &[PROGRAM], &tools);
    add(&folder, "1.0.0", "").ok();
    configure(&folder, "1.0.1", &[PROGRAM], &tools);
    folder.xship("release --out out/1.0.1 -p demo").ok();
    add(&folder, "1.0.1", "--dry-run").ok();
    release(&folder, "1.0.2", &[PROGRAM], "");
    assert_has(
        &add(&folder, "1.0.2", "").fails(),
        &["tools:package-removed"],
    );
}

#[test]
fn a_catalogue_without_summaries_needs_the_old_files_and_names_them() {
    let folder = published();
    for index in ["apt/dists/stable", "rpm/stable/repodata"] {
        let path = format!("site/{index}/xship-catalogue.json");
        let mut catalogue: serde_json::Value = serde_json::from_str(&folder.read(&path)).unwrap();
        for package in catalogue["packages"].as_array_mut().unwrap() {
            package
                .as_object_mut()
                .unwrap()
                .remove("interface")
                .unwrap();
        }
        folder.write(&path, catalogue.to_string());
    }
    release(&folder, "1.0.1", &[PROGRAM], "");
    assert_has(&add(&folder, "1.0.1", "").fails(), &[REMOVED]);
    folder.run("rm -r site/apt/pool").ok();
    let error = add(&folder, "1.0.1", "").fails();
    assert_has(&error, &["pool/demo/demo_1.0.0-1_amd64.deb", "fetch"]);
}

//! Publishing images to Debian's docker-registry, on loopback.

use std::fs::File;
use std::process::Child;
use std::time::Duration;

use serde_json::Value;

use crate::release::ARCHES;
use crate::support::{Folder, Run, assert_has, assert_lacks};

struct Registry {
    folder: Folder,
    process: Child,
    name: String,
}

impl Registry {
    fn start() -> Self {
        let folder = Folder::new();
        let storage = format!(
            "storage: {{filesystem: {{rootdirectory: {}}}}}",
            folder.path
        );
        folder.write(
            "config.yml",
            format!("version: 0.1\n{storage}\nhttp: {{addr: '127.0.0.1:0'}}\n"),
        );
        let log = File::create(folder.join("log")).unwrap();
        let mut command = folder.command("docker-registry");
        command
            .args(["serve", "config.yml"])
            .stdout(log.try_clone().unwrap())
            .stderr(log);
        let mut registry = Self {
            process: command.spawn().expect("docker-registry is installed"),
            folder,
            name: String::new(),
        };
        let address = (0..600).find_map(|_| {
            std::thread::sleep(Duration::from_millis(50));
            let log = registry.folder.read("log");
            Some(
                log.split_once("listening on ")?
                    .1
                    .split_once('"')?
                    .0
                    .to_owned(),
            )
        });
        registry.name = format!("{}/acme/demo", address.expect("the registry starts"));
        registry
    }

    fn version_at(&self, suffix: &str) -> Value {
        let inspect = format!(
            "skopeo inspect --raw --tls-verify=false docker://{}{suffix}",
            self.name
        );
        self.folder.run(&inspect).json()["annotations"]["org.opencontainers.image.version"].take()
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// An image of a program that needs no compiler.
fn busybox(name: &str) -> Folder {
    let folder = crate::release::package(&format!(
        "files = [{{ src = 'data/busybox', dst = '/bin/busybox' }}, \
         {{ src = 'data/file', dst = '/file' }}]\n\
         [image.pkg]\nname = '{name}'\nentrypoint = ['/bin/busybox']\narch-tags = true"
    ));
    folder.run("cp /bin/busybox data/").ok();
    folder
}

#[test]
#[ignore = "needs skopeo and docker-registry"]
fn each_architecture_is_pulled_from_the_registry_and_runs() {
    let (registry, folder) = (Registry::start(), Folder::workspace());
    let (arches, name) = (&ARCHES[..4], &registry.name);
    // Each C library's loader is a program that starts on `scratch`, and only under its own QEMU.
    for (arch, _, libraries) in arches {
        let libraries = if libraries.is_empty() {
            "lib64".to_owned()
        } else {
            format!("{libraries}/lib")
        };
        folder
            .run(&format!("sh -c 'cp /usr/{libraries}/ld*.so.* {arch}'"))
            .ok();
    }
    folder.config(&format!(
        "[package.pkg]\nfiles = [{{ src = '{{{{ arch }}}}', dst = '/usr/bin/demo' }}]\n\
         [image.pkg]\nname = '{name}'\nentrypoint = ['/usr/bin/demo']\narch-tags = true\n"
    ));
    folder.xship("images").ok();
    folder.xship("publish --only images").ok();
    let platforms = ["amd64", "arm --override-variant v7", "arm64", "ppc64le"];
    for ((arch, qemu, _), platform) in arches.iter().zip(platforms) {
        for (kind, suffix) in [("index", String::new()), ("own", format!("-{arch}"))] {
            let from = format!("--src-tls-verify=false docker://{name}{suffix}:1.2.3");
            let image = format!("{kind}-{arch}");
            folder
                .run(&format!(
                    "skopeo --override-arch {platform} copy {from} oci:pulled:{image}"
                ))
                .ok();
            folder
                .run(&format!(
                    "umoci unpack --rootless --image pulled:{image} {image}"
                ))
                .ok();
            let run = format!("qemu-{qemu}-static {image}/rootfs/usr/bin/demo --version");
            assert_has(&folder.run(&run).ok(), &["ld.so"]);
        }
    }
}

#[test]
#[ignore = "needs skopeo and docker-registry"]
fn a_second_run_pushes_nothing_and_a_version_keeps_its_bytes() {
    let registry = Registry::start();
    let folder = busybox(&registry.name);
    let publish = |args: &str| folder.xship(&format!("publish --only images {args}"));
    let writes = || registry.folder.read("log").matches("\"PUT ").count();
    folder.xship("images").ok();
    assert_has(
        &publish("--dry-run").ok(),
        &["would upload", ":1.2.3", ":latest"],
    );
    assert_eq!(writes(), 0);
    publish("").ok();
    let first = writes();
    assert!(first > 0);
    assert_lacks(&publish("").ok(), &["uploaded", "replaced"]);
    folder.write("data/file", "other");
    folder.xship("images").ok();
    assert_has(&publish("").fails(), &[":1.2.3 is published already"]);
    assert_eq!(writes(), first);
    assert_has(&publish("--overwrite").ok(), &["replaced"]);
    assert_lacks(&publish("").ok(), &["uploaded", "replaced"]);
}

#[test]
#[ignore = "needs skopeo and docker-registry"]
fn latest_moves_only_forward_and_only_to_a_final_release() {
    let registry = Registry::start();
    let folder = busybox(&registry.name);
    for (version, latest) in [
        ("2.0.0", "2.0.0"),
        ("2.1.0-rc.1", "2.0.0"),
        ("1.0.1", "2.0.0"),
        ("2.0.1", "2.0.1"),
    ] {
        folder.xship(&format!("images --version {version}")).ok();
        folder.xship("publish --only images").ok();
        assert_eq!(registry.version_at(&format!(":{version}")), version);
        assert_eq!(registry.version_at(":latest"), latest);
        assert_eq!(registry.version_at("-amd64:latest"), latest);
    }
}

#[test]
#[ignore = "needs skopeo and docker-registry"]
fn an_image_that_names_no_registry_is_not_sent_to_a_default_one() {
    let folder = busybox("demo");
    folder.xship("images").ok();
    // Offline, so that not even a broken check could reach one.
    assert_has(
        &folder.xship("publish --only images --offline").fails(),
        &["names no registry"],
    );
}

#[test]
#[ignore = "needs skopeo and docker-registry"]
fn a_partial_or_uncommitted_release_is_published_only_when_asked_for() {
    let registry = Registry::start();
    let folder = busybox(&registry.name);
    let config = folder.read("build/release.toml");
    folder
        .config(&config.replace("[\"amd64\"]", "['amd64', 'arm64']"))
        .commit("first");
    folder
        .write("data/file", "edited")
        .xship("images --arch amd64")
        .ok();
    let refusal = folder.xship("publish --only images").fails();
    assert_has(
        &refusal,
        &["the architecture arm64 is missing", "--allow-dirty"],
    );
    folder
        .xship("publish --only images --arch amd64 --allow-dirty")
        .ok();
}

#[test]
#[ignore = "needs skopeo and docker-registry"]
fn an_unchanged_image_from_a_later_commit_leaves_the_published_one() {
    let registry = Registry::start();
    let folder = busybox(&registry.name);
    let config = folder.read("build/release.toml");
    folder.config(&config.replace("[package.pkg]", "[package.pkg]\nversion = '0.7.5'"));
    let publish = |version: &str, time: &str| {
        folder.commit(version);
        folder.run(&format!("git tag v{version}")).ok();
        let mut command = folder.xship_command("images");
        command.env("SOURCE_DATE_EPOCH", time).outcome().ok();
        folder.xship("publish --only images")
    };
    let config = folder.read("build/release.toml");
    let at = |version: &str| {
        folder.config(&config.replace("[release]", &format!("[release]\nversion = '{version}'")));
    };
    at("1.0.0");
    publish("1.0.0", "1700000000").ok();
    at("1.1.0");
    let said = publish("1.1.0", "1800000000").ok();
    assert_has(&said, &["unchanged"]);
    assert_lacks(&said, &["uploaded", "replaced"]);
    at("1.2.0");
    folder.write("data/file", "changed");
    assert_has(
        &publish("1.2.0", "1800000000").fails(),
        &[":0.7.5 is published already"],
    );
}

#[test]
#[ignore = "needs skopeo and docker-registry"]
fn a_final_image_comes_only_from_the_tagged_commit() {
    let registry = Registry::start();
    let folder = busybox(&registry.name);
    folder.commit("first");
    folder.xship("images").ok();
    assert_has(
        &folder.xship("publish --only images").fails(),
        &["not tagged v1.2.3"],
    );
    folder.commit("second");
    folder.run("git tag v1.2.3").ok();
    assert_has(
        &folder.xship("publish --only images").fails(),
        &["v1.2.3 names the commit"],
    );
    assert_lacks(&registry.folder.read("log"), &["\"PUT "]);
}

#[test]
#[ignore = "needs skopeo and docker-registry"]
fn a_registry_that_denies_reads_gets_nothing_but_a_first_push() {
    let folder = busybox(&format!("{}/acme/demo", super::server::deny()));
    folder.xship("images").ok();
    let said = folder.xship("publish --only images").fails();
    assert_has(&said, &["will not say", "--first-push"]);
    assert_lacks(&said, &["Pushing"]);
    let plan = folder.xship("publish --only images --first-push --dry-run");
    assert_has(&plan.ok(), &["would upload"]);
}

#[test]
#[ignore = "needs skopeo and docker-registry"]
fn a_skopeo_that_cannot_keep_digests_fails_the_dry_run() {
    let folder = busybox("localhost/demo");
    folder.xship("images").ok();
    folder.write_executable("old/skopeo", "#!/bin/sh\necho skopeo version 1.4.1");
    let mut command = folder.xship_command("publish --only images --dry-run");
    command.env("PATH", format!("{}:{}", folder.join("old"), env!("PATH")));
    assert_has(&command.outcome().fails(), &["skopeo 1.4", "1.6 or later"]);
}

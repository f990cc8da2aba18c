//! Images, SBOMs, signatures and merges, judged by skopeo, umoci, podman, QEMU, GnuPG and rpm.

mod archive;
mod bases;
mod merge;
mod mistakes;
mod registry;
mod supply_chain;

use camino::Utf8Path;
use serde_json::Value;

use crate::release::Released;
use crate::support::{Folder, Run};

/// Holds a static shell, and so starts on any base with nothing compiled.
const SHELL: &str = "{ src = 'data/busybox', dst = '/opt/sh' }";

/// A workspace for amd64 whose package `app` compiles nothing.
fn shell_image(package: &str, files: &str, image: &str) -> Folder {
    let folder = Folder::workspace();
    folder.write_executable("data/busybox", std::fs::read("/usr/bin/busybox").unwrap());
    folder.write("data/file", "content\n").config(&format!(
        "[release]\narches = ['amd64']\nlinker = 'system'\ncompression = 'gzip:1'\n\
         [package.app]\n{package}\nfiles = [{SHELL}, {files}]\n[image.app]\n{image}\n"
    ));
    folder
}

fn references(released: &Released) -> Vec<&str> {
    let listed = released
        .artifacts()
        .iter()
        .filter_map(|artifact| artifact["references"].as_array());
    listed
        .flatten()
        .map(|reference| reference["name"].as_str().unwrap())
        .collect()
}

/// skopeo's flags for one of xship's architectures.
fn platform(arch: &str) -> String {
    match arch {
        "armhf" => "--override-arch arm --override-variant v7".to_owned(),
        arch => format!("--override-arch {arch}"),
    }
}

impl Folder {
    fn amend(&self, from: &str, to: &str) -> &Self {
        let config = self.read("build/release.toml");
        assert!(config.contains(from));
        self.config(&config.replace(from, to))
    }

    /// Has umoci make the layout `name`, with a layer for each script, which fills an empty folder.
    fn make_base(&self, name: &str, arch: &str, scripts: &[&str], settings: &str) {
        self.run("mkdir -p base").ok();
        let image = format!("--image base/{name}:v1");
        self.run(&format!("umoci init --layout base/{name}")).ok();
        self.run(&format!("umoci new {image}")).ok();
        for script in scripts {
            let layer = Folder::new();
            let script = format!(
                "mkdir root; cd root; {script}; tar --owner=0 --group=0 -cf ../layer.tar ."
            );
            layer.command("sh").args(["-ec", &script]).outcome().ok();
            self.run(&format!(
                "umoci raw add-layer {image} {}",
                layer.join("layer.tar")
            ))
            .ok();
        }
        let arch = arch.replace("armhf", "arm");
        self.run(&format!(
            "umoci config {image} --os linux --architecture {arch} {settings}"
        ))
        .ok();
    }

    /// A base with the machine's C library for `arch`, under a /lib that is a link.
    fn make_glibc_base(&self, arch: &str) {
        let from = match arch {
            "amd64" => "/usr/lib/x86_64-linux-gnu".to_owned(),
            _ => format!(
                "/usr/{}/lib",
                crate::release::ARCHES
                    .iter()
                    .find(|row| row.0 == arch)
                    .unwrap()
                    .2
            ),
        };
        let libraries = "ld*.so.[0-9] libc.so.6 libm.so.6 libdl.so.2 libpthread.so.0 $(find . \
                         -maxdepth 1 -name libgcc_s.so.1)";
        let script = format!(
            "mkdir -p usr/lib; ln -s usr/lib lib; ln -s usr/lib lib64; (cd {from}; \
             cp -L {libraries} \"$OLDPWD/usr/lib\")"
        );
        self.make_base(arch, arch, &[&script], "");
    }

    /// Unpacks one architecture with skopeo and umoci, into `rootfs` in a new folder, and gives its
    /// config too.
    fn unpack_image(&self, source: &str, arch: &str) -> (Folder, Value) {
        let bundle = Folder::new();
        bundle
            .run(&format!(
                "skopeo {} copy --src-tls-verify=false {source} oci:layout:x",
                platform(arch)
            ))
            .ok();
        bundle
            .run("umoci raw unpack --rootless --image layout:x rootfs")
            .ok();
        let config = bundle
            .run("skopeo inspect --config --raw oci:layout:x")
            .json();
        (bundle, config)
    }

    /// A listing of the last layer of the first architecture, with attributes and numeric owners.
    fn own_layer(&self, archive: &Utf8Path) -> String {
        let manifest = self
            .run(&format!("tar -xOf {archive} manifest.json"))
            .json();
        let layer = manifest[0]["Layers"]
            .as_array()
            .unwrap()
            .last()
            .unwrap()
            .as_str()
            .unwrap();
        self.run(&format!("tar -xf {archive} {layer}")).ok();
        self.run(&format!("cp {layer} layer.tar.gz")).ok();
        self.run("tar --numeric-owner -tvf layer.tar.gz").ok()
    }

    /// Makes the key `key.asc` and its public half with GnuPG, and names it in the config.
    fn add_key(&self, algorithm: &str) -> &Self {
        let script = format!(
            "mkdir -m 700 gnupg; export GNUPGHOME=$PWD/gnupg; trap 'gpgconf --kill gpg-agent' EXIT
             gpg --batch --passphrase '' --quick-generate-key 'Test <test@example.org>' \
             {algorithm} sign never
             gpg --armor --export-secret-keys >key.asc; gpg --armor --export >public.asc; \
             gpg --export >public.gpg"
        );
        self.command("sh").args(["-ec", &script]).outcome().ok();
        self.config(&(self.read("build/release.toml") + "\n[sign]\nkey = 'key.asc'\n"))
    }
}

//! A real registry on loopback, as the source of a base and as the end of a push.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};

use super::{platform, references, shell_image};
use crate::release::ARCHES;
use crate::support::{Folder, Run, assert_has};

struct Registry {
    address: String,
    process: Child,
}

impl Registry {
    fn start(folder: &Folder) -> Self {
        let address = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .to_string();
        let store = folder.join("store");
        folder.write(
            "registry.yml",
            format!(
                "version: 0.1\nstorage: {{ filesystem: {{ rootdirectory: {store} }} }}\n\
                 http: {{ addr: '{address}' }}\n"
            ),
        );
        let mut command = folder.command("docker-registry");
        let process = command
            .args(["serve", "registry.yml"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut registry = Self { address, process };
        while TcpStream::connect(&registry.address).is_err() {
            assert!(
                registry.process.try_wait().unwrap().is_none(),
                "the registry stopped"
            );
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        registry
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[test]
#[ignore = "needs skopeo, umoci and docker-registry"]
fn each_architecture_is_pulled_from_a_registry_and_runs_on_its_own_libraries() {
    let folder = Folder::workspace();
    let registry = Registry::start(&folder);
    let name = format!("{}/demo", registry.address);
    folder.write(
        "crates/demo/src/main.rs",
        "fn main() { println!(\"{}\", std::env::consts::ARCH); }",
    );
    folder.config(&format!(
        "[image.demo]\nname = '{name}'\nbase = 'oci:base/{{{{ arch }}}}'\narch-tags = true"
    ));
    ARCHES[..4]
        .iter()
        .for_each(|(arch, ..)| folder.make_glibc_base(arch));
    let released = folder.release("--format oci");
    let archive = released.find("demo", "oci", "all");
    assert_eq!(references(&released).len(), 10);
    assert_eq!(references(&released)[1], format!("{name}-armhf:1.2.3"));
    for reference in released.artifacts()[0]["references"].as_array().unwrap() {
        let copy = reference["arch"]
            .as_str()
            .map_or("copy --all".to_owned(), |arch| platform(arch) + " copy");
        let to = reference["name"].as_str().unwrap();
        folder
            .run(&format!(
                "skopeo {copy} --digestfile digest --dest-tls-verify=false oci-archive:{archive} \
                 docker://{to}"
            ))
            .ok();
        assert_eq!(reference["digest"], folder.read("digest"));
    }
    let index = folder
        .run(&format!(
            "skopeo inspect --raw --tls-verify=false docker://{name}:latest"
        ))
        .json();
    assert_eq!(
        index["manifests"][1]["platform"],
        serde_json::json!({ "os": "linux", "architecture": "arm", "variant": "v7" })
    );
    for (position, (arch, qemu, _)) in ARCHES[..4].iter().enumerate() {
        let (bundle, config) = folder.unpack_image(&format!("docker://{name}:1.2.3"), arch);
        for key in ["os", "architecture", "variant"] {
            assert_eq!(config[key], index["manifests"][position]["platform"][key]);
        }
        let said = bundle
            .run(&format!("qemu-{qemu}-static -L rootfs rootfs/usr/bin/demo"))
            .ok();
        assert_eq!(said.trim(), qemu.replace("ppc64le", "powerpc64"));
    }
}

#[test]
#[ignore = "needs skopeo, umoci and docker-registry"]
fn a_pinned_base_is_fetched_once_and_then_needs_no_registry() {
    let folder = shell_image("", "", "base = 'BASE'\nentrypoint = ['/opt/sh']");
    let registry = Registry::start(&folder);
    folder.make_base("b", "amd64", &["echo base >file"], "");
    let name = format!("{}/base:v1", registry.address);
    folder
        .run(&format!(
            "skopeo copy --format v2s2 --digestfile digest --dest-tls-verify=false oci:base/b:v1 \
             docker://{name}"
        ))
        .ok();
    folder.amend("BASE", &format!("{name}@{}", folder.read("digest")));
    let xship = |args| {
        folder
            .xship_command(args)
            .env("XSHIP_CACHE_DIR", folder.join("cache"))
            .outcome()
    };
    assert_has(&xship("images --offline").fails(), &["--offline forbids"]);
    xship("images").ok();
    drop(registry);
    xship("images --offline --out again").ok();
    folder.run("diff -r dist again").ok();
    let (bundle, config) = folder.unpack_image(
        &format!("oci-archive:{}", folder.join("dist/app-1.2.3.oci.tar")),
        "amd64",
    );
    assert_eq!(bundle.read("rootfs/file"), "base\n");
    assert_eq!(
        config["config"]["Labels"]["org.opencontainers.image.base.digest"],
        folder.read("digest")
    );
}

//! Each build's channel, as the real apt and dnf see it.

use crate::distribute::clients::Client;
use crate::support::{Folder, assert_has};

#[test]
#[ignore = "needs root, apt and dnf"]
fn a_client_of_one_build_is_never_offered_another() {
    let folder = Folder::workspace();
    folder
        .write("version", "{{ semver }} {{ variant }} {{ arch }}")
        .config(
            "[release]
        arches = ['amd64', 'armhf', 'armv6']
        [variant.el8]
        formats = ['deb', 'rpm']
        packages = ['pkg']
        [variant.musl]
        packages = ['pkg']
        [package.pkg]
        depends = ['data']
        files = [{ src = 'version', dst = '/usr/share/pkg/version', template = true }]
        [package.data]
        arches = ['all']
        files = [{ src = 'Cargo.toml', dst = '/usr/share/data/' }]",
        );
    let ship = |flags: &str, repo: &str| {
        folder
            .xship(&format!("release --format deb,rpm {flags}"))
            .ok();
        folder.xship(&format!("repo --allow-unsigned {repo}")).ok();
    };
    ship("--version 1.0.0", "");
    let repository = folder.join("dist/repo");
    let clients = [("stable", "default"), ("stable-el8", "el8")]
        .map(|(channel, variant)| (Client::both(&repository, channel), variant));
    ship("--version 1.1.0", "--channel testing");
    for (pair, variant) in &clients {
        for client in pair {
            assert_eq!(client.install(), format!("1.0.0 {variant} amd64"));
        }
    }
    folder
        .xship("repo promote 1.1.0 --from testing --channel stable --allow-unsigned")
        .ok();
    for (pair, variant) in &clients {
        for client in pair {
            let version = client.refresh().change("upgrade", "upgrade");
            assert_eq!(version, format!("1.1.0 {variant} amd64"));
        }
    }
    for (channel, arch) in [("stable", "armhf"), ("stable-armv6", "armv6")] {
        let client = Client::new(&repository, channel, "sources");
        let settings = client.root.read("apt.conf").replace("amd64", "armhf");
        // This machine's dpkg does not let a package for `all` serve one for armhf.
        let settings = settings.replace("force-architecture", "force-architecture,depends");
        client.root.write("apt.conf", settings);
        assert_eq!(client.install(), format!("1.1.0 default {arch}"));
    }
    let listed = folder.xship("repo list --channel stable-el8-armv6").ok();
    assert_has(&listed, &["1.1.0-1.el8", " armv6\n"]);
}

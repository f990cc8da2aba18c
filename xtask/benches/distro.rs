//! Times `lock` beside `apt-get update`, and what a distro adds to an unchanged release.
//!
//! Run it with `cargo bench --bench distro` on Debian. It copies the indexes of bookworm's `main`,
//! and the packages that it locks, from the mirror that XSHIP_BENCH_MIRROR names.

#[allow(dead_code)]
#[path = "../tests/it/support/mod.rs"]
mod support;

use support::{Folder, Run, XSHIP};

const ARCHES: [&str; 4] = ["amd64", "armhf", "arm64", "ppc64el"];
const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";

fn main() {
    let remote = std::env::var("XSHIP_BENCH_MIRROR").expect("set XSHIP_BENCH_MIRROR");
    let (mirror, folder) = (Folder::new(), Folder::workspace());
    let copy = |path: &str| {
        let line = format!("curl -fsSL --create-dirs -o {path} {remote}/{path}");
        mirror.run(&line).ok();
    };
    copy("dists/bookworm/InRelease");
    for arch in ARCHES {
        copy(&format!("dists/bookworm/main/binary-{arch}/Packages.xz"));
    }
    let local = format!("file:{}", mirror.path);
    folder.config(&config(&format!("['{local}', '{remote}']"), "deb"));
    folder.xship("lock").ok();
    let lock = folder.read("build/distro.lock");
    let paths = lock.split("path = \"").skip(1);
    let paths: std::collections::BTreeSet<_> = paths.flat_map(|it| it.split('"').next()).collect();
    paths.into_iter().for_each(copy);
    let url = format!("'{local}'");

    println!("{:<36} {:>7} {:>7} {:>6}", "", "wall s", "CPU s", "MiB");
    lock_beside_apt(&folder, &local, KEYRING, "main");
    let larger = ten_times(&mirror);
    let keyring = larger.join("key.gpg");
    lock_beside_apt(
        &folder,
        &format!("file:{}", larger.path),
        keyring.as_str(),
        "ten times main",
    );

    let plain = "[release]\narches = ['amd64', 'arm64']\nformats = ['deb']";
    for (name, text) in [
        ("no distro", plain.to_owned()),
        ("a distro", for_two(config(&url, "deb"))),
        ("a distro and images", for_two(config(&url, "deb', 'oci"))),
    ] {
        folder.config(&text).xship("lock").ok();
        folder.xship("release").ok();
        let name = format!("unchanged release, {name}");
        measure(&folder, &name, &format!("{XSHIP} release"));
    }
}

fn lock_beside_apt(folder: &Folder, url: &str, keyring: &str, size: &str) {
    folder.config(&config(&format!("'{url}'"), "deb").replace(KEYRING, keyring));
    let cold = format!("rm -rf cache build/distro.lock; XSHIP_CACHE_DIR=cache {XSHIP} lock");
    measure(folder, &format!("xship lock, {size}"), &cold);
    let source = format!("arch={} signed-by={keyring}", ARCHES.join(","));
    folder.write(
        "apt/etc/apt/sources.list",
        format!("deb [{source}] {url} bookworm main\n"),
    );
    let settings = format!(
        "Dir \"{}/apt\"; Dir::State::status \"/dev/null\"; APT::Sandbox::User \"root\";\n\
         Acquire::Languages \"none\"; APT::Architectures \"{}\";",
        folder.path,
        ARCHES.join(",")
    );
    folder.write("apt.conf", settings);
    let update = "rm -rf apt/var; mkdir -p apt/var/lib/apt/lists/partial apt/var/cache/apt; \
                  APT_CONFIG=apt.conf apt-get update";
    measure(folder, &format!("apt-get update, {size}"), update);
}

/// A mirror that also lists each package under nine other names. xz would take too long for it.
fn ten_times(mirror: &Folder) -> Folder {
    let larger = Folder::new();
    let script = r#"ln -s "$0/pool" pool
        for from in "$0"/dists/bookworm/main/*; do
            to=dists/bookworm/main/${from##*/}; mkdir -p "$to"; xz -dc "$from/Packages.xz" >plain
            for suffix in '' -1 -2 -3 -4 -5 -6 -7 -8 -9; do
                sed "s/^Package: .*/&$suffix/; ${suffix:+/^Provides: /d}" plain
            done >"$to/Packages"
            gzip -1 --keep "$to/Packages"
        done
        { echo 'Codename: bookworm'; echo 'Components: main'; apt-ftparchive --no-md5 --no-sha1 --no-sha512 release dists/bookworm; } >Release
        rm dists/bookworm/main/*/Packages
        export GNUPGHOME=$PWD; gpg --batch --passphrase '' --quick-generate-key Bench ed25519 sign never
        gpg --export >key.gpg; gpg --clearsign --output dists/bookworm/InRelease Release; gpgconf --kill all"#;
    let mut shell = larger.command("sh");
    shell
        .args(["-ec", script, mirror.path.as_str()])
        .outcome()
        .ok();
    larger
}

/// Rust's standard library need not be built for these two.
fn for_two(config: String) -> String {
    config.replace("[release]", "[release]\narches = ['amd64', 'arm64']")
}

fn config(url: &str, formats: &str) -> String {
    format!(
        "[release]\ndistro = 'bookworm'\nformats = ['{formats}']\n\
         [distro.bookworm]\nbuild = ['libseccomp-dev', 'libssl-dev']\n\
         sources = [{{ url = {url}, suites = ['bookworm'], keyring = '{KEYRING}' }}]\n\
         [image.demo]\ninstall = ['ca-certificates']"
    )
}

/// Prints the median of three runs, by processor time.
fn measure(folder: &Folder, name: &str, script: &str) {
    let mut runs = [(); 3].map(|()| {
        let mut command = folder.command("/usr/bin/time");
        command.args(["-o", "times", "-f", "%e %U %S %M", "sh", "-ec", script]);
        command.outcome().ok();
        let text = folder.read("times");
        let numbers: Vec<f64> = text.split_whitespace().flat_map(str::parse).collect();
        (numbers[0], numbers[1] + numbers[2], numbers[3] / 1024.0)
    });
    runs.sort_by(|a, b| a.1.total_cmp(&b.1));
    let (wall, processor, memory) = runs[1];
    println!("{name:<36} {wall:>7.2} {processor:>7.2} {memory:>6.0}");
}

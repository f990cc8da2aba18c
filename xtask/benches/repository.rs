//! Times `repo` on signed repositories of 10,000 and 100,000 packages, half debs and half rpms.
//!
//! Run it with `cargo bench --bench repository`. Other sizes may follow a `--`.

#[allow(dead_code)]
#[path = "../tests/it/support/mod.rs"]
mod support;

use serde_json::Value;
use support::{Folder, XSHIP};
use xship_base::digest::hash_bytes;

/// Five packages for two architectures in two formats.
const PER_RELEASE: usize = 20;

fn main() {
    println!("packages  command  seconds  CPU µs/package   MiB  KiB/package");
    let mut counts: Vec<usize> = std::env::args().flat_map(|it| it.parse()).collect();
    if counts.is_empty() {
        counts = vec![10_000, 100_000];
    }
    for count in counts {
        let folder = repository(count);
        for command in [
            "",
            "list",
            "promote 1.0.0 --from stable --channel old",
            "remove 1.0.0",
            "prune --keep 2",
        ] {
            let mut runs = [(); 3].map(|()| measure(&folder, command));
            runs.sort_by(|a, b| a[0].total_cmp(&b[0]));
            let [seconds, user, system, kibibytes] = runs[1];
            let name = command.split_whitespace().next().unwrap_or("add");
            println!(
                "{count:>8}  {name:<7}  {seconds:>7.2}  {:>14.0}  {:>4.0}  {:>11.1}",
                (user + system) * 1e6 / count as f64,
                kibibytes / 1024.0,
                kibibytes / count as f64,
            );
        }
    }
}

/// The wall, user and system time and the peak memory of a run on a fresh copy of the repository.
fn measure(folder: &Folder, command: &str) -> [f64; 4] {
    folder.run("sh -c 'rm -rf copy && cp -al site copy'").ok();
    let line = format!("/usr/bin/time -f '%e %U %S %M' -o used {XSHIP} repo {command} --to copy");
    folder.run(&line).ok();
    let used = folder.read("used");
    let mut figures = used.split_whitespace();
    std::array::from_fn(|_| figures.next().unwrap().parse().unwrap())
}

/// A repository in `site`, and a further release in `dist`. Only the catalogues are multiplied,
/// since `repo` opens no package that it is not adding.
fn repository(count: usize) -> Folder {
    let folder = Folder::workspace();
    let gpg = "gpg --homedir . --batch --passphrase '' --pinentry-mode=loopback";
    folder
        .run(&format!(
            "{gpg} --quick-generate-key bench@example.org ed25519 sign never"
        ))
        .ok();
    folder
        .run(&format!(
            "{gpg} --armor --output key.asc --export-secret-keys"
        ))
        .ok();
    folder.run("gpgconf --homedir . --kill gpg-agent").ok();
    let mut config = "[release]\narches = ['amd64', 'arm64']\nformats = ['deb', 'rpm']\n\
                      [sign]\nkey = 'key.asc'\n"
        .to_owned();
    for number in 0..5 {
        folder.write(&format!("data/file-{number}"), "content");
        config += &format!(
            "[package.part{number}]\n\
             files = [{{ src = 'data/*', dst = '/usr/share/part{number}/' }}]\n"
        );
        if number > 0 {
            config += "depends = ['part0 = {{ semver }}-1']\n";
        }
    }
    folder.config(&config);
    folder.xship("release --version 1.0.0").ok();
    folder.xship("repo --to site").ok();
    for index in ["apt/dists/stable", "rpm/stable/repodata"] {
        let path = format!("site/{index}/xship-catalogue.json");
        let mut catalogue: Value = folder.read(&path).parse().unwrap();
        let packages = catalogue["packages"].as_array_mut().unwrap();
        let first = packages.clone();
        for release in 1..count / PER_RELEASE {
            let version = format!("1.{}.{}", release / 10, release % 10);
            for listing in &first {
                let old = listing["sha256"].as_str().unwrap();
                let new = hash_bytes(format!("{old}{version}").as_bytes());
                let text = listing.to_string().replace(old, &new);
                packages.push(text.replace("1.0.0", &version).parse().unwrap());
            }
        }
        folder.write(&path, catalogue.to_string());
    }
    // This signs the edited catalogues, and a new address makes it write every index.
    folder
        .xship("repo --to site --change-key --url https://packages.example.org")
        .ok();
    folder.xship("release --version 2.0.0").ok();
    folder
}

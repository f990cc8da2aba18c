//! The manual's recipe, given to the real cargo-binstall.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::{Folder, Run, repository};

#[test]
#[ignore = "needs zig, openssl and cargo-binstall"]
fn cargo_binstall_installs_the_build_for_the_target_that_it_asks_for() {
    let page = std::fs::read_to_string(repository().join("docs/downloads.md")).unwrap();
    let mut blocks = page.split("```toml\n").skip(1);
    let [config, metadata] = [(); 2].map(|()| blocks.next().unwrap().split("```").next().unwrap());

    // binstall takes only https.
    let site = Folder::new();
    let certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
    let authority = "-subj /CN=authority -keyout ca.key -out ca.pem";
    let own = "-subj /CN=server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key \
               -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    for request in [authority, own] {
        site.run(&format!("{certify} {request}")).ok();
    }
    let mut python = site.command("python3");
    python.args(["-c", include_str!("https.py")]);
    python.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = python.stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let port = lines.next().unwrap().unwrap();

    let folder = Folder::workspace();
    folder.add_crate(
        "demo",
        &format!("repository = 'https://127.0.0.1:{port}/demo'\n{metadata}"),
        r#"fn main() { print!("{}", if cfg!(target_env = "musl") { "musl" } else { "gnu" }); }"#,
    );
    folder.config(&format!("{config}[variant.musl]\ntarget = 'musl'\n"));
    let out = site.join("demo/releases/download/v1.2.3");
    let release = format!("release --arch amd64 --format tar --out {out}");
    folder.xship(&release).ok();
    for libc in ["gnu", "musl"] {
        let arguments = format!(
            "demo --manifest-path crates/demo/Cargo.toml --targets x86_64-unknown-linux-{libc} \
             --strategies crate-meta-data --disable-telemetry --no-discover-github-token \
             --no-confirm --install-path {libc} --root-certificates {}/ca.pem",
            site.path
        );
        let mut binstall = folder.command("cargo-binstall");
        binstall.args(arguments.split(' ')).env("no_proxy", "*");
        site.write("home/config.toml", "");
        binstall.env("CARGO_HOME", site.join("home")).outcome().ok();
        assert_eq!(folder.run(&format!("env {libc}/demo")).ok(), libc);
    }
    drop(server.stdin.take());
    server.wait().unwrap();
}

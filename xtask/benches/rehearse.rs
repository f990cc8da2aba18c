//! Times a warm rehearsal of one package, with a program, a conffile, a user and a unit.
//!
//! Run it with `cargo bench --bench rehearse`. The first run makes the roots, and is not counted.

#[allow(dead_code)]
#[path = "../tests/it/support/mod.rs"]
mod support;

use std::time::Instant;

use support::Folder;

const CONFIG: &str = r#"
[release]
linker = "system"
formats = ["deb", "rpm"]

[package.demo]
users = ["demo"]
services = ["demo.service"]
files = [{ src = "demo.conf", dst = "/etc/demo/" }]
smoke = [["demo"]]
"#;
const UNIT: &str = "[Service]\nExecStart=/usr/bin/demo\n[Install]\nWantedBy=multi-user.target\n";

fn main() {
    let folder = Folder::workspace();
    folder.config(CONFIG).write("demo.service", UNIT);
    folder.write("demo.conf", "name = 1\n");
    let arch = format!("--arch {}", std::env::consts::ARCH);
    folder
        .xship(&format!("release {arch} --version 1.0.0 --out old"))
        .ok();
    folder.xship(&format!("release {arch}")).ok();
    for args in ["--format deb", "", "--from old"] {
        let line = format!("rehearse {args}");
        folder.xship(&line).ok();
        let mut runs = [(); 5].map(|()| {
            let start = Instant::now();
            folder.xship(&line).ok();
            start.elapsed()
        });
        runs.sort();
        println!("{line:<24} {:>6.2} s", runs[2].as_secs_f64());
    }
}

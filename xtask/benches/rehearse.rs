//! Times a warm rehearsal of one package and of ten, each with a program, a conffile, a user and a unit.
//!
//! The first run makes the roots, and is not counted.

#[allow(dead_code)]
#[path = "../tests/it/support/mod.rs"]
mod support;

use std::time::Instant;

use support::Folder;

fn main() {
    for packages in [1, 10] {
        let folder = two_releases(packages);
        for args in ["--format deb", "", "--from old"] {
            let line = format!("rehearse {args}");
            folder.xship(&line).ok();
            let mut runs = [(); 3].map(|()| {
                let start = Instant::now();
                folder.xship(&line).ok();
                start.elapsed()
            });
            runs.sort();
            println!(
                "{packages:>2} packages, {line:<24} {:>6.2} s",
                runs[1].as_secs_f64()
            );
        }
    }
}

fn two_releases(packages: usize) -> Folder {
    let folder = Folder::workspace();
    let mut config = "[release]\nlinker = 'system'\nformats = ['deb', 'rpm']\n".to_owned();
    for number in 0..packages {
        let name = format!("demo{number}");
        folder
            .add_crate(&name, "", "fn main() {}\n")
            .write("demo.conf", "name = 1\n");
        folder.write(
            &format!("{name}.service"),
            format!(
                "[Service]\nExecStart=/usr/bin/{name}\n[Install]\nWantedBy=multi-user.target\n"
            ),
        );
        config += &format!(
            "[package.{name}]\nusers = ['{name}']\nservices = ['{name}.service']\n\
             files = [{{ src = 'demo.conf', dst = '/etc/{name}/' }}]\nsmoke = [['{name}']]\n"
        );
    }
    folder.config(&config);
    let release = format!("release --arch {}", std::env::consts::ARCH);
    folder
        .xship(&format!("{release} --version 1.0.0 --out old"))
        .ok();
    folder.xship(&release).ok();
    folder
}

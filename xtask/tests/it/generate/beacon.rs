//! This repository's own components, which use generated types and translations.

use std::process::Child;
use std::time::Duration;

use super::*;
use crate::support::{Run, assert_has, repository};

struct Agent(Child);

impl Drop for Agent {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
#[ignore = "needs gettext"]
fn beaconctl_reports_the_agents_status_in_each_language() {
    let folder = Folder::new();
    let manifest = repository().join("Cargo.toml");
    folder
        .run(&format!(
            "cargo build --offline --manifest-path '{manifest}' --target-dir . \
             -p beaconctl -p beacon-agent"
        ))
        .ok();
    folder.write("agent.toml", "name = \"north\"\nsocket = \"agent.sock\"\n");
    let mut agent = folder.command(folder.join("debug/beacon-agent"));
    let _agent = Agent(agent.args(["--config", "agent.toml"]).spawn().unwrap());
    let status = |locale: &str| {
        let mut command = folder.command(folder.join("debug/beaconctl"));
        command
            .args(["--socket", "agent.sock", "status"])
            .env("LC_ALL", locale)
            .env_remove("LANGUAGE")
            .outcome()
    };
    let english = (0..500).find_map(|_| {
        std::thread::sleep(Duration::from_millis(20));
        Some(status("C")).filter(|outcome| outcome.code == Some(0))
    });
    assert_has(
        &english.unwrap().stdout,
        &["name: north\nversion: ", "served: 1 request\n"],
    );
    assert_has(
        &status("ru_RU.UTF-8").ok(),
        &["имя: north\n", "2 запроса\n"],
    );
    assert_has(
        &status("de_AT.UTF-8").ok(),
        &["Name: north\n", "3 Anfragen\n"],
    );
    assert_has(&status("ja_JP.UTF-8").ok(), &["名前: north\n", "4 件"]);
    assert_has(&status("ru").ok(), &["5 запросов\n"]);

    for locale in ["de", "ja", "ru"] {
        let path = repository().join(format!("translations/beaconctl/{locale}.po"));
        assert_eq!(
            folder
                .run(&format!("msgfmt -c -o out.mo '{path}'"))
                .exits(0)
                .stderr,
            ""
        );
    }
}

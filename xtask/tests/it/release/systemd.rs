//! Services under a real systemd, booted in QEMU. The scenarios are the shell scripts beside this
//! file.

use super::Released;
use super::beacon::checkout;
use super::root::machine;
use crate::support::{Folder, repository};

/// Boots with the packages of each release as `FORMAT/NAME-LABEL.FORMAT`, and runs the scenario
/// once with dpkg and once with rpm. Each `expect` in it must pass both times.
fn boot(scenario: &str, releases: &[(&str, &Released)]) {
    let (folder, machine) = (Folder::new(), machine());
    for (label, released) in releases {
        for artifact in released.artifacts() {
            let [path, package, format] =
                ["path", "package", "format"].map(|key| artifact[key].as_str().unwrap());
            folder.write(
                &format!("test/{format}/{package}-{label}.{format}"),
                std::fs::read(released.out.join(path)).unwrap(),
            );
        }
    }
    folder
        .write("test/test.sh", include_str!("systemd/driver.sh"))
        .write("test/scenario.sh", scenario);
    folder.run("tar -cf test.tar -C test .").ok();
    folder
        .run(&format!(
            "timeout 1500 qemu-system-x86_64 -accel tcg -m 1024 -nic none -display none \
             -no-reboot -serial file:console -serial file:log -kernel {machine}/kernel -initrd \
             {machine}/initrd -append 'root=/dev/vda rw console=ttyS0 quiet panic=-1 \
             mitigations=off fsck.mode=skip' -drive \
             file={machine}/disk,format=raw,if=virtio,snapshot=on -drive \
             file=test.tar,format=raw,if=virtio"
        ))
        .ok();
    let log = folder.read("log");
    let expectations = scenario
        .lines()
        .filter(|line| line.starts_with("expect "))
        .count();
    assert_eq!(
        log.lines().filter(|line| line.starts_with("PASS")).count(),
        2 * expectations,
        "{log}\n{}",
        folder.read("console")
    );
    assert!(!log.contains("FAIL"), "{log}");
}

#[test]
#[ignore = "needs root, and QEMU to boot a Debian machine"]
fn the_agent_runs_the_right_version_through_its_whole_life() {
    let folder = Folder::new();
    checkout(&folder, ".");
    let releases = ["1", "2", "3"].map(|major| {
        (
            major,
            folder.release(&format!(
                "--allow-stale --arch amd64 --format deb,rpm --version {major}.0.0"
            )),
        )
    });
    boot(
        include_str!("systemd/beacon.sh"),
        &releases
            .each_ref()
            .map(|(label, released)| (*label, released)),
    );
}

#[test]
#[ignore = "needs root, and QEMU to boot a Debian machine"]
fn a_node_with_drop_ins_sockets_timers_and_templates_upgrades_cleanly() {
    let folder = Folder::workspace();
    folder
        .run(&format!(
            "cp -r {}/xtask/tests/it/release/node/. .",
            repository()
        ))
        .ok();
    folder.run("cp /bin/busybox plugins/bridge").ok();
    let one = folder.release("--version 1.0.0");
    folder.run("rm -r debs/adopted").ok();
    let config = folder.read("build/release.toml");
    let by_hand = config.rfind("  { src = \"units/plain.service\"").unwrap();
    let declare = |more: &str| {
        folder.config(&format!(
            "{}]\nservices = [{{ unit = 'units/plain.service', name = 'adopted.service' }}, \
             {more}]",
            &config[..by_hand]
        ))
    };
    let two = declare("'units/tidy.service'").release("--version 2.0.0");
    let three = declare("").release("--version 3.0.0 -p adopted");
    folder.config(&format!("{}]", &config[..by_hand]));
    let four = folder.release("--version 4.0.0 -p adopted");
    assert_eq!(
        folder.deb_field(&two.find("node-agent", "deb", "amd64"), "Depends"),
        "node-plugins (= 0.7.5-1), util-linux"
    );
    assert!(
        folder
            .rpm_query(&two.find("node-agent", "rpm", "amd64"), "--requires")
            .contains("util-linux-core\n")
    );
    boot(
        include_str!("systemd/node.sh"),
        &[("1", &one), ("2", &two), ("3", &three), ("4", &four)],
    );
}

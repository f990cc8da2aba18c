//! Versions, as dpkg and rpm themselves order them.

use std::process::Command;

use proptest::prelude::*;

use super::*;

fn version(semver: &str) -> Version {
    Version::plain(&semver.parse().unwrap())
}

/// What dpkg and rpm say of a pair.
fn orders(a: &str, b: &str) -> [Ordering; 2] {
    let [a, b] = [a, b].map(|text| version(text).text(Format::Deb).full);
    spelled_orders(&a, &b)
}

fn spelled_orders(a: &str, b: &str) -> [Ordering; 2] {
    let dpkg = |op| {
        Command::new("dpkg")
            .args(["--compare-versions", a, op, b])
            .status()
            .unwrap()
            .success()
    };
    let script = format!("%{{lua:print(rpm.vercmp('{a}', '{b}'))}}");
    let rpm = Command::new("rpm")
        .args(["--eval", &script])
        .output()
        .unwrap()
        .stdout;
    [
        dpkg("gt").cmp(&dpkg("lt")),
        String::from_utf8(rpm)
            .unwrap()
            .trim()
            .parse::<i8>()
            .unwrap()
            .cmp(&0),
    ]
}

#[test]
#[ignore = "needs dpkg and rpm"]
fn dpkg_and_rpm_order_a_release_line_as_semver_does() {
    let line = [
        "1.2.3-beta",
        "1.2.3-beta+git1.abc",
        "1.2.3-beta.1",
        "1.2.3-rc.2",
        "1.2.3-rc.10",
        "1.2.3",
        "1.2.3+b.4",
        "1.2.3+git9.f00",
        "1.2.3+git10.0aa",
        "1.2.4-alpha.0",
        "1.10.0",
    ];
    for pair in line.windows(2) {
        assert_eq!(orders(pair[0], pair[1]), [Ordering::Less; 2], "{pair:?}");
    }
}

#[test]
#[ignore = "needs dpkg and rpm"]
fn a_version_that_would_not_upgrade_an_earlier_one_is_refused() {
    for (old, new, upgrades) in [
        ("1.0.0-1", "1.0.0-alpha", false),
        ("1.0.0-rc10", "1.0.0-rc2", false),
        ("1.0.0-rc.1", "1.0.0-rc-1", false),
        ("1.0.0-rc9", "1.0.0-rc10", true),
        ("1.0.0-1", "1.0.0", true),
    ] {
        assert_eq!(orders(new, old) == [Ordering::Greater; 2], upgrades);
        let verdict = check_order(
            &[Format::Deb, Format::Rpm],
            &version(new).semver,
            [&version(old).semver],
        );
        assert_eq!(verdict.is_ok(), upgrades, "{new} after {old}");
    }
}

const ANY: &str = r"([12]:)?1[01a.~+]{0,4}-[01a~]{1,2}";
const USUAL: &str = r"[01]\.(0|9|10)\.[01](-(alpha|beta|rc)(\.(0|2|10)){0,2})?(\+b\.(4|10))?";

proptest! {
    #![proptest_config(xship_base::testing::seeded(96))]
    #[test]
    #[ignore = "needs dpkg and rpm"]
    fn our_comparison_agrees_with_dpkg_and_rpm(a in ANY, b in ANY) {
        let ours = MANAGERS.map(|manager| manager.compare_versions(&a, &b));
        prop_assert_eq!(ours, spelled_orders(&a, &b));
    }

    #[test]
    #[ignore = "needs dpkg and rpm"]
    fn dpkg_and_rpm_order_versions_as_semver_does(a in USUAL, b in USUAL, same_core: bool) {
        let (a, mut b) = (version(&a).semver, version(&b).semver);
        if same_core {
            (b.major, b.minor, b.patch) = (a.major, a.minor, a.patch);
        }
        prop_assert_eq!(orders(&a.to_string(), &b.to_string()), [a.cmp(&b); 2]);
    }
}

//! Images that are refused, each with its cause and its place.

use super::shell_image;
use crate::support::{Folder, assert_has};

#[test]
fn every_mistake_in_the_table_is_reported_at_once() {
    let folder = shell_image(
        "",
        "",
        "name = 'example.org/app:1'\nbase = 'debian:12'\ntags = ['a/b']\nports = [0]\n\
         workdir = 'x'\nentrypiont = []\n[image.other]\npackages = ['ap']",
    );
    assert_has(
        &folder.xship("plan").fails(),
        &[
            "leave out the tag",
            "not pinned by a digest",
            "cannot be an image's tag",
            "is not a port",
            "is not absolute",
            "did you mean `entrypoint`",
            "did you mean `app`",
        ],
    );
    assert_has(
        &Folder::workspace().xship("images").fails(),
        &["no image is defined", "[image.demo]"],
    );
}

#[test]
fn an_image_that_could_not_start_is_refused() {
    let script = "{ src = 'data/script', dst = '/opt/' }";
    for (files, image, cause) in [
        ("", "", "no command to run"),
        ("", "cmd = ['sh']", "sh is not in the image"),
        ("", "cmd = ['/opt/sh -c true']", "no shell splits"),
        (
            "",
            "cmd = ['/opt/sh']\nuser = 'web'",
            "the user `web` does not exist",
        ),
        (
            "{ dir = '/opt/x', mode = '0700' }, { src = 'data/busybox', dst = '/opt/x/sh' }",
            "cmd = ['/opt/x/sh']\nuser = 5",
            "the user 5 may not execute /opt/x/sh",
        ),
        (
            "{ src = 'data/file', dst = '/opt/' }",
            "cmd = ['/opt/file']",
            "may not execute",
        ),
        (
            "{ src = 'data/file', dst = '/opt/', mode = '0755' }",
            "cmd = ['/opt/file']",
            "neither a program nor a script",
        ),
        (script, "cmd = ['/opt/script']", "is run by /usr/bin/env"),
        (
            &format!("{script}, {{ link = '/usr/bin/env', to = '/opt/sh' }}"),
            "cmd = ['/opt/script']",
            "is run by python3",
        ),
        (
            "{ src = 'data/two-words', dst = '/opt/' }, { link = '/usr/bin/env', to = '/opt/sh' }",
            "cmd = ['/opt/two-words']",
            "passes as one word",
        ),
        (
            "{ dir = '/srv/x', owner = 'nobody' }",
            "cmd = ['/opt/sh']",
            "the user `nobody` does not exist",
        ),
        (
            "{ src = 'data/file', dst = '/opt/.wh.sh' }",
            "cmd = ['/opt/sh']",
            "deletes a file",
        ),
    ] {
        let folder = shell_image("", files, image);
        folder.write_executable("data/two-words", "#!/usr/bin/env sh -e\n");
        folder.write_executable("data/script", "#!/usr/bin/env python3\n");
        assert_has(&folder.xship("images").fails(), &[cause, "[image.app]"]);
        assert!(!folder.exists("dist/manifest.json"));
    }
}

#[test]
fn two_packages_cannot_put_one_file_in_an_image() {
    let folder = shell_image(
        "",
        "",
        "packages = ['app', 'other']\n[package.other]\n\
         files = [{ src = 'data/file', dst = '/opt/sh' }]",
    );
    assert_has(
        &folder.xship("images").fails(),
        &["app and other both put /opt/sh"],
    );
}

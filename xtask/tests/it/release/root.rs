//! Throw-away roots that the real dpkg and rpm install into.

use camino::{Utf8Path, Utf8PathBuf};

use crate::support::{Folder, Outcome, repository};

pub struct Root {
    pub folder: Folder,
    pub format: &'static str,
    /// Whether relations must be met. Nothing here provides libc, so by default they need not be.
    pub checks_relations: bool,
}

impl Root {
    /// One for each package manager, with busybox for a system: no systemd and no useradd.
    pub fn both() -> [Self; 2] {
        ["deb", "rpm"].map(Self::busybox)
    }

    pub fn busybox(format: &'static str) -> Self {
        let folder = Folder::new();
        folder.run("mkdir -p bin dev tmp var/lib/dpkg").ok();
        folder.run("cp /bin/busybox bin/").ok();
        folder.run("chroot . /bin/busybox --install -s /bin").ok();
        folder.run("mknod -m 666 dev/null c 1 3").ok();
        folder
            .write("etc/passwd", "root:x:0:0:root:/root:/bin/sh\n")
            .write("etc/group", "root:x:0:\n");
        Self {
            folder,
            format,
            checks_relations: false,
        }
    }

    /// A whole Debian, with systemd installed but not running.
    pub fn debian(format: &'static str) -> Self {
        let folder = Folder::new();
        folder.run(&format!("cp -a {}/root/. .", machine())).ok();
        Self {
            folder,
            format,
            checks_relations: false,
        }
    }

    fn manage(&self, dpkg: &str, rpm: &str) -> Outcome {
        let root = &self.folder.path;
        self.folder
            .run(&match (self.format, self.checks_relations) {
                ("deb", checks) => format!(
                    "dpkg --root={root} --log=/dev/null --force-architecture,confold,bad-path{} \
                     {dpkg}",
                    if checks { "" } else { ",depends" }
                ),
                (_, checks) => format!(
                    "rpm --root={root} --dbpath=/var/lib/rpm {rpm}{}",
                    if checks { "" } else { " --nodeps" }
                ),
            })
    }

    /// Installs, upgrades, downgrades or reinstalls.
    pub fn try_install(&self, files: &[&Utf8Path]) -> Outcome {
        let files = files
            .iter()
            .map(|path| path.as_str())
            .collect::<Vec<_>>()
            .join(" ");
        self.manage(
            &format!("--install {files}"),
            &format!("--upgrade --oldpackage --replacepkgs --ignorearch {files}"),
        )
    }

    #[track_caller]
    pub fn install(&self, file: &Utf8Path) -> &Self {
        let outcome = self.try_install(&[file]).exits(0);
        // rpm only warns of a script that fails after the files are in.
        assert!(!outcome.stderr.contains("failed"), "{outcome:?}");
        self
    }

    pub fn try_remove(&self, package: &str) -> Outcome {
        self.manage(
            &format!("--remove {package}"),
            &format!("--erase {package}"),
        )
    }

    #[track_caller]
    pub fn remove(&self, package: &str) -> &Self {
        let outcome = self.try_remove(package).exits(0);
        assert!(!outcome.stderr.contains("failed"), "{outcome:?}");
        self
    }

    /// Does nothing under rpm, which has no such step.
    #[track_caller]
    pub fn purge(&self, package: &str) -> &Self {
        if self.format == "deb" {
            self.manage(&format!("--purge {package}"), "").ok();
        }
        self
    }

    /// Demands that the files on disk match the package's digests.
    #[track_caller]
    pub fn verify(&self, package: &str) {
        assert_eq!(
            self.manage(
                &format!("--verify {package}"),
                &format!("--verify {package}")
            )
            .ok(),
            ""
        );
    }

    /// Runs a shell command inside.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        use crate::support::Run;
        self.folder
            .command("chroot")
            .args([".", "/bin/sh", "-c", script])
            .outcome()
            .ok()
            .trim()
            .to_owned()
    }

    /// Returns what scripts have written to /log, and empties it.
    pub fn take_log(&self) -> String {
        self.sh("touch /log; cat /log; rm /log").replace('\n', "; ")
    }
}

/// The folder with a Debian system's `root`, `disk`, `kernel` and `initrd`.
pub fn machine() -> Utf8PathBuf {
    Folder::new()
        .run(repository().join("build/test-machine").as_str())
        .ok()
        .trim()
        .into()
}

//! The real apt and dnf, each in a throw-away root, set up with nothing but the generated files.

use camino::Utf8Path;

use crate::release::root::Root;
use crate::support::{Folder, Outcome, Run};

pub struct Client {
    pub root: Folder,
    pub is_apt: bool,
}

impl Client {
    pub fn both(repository: &Utf8Path, channel: &str) -> [Self; 2] {
        ["sources", "repo"].map(|kind| Self::new(repository, channel, kind))
    }

    /// `kind` is the extension of the file to set it up with.
    pub fn new(repository: &Utf8Path, channel: &str, kind: &str) -> Self {
        // A deb's scripts need a shell.
        let root = Root::busybox("deb").folder;
        let mut files = repository.read_dir_utf8().unwrap().flatten();
        let ending = format!("-{channel}.{kind}");
        let file = files
            .find(|file| file.file_name().ends_with(&ending))
            .unwrap();
        let text = std::fs::read_to_string(file.path()).unwrap();
        let (path, is_apt) = (&root.path, kind != "repo");
        if is_apt {
            root.run(
                "mkdir -p etc/apt/apt.conf.d etc/apt/preferences.d var/log/apt \
                 var/cache/apt/archives/partial var/lib/apt/lists/partial",
            )
            .ok();
            root.write("var/lib/dpkg/status", "");
            let text = text.replace("/etc/apt/keyrings", repository.as_str());
            root.write(&format!("etc/apt/sources.list.d/test.{kind}"), text);
            root.write(
                "apt.conf",
                format!(
                    r#"Dir "{path}/"; Dir::State::status "{path}/var/lib/dpkg/status";
                    APT::Architecture "amd64"; APT::Architectures "amd64";
                    APT::Sandbox::User "root";
                    Acquire::http::Proxy "DIRECT"; Acquire::http::Pipeline-Depth "0";
                    Acquire::Retries "0";
                    DPkg::Options {{ "--root={path}"; "--log=/dev/null"; "--force-architecture"; }};
                    "#
                ),
            );
        } else {
            root.write("repos/test.repo", text);
            root.write(
                "dnf.conf",
                format!("[main]\nreposdir={path}/repos\nplugins=0\nretries=1\n"),
            );
        }
        Self { root, is_apt }
    }

    pub fn run(&self, apt: &str, dnf: &str) -> Outcome {
        let path = &self.root.path;
        let line = if self.is_apt {
            format!("apt-get --yes {apt}")
        } else {
            format!("dnf -y --installroot={path} --config={path}/dnf.conf --releasever=1 {dnf}")
        };
        let words = shlex::split(&line).unwrap();
        self.root
            .command(&words[0])
            .args(&words[1..])
            .env("APT_CONFIG", self.root.join("apt.conf"))
            .env("HOME", path)
            .env("no_proxy", "*")
            .outcome()
    }

    pub fn try_refresh(&self) -> Outcome {
        self.run("update --error-on=any", "makecache --refresh")
    }

    #[track_caller]
    pub fn refresh(&self) -> &Self {
        let said = self.try_refresh().exits(0).stderr;
        assert!(!self.is_apt || said.is_empty(), "{said}");
        self
    }

    /// Returns the version of `pkg` that is there afterwards.
    #[track_caller]
    pub fn change(&self, apt: &str, dnf: &str) -> String {
        self.run(apt, dnf).ok();
        self.root.read("usr/share/pkg/version")
    }

    #[track_caller]
    pub fn install(&self) -> String {
        self.refresh().change("install pkg", "install pkg")
    }
}

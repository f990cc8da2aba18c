//! An apt repository that dpkg-deb, apt-ftparchive and GnuPG make.

use crate::support::{Folder, Run};

pub struct Mirror(pub Folder);

impl Mirror {
    pub fn new() -> Self {
        let mirror = Self(Folder::new());
        mirror.sh("mkdir -m 700 gnupg
             gpg --batch --passphrase '' --quick-generate-key Mirror ed25519 sign never
             gpg --export --armor >key.asc; gpg --export >key.gpg; gpgconf --kill all");
        mirror
    }

    pub fn sh(&self, script: &str) -> String {
        let mut command = self.0.command("sh");
        command.env("GNUPGHOME", self.0.join("gnupg"));
        command.args(["-ec", script]).outcome().ok()
    }

    /// `id` is `SUITE NAME VERSION`. `fill` runs in the package's root.
    pub fn add(&self, id: &str, fields: &str, fill: &str) -> &Self {
        let [suite, name, version] = id.split(' ').collect::<Vec<_>>()[..] else {
            panic!("{id} is not three words");
        };
        let control = format!(
            "Package: {name}\nVersion: {version}\nArchitecture: amd64\n\
             Maintainer: M <m@example.org>\nDescription: A test\n{fields}\n"
        );
        self.0.write("root/DEBIAN/control", control);
        self.sh(&format!(
            "(cd root; :; {fill}\n); mkdir -p pool/{suite}
             dpkg-deb -Zgzip -z1 --root-owner-group --build root pool/{suite}; rm -r root"
        ));
        self
    }

    /// Indexes and signs each suite. `fields` go into its Release file.
    pub fn publish(&self, fields: &str) -> &Self {
        self.sh(&format!(
            "rm -rf dists
             for suite in $(ls pool); do
               mkdir -p dists/$suite/main/binary-amd64
               apt-ftparchive packages pool/$suite >dists/$suite/main/binary-amd64/Packages
               gzip -k dists/$suite/main/binary-amd64/Packages
               {{ printf 'Origin: Debian\\nVersion: 12.5\\nSuite: %s\\nCodename: %s\\n{fields}' \
                    $suite $suite
                  apt-ftparchive release dists/$suite; }} >Release
               gpg --batch --clearsign --output dists/$suite/InRelease Release
             done; gpgconf --kill all"
        ));
        self
    }

    fn suites(&self) -> Vec<String> {
        self.sh("ls pool").lines().map(str::to_owned).collect()
    }

    /// A config for amd64 with this mirror as its distro. `rest` continues the distro's table.
    pub fn config(&self, rest: &str) -> String {
        format!(
            "[release]\narches = ['amd64']\ndistro = 'test'\ncompression = 'gzip:1'\n\
             [distro.test]\nsources = [{{ url = 'file:{0}', suites = {1:?}, \
             keyring = '{0}/key.asc' }}]\n{rest}\n",
            self.0.path,
            self.suites()
        )
    }

    /// What apt would install on an empty system, as sorted lines of name and version.
    pub fn ask_apt(&self, names: &str) -> Vec<String> {
        let path = &self.0.path;
        let line = |suite| format!("deb [signed-by={path}/key.gpg] file:{path} {suite} main\n");
        let list: String = self.suites().into_iter().map(line).collect();
        let settings = format!(
            "Dir \"{path}/apt\"; Dir::State::status \"/dev/null\"; APT::Sandbox::User \"root\";"
        );
        self.0.write("apt/etc/apt/sources.list", list);
        self.0.write("apt.conf", settings);
        let said = self.sh(&format!(
            "export APT_CONFIG=$PWD/apt.conf
             mkdir -p apt/var/lib/apt/lists/partial apt/var/cache/apt/archives/partial
             apt-get update >&2; apt-get --simulate --no-install-recommends install {names}"
        ));
        let installed = said.lines().filter_map(|line| line.strip_prefix("Inst "));
        let words = installed.map(|line| line.split([' ', '(']).collect::<Vec<_>>());
        let mut all: Vec<_> = words.map(|it| format!("{} {}", it[0], it[2])).collect();
        all.sort();
        all
    }
}

//! QEMU's user mode, which runs a foreign program with no root and no binfmt registration.

use camino::Utf8Path;
use xship_base::error::{Error, Result};
use xship_base::process::Call;
use xship_package::model::{Arch, Libc, Target};
use xship_project::project::{Project, Session};

use super::rust::Rust;
use super::target_config::TargetConfig;
use super::{linker, pinned, sysroot};
use crate::distro::{Distros, Sysroot};

/// The command that runs the target's programs, unless they need none or Cargo has a runner.
pub fn runner(
    session: &Session,
    project: &Project,
    target: &Target,
) -> Result<Option<Vec<String>>> {
    let rust = Rust::probe(project.root(), None)?;
    let config = TargetConfig::load(project.root(), &rust, target)?;
    if config.has_runner() {
        return Ok(None);
    }
    let sysroot = Sysroot::provide(&Distros::new(session, project), target)?;
    if linker::is_native(&rust, target) {
        return Ok(sysroot.as_ref().map(sysroot::native_runner));
    }
    let row = target.arch.row();
    let names = [
        format!("qemu-{}-static", row.qemu),
        format!("qemu-{}", row.qemu),
    ];
    let qemu = names
        .into_iter()
        .find(|name| which::which(name).is_ok())
        .ok_or_else(|| {
            Error::new(format!("there is no QEMU to run {} programs", target.arch)).help(format!(
                "install qemu-user-static, or set target.{}.runner in .cargo/config.toml",
                target.triple
            ))
        })?;
    let said = Call::new(&qemu).arg("--version").read()?;
    let version = said
        .split_whitespace()
        .skip_while(|word| *word != "version")
        .nth(1)
        .unwrap_or("unknown");
    if let Err(warning) = pinned(project, "qemu", version) {
        session.reporter.warn(
            warning.help(
                "tests may behave differently; install the pinned version, or change the pin",
            ),
        );
    }
    let mut qemu = vec![qemu];
    if let Some(sysroot) = &sysroot {
        // The loader would otherwise ask this machine's ld.so.cache.
        let [first, second] = sysroot.library_folders();
        qemu.extend(["-E".to_owned(), format!("LD_LIBRARY_PATH={first}:{second}")]);
        if first.join("libc.so.6").exists() {
            qemu.extend(["-L".to_owned(), sysroot.root.to_string()]);
            return Ok(Some(qemu));
        }
    }
    if target.libc == Libc::Musl || config.cargo.build_variable("QEMU_LD_PREFIX").is_some() {
        // Debian's own C library is for ARMv7, so only here can QEMU be held to ARMv6.
        let processor = ["-cpu", "arm1176"].map(str::to_owned).into_iter();
        let processor = processor.filter(|_| target.arch == Arch::Armv6);
        return Ok(Some(qemu.into_iter().chain(processor).collect()));
    }
    let libraries = format!("/usr/{}", row.gnu_triple);
    if !Utf8Path::new(&libraries).join("lib/libc.so.6").exists() {
        return Err(Error::new(format!(
            "there is no C library for {} under {libraries}",
            target.arch
        ))
        .help(format!(
            "install libc6-{}-cross, or point QEMU_LD_PREFIX at a root that has one",
            row.deb
        )));
    }
    qemu.extend(["-L".to_owned(), libraries]);
    Ok(Some(qemu))
}

//! Points the linker, pkg-config, cc, CMake and bindgen at a sysroot.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use camino::Utf8Path;
use xship_base::error::{Context, Result};
use xship_base::files;
use xship_package::model::{Linker, Target};
use xship_project::workspace::cargo_config::CargoConfig;

use crate::distro::Sysroot;

const ROOT: &str = "XSHIP_SYSROOT";
const MULTIARCH: &str = "XSHIP_MULTIARCH";
/// The toolchain file that the sysroot's own includes.
const INNER_CMAKE: &str = "XSHIP_CMAKE_TOOLCHAIN";

pub fn rustflags(sysroot: &Sysroot, target: &Target) -> Vec<String> {
    let folders = sysroot.library_folders();
    let mut flags: Vec<_> = folders.iter().map(|it| format!("-Lnative={it}")).collect();
    if target.linker == Linker::System {
        flags.push(format!("-Clink-arg=--sysroot={}", sysroot.root));
        flags.push(format!("-Clink-arg=-Wl,-rpath-link={}", folders[0]));
    }
    flags
}

/// The flags for the system's C compiler. zig's wrapper adds its own, which bindgen then copies.
pub fn c_flags(sysroot: &Sysroot, target: &Target) -> Option<String> {
    (target.linker == Linker::System).then(|| format!("--sysroot={}", sysroot.root))
}

pub fn environment(
    sysroot: &Sysroot,
    target: &Target,
    config: &CargoConfig,
) -> BTreeMap<String, String> {
    let given = |name: &str| {
        let own = target.env.get(name).cloned();
        own.or_else(|| Some(config.build_variable(name)?.text))
    };
    let real = which::which(given("PKG_CONFIG").unwrap_or("pkg-config".into()));
    let real = real
        .or_else(|_| which::which("pkgconf"))
        .unwrap_or_default();
    let (tools, triple) = (sysroot.tools(), target.triple.replace('-', "_"));
    let mut all: BTreeMap<String, String> = [
        (ROOT, sysroot.root.to_string()),
        (MULTIARCH, sysroot.multiarch.clone()),
        ("XSHIP_SYSROOT_TARGET", target.triple.clone()),
        ("XSHIP_PKG_CONFIG", real.display().to_string()),
        (
            "XSHIP_HOST_PKG_CONFIG_PATH",
            given("PKG_CONFIG_PATH").unwrap_or_default(),
        ),
        ("PKG_CONFIG", tools.join("pkg-config").into()),
        ("PKG_CONFIG_ALLOW_CROSS", "1".to_owned()),
        (
            "PATH",
            format!("{tools}:{}", given("PATH").unwrap_or_default()),
        ),
    ]
    .map(|(name, value)| (name.to_owned(), value))
    .into();
    // These name folders of this machine, unless the config sets them for this build.
    for name in [
        "PKG_CONFIG_PATH",
        "CPATH",
        "C_INCLUDE_PATH",
        "CPLUS_INCLUDE_PATH",
    ] {
        if given(name).is_some() && !target.env.contains_key(name) {
            all.insert(name.to_owned(), String::new());
        }
    }
    if let Some(flag) = c_flags(sysroot, target) {
        let [bindgen, cmake] = ["BINDGEN_EXTRA_CLANG_ARGS", "CMAKE_TOOLCHAIN_FILE"].map(|name| {
            let own = format!("{name}_{triple}");
            (given(&own).or_else(|| given(name)).unwrap_or_default(), own)
        });
        let flag = shlex::try_quote(&flag).unwrap_or_default();
        all.insert(bindgen.1, format!("{} {flag}", bindgen.0));
        all.insert(INNER_CMAKE.to_owned(), cmake.0);
        all.insert(cmake.1, tools.join("toolchain.cmake").into());
    }
    all
}

/// Clears a target's build folder when its sysroot changes, since CMake remembers what it found.
pub fn forget_other(sysroot: Option<&Sysroot>, folder: &Utf8Path) -> Result<()> {
    let note = folder.join(".sysroot");
    let root = sysroot.map_or("", |sysroot| sysroot.root.as_str());
    if fs::read_to_string(&note).unwrap_or_default() == root {
        return Ok(());
    }
    if folder.exists() {
        fs::remove_dir_all(folder).context(|| format!("cannot clear {folder}"))?;
    }
    files::replace(&note, root.as_bytes())
}

/// The sysroot of the build that started this process.
fn inherited() -> Option<Sysroot> {
    Some(Sysroot {
        root: std::env::var(ROOT).ok()?.into(),
        multiarch: std::env::var(MULTIARCH).ok()?,
    })
}

/// Puts the sysroot's toolchain file around the one that cargo-zigbuild wrote.
pub fn wrap_cmake_toolchain(cargo: &mut Command) {
    let is_toolchain = |name: &std::ffi::OsStr| {
        name.as_encoded_bytes()
            .starts_with(b"CMAKE_TOOLCHAIN_FILE_")
    };
    let found = cargo.get_envs().find(|(name, _)| is_toolchain(name));
    let found = found.and_then(|(name, file)| Some((name.to_owned(), file?.to_owned())));
    if let Some((sysroot, (name, file))) = inherited().zip(found) {
        let own = sysroot.tools().join("toolchain.cmake");
        cargo.env(INNER_CMAKE, file).env(name, own);
    }
}

/// Gives `zig cc` the sysroot's headers and libraries, in place of any of this machine's.
///
/// The headers come last, so that glibc's are zig's, which suit the oldest glibc to run on.
pub fn lead_zig_inside(args: &mut Vec<String>) {
    let Some(sysroot) = inherited() else {
        return;
    };
    let is_systems = |path: &str| {
        let folders = ["/usr/include", "/usr/lib", "/usr/lib64", "/lib", "/lib64"];
        let is_local = ["/usr/local/include", "/usr/local/lib"].contains(&path);
        is_local || folders.iter().any(|it| Utf8Path::new(path).starts_with(it))
    };
    let mut previous = String::new();
    for arg in args.iter_mut() {
        let (flag, path) = match arg.split_at_checked(2) {
            Some((flag @ ("-I" | "-L"), path)) => (flag, path),
            _ if ["-I", "-L", "-isystem"].contains(&&*previous) => ("", arg.as_str()),
            _ => ("", ""),
        };
        // Debian's Rust keeps its standard library there.
        let moved = is_systems(path) && !path.contains("/rustlib/");
        let moved = moved.then(|| format!("{flag}{}{path}", sysroot.root));
        previous = arg.clone();
        *arg = moved.unwrap_or(previous.clone());
    }
    for folder in sysroot.include_folders() {
        args.extend(["-idirafter".to_owned(), folder.into()]);
    }
    if !args.iter().any(|arg| ["-c", "-E", "-S"].contains(&&**arg)) {
        args.extend(sysroot.library_folders().map(|it| format!("-L{it}")));
    }
}

/// The start of the command that runs a program of this machine's kind on the sysroot's libraries.
pub fn native_runner(sysroot: &Sysroot) -> Vec<String> {
    let folders = sysroot.library_folders();
    let path = format!("{}:{}", folders[0], folders[1]);
    let entries = folders[0].read_dir_utf8().into_iter().flatten().flatten();
    let is_loader = |name: &str| name.starts_with("ld-linux") || name.starts_with("ld64.so");
    let mut loaders = entries.filter(|entry| is_loader(entry.file_name()));
    match loaders.next() {
        // A loader works only with the C library that it came with.
        Some(loader) => vec![loader.into_path().into(), "--library-path".into(), path],
        None => vec!["env".into(), format!("LD_LIBRARY_PATH={path}")],
    }
}

/// Advice for a line of Cargo's output that tells of a missing C library.
pub fn hint(line: &str, target: &Target) -> Option<String> {
    let signs = xship_base::pattern!(
        "unable to find (dynamic|static) system library|unable to find library -l|cannot find -l|\
         could not find native static library|was not found in the pkg-config search path|\
         pkg-config has not been configured to support cross|The system library `.*` required by|\
         Could not find directory of OpenSSL|Could NOT find |\\.h' file not found|\
         \\.h: No such file or directory"
    );
    signs.is_match(line).then(|| match &target.distro {
        _ if target.triple.contains("-musl") => "a C library seems to be missing, and musl cannot \
            use those of a distro's `build`: turn on the crate's `vendored` feature, or use glibc"
            .to_owned(),
        Some(distro) => format!(
            "a C library seems to be missing: add its -dev package to `build` under \
             [distro.{distro}], and run `cargo xtask lock`"
        ),
        None => "a C library seems to be missing: list its -dev package in `build` under \
            [distro.NAME], name that `distro` under [release], and run `cargo xtask lock`"
            .to_owned(),
    })
}

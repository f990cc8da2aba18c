//! Finds a target's standard library, fetches it with rustup, or builds it once from source.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::Message;
use xship_base::cache::Cache;
use xship_base::error::{Context, Error, Result};
use xship_base::files;
use xship_base::glob::{self, Links};
use xship_base::process::Call;
use xship_project::project::Session;
use xship_project::workspace::cargo_config::CargoConfig;

use super::rust::Rust;

#[derive(Clone, Debug)]
pub enum Std {
    Official,
    /// xship built it from source, into this sysroot.
    Built(Utf8PathBuf),
}

fn entry_name(rust: &Rust, triple: &str) -> String {
    format!(
        "std/{}-{}/{triple}",
        rust.version,
        &rust.commit[..rust.commit.len().min(12)]
    )
}

pub fn find(rust: &Rust, cache: &Cache, triple: &str) -> Option<Std> {
    let libraries = rust
        .rustlib()
        .join(triple)
        .join("lib")
        .read_dir_utf8()
        .into_iter()
        .flatten()
        .flatten();
    // rustup lists a component last, so an interrupted install has files but no line here.
    let listed = fs::read_to_string(rust.rustlib().join("components"))
        .map_or(true, |list| list.lines().any(|line| line.ends_with(triple)));
    if listed
        && libraries
            .into_iter()
            .any(|file| file.file_name().starts_with("libstd-"))
    {
        return Some(Std::Official);
    }
    Some(cache.root.join(entry_name(rust, triple)))
        .filter(|path| path.is_dir())
        .map(Std::Built)
}

pub fn provide(session: &Session, rust: &Rust, cache: &Cache, triple: &str) -> Result<Std> {
    if let Some(std) = find(rust, cache, triple) {
        return Ok(std);
    }
    let reporter = session.reporter;
    if session.offline {
        return Err(Error::new(format!(
            "the standard library for {triple} is missing, and --offline forbids fetching it"
        ))
        .help(format!(
            "run once without --offline, or run `rustup target add {triple}`"
        )));
    }
    {
        // rustup has no lock of its own.
        let _lock = cache.lock("rustup", reporter)?;
        if find(rust, cache, triple).is_none() {
            reporter.status("Fetching", format!("the standard library for {triple}"));
            if let Err(error) = rust.call("rustup").args(["target", "add", triple]).run() {
                reporter.detail("Skipping", error.to_string());
            }
        }
    }
    match find(rust, cache, triple) {
        Some(std) => Ok(std),
        None => cache
            .entry(&entry_name(rust, triple), reporter, |work| {
                build(session, rust, cache, triple, work)
            })
            .map(Std::Built),
    }
}

/// The folder that holds `library`.
fn source(session: &Session, rust: &Rust, cache: &Cache) -> Result<Utf8PathBuf> {
    let own = rust.rustlib().join("src/rust");
    let present = || own.join("library/Cargo.toml").is_file();
    let name = format!("rust-src/{}", rust.version);
    if !present() && !cache.root.join(&name).is_dir() {
        let _lock = cache.lock("rustup", session.reporter)?;
        let add = rust.call("rustup").args(["component", "add", "rust-src"]);
        if let Err(error) = add.run() {
            session.reporter.detail("Skipping", error.to_string());
        }
    }
    if present() {
        return Ok(own);
    }
    cache.entry(&name, session.reporter, |work| {
        let (prefix, package) = (work.join("prefix"), format!("rust-src={}", rust.version));
        let lacking = "rustup can supply neither the standard library nor its source";
        rust.call("micromamba")
            .args(["create", "--yes", "--quiet", "--no-deps", "--always-copy"])
            .args([
                "--channel=conda-forge",
                "--prefix",
                prefix.as_str(),
                &package,
            ])
            .env("MAMBA_ROOT_PREFIX", work.join("mamba"))
            .run()
            .map_err(|error| {
                error
                    .map_text(|text| format!("{lacking}, and {text}"))
                    .help("make `rustup target add` work, or install rust-src or micromamba")
            })?;
        Ok(prefix.join("lib/rustlib/src/rust"))
    })
}

fn build(
    session: &Session,
    rust: &Rust,
    cache: &Cache,
    triple: &str,
    work: &Utf8Path,
) -> Result<Utf8PathBuf> {
    let original = source(session, rust, cache)?;
    session.reporter.status(
        "Building",
        format!("the standard library for {triple} from source, once: rustup cannot supply it"),
    );
    let (source, target_dir) = (work.join("rust"), work.join("target"));
    copy_without_dylib(&original.join("library"), &source.join("library"))?;
    let flags = [
        "-Zforce-unstable-if-unmarked".to_owned(),
        "-Cembed-bitcode=yes".to_owned(),
        format!("--remap-path-prefix={source}=/rustc/{}", rust.commit),
        format!("--remap-path-prefix={}=/cargo", rust.cargo_home),
        format!(
            "--remap-path-prefix={target_dir}=/rustc/{}/target",
            rust.commit
        ),
    ];
    let mut cargo = rust.command("cargo");
    // RUSTC_BOOTSTRAP would switch on the workspace's `[unstable]` table, so Cargo runs elsewhere.
    if CargoConfig::load(&rust.root).has(&["unstable"]) {
        cargo
            .current_dir(work)
            .env("RUSTUP_TOOLCHAIN", &rust.sysroot);
    }
    cargo.args([
        "build",
        "--locked",
        "--message-format=json-render-diagnostics",
        "--profile",
        official_profile(&source)?,
        "--features=backtrace,panic-unwind",
        "--target",
        triple,
    ]);
    cargo
        .arg("--manifest-path")
        .arg(source.join("library/sysroot/Cargo.toml"))
        .arg("--target-dir")
        .arg(&target_dir);
    cargo.args(session.jobs.map(|jobs| format!("--jobs={jobs}")));
    cargo
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        .env("CARGO_INCREMENTAL", "0");
    // Keeps these crates' symbols apart from a user's copy of the same crate.
    cargo
        .env("__CARGO_DEFAULT_LIB_METADATA", "xship")
        .env("CARGO_BUILD_BUILD_DIR", &target_dir);
    let messages = Call::of(cargo)
        .read()
        .map_err(|error| error.help(format!("make `rustup target add {triple}` work instead")))?;

    let sysroot = work.join("sysroot");
    let libraries = sysroot.join("lib/rustlib").join(triple).join("lib");
    files::create_dir(&libraries)?;
    let built = Message::parse_stream(messages.as_bytes()).flat_map(|message| match message {
        Ok(Message::CompilerArtifact(artifact)) => artifact.filenames,
        _ => Vec::new(),
    });
    for file in built.filter(|file| file.starts_with(target_dir.join(triple))) {
        if let (Some(name), Some("rlib" | "rmeta")) = (file.file_name(), file.extension()) {
            fs::rename(&file, libraries.join(name))
                .context(|| format!("cannot fill {libraries}"))?;
        }
    }
    Ok(sysroot)
}

/// Official builds use `dist`, which compiles panic_abort to abort. Before 1.95, `release` did.
fn official_profile(source: &Utf8Path) -> Result<&'static str> {
    let text = files::read_exact_text(source, "library/Cargo.toml".into(), files::TEXT_LIMIT)?;
    let manifest: toml::Table = text
        .parse()
        .context(|| "cannot read the standard library's Cargo.toml")?;
    let dist = manifest.get("profile").and_then(|all| all.get("dist"));
    Ok(if dist.is_some() { "dist" } else { "release" })
}

/// std is also a dylib, which no program here uses and which would need the target's linker.
fn copy_without_dylib(library: &Utf8Path, copy: &Utf8Path) -> Result<()> {
    for entry in glob::walk(library, usize::MAX, Links::Follow, |_| true) {
        let entry = entry.context(|| format!("cannot list {library}"))?;
        let place = copy
            .as_std_path()
            .join(entry.path().strip_prefix(library).unwrap_or(entry.path()));
        let copied = if entry.file_type().is_dir() {
            fs::create_dir_all(&place)
        } else {
            fs::copy(entry.path(), &place).map(drop)
        };
        copied.context(|| format!("cannot write {}", place.display()))?;
    }
    let path = copy.join("std/Cargo.toml");
    let text = files::read_exact_text(copy, &path, files::TEXT_LIMIT)?;
    let mut manifest: toml_edit::DocumentMut =
        text.parse().context(|| format!("cannot read {path}"))?;
    manifest["lib"]["crate-type"] =
        toml_edit::value(["rlib"].into_iter().collect::<toml_edit::Array>());
    files::replace(&path, manifest.to_string().as_bytes())
}

//! Runs `cargo tree` for a target, and keeps its answer for as long as it holds.

use xship_base::digest::hash_bytes;
use xship_base::error::Result;
use xship_base::files;
use xship_base::process::Call;
use xship_project::plan::Build;
use xship_project::workspace::tree;

use super::Toolchain;

impl Toolchain {
    /// The text that [`tree::parse`] reads, for these kinds of dependencies of a build's crates.
    pub fn cargo_tree(&self, edges: &str, build: &Build) -> Result<String> {
        let mut command = self.rust.command("cargo");
        // The flags decide the target's `cfg` values.
        command
            .envs(&self.environment)
            .env("CARGO_ENCODED_RUSTFLAGS", self.rustflags.join("\x1f"))
            .env("CARGO_TARGET_DIR", self.folder())
            .args(["tree", "--target", &self.target.triple, "--edges", edges])
            .args(
                self.arguments
                    .iter()
                    .filter(|it| !it.starts_with("--color")),
            )
            .arg("--color=never")
            .args(tree::FORMAT)
            .args(build.selection());
        let Some(resolution) = &self.resolution else {
            return Call::of(command).read();
        };
        let name = hash_bytes(format!("{:?}", command.get_args()).as_bytes());
        let path = self.target_dir.join("trees").join(&name[..16]);
        let inputs = format!(
            "{command:?} {resolution} {} {}",
            self.rust.version, self.rust.commit
        );
        let heading = hash_bytes(inputs.as_bytes()) + "\n";
        let known = std::fs::read_to_string(&path).unwrap_or_default();
        if let Some(text) = known.strip_prefix(&heading) {
            return Ok(text.to_owned());
        }
        let text = Call::of(command).read()?;
        files::replace(&path, (heading + &text).as_bytes()).map(|()| text)
    }
}

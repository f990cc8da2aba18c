//! Writes xship's man pages and shell completions.

use camino::Utf8Path;
use clap::Command;
use clap_complete::{Generator, Shell};
use xship_base::error::{Context, Result};
use xship_base::files;

pub fn run(cli: Command, share: &Utf8Path) -> Result<()> {
    let pages = share.join("man/man1");
    files::create_dir(&pages)?;
    clap_mangen::generate_to(cli.clone(), &pages).context(|| format!("cannot write in {pages}"))?;
    let mut cli = cli.bin_name("xship");
    cli.build();
    for (shell, path) in [
        (Shell::Bash, "bash-completion/completions/xship"),
        (Shell::Zsh, "zsh/site-functions/_xship"),
        (Shell::Fish, "fish/vendor_completions.d/xship.fish"),
    ] {
        let mut script = Vec::new();
        shell.generate(&cli, &mut script);
        files::replace(&share.join(path), &script)?;
    }
    Ok(())
}

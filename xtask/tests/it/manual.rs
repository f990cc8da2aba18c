//! The manual's examples and links.

use camino::Utf8PathBuf;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use crate::release::root::Root;
use crate::support::{Folder, Run, XSHIP, assert_has, repository};

fn pages() -> Vec<(Utf8PathBuf, String)> {
    let docs = repository().join("docs").read_dir_utf8().unwrap();
    let paths = docs
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension() == Some("md"));
    let read = |path: Utf8PathBuf| (path.clone(), std::fs::read_to_string(path).unwrap());
    paths
        .chain([repository().join("README.md")])
        .map(read)
        .collect()
}

/// The language and the text of each fenced block.
fn blocks(page: &str) -> Vec<(String, String)> {
    let events: Vec<Event> = pulldown_cmark::TextMergeStream::new(Parser::new(page)).collect();
    let block = |pair: &[Event]| match pair {
        [
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))),
            Event::Text(text),
        ] => Some((language.to_string(), text.to_string())),
        _ => None,
    };
    events.windows(2).filter_map(block).collect()
}

/// The file that a block's first line names, in a comment.
fn file_of(block: &str) -> Option<&str> {
    let path = block
        .lines()
        .next()?
        .trim_start_matches(['#', '/'])
        .strip_prefix(' ')?;
    (!path.contains(' ')).then_some(path)
}

/// A workspace with the crate and the files that the examples speak of.
fn stage(example: &str) -> Folder {
    let folder = Folder::workspace();
    folder.run("rm -r crates/demo").ok();
    folder.add_crate("demo", "", "fn main() {}");
    for path in example
        .split('"')
        .filter(|word| word.starts_with("packaging/") && !word.ends_with('/'))
    {
        let is_unit = path.ends_with(".service") || path.ends_with(".conf");
        let unit = "[Service]\nExecStart=/usr/bin/demo\n[Install]\nWantedBy=multi-user.target\n";
        folder.write(path, if is_unit { unit } else { "true\n" });
    }
    folder.run("mkdir -p build/base").ok();
    folder
}

#[test]
fn every_config_example_is_accepted() {
    let mut count = 0;
    for (page, text) in pages()
        .into_iter()
        .filter(|(page, _)| !page.ends_with("tutorial.md"))
    {
        for (_, example) in blocks(&text)
            .into_iter()
            .filter(|(language, _)| language == "toml")
        {
            let folder = stage(&example);
            match file_of(&example).unwrap_or("build/release.toml") {
                "Cargo.toml" => folder.add_crate("demo", &example, "fn main() {}"),
                path => folder.write(path, &example),
            };
            if example.contains("\"src\"") {
                folder.commit("A source tarball needs a commit");
            }
            let plan = folder.xship("plan");
            // An example's mirror does not exist, so it cannot be locked.
            let lacks_only_the_lock = plan.stderr.matches("error:").count() == 1
                && plan.stderr.contains("build/distro.lock is missing");
            let is_accepted = plan.code == Some(0) || lacks_only_the_lock;
            assert!(is_accepted, "{page}:\n{example}\n{}", plan.stderr);
            count += 1;
        }
    }
    assert!(count > 10);
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for (page, text) in pages() {
        for event in Parser::new(&text) {
            let Event::Start(Tag::Link { dest_url: link, .. }) = event else {
                continue;
            };
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            assert!(
                link.contains("://") || target.exists(),
                "{page} links to {link}"
            );
            let slug = |line: &str| {
                line.trim_start_matches('#')
                    .trim()
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace(['`', ',', '\'', '[', ']'], "")
            };
            let has_heading = || {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line) == anchor)
            };
            assert!(
                anchor.is_empty() || link.contains("://") || has_heading(),
                "{page} links to {link}"
            );
        }
    }
}

#[test]
#[ignore = "needs root, zig, gpg and dpkg"]
fn the_tutorial_runs_as_written_and_ends_in_a_signed_repository() {
    let page = std::fs::read_to_string(repository().join("docs/tutorial.md")).unwrap();
    let step = |(language, text): (String, String)| match (language.as_str(), file_of(&text)) {
        ("sh", _) => text,
        (_, Some(path)) => format!("mkdir -p $(dirname {path}); cat >{path} <<'END'\n{text}END\n"),
        _ => String::new(),
    };
    let script: String = blocks(&page).into_iter().map(step).collect();
    let folder = Folder::new();
    folder.run("mkdir -m 700 gnupg").ok();
    let programs = Utf8PathBuf::from(XSHIP).with_file_name("");
    folder
        .command("sh")
        .args([
            "-ec",
            &format!("trap 'gpgconf --kill gpg-agent' EXIT\n{script}"),
        ])
        .env(
            "PATH",
            format!("{programs}:{}", std::env::var("PATH").unwrap()),
        )
        .env("GNUPGHOME", folder.join("gnupg"))
        .outcome()
        .ok();
    folder
        .run("gpg --homedir gnupg --dearmor --output key.gpg packages/hello.asc")
        .ok();
    folder
        .run("gpgv --keyring ./key.gpg packages/apt/dists/stable/InRelease")
        .ok();
    let root = Root::busybox("deb");
    root.install(&folder.join("packages/apt/pool/hello/hello_0.1.1-1_amd64.deb"));
    let facts = root.sh(
        "stat -c %U /var/lib/hello; ls /etc/systemd/system/*.wants; \
         zcat /usr/share/doc/hello/changelog.Debian.gz",
    );
    assert_has(
        &facts,
        &["hello\nhello.service\n", "hello now runs as a service"],
    );
}

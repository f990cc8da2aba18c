//! The lock, sysroots, images made of packages, and pinned downloads, on small signed mirrors.

mod builds;
mod downloads;
mod lock;
mod mirror;

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use camino::Utf8PathBuf;

use crate::support::{Folder, Outcome, Run};

impl Folder {
    /// Runs xship with a cache that only this workspace uses, and with SECRET set.
    fn with_own_cache(&self, args: &str) -> Outcome {
        let mut command = self.xship_command(args);
        command.env("XSHIP_CACHE_DIR", self.join("target/cache"));
        command.env("SECRET", "hunter2").outcome()
    }

    fn cached_files(&self) -> String {
        self.run("sh -c 'find target/cache -type f | sort'").ok()
    }
}

/// Serves a folder, but breaks off its first answer for each file that ends in `suffix`.
///
/// Under /bare/ it gives no lengths, and calls a missing file forbidden, as object stores do.
fn serve_unreliably(folder: Utf8PathBuf, suffix: &'static str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let mut seen = std::collections::HashSet::new();
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let path = head[0].split(' ').nth(1).unwrap().to_owned();
            let bare = path.strip_prefix("/bare");
            let (is_bare, file) = (bare.is_some(), bare.unwrap_or(&path));
            let (status, mut body) = match std::fs::read(format!("{folder}{file}")) {
                Ok(body) => ("200 OK", body),
                Err(_) if is_bare => ("403 Forbidden", Vec::new()),
                Err(_) => ("404 Not Found", Vec::new()),
            };
            let length = format!("Content-Length: {}\r\n", body.len());
            let length = if is_bare { "" } else { &length };
            if path.ends_with(suffix) && seen.insert(path) {
                body.truncate(body.len() / 2);
            }
            let head = format!("HTTP/1.1 {status}\r\n{length}\r\n");
            let _ = stream.write_all(&[head.as_bytes(), &body].concat());
        }
    });
    url
}

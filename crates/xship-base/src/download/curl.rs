//! One attempt to copy one address to a file.

use std::fs::{self, File};
use std::io::{self, Read};

use camino::Utf8Path;

use super::address::{Address, Place};
use crate::process::Call;

/// curl's exit codes for a transfer that broke off or stalled.
const BROKEN_OFF: [i32; 8] = [16, 18, 28, 35, 52, 55, 56, 92];
const HTTP_ERROR: i32 = 22;
const TOO_LARGE: i32 = 63;

pub enum Failure {
    /// The server answered that it has no such file.
    Absent,
    Forbidden(String),
    /// Another attempt may succeed.
    Passing(String),
    /// It came, but is not the file that was expected.
    Mismatch {
        how: String,
        may_be_cut_off: bool,
    },
    Other(String),
}

/// Whether curl would have noticed a transfer that stopped early.
#[derive(PartialEq)]
pub enum End {
    Announced,
    Unannounced,
}

pub fn transfer(from: &Address, to: &Utf8Path, limit: u64, offline: bool) -> Result<End, Failure> {
    let _ = fs::remove_file(to);
    let end = match &from.place {
        Place::Unusable(reason) => return Err(Failure::Other(reason.clone())),
        Place::Local(path) => {
            let copy = |file: File| io::copy(&mut file.take(limit + 1), &mut File::create(to)?);
            File::open(path)
                .and_then(copy)
                .map_err(|error| match error.kind() {
                    io::ErrorKind::NotFound => Failure::Absent,
                    _ => Failure::Other(error.to_string()),
                })?;
            End::Announced
        }
        Place::Remote(_) if offline => {
            return Err(Failure::Other("--offline forbids fetching it".to_owned()));
        }
        Place::Remote(url) => curl(from, url, to, limit)?,
    };
    match to.metadata() {
        Ok(facts) if facts.len() > limit => Err(too_large(limit)),
        Ok(_) => Ok(end),
        // Some versions of curl make no file for an empty body.
        Err(_) => fs::write(to, "")
            .map(|()| end)
            .map_err(|error| Failure::Other(error.to_string())),
    }
}

fn curl(from: &Address, url: &str, to: &Utf8Path, limit: u64) -> Result<End, Failure> {
    // The address may hold a secret, so it stays off the command line, which others can read.
    let quoted = url.replace('\\', "\\\\").replace('"', "\\\"");
    let output = Call::new("curl")
        .args(["--config", "-", "--fail", "--silent", "--show-error"])
        .args(["--globoff", "--location", "--netrc-optional"])
        .args(["--proto", "=http,https", "--connect-timeout", "30"])
        .args(["--speed-limit", "1", "--speed-time", "60"])
        .args(["--max-filesize", &limit.max(1).to_string()])
        .args(["--dump-header", "-"])
        .args(["--write-out", "\n%{http_code}", "--output", to.as_str()])
        .input(format!("url = \"{quoted}\"\n"))
        .output()
        .map_err(|error| Failure::Other(format!("{error}; install curl")))?;
    let said = String::from_utf8_lossy(&output.stderr);
    let said = from.redact(said.lines().next().unwrap_or("curl was stopped"));
    let printed = String::from_utf8_lossy(&output.stdout).to_ascii_lowercase();
    let (headers, status) = printed.rsplit_once('\n').unwrap_or_default();
    // Each redirection has headers too. HTTP/2 and later always mark the end.
    let headers = headers.rsplit("\nhttp/").next().unwrap_or_default();
    let is_announced = !headers.trim_start_matches("http/").starts_with('1')
        || ["\ncontent-length:", "\ntransfer-encoding:"]
            .iter()
            .any(|it| headers.contains(it));
    match (output.status.code(), status.parse().unwrap_or(0)) {
        (Some(0), _) if is_announced => Ok(End::Announced),
        (Some(0), _) => Ok(End::Unannounced),
        (_, 403) => Err(Failure::Forbidden(said)),
        (_, 404 | 410) => Err(Failure::Absent),
        (Some(HTTP_ERROR), 408 | 429 | 500..) => Err(Failure::Passing(said)),
        (Some(TOO_LARGE), _) => Err(too_large(limit)),
        (Some(code), _) if BROKEN_OFF.contains(&code) => Err(Failure::Passing(said)),
        _ => Err(Failure::Other(said)),
    }
}

fn too_large(limit: u64) -> Failure {
    Failure::Mismatch {
        how: format!("it has more than the {limit} bytes expected, so its SHA-256 is wrong"),
        may_be_cut_off: false,
    }
}

//! Fetches files through curl, checks them, and keeps them in the cache by their digests.
//!
//! What a run fetches joins the cache only at [`Downloader::commit`], so a run that fails leaves
//! the cache as it was.

mod address;
mod curl;

use std::collections::BTreeMap;
use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use tempfile::TempDir;

pub use address::Address;

use crate::cache::Cache;
use crate::digest::hash_file;
use crate::error::{Context, Error, Problems, Result};
use crate::files;
use crate::report::{Event, Reporter};
use curl::{End, Failure};

/// The most that a file may hold when its size is not known beforehand.
const SIZE_LIMIT: u64 = 16 << 30;
/// The wait before each further attempt.
const PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(2)];
const CONNECTIONS: usize = 6;
/// A work folder of this age was left by a run that was killed.
const ABANDONED: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Clone)]
pub struct Request {
    /// How messages name the file.
    pub what: String,
    /// Tried in order.
    pub addresses: Vec<Address>,
    pub sha256: Option<String>,
    pub size: Option<u64>,
    /// What to do if the file is gone, or is not the one that was expected.
    pub help: String,
}

/// A file that is whole. Its path is good until the commit.
#[derive(Clone)]
pub struct Fetched {
    pub path: Utf8PathBuf,
    pub sha256: String,
}

/// Why no address gave the file.
pub struct Miss {
    pub error: Error,
    /// Whether every server that could be asked said that it has no such file.
    pub is_absent: bool,
    /// The same, but counting "forbidden", which is what object stores say of a missing file.
    pub may_be_absent: bool,
}

impl From<Error> for Miss {
    fn from(error: Error) -> Self {
        Self {
            error,
            is_absent: false,
            may_be_absent: false,
        }
    }
}

pub struct Downloader<'a> {
    pub cache: Cache,
    pub offline: bool,
    pub reporter: &'a dyn Reporter,
    work: OnceLock<Result<TempDir>>,
    count: AtomicUsize,
    /// What is to join the cache, by its name there.
    staged: Mutex<BTreeMap<String, Utf8PathBuf>>,
}

impl<'a> Downloader<'a> {
    pub fn new(offline: bool, reporter: &'a dyn Reporter) -> Result<Self> {
        Ok(Self {
            cache: Cache::locate()?,
            offline,
            reporter,
            work: OnceLock::new(),
            count: AtomicUsize::new(0),
            staged: Mutex::default(),
        })
    }

    /// A path with nothing at it, which is removed unless it is staged and committed.
    pub fn work_path(&self) -> Result<Utf8PathBuf> {
        let parent = self.cache.root.join("partial/downloads");
        let work = self.work.get_or_init(|| {
            files::create_dir(&parent).map_err(|error| {
                error.help("set XSHIP_CACHE_DIR to a folder that you can write")
            })?;
            for entry in fs::read_dir(&parent).into_iter().flatten().flatten() {
                let changed = entry.metadata().and_then(|facts| facts.modified());
                if changed.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED)) {
                    let _ = fs::remove_dir_all(entry.path());
                }
            }
            tempfile::tempdir_in(&parent).context(|| format!("cannot write in {parent}"))
        });
        let work = work.as_ref().map_err(Error::clone)?;
        let number = self.count.fetch_add(1, Ordering::Relaxed);
        let folder = Utf8Path::from_path(work.path()).unwrap_or(&parent);
        Ok(folder.join(number.to_string()))
    }

    /// Makes a file or folder at a work path the cache's entry `name`, at the commit.
    pub fn stage(&self, name: String, path: Utf8PathBuf) {
        self.staged.lock().unwrap().insert(name, path);
    }

    pub fn commit(self) -> Result<Cache> {
        for (name, from) in self.staged.into_inner().unwrap() {
            let to = self.cache.root.join(name);
            files::create_dir(to.parent().unwrap_or(&to))?;
            // Another run may have made the same folder meanwhile.
            if let Err(error) = fs::rename(&from, &to)
                && !to.is_dir()
            {
                return Err(Error::new(format!("cannot create {to}: {error}")));
            }
        }
        Ok(self.cache)
    }

    /// The cache's copy if it is intact, else the first address's that is.
    pub fn get(&self, request: &Request) -> Result<Fetched, Miss> {
        let name = |sha256: &str| format!("downloads/{sha256}");
        if let Some(sha256) = request.sha256.clone() {
            let staged = self.staged.lock().unwrap().get(&name(&sha256)).cloned();
            let cached = || {
                let path = self.cache.root.join(name(&sha256));
                (hash_file(&path).ok()?.0 == sha256).then_some(path)
            };
            if let Some(path) = staged.or_else(cached) {
                return Ok(Fetched { path, sha256 });
            }
        }
        let fetched = self.fetch(request)?;
        self.stage(name(&fetched.sha256), fetched.path.clone());
        Ok(fetched)
    }

    /// Gets several files at once, and reports every one that fails.
    pub fn get_all(&self, requests: &[Request]) -> Result<Vec<Fetched>> {
        let mut problems = Problems::default();
        let results = self.each(requests, |request| {
            self.get(request).map_err(|miss| miss.error)
        });
        let all = results.into_iter().filter_map(|it| problems.record(it));
        let all = all.collect();
        problems.finish().map(|()| all)
    }

    /// Does work that fetches for several items at once. The results are in the items' order.
    pub fn each<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let (next, results) = (AtomicUsize::new(0), Mutex::new(BTreeMap::new()));
        let worker = || {
            let take = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|it| *it < items.len());
            while let Some(number) = take() {
                let result = work(&items[number]);
                results.lock().unwrap().insert(number, result);
            }
        };
        std::thread::scope(|scope| {
            (0..CONNECTIONS.min(items.len())).for_each(|_| drop(scope.spawn(worker)));
        });
        results.into_inner().unwrap().into_values().collect()
    }

    /// Fetches a file afresh, and does not keep it.
    pub fn fetch(&self, request: &Request) -> Result<Fetched, Miss> {
        let what = &request.what;
        let addresses = &request.addresses;
        if self.offline && !addresses.iter().any(Address::is_local) {
            let message = format!("{what} is not in the cache, and --offline forbids fetching it");
            return Err(Error::new(message)
                .help("run once without --offline")
                .into());
        }
        let path = self.work_path()?;
        let (mut reasons, mut is_absent, mut is_reached) = (String::new(), true, false);
        let mut is_forbidden = false;
        for address in addresses {
            if address.is_local() {
                self.reporter.detail("Copying", what);
            } else if address.is_usable() {
                self.reporter.status("Fetching", what);
            }
            let failure = match self.fetch_from(address, request, &path) {
                Ok(sha256) => return Ok(Fetched { path, sha256 }),
                Err(failure) => failure,
            };
            is_absent &= matches!(failure, Failure::Absent) || !address.is_usable();
            is_forbidden |= matches!(failure, Failure::Forbidden(_));
            is_reached |= matches!(failure, Failure::Absent | Failure::Mismatch { .. });
            let reason = match failure {
                Failure::Absent => "not found".to_owned(),
                Failure::Mismatch { how, .. } => how,
                Failure::Passing(reason) | Failure::Forbidden(reason) | Failure::Other(reason) => {
                    reason
                }
            };
            reasons.push_str(&format!("\n{address}: {reason}"));
        }
        let error = Error::new(format!("cannot fetch {what}{reasons}"));
        Err(Miss {
            is_absent: is_absent && is_reached,
            may_be_absent: is_absent && is_reached || is_forbidden,
            error: error.help(if is_reached {
                &request.help
            } else {
                "check the address and the network, and run again"
            }),
        })
    }

    /// Returns the file's digest.
    fn fetch_from(
        &self,
        address: &Address,
        request: &Request,
        path: &Utf8Path,
    ) -> Result<String, Failure> {
        let mut earlier = None;
        let mut attempt = || {
            let limit = request.size.unwrap_or(SIZE_LIMIT);
            let end = self.with_progress(request, path, || {
                curl::transfer(address, path, limit, self.offline)
            })?;
            let (found, size) = hash_file(path).map_err(|it| Failure::Other(it.to_string()))?;
            match &request.sha256 {
                Some(wanted) if *wanted != found => Err(Failure::Mismatch {
                    how: format!("its SHA-256 is {found}, not {wanted}"),
                    // A server that states no length can stop early without curl noticing.
                    may_be_cut_off: !address.is_local()
                        && request.size.is_none_or(|whole| size < whole),
                }),
                // With no digest to check it by, only a second copy shows that it is whole.
                None if end == End::Unannounced
                    && earlier.replace(found.clone()).as_ref() != Some(&found) =>
                {
                    Err(Failure::Passing(
                        "the server gives no length, so two copies must agree".to_owned(),
                    ))
                }
                _ => Ok(found),
            }
        };
        for pause in PAUSES {
            let reason = match attempt() {
                Err(Failure::Passing(reason)) => reason,
                Err(Failure::Mismatch {
                    how,
                    may_be_cut_off: true,
                }) => how,
                settled => return settled,
            };
            let what = &request.what;
            self.reporter
                .status("Retrying", format!("{what}: {reason}"));
            std::thread::sleep(pause);
        }
        attempt()
    }

    /// Reports how far the file has grown while `transfer` runs.
    fn with_progress<T>(
        &self,
        request: &Request,
        path: &Utf8Path,
        transfer: impl FnOnce() -> T,
    ) -> T {
        let (running, stopped) = mpsc::channel::<()>();
        let task = format!("Fetching {}", request.what);
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let tick = Duration::from_millis(500);
                while stopped.recv_timeout(tick) == Err(RecvTimeoutError::Timeout) {
                    let done = path.metadata().map_or(0, |facts| facts.len()) >> 10;
                    self.reporter.report(Event::Progress {
                        task: task.clone(),
                        done,
                        total: request.size.unwrap_or(0) >> 10,
                        item: format!("{done} KiB"),
                    });
                }
                self.reporter.report(Event::Finished { task });
            });
            let _running = running;
            transfer()
        })
    }
}

//! A shell in namespaces of its own, with a work folder that lives in memory.
//!
//! The shell starts outside the root, where it has the host's tools. It can then start a second
//! shell inside the root, or in a machine booted from it, which takes over its input and output.
//! All of it ends with its input, so even a killed run leaves no process, mount or file behind.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use xship_base::cache::Cache;
use xship_base::error::{Context, Error, Result};
use xship_base::files;
use xship_base::process::Call;
use xship_package::model::Arch;

use super::{emulation, ids, tools};

const READY: &str = "rehearsal-ready";
const DONE: &str = "rehearsal-done ";
const LEFT: &str = "rehearsal-left";
/// How much of a command's output is kept, from its end.
const MOST_OUTPUT: usize = 256 << 10;
/// How long the work that is not a package's may take. Emulation makes some of it very slow.
pub const PATIENCE: Duration = Duration::from_secs(2 * 3600);
const BOOT_PATIENCE: Duration = Duration::from_secs(900);
const ENVIRONMENT: [&str; 4] = [
    "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME=/root",
    "LC_ALL=C.UTF-8",
    "DEBIAN_FRONTEND=noninteractive",
];
const NAMESPACES_HELP: &str = "allow user namespaces: on Ubuntu, `sysctl \
    kernel.apparmor_restrict_unprivileged_userns=0`; a container must be privileged";

pub struct Sandbox {
    child: Child,
    lines: Receiver<String>,
}

pub struct Said {
    pub status: i32,
    pub output: String,
}

impl Said {
    pub fn is_ok(&self) -> bool {
        self.status == 0
    }

    /// The output of a command that had to succeed. `doing` is such as `unpack the root`.
    pub fn require(self, doing: &str) -> Result<String> {
        if self.is_ok() {
            return Ok(self.output);
        }
        Err(failure(doing, &self.output))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Network {
    Loopback,
    /// Only for fetching the distribution's own packages.
    Host,
}

impl Sandbox {
    pub fn start(cache: &Cache, arch: Arch) -> Result<Self> {
        let rule = emulation::rule(arch)?;
        let unshare = tools::program("unshare", "util-linux")?;
        // The folder stays empty: each sandbox alone sees what it mounts there.
        let place = cache.root.join("sandbox");
        files::create_dir(&place)?;
        // The shell gains its privileges at the first `exec` after its ids are mapped.
        let script = format!(
            "echo {READY}; read -r _; exec unshare --mount --pid --fork --kill-child --mount-proc \
             sh -ec 'mount -n -t tmpfs -o mode=755 work \"$0\"; cd \"$0\"; umask 022; \
             echo {READY}; exec sh' \"$0\""
        );
        let call = Call::new(unshare).args(["--user", "sh", "-c", &script, place.as_str()]);
        let call = call.env("PATH", tools::search_path()).env("LC_ALL", "C");
        let call = call.env_remove("TAR_OPTIONS");
        let mut sandbox = Self::spawn(call.into()).context(|| "cannot run unshare")?;
        let refused = |error: Error| error.help(NAMESPACES_HELP);
        let doing = "make a user namespace";
        sandbox.await_shell(doing, PATIENCE).map_err(refused)?;
        ids::map(sandbox.child.id())?;
        sandbox.send("")?;
        sandbox.await_shell(doing, PATIENCE).map_err(refused)?;
        if let Some(rule) = rule {
            let said = sandbox.outside(include_str!("shell/emulate.sh"), [&rule, arch.row().qemu]);
            let emulated = said?.require(&format!("run {arch} programs"));
            emulated.map_err(|error| {
                error.help(
                    "use Linux 6.7 or later, or install qemu-user-static and binfmt-support; or \
                     leave the architecture out with --arch",
                )
            })?;
        }
        Ok(sandbox)
    }

    fn spawn(mut command: Command) -> std::io::Result<Self> {
        let (reader, writer) = std::io::pipe()?;
        command.stdin(Stdio::piped());
        let child = command.stderr(writer.try_clone()?).stdout(writer).spawn()?;
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            let mut lines = BufReader::new(reader).split(b'\n').map_while(Result::ok);
            lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into_owned()))
        });
        Ok(Self { child, lines })
    }

    /// Runs a script in the work folder, with the host's tools. No inner shell may be running.
    pub fn outside(
        &mut self,
        script: &str,
        args: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Said> {
        let command = shell_command(script, args)?;
        self.send(&format!("{command} </dev/null; printf '\\n{DONE}%s\\n' $?"))?;
        self.await_status(PATIENCE)
    }

    /// Runs a script in the inner shell.
    pub fn inside(
        &mut self,
        script: &str,
        args: impl IntoIterator<Item = impl AsRef<str>>,
        limit: Duration,
    ) -> Result<Said> {
        let (command, seconds) = (shell_command(script, args)?, limit.as_secs());
        let started = Instant::now();
        // The output goes through a new file, since a daemon that the script starts may hold it.
        self.send(&format!(
            "timeout -k 5 {seconds} {command} </dev/null >/run/said 2>&1; status=$?; \
             tail -c {MOST_OUTPUT} /run/said; rm /run/said; printf '\\n{DONE}%s\\n' $status"
        ))?;
        let mut said = self.await_status(limit + Duration::from_secs(60))?;
        if !said.is_ok() && started.elapsed() >= limit {
            said.output += &format!("\nIt was stopped after {seconds} s (`rehearse.timeout`).");
        }
        Ok(said)
    }

    /// The whole of a file, through the inner shell.
    pub fn read(&mut self, path: &'static str, limit: Duration) -> Result<String> {
        self.send(&format!("cat {path}; printf '\\n{DONE}%s\\n' $?"))?;
        self.await_status(limit)?.require(&format!("read {path}"))
    }

    /// Starts the inner shell, which sees nothing but ./root.
    pub fn enter(&mut self, network: Network) -> Result<()> {
        let mut environment = ENVIRONMENT.map(String::from).to_vec();
        let mut unshare = "unshare --mount --pid --ipc --uts --fork --kill-child".to_owned();
        if network == Network::Host {
            let proxies = ["http_proxy", "https_proxy", "no_proxy"].into_iter();
            environment.extend(
                proxies.filter_map(|name| Some(format!("{name}={}", std::env::var(name).ok()?))),
            );
        } else {
            unshare += " --net";
        }
        let command = shell_command(include_str!("shell/enter.sh"), environment)?;
        self.send(&format!("{unshare} {command}; echo {LEFT}"))?;
        let entered = self.await_shell("enter the root", PATIENCE);
        entered.map_err(|error| error.help(NAMESPACES_HELP))
    }

    /// Turns ./root into ./disk, boots it, and starts the inner shell in the machine.
    pub fn boot(&mut self) -> Result<()> {
        let command = shell_command(include_str!("shell/boot.sh"), ENVIRONMENT)?;
        self.send(&format!(
            "{command}; cat console 2>/dev/null; echo; echo {LEFT}"
        ))?;
        self.await_shell("boot the root", BOOT_PATIENCE)
    }

    /// Ends the inner shell, and with it all that it started.
    pub fn leave(&mut self) -> Result<()> {
        self.send("exit")?;
        let left = self.read_until("leave the root", BOOT_PATIENCE, |line| line == LEFT);
        left.map(drop)
    }

    fn send(&mut self, line: &str) -> Result<()> {
        let input = self.child.stdin.as_mut().expect("its input is a pipe");
        let written = input.write_all(format!("{line}\n").as_bytes());
        written.context(|| "the sandbox has ended")
    }

    fn await_shell(&mut self, doing: &str, limit: Duration) -> Result<()> {
        let (output, last) = self.read_until(doing, limit, |line| [READY, LEFT].contains(&line))?;
        if last == LEFT {
            return Err(failure(doing, &output));
        }
        Ok(())
    }

    fn await_status(&mut self, limit: Duration) -> Result<Said> {
        let doing = "finish a command in the sandbox";
        let is_last = |line: &str| line.starts_with(DONE) || line == LEFT;
        let (output, last) = self.read_until(doing, limit, is_last)?;
        match last.strip_prefix(DONE).and_then(|it| it.parse().ok()) {
            Some(status) => Ok(Said { status, output }),
            None => Err(failure(doing, &output)),
        }
    }

    /// Returns what came before the line that `is_last` accepts, and that line.
    fn read_until(
        &mut self,
        doing: &str,
        limit: Duration,
        is_last: impl Fn(&str) -> bool,
    ) -> Result<(String, String)> {
        let (deadline, mut output) = (Instant::now() + limit, String::new());
        loop {
            let left = deadline.saturating_duration_since(Instant::now());
            match self.lines.recv_timeout(left) {
                Ok(line) if is_last(&line) => {
                    return Ok((output.trim_end_matches('\n').to_owned(), line));
                }
                Ok(line) => output.extend([&line, "\n"]),
                Err(RecvTimeoutError::Disconnected) => return Err(failure(doing, &output)),
                Err(RecvTimeoutError::Timeout) => {
                    output += &format!("There was no answer in {} s.", limit.as_secs());
                    return Err(failure(doing, &output));
                }
            }
        }
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn shell_command(script: &str, args: impl IntoIterator<Item = impl AsRef<str>>) -> Result<String> {
    let args: Vec<_> = args.into_iter().collect();
    let words = ["sh", "-ec", script, "rehearsal"].into_iter();
    shlex::try_join(words.chain(args.iter().map(AsRef::as_ref))).context(|| "cannot run a command")
}

fn failure(doing: &str, output: &str) -> Error {
    let lines: Vec<_> = output.trim().lines().collect();
    let ending = lines[lines.len().saturating_sub(25)..].join("\n");
    // A mirror's or a proxy's address may hold a password.
    let ending = xship_base::pattern!(r"://[^/\s]+@").replace_all(&ending, "://");
    Error::new(format!("cannot {doing}:\n{ending}").trim_end_matches([':', '\n']))
}

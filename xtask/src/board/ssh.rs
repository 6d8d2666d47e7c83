//! Reaches the board with the user's own ssh.

use std::io;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};

use crate::process::relay;

/// Copies the files of `folder` to `remote`, and starts the script `run` there.
pub fn copy_and_run(
    folder: &Path,
    host: &str,
    remote: &str,
    config: Option<&Path>,
) -> Result<ExitCode> {
    // Quoting would hide `~` from the board's shell, which starts in that folder anyway.
    let relative = remote.strip_prefix("~/").unwrap_or(remote);
    let path = Path::new(".").join(relative).display().to_string();
    let quoted = shlex::try_quote(&path)?;
    let ssh = |command: String| {
        let mut ssh = Command::new("ssh");
        ssh.args(config.into_iter().flat_map(|config| [Path::new("-F"), config]));
        // A terminal would merge output and errors. The probes end the wait for a board that hangs.
        ssh.args(["-T", "-oServerAliveInterval=15", "-oConnectTimeout=30", "--", host, &command]);
        ssh
    };

    // tar carries the names inside its stream, while some versions of scp show them to the shell.
    // -m is for a board with no clock, which finds every file in its future.
    let mut unpack = ssh(format!("mkdir -p {quoted} && cd {quoted} && tar -xmof -"));
    let unpack = unpack.stdin(Stdio::piped()).stdout(io::stderr()).spawn();
    let mut unpack = unpack.context("cannot start ssh: install OpenSSH's client")?;
    let sent = send(folder, unpack.stdin.take().context("no pipe")?);
    ensure!(unpack.wait()?.success(), "cannot copy to {remote} on {host}, for the reason above");
    sent?;
    relay(&mut ssh(format!("exec {quoted}/run")))
}

fn send(folder: &Path, stream: impl io::Write) -> io::Result<()> {
    let mut archive = tar::Builder::new(stream);
    for file in folder.read_dir()? {
        let file = file?;
        archive.append_path_with_name(file.path(), file.file_name())?;
    }
    archive.finish()
}

//! The armv7 runner under qemu, and `build-and-flash` against an sshd of our own on loopback.

use std::fs;
use std::io::Read;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

use tempfile::TempDir;

fn xtask(arguments: &[&str]) -> Command {
    let mut xtask = Command::new(env!("CARGO_BIN_EXE_xtask"));
    xtask.args(arguments);
    xtask
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(
        output.status.success(),
        "{command:?}: {}{}",
        text(&output.stdout),
        text(&output.stderr)
    );
    text(&output.stdout).to_owned()
}

#[test]
#[ignore = "needs gcc-arm-linux-gnueabihf and qemu-user"]
fn the_runner_suits_an_old_linux_and_runs_cas_latency() {
    let flash = ["build-and-flash", "--emulate", "--launcher=qemu-arm", "cas_latency"];
    let folder = PathBuf::from(succeed(&mut xtask(&flash)).trim_end());
    let native = succeed(&mut xtask(&["run", "cas_latency"]));
    assert_eq!(native.lines().count(), 18);
    assert_eq!(succeed(&mut Command::new(folder.join("run"))), native);

    let mut readelf = Command::new("arm-linux-gnueabihf-readelf");
    let headers = succeed(readelf.arg("-ldnA").arg(folder.join("eshmem")));
    assert!(!headers.contains("INTERP") && !headers.contains("NEEDED"), "{headers}");
    assert!(headers.contains("Linux, ABI: 3.2.0") && headers.contains("Tag_CPU_arch: v7\n"));
}

#[test]
#[ignore = "needs gcc-arm-linux-gnueabihf and qemu-user"]
fn the_board_code_passes_its_tests_on_32_bit_arm() {
    let report = succeed(&mut xtask(&["arm", "test", "--package=eshmem-board", "--test=board"]));
    assert!(report.contains("offsets_above_2_gib_reach_their_bytes ... ok"), "{report}");
}

fn eventually(holds: impl Fn() -> bool) -> bool {
    (0..400).any(|_| {
        std::thread::sleep(Duration::from_millis(50));
        holds()
    })
}

/// An sshd with its own port, keys and configuration, for the user who runs the test.
struct Server {
    process: Child,
    folder: TempDir,
}

impl Server {
    fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let at = folder.path().display();
        for key in ["host", "user"] {
            let mut keygen = Command::new("ssh-keygen");
            succeed(
                keygen.args(["-q", "-t", "ed25519", "-N", "", "-f"]).arg(folder.path().join(key)),
            );
        }
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap();
        let host_key = fs::read_to_string(folder.path().join("host.pub")).unwrap();
        let server = format!(
            "ListenAddress {address}\nHostKey {at}/host\nAuthorizedKeysFile {at}/user.pub\n\
             PidFile none\nStrictModes no\nPasswordAuthentication no\n\
             KbdInteractiveAuthentication no\nPermitUserRC no\nDisableForwarding yes\n"
        );
        let client = format!(
            "HostName 127.0.0.1\nPort {}\nIdentityFile {at}/user\nIdentitiesOnly yes\n\
             IdentityAgent none\nHostKeyAlias board\nUserKnownHostsFile {at}/known\nBatchMode yes\n",
            address.port()
        );
        let known = format!("board {host_key}");
        for (file, contents) in [("server", server), ("client", client), ("known", known)] {
            fs::write(folder.path().join(file), contents).unwrap();
        }
        // Only root's sshd needs this folder, and only root can make it.
        let _ = fs::create_dir("/run/sshd");
        let process = Command::new("/usr/sbin/sshd")
            .args(["-D", "-e", "-f"])
            .arg(folder.path().join("server"))
            .spawn()
            .unwrap();
        let server = Self { process, folder };
        assert!(eventually(|| TcpStream::connect(address).is_ok()), "sshd did not start");
        server
    }

    fn flash(&self, remote: &Path, arguments: &[&str]) -> Output {
        let mut flash =
            xtask(&["build-and-flash", "--host=board", "--launcher=qemu-arm", "--emulate"]);
        flash
            .current_dir(&self.folder)
            .arg("--ssh-config=client")
            .arg("--remote-folder")
            .arg(remote);
        flash.args(arguments).output().unwrap()
    }

    fn stop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop();
    }
}

const ECHO: &str = r#"
#![no_std]
#![no_main]
use eshmem::prelude::*;

#[eshmem::main]
fn main(shmem: Shmem) -> i32 {
    shmem.args().skip(1).for_each(|argument| println!("<{argument}>"));
    eprintln!("on standard error");
    if shmem.args().any(|argument| argument == "forever") {
        // A loop with no end would be stopped as a deadlock.
        (0..u64::MAX).for_each(|turn| _ = core::hint::black_box(turn));
    }
    42
}
"#;

#[test]
#[ignore = "needs openssh-server, gcc-arm-linux-gnueabihf and qemu-user"]
fn build_and_flash_relays_output_and_status_through_ssh() {
    const AWKWARD: &str = r#"it's "a" $HOME; `é` *"#;
    let mut server = Server::start();
    let (source, remote) = (format!("{AWKWARD}.rs"), server.folder.path().join(AWKWARD));
    fs::write(server.folder.path().join(&source), ECHO).unwrap();

    for _ in 0..2 {
        let run = server.flash(&remote, &["--copy=known", &source, "-n", "1", "--", AWKWARD, ""]);
        assert_eq!(text(&run.stdout), format!("<{AWKWARD}>\n<>\n"), "{}", text(&run.stderr));
        assert!(text(&run.stderr).ends_with("on standard error\n"));
        assert_eq!(run.status.code(), Some(42));
    }
    assert!(remote.join(format!("{AWKWARD}.elf")).exists() && remote.join("known").exists());

    // A run whose connection is lost stops by itself, and still writes its result.
    let mut ssh = Command::new("ssh");
    ssh.arg("-F").arg(server.folder.path().join("client")).arg("board");
    server.flash(&remote, &[&source, "-n", "1"]);
    let script = shlex::try_quote(remote.to_str().unwrap()).unwrap();
    ssh.arg(format!("{script}/run --timeout=60 --json=lost.json forever"));
    let mut ssh = ssh.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
    ssh.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    ssh.kill().and(ssh.wait()).unwrap();
    let result = || fs::read_to_string(remote.join("lost.json")).unwrap_or_default();
    assert!(eventually(|| result().contains("interrupt")), "{}", result());

    let unwritable = server.flash(&remote.join("known/folder"), &[&source]);
    server.stop();
    for failure in [unwritable, server.flash(&remote, &[&source])] {
        assert!(
            text(&failure.stderr).contains("error: cannot copy to"),
            "{}",
            text(&failure.stderr)
        );
        assert_eq!(failure.status.code(), Some(1));
    }
}

#[test]
#[ignore = "needs gcc-arm-linux-gnueabihf and qemu-user"]
fn a_host_project_is_built_for_the_board_and_asks_for_its_chip() {
    let folder = TempDir::new().unwrap();
    let project = folder.path().join("sums");
    let mut new = Command::new(env!("CARGO"));
    new.args(["run", "--quiet", "--package=eshmem-command", "--", "new", "--host"]);
    succeed(new.arg(&project));
    let flashed = PathBuf::from(succeed(xtask(&["build-and-flash"]).arg(&project)).trim_end());
    let script = fs::read_to_string(flashed.join("run")).unwrap();
    assert!(script.contains("ESHMEM_BOARD=1"), "{script}");

    let mut qemu = Command::new("qemu-arm");
    assert!(succeed(qemu.arg(flashed.join("host-program"))).starts_with("[0, 63, 126, "));
    let on_board = qemu.env("ESHMEM_BOARD", "1").output().unwrap();
    assert!(text(&on_board.stderr).contains("NoDevice"), "{on_board:?}");
}

//! A run that never ends: its progress, and what stopping it says.

use std::fs::File;
use std::io::Read;
use std::os::fd::{FromRawFd, OwnedFd};
use std::ptr::{null, null_mut};

use crate::Built;

const PROGRAM: &str = "tests/debugging/programs/patient.rs";

fn assert_shows_the_pes(said: &str) {
    assert!(said.contains("PE 0: running in "), "{said}");
    let waiting = "PEs 1-2: waiting in barrier_all, called from main at patient.rs:33";
    assert!(said.contains(waiting), "{said}");
}

/// A terminal's two ends: what it shows, and what a program writes to.
fn terminal() -> (File, OwnedFd) {
    let (mut screen, mut device) = (0, 0);
    // SAFETY: `openpty` fills in two descriptors, which nothing else owns.
    unsafe {
        assert_eq!(libc::openpty(&mut screen, &mut device, null_mut(), null(), null()), 0);
        (File::from_raw_fd(screen), OwnedFd::from_raw_fd(device))
    }
}

#[test]
fn a_terminal_shows_progress_until_ctrl_c_and_a_pipe_shows_none() {
    let program = Built::new(PROGRAM);
    let (mut screen, device) = terminal();
    let mut child = program
        .command("run -n 3 --timeout 60")
        .env("TERM", "xterm")
        .stderr(device)
        .spawn()
        .unwrap();
    let (mut shown, mut bytes) = (String::new(), [0; 4096]);
    let mut is_interrupted = false;
    while !shown.contains("barrier_all, called from main at patient.rs:33") {
        let length = screen.read(&mut bytes).unwrap_or_else(|error| panic!("{error}: {shown}"));
        shown += &String::from_utf8_lossy(&bytes[..length]);
        if shown.contains("PEs running: 3") && !std::mem::replace(&mut is_interrupted, true) {
            // SAFETY: `kill` takes no pointer, and the child has not been waited for.
            unsafe { libc::kill(child.id() as i32, libc::SIGINT) };
        }
    }
    assert_eq!(child.wait().unwrap().code(), Some(130), "{shown}");
    assert!(shown.contains("\r\x1b[Kinterrupted, after "), "{shown}");
    assert_shows_the_pes(&shown);

    let piped = program.eshmem("run -n 3 --timeout 1.5");
    assert!(
        piped.status == 124 && piped.stderr.starts_with("timed out, after "),
        "{}",
        piped.stderr
    );
    assert_shows_the_pes(&piped.stderr);

    let livelock = program.eshmem("run -n 2 --max-cycles 20000 -- livelock").stderr;
    assert!(livelock.contains("patient.rs:22") && !livelock.contains("barrier"), "{livelock}");
}

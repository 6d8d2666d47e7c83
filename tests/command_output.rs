//! Where the command's output goes: to readers that stall, and never over an input.

mod support;

use std::fs;
use std::io::Read;
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::ptr::null_mut;
use std::time::{Duration, Instant};

use support::{eshmem, repository};

fn in_folder(folder: &Path, line: &str) -> Command {
    let mut command = eshmem();
    command.current_dir(folder).args(line.split(' ')).stdin(Stdio::null());
    command
}

/// Its exit status, which must come though nobody reads its output.
fn status_of(mut child: Child) -> i32 {
    let started = Instant::now();
    while started.elapsed() < Duration::from_secs(60) {
        if let Some(status) = child.try_wait().unwrap() {
            return status.code().unwrap();
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    child.kill().unwrap();
    panic!("the command waits for its reader");
}

/// The two ends of a new pseudo-terminal.
fn terminal() -> (OwnedFd, OwnedFd) {
    let (mut screen, mut line) = (-1, -1);
    // SAFETY: the last three pointers may be null, and on success both descriptors are new.
    unsafe {
        assert_eq!(libc::openpty(&mut screen, &mut line, null_mut(), null_mut(), null_mut()), 0);
        (OwnedFd::from_raw_fd(screen), OwnedFd::from_raw_fd(line))
    }
}

#[test]
fn a_stalled_reader_holds_up_no_timeout_and_no_signal() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    // Both streams go to one pipe, so that the diagnosis finds it full too.
    let start = |line: &str| {
        let (reader, writer) = std::io::pipe().unwrap();
        let mut command = in_folder(folder, line);
        (command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap(), reader)
    };
    let result = || fs::read_to_string(folder.join("result")).unwrap();
    for level in ["-O0", "-O1", "-O2", "-O3", "-Os", "-Oz"] {
        let mut cc = in_folder(folder, "cc");
        assert!(cc.arg(level).arg(repository("tests/c/flood.c")).status().unwrap().success());
        let (child, _reader) = start("run --timeout 0.3 --json result a.out");
        assert_eq!(status_of(child), 124, "{level}");
        assert!(result().contains("\"timeout\""));
    }
    for signal in [libc::SIGTERM, libc::SIGINT] {
        let (child, mut reader) = start("run --json result a.out");
        reader.read_exact(&mut [0]).unwrap();
        std::thread::sleep(Duration::from_millis(300));
        // SAFETY: the process is a child that has not been waited for, so its id is still its own.
        assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
        assert_eq!(status_of(child), 130);
        assert!(result().contains("\"interrupted\""));
    }

    let (_screen, terminal) = terminal();
    let mut command = in_folder(folder, "run --timeout 0.5 a.out");
    command.stdout(terminal.try_clone().unwrap()).stderr(terminal);
    assert_eq!(status_of(command.spawn().unwrap()), 124);

    // An unfinished line is written only after the program has ended.
    let source = "#include <stdio.h>\nint main(void) { printf(\"%500000d\", 1); }";
    fs::write(folder.join("long.c"), source).unwrap();
    let (child, _reader) = start("run -n1 --timeout 0.3 long.c");
    assert_eq!(status_of(child), 124);
}

#[test]
fn no_output_replaces_an_input_or_another_output() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("k.c"), "#include \"k.h\"\nint main(void) {}").unwrap();
    for name in ["k.h", "data", "libpart.a"] {
        fs::write(folder.join(name), "// kept\n").unwrap();
    }
    assert!(in_folder(folder, "build k.c -o k.elf").status().unwrap().success());
    fs::hard_link(folder.join("k.c"), folder.join("hard")).unwrap();
    symlink("k.elf", folder.join("soft")).unwrap();
    symlink("new", folder.join("dangling")).unwrap();
    symlink(".", folder.join("here")).unwrap();
    let contents = || {
        let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        paths
            .map(|path| (path.clone(), fs::read(path).ok()))
            .collect::<std::collections::BTreeSet<_>>()
    };
    let before = contents();
    for (line, expected) in [
        ("run --json k.c k.c", "k.c is an input; give --json another file"),
        ("run --trace hard k.c", "hard is an input"),
        ("run --report soft here/k.elf", "soft is an input"),
        ("run --json ./data --set x=data k.elf", "data is an input"),
        ("run --json k.h k.c", "k.h is a source file"),
        ("run --json new --trace here/new k.elf", "--json writes here/new too"),
        ("run --json dangling --report new k.elf", "--json writes new too"),
        ("build k.c -o hard", "hard is an input"),
        ("test k.elf --logfile soft", "soft is an input"),
        ("cc k.c -o hard", "hard is an input"),
        ("cc -c k.c -o k.c", "k.c is an input"),
        ("cc -E k.c -o here/k.c", "k.c is an input"),
        ("cc -c k.c -MD -MF k.h", "k.h is a source file"),
        ("cc k.c -MD -MFnew -o new", "-o writes new too"),
        ("cc k.c -Wl,-Map=k.c", "k.c is an input"),
        ("cc k.c -L. -lpart -o libpart.a", "libpart.a is an input"),
    ] {
        let output = in_folder(folder, line).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && said.contains(expected), "{line}: {said}");
        assert!(contents() == before, "{line}");
    }
    let mut shared = in_folder(folder, "run --json /dev/null --trace /dev/null k.elf");
    assert!(shared.status().unwrap().success());
}

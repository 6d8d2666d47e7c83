//! What needs no GDB: a client of our own, and the ways in which a session goes wrong.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStderr, Stdio};

use crate::support::{eshmem, repository};

const RING: &str = "tests/debugger/programs/ring.c";

/// `eshmem debug --listen` with a connection to it.
struct Session {
    command: Child,
    stderr: BufReader<ChildStderr>,
    socket: BufReader<TcpStream>,
    folder: tempfile::TempDir,
}

impl Session {
    fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut command = eshmem();
        command.current_dir(&folder).args(["debug", "-n4", "--listen=0"]).arg(repository(RING));
        let mut command = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stderr = BufReader::new(command.stderr.take().unwrap());
        let mut lines = stderr.by_ref().lines().map(Result::unwrap);
        let address = lines.find_map(|line| Some(line.split_once("target remote ")?.1.to_owned()));
        let address = address.expect("it says where it listens");
        assert!(address.starts_with("127.0.0.1:"));
        let socket = BufReader::new(TcpStream::connect(address.trim_end_matches('\'')).unwrap());
        Self { command, stderr, socket, folder }
    }

    fn ask(&mut self, packet: &str) -> String {
        let sum = packet.bytes().fold(0, u8::wrapping_add);
        write!(self.socket.get_mut(), "${packet}#{sum:02x}").unwrap();
        let mut answer = Vec::new();
        self.socket.skip_until(b'$').unwrap();
        self.socket.read_until(b'#', &mut answer).unwrap();
        String::from_utf8(answer).unwrap().trim_end_matches('#').into()
    }

    /// The command's status, output and errors.
    fn end(mut self) -> (Option<i32>, String, String) {
        drop(self.socket);
        let (output, mut errors) = (self.command.wait_with_output().unwrap(), String::new());
        self.stderr.read_to_string(&mut errors).unwrap();
        (output.status.code(), String::from_utf8(output.stdout).unwrap(), errors)
    }
}

#[test]
fn a_client_steps_both_ways_and_runs_to_the_end() {
    let mut session = Session::start();
    assert!(session.folder.path().join("target/debugger/symbols.elf").exists());
    assert_eq!(session.ask("qfThreadInfo"), "m01,02,03,04");
    let mut states = Vec::new();
    for _ in 0..20 {
        assert_eq!(session.ask("vCont;s:3"), "T05thread:03;");
        states.push(session.ask("g"));
    }
    assert_ne!(states[18], states[19]);
    for state in states[..19].iter().rev() {
        // A line's start is reached by way of a place just inside it.
        let mut step_back = || {
            assert_eq!(session.ask("bs"), "T05thread:03;");
            session.ask("g")
        };
        assert!(step_back() == *state || step_back() == *state);
    }
    assert!(session.ask("bc").contains("replaylog:begin"));
    assert_eq!(session.ask("vCont;c"), "W00");
    let (status, output, _) = session.end();
    assert_eq!(status, Some(0));
    assert!(output.contains("PE 1 has -7 and 4\n"), "{output}");
}

#[test]
fn a_lost_connection_ends_the_run() {
    let mut session = Session::start();
    session.ask("vCont;s:1");
    let (status, output, errors) = session.end();
    assert_eq!((status, &*output), (Some(1), ""));
    assert!(errors.contains("the connection to GDB was lost"), "{errors}");
}

#[test]
fn a_malformed_packet_ends_the_run() {
    for packet in ["$g#00", "$mzz,4#c1", "$vCont;s:63#5b"] {
        let mut session = Session::start();
        session.socket.get_mut().write_all(packet.as_bytes()).unwrap();
        // The command hangs up by itself.
        session.socket.read_to_end(&mut Vec::new()).unwrap();
        let (status, _, errors) = session.end();
        assert_eq!(status, Some(1));
        assert!(errors.contains("what came from GDB was malformed"), "{packet}: {errors}");
    }
}

#[test]
fn what_cannot_be_debugged_is_refused_with_the_remedy() {
    let cases: [(&[&str], &str); 3] = [
        (&[RING], "apt install gdb-multiarch"),
        (&["--listen=0", "tests/released/version_1_c.elf"], "build it with --debug"),
        (&["--listen=0", "--board", RING], "needs the emulator"),
    ];
    for (arguments, remedy) in cases {
        let output = eshmem().env("ESHMEM_GDB", "no-gdb").arg("debug").args(arguments).output();
        let output = output.unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && errors.contains(remedy), "{errors}");
    }
}

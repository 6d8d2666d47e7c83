//! The real `eshmem` binary, on ELF files made from assembly text.

#[path = "../host/library/tests/support/mod.rs"]
mod support;

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use eshmem_contract::mailbox::{Request, Stream};
use serde_json::{Value, json};
use support::{DRAM, Elf, on_pe, panic, request, trap, write};
use tempfile::TempDir;

/// A folder with `p.elf` in it, where the command runs.
struct Folder(TempDir);

struct Finished {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn new(elf: Elf) -> Self {
        Self(TempDir::with_prefix("déjà vu ").unwrap()).with("p.elf", &elf.bytes())
    }

    fn with(self, name: &str, contents: &[u8]) -> Self {
        fs::write(self.0.path().join(name), contents).unwrap();
        self
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_eshmem"));
        command.current_dir(&self.0).args(arguments.split(' '));
        command
    }

    fn eshmem(&self, arguments: &str) -> Finished {
        let output = self.command(arguments).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|s| String::from_utf8(s).unwrap());
        Finished { status: output.status.code().unwrap(), stdout, stderr }
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&fs::read(self.0.path().join(name)).unwrap()).unwrap()
    }
}

/// Adds its PE number to the word in `VALUE`, and says so.
fn adder() -> Elf {
    let add = "mov r4, 0x2000 ` ldr r0, [r4] ` add r0, r0, r20 ` str r0, [r4]\n";
    Elf::ours(&(add.to_owned() + &write(Stream::Out, "added\n"))).variable("VALUE", 0x2000, 4)
}

#[test]
fn the_pe_count_follows_the_options() {
    let folder = Folder::new(adder());
    let table = [
        ("", 16),
        (" -n 3", 3),
        (" -np 5", 5),
        (" --mesh 2x3 --chaos 1", 6),
        (" --mesh 32x32", 1024),
    ];
    for (options, pes) in table {
        let run = folder.eshmem(&format!("run{options} p.elf"));
        assert_eq!((run.status, run.stdout, &*run.stderr), (0, "added\n".repeat(pes), ""));
    }
}

#[test]
fn data_goes_in_and_results_come_out() {
    let folder = Folder::new(adder()).with("a=b.bin", &[0x10, 0, 0, 0xAB]);
    let run = folder.eshmem("run -n 2 p.elf --set VALUE=a=b.bin --collect VALUE");
    assert_eq!(run.stderr, "PE 0 VALUE: 100000ab\nPE 1 VALUE: 110000ab\n");

    let run = folder.eshmem("run -n 6 p.elf --set VALUE=a=b.bin --collect VALUE --json out.json");
    assert_eq!((run.status, &*run.stderr), (0, ""));
    let result = folder.json("out.json");
    assert_eq!((&result["version"], &result["ending"]), (&json!(1), &json!("exit")));
    let pe = &result["pes"][5];
    assert_eq!([&pe["pe"], &pe["core"], &pe["exit"]], [5, 0x849, 0]);
    assert_eq!(pe["symbols"], json!({ "VALUE": "150000ab" }));
    assert!(pe["cycles"].as_u64() > pe["instructions"].as_u64() && pe["instructions"].is_u64());
}

#[test]
fn arguments_reach_the_program_untouched() {
    // It prints the strings that follow the four words of `argv`.
    let strings = (DRAM + 0x1000 + 16).to_string();
    let folder = Folder::new(Elf::ours(&request(Request::Write, "1", &strings, "13")));
    assert_eq!(folder.eshmem("run -n 1 ./p.elf -- -np é").stdout, "p.elf\0-np\0é\0");
}

#[test]
fn each_ending_has_its_status_and_message() {
    let global_exit = request(Request::GlobalExit, "7", "0", "0");
    let spin = "spin: add r1, r1, 1 ` b spin";
    let table = [
        (request(Request::Exit, "r20", "0", "0") + "1: idle ` b 1b", "", 1, "exit", ""),
        (on_pe(1, &global_exit) + spin, "", 7, "global_exit", ""),
        (panic("\"no\""), "", 101, "panic", "PEs 0-1 panicked at main.rs:7:\n\"no\"\n"),
        (on_pe(1, "bad: unimpl"), "", 102, "fault", "PE 1 (core 0x809) faulted at PC 0x"),
        ("1: idle ` b 1b".into(), "", 103, "deadlock", "deadlock: no PE can go on"),
        (spin.into(), " --timeout 0.05", 124, "timeout", "timed out"),
        (spin.into(), " --max-cycles 9999", 124, "cycle_limit", "reached the cycle limit"),
    ];
    for (code, options, status, ending, message) in table {
        let folder = Folder::new(Elf::ours(&(write(Stream::Out, "before\n") + &code)));
        let run = folder.eshmem(&format!("run -n 2 p.elf --json out.json{options}"));
        assert_eq!((run.status, &*run.stdout), (status, "before\nbefore\n"), "{}", run.stderr);
        assert!(run.stderr.starts_with(message), "{}", run.stderr);
        assert_eq!(run.stderr.is_empty(), message.is_empty());
        let result = folder.json("out.json");
        assert_eq!((&result["status"], &result["ending"]), (&json!(status), &json!(ending)));
    }
}

#[test]
fn bad_input_gets_one_clear_message() {
    let file = adder().bytes();
    let folder = Folder::new(adder())
        .with("cut.elf", &file[..file.len() / 2])
        .with("arm.elf", &[&file[..18], &[40, 0], &file[20..]].concat())
        .with("big.elf", &adder().variable("BIG", 0x5000, 0x4000).bytes())
        .with("empty", b"")
        .with("old.json", b"1");
    let table = [
        ("run missing.elf", "cannot read missing.elf: "),
        ("run empty", "cannot load empty: it is not an ELF file"),
        ("run cut.elf", "cannot load cut.elf: it is truncated or damaged"),
        ("size cut.elf", "cannot load cut.elf: it is truncated or damaged"),
        ("disasm arm.elf", "cannot load arm.elf: it is built for ARM"),
        ("run big.elf", "pass the end of a core's 32 KiB of SRAM by 4096"),
        ("run p.elf -n 17 --json old.json", "17 PEs do not fit the 16 cores"),
        (
            "run p.elf --collect value --json new.json",
            "no variable called `value`; did you mean `VALUE`?",
        ),
        ("run p.elf --set NONE=empty", "no variable called `NONE`"),
        ("run p.elf --set VALUE=missing", "cannot read missing: "),
        ("run p.elf --set VALUE=p.elf", "do not fit `VALUE`, which holds 4"),
        ("run p.elf --json nowhere/out.json", "cannot write nowhere/out.json: "),
        ("run p.elf --files nowhere", "cannot read nowhere: "),
        ("build p.elf", "cannot build p.elf"),
    ];
    for (arguments, message) in table {
        let run = folder.eshmem(arguments);
        assert_eq!(
            (run.status, &*run.stdout, run.stderr.lines().count()),
            (1, "", 1),
            "{arguments}"
        );
        assert!(
            run.stderr.starts_with("error: ") && run.stderr.contains(message),
            "{}",
            run.stderr
        );
    }
    assert_eq!(folder.json("old.json"), 1);
    assert!(!folder.0.path().join("new.json").exists());
}

#[test]
fn bad_options_say_what_is_allowed() {
    let folder = Folder::new(adder());
    let table = [
        ("-n 0", "from 1 up"),
        ("--mesh 4", "such as 8x8"),
        ("--mesh 0x4", "1 to 63 rows"),
        ("--mesh 33x32", "at most 1024 cores"),
        ("--timeout 0", "seconds above 0"),
        ("--timeout nan", "seconds above 0"),
        ("--set VALUE", "give SYMBOL=FILE"),
    ];
    for (option, message) in table {
        let run = folder.eshmem(&format!("run p.elf {option}"));
        assert!(run.status == 2 && run.stderr.contains(message), "{option}: {}", run.stderr);
    }
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let endless = format!("1: {} b 1b ` .space 0x3000", write(Stream::Out, "line\n"));
    let folder = Folder::new(Elf::ours(&endless));
    for arguments in ["run p.elf", "disasm p.elf"] {
        let mut command = folder.command(arguments);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &[][..]));
    }
}

#[test]
fn the_timeout_holds_while_the_program_waits_for_input() {
    let folder = Folder::new(Elf::bare(&(trap(1, &["0", "0x2000", "1"]) + "trap 4")));
    let mut command = folder.command("run -n 1 p.elf --timeout 0.1");
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let _held_open = child.stdin.take();
    assert_eq!(child.wait().unwrap().code(), Some(124));
}

#[test]
fn size_shows_the_budget() {
    let elf = Elf::ours("").section(".text", Some(0), &[0; 0x400]).variable("SMALL", 0x400, 0x3C00);
    let folder = Folder::new(elf.variable("_ZN4demo5TABLE17h0123456789abcdefE", DRAM, 1 << 20));
    let expected = "\
p.elf: 1064960 bytes of code and data

SRAM, 32768 bytes in each core
  code            1024    3.1%
  data           15360   46.9%
  zeroed data        0    0.0%
  padding            0    0.0%
  PE tables         64    0.2%
  heap           12224   37.3%
  stack           4096   12.5%
The tables and the heap are those of a run with -n 16

Shared DRAM, 33554432 bytes
  code               0    0.0%
  data         1048576    3.1%
  zeroed data        0    0.0%

By bank     code    data    free   stack
  bank 0    1024    7168       0       0
  bank 1       0    8192       0       0
  bank 2       0      64    8128       0
  bank 3       0       0    4096    4096

Biggest symbols
   1048576  data  DRAM       demo::TABLE
     15360  data  banks 0-1  SMALL
";
    assert_eq!(folder.eshmem("size p.elf").stdout, expected);
}

#[test]
fn disasm_lists_instructions_under_their_symbols() {
    let listing = Folder::new(Elf::bare("mov r9, 1 ` 1: bne 1b ` bl main")).eshmem("disasm p.elf");
    let expected = "
00000100 <main>:
     100:  202b 2002  mov r9,0x1
     104:  0010       bne 0x104 <main+0x4>
     106:  fdf0       bl 0x100 <main>
";
    assert!(listing.stdout.ends_with(expected), "{}", listing.stdout);
}

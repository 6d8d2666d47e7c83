//! Real GDB, on the same program in C and in Rust.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use crate::support::{eshmem, repository};

const RUST_NAMES: [(&str, &str); 3] = [
    ("inbox", "(ring::INBOX.0).0.value"),
    ("block[200]", "(ring::BLOCK[200].0).0.value"),
    ("origin", "ring::ORIGIN"),
];

fn rings() -> [PathBuf; 2] {
    ["ring.c", "ring.rs"].map(|name| repository("tests/debugger/programs").join(name))
}

/// Runs GDB's commands, and returns the status and all that was printed, in order.
fn debug(program: &Path, options: &[&str], commands: &[&str]) -> (Option<i32>, String) {
    let (mut reader, writer) = std::io::pipe().unwrap();
    let mut command = eshmem();
    command.args(["debug", "--batch", "--max-cycles=2000000000"]).args(options).arg(program);
    command.args(commands.iter().flat_map(|text| ["--ex", text])).stdin(Stdio::null());
    let mut child = command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
    drop(command);
    let mut transcript = String::new();
    reader.read_to_string(&mut transcript).unwrap();
    (child.wait().unwrap().code(), transcript)
}

fn assert_in_order(transcript: &str, expected: &[&str]) {
    let mut rest = transcript;
    for text in expected {
        let found = rest.split_once(text);
        rest = found.unwrap_or_else(|| panic!("`{text}` does not come next in:\n{transcript}")).1;
    }
}

/// Runs commands on 4 PEs in each language. In them, and in what must be printed, `@TEXT@` stands
/// for the number of the first line with that text, and statics go by C's names.
fn check(options: &[&str], commands: &[&str], expected: &[&str]) {
    for program in rings() {
        let source = fs::read_to_string(&program).unwrap();
        let is_rust = program.extension().unwrap() == "rs";
        let line = |text: &str| source.lines().position(|it| it.contains(text)).expect(text) + 1;
        let spell = |text: &&str| -> String {
            let parts = text.split('@').enumerate();
            let text: String = parts
                .map(|(at, it)| if at % 2 == 1 { line(it).to_string() } else { it.into() })
                .collect();
            let names = RUST_NAMES.iter().filter(|_| is_rust);
            names.fold(text, |text, (c, rust)| text.replace(c, rust))
        };
        let [commands, expected] =
            [commands, expected].map(|texts| texts.iter().map(spell).collect::<Vec<_>>());
        let [commands, expected] = [&commands, &expected]
            .map(|texts| texts.iter().map(String::as_str).collect::<Vec<_>>());
        assert_in_order(&debug(&program, &[&["-n4"], options].concat(), &commands).1, &expected);
    }
}

#[test]
#[ignore = "needs gdb-multiarch"]
fn breakpoints_stop_the_pe_that_meets_their_condition() {
    check(
        &[],
        &["break square if number == 3", "continue", "backtrace", "info threads", "up", "print me"],
        &[
            "Thread 3 hit Breakpoint 1",
            "square (number=3)",
            "#1",
            "main",
            ":@= square@",
            "PE 3",
            "$1 = 2",
        ],
    );
}

#[test]
#[ignore = "needs gdb-multiarch"]
fn every_pe_hits_a_breakpoint_once_before_it_prints() {
    let commands = ["break @= scale@", "ignore 1 3", "continue", "info breakpoints", "continue"];
    check(&[], &commands, &["already hit 4 times", "PE 1 has -7", "exited normally"]);
}

#[test]
#[ignore = "needs gdb-multiarch"]
fn steps_follow_the_lines_and_show_the_variables() {
    check(
        &[],
        &[
            "tbreak @= square@ if me == 1",
            "continue",
            "step",
            "next",
            "print result",
            "finish",
            "next",
            "step",
            "info args",
            "print point.y",
            "finish",
            "next",
            "next",
            "print last",
            "print origin.x",
            "whatis value",
        ],
        &[
            "square (number=2)",
            "@result = @\t",
            "$1 = 4",
            "Value returned is $2 = 4",
            "@= scale@\t",
            "factor = 4",
            "count = 3",
            "$3 = 0.5",
            "Value returned is $4 = 4",
            "barrier_all",
            "$5 = 4",
            "$6 = 3",
            "type = i",
        ],
    );
}

#[test]
#[ignore = "needs gdb-multiarch"]
fn a_watchpoint_names_the_put_and_the_dma_engine_that_wrote() {
    check(
        &[],
        &[
            "thread 2",
            "watch inbox",
            "thread 1",
            "watch block[200]",
            "continue",
            "continue",
            "continue",
        ],
        &[
            "Written by PE 0 (thread 1)",
            "Thread 2 hit",
            "Old value = 0",
            "New value = 1",
            "Written by PE 2 (thread 3)",
            ":@-7@.",
            "New value = -7",
            "Written by DMA channel",
            "of PE 3 (thread 4)",
            "Thread 1 hit",
            "New value = 42",
        ],
    );
}

#[test]
#[ignore = "needs gdb-multiarch"]
fn it_goes_back_from_a_wrong_value_to_the_put_that_wrote_it() {
    for options in [&[][..], &["--chaos=5"]] {
        check(
            options,
            &[
                "tbreak @has@ if me == 1",
                "continue",
                "print inbox",
                "watch inbox",
                "reverse-continue",
                "thread 3",
                "backtrace",
                "continue",
            ],
            &[
                "$1 = -7",
                "Written by PE 2 (thread 3)",
                "Old value = -7",
                "New value = 1",
                "main",
                ":@-7@\n",
                "New value = -7",
            ],
        );
    }
}

#[test]
#[ignore = "needs gdb-multiarch"]
fn steps_go_backwards() {
    check(
        &["--chaos=1"],
        &[
            "tbreak @value, @ if me == 3",
            "continue",
            "reverse-next",
            "reverse-step",
            "backtrace",
            "reverse-finish",
            "reverse-next",
            "reverse-next",
            "reverse-continue",
            "break square",
            "continue",
        ],
        &[
            "@= scale@\t",
            "square (number=4)",
            "#1",
            "main",
            "@= square@\t",
            "my_pe",
            "No more reverse-execution history",
            "hit Breakpoint 2",
        ],
    );
}

#[test]
#[ignore = "needs gdb-multiarch"]
fn failures_and_findings_stop_in_the_debugger() {
    let cases = [
        ("index_out_of_bounds.rs", 101, ["panicked", "SIGABRT"]),
        ("wild_pointer.c", 102, ["faulted", "SIGSEGV"]),
        ("runaway_recursion.rs", 102, ["stack overflow", "SIGSEGV"]),
        ("both_receive_first.c", 103, ["deadlock", "SIGSTOP"]),
        ("skipped_barrier.rs", 103, ["deadlock", "SIGSTOP"]),
        ("lost_update.c", 104, ["race", "SIGUSR1"]),
        ("halo_overwritten.rs", 104, ["race", "SIGUSR1"]),
    ];
    for (name, status, [cause, signal]) in cases {
        let options: &[_] = if status == 104 { &["--check"] } else { &[] };
        let commands = ["continue", "backtrace", "handle all nostop", "continue"];
        let (code, transcript) = debug(&repository("tests/buggy").join(name), options, &commands);
        assert_in_order(&transcript, &[cause, signal, "main", name, "exited with code"]);
        assert_eq!(code, Some(status), "{transcript}");
    }
}

#[test]
#[ignore = "needs gdb-multiarch"]
fn stopping_changes_no_cycle() {
    let folder = tempfile::tempdir().unwrap();
    let [elf, plain, stopped] = ["ring.elf", "plain", "stopped"].map(|it| folder.path().join(it));
    for program in rings() {
        let built = eshmem().args(["build", "--debug", "-o"]).args([&elf, &program]).status();
        assert!(built.unwrap().success());
        let ran = eshmem().args(["run", "--chaos=3", "--json"]).args([&plain, &elf]).output();
        assert!(ran.unwrap().status.success());
        let commands =
            ["break scale", "continue", "next", "reverse-continue", "delete", "continue"];
        let options = ["--chaos=3", "--json", stopped.to_str().unwrap()];
        assert_in_order(&debug(&elf, &options, &commands).1, &["scale", "exited normally"]);
        assert_eq!(fs::read_to_string(&stopped).unwrap(), fs::read_to_string(&plain).unwrap());
    }
}

#[test]
#[ignore = "needs gdb-multiarch"]
fn a_new_project_is_debugged_with_its_editors_settings() {
    let folder = tempfile::tempdir().unwrap();
    let project = folder.path().join("my ring");
    assert!(eshmem().arg("new").arg(&project).status().unwrap().success());
    for settings in ["launch.json", "tasks.json"] {
        let text = fs::read_to_string(project.join(".vscode").join(settings)).unwrap();
        assert!(serde_json::from_str::<serde_json::Value>(&text).is_ok() && text.contains("3333"));
    }
    fs::copy(&rings()[1], project.join("src/main.rs")).unwrap();
    let (_, transcript) = debug(&project, &["-n4"], &["break square", "continue"]);
    assert_in_order(&transcript, &["square (number=", "src/main.rs", "let result = number"]);
}

/// The page's program, its commands after `(gdb)`, and each other line of those blocks.
#[test]
#[ignore = "needs gdb-multiarch"]
fn the_manuals_hunt_goes_as_it_says() {
    let page = fs::read_to_string(repository("docs/debugger.md")).unwrap();
    let blocks = |fence| page.split(fence).skip(1).map(|rest| rest.split("```").next().unwrap());
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("shift.c");
    fs::write(&program, blocks("```c\n").next().unwrap()).unwrap();
    let lines = blocks("```gdb\n").flat_map(str::lines).map(str::trim);
    let (commands, printed): (Vec<_>, Vec<_>) = lines.partition(|line| line.starts_with("(gdb) "));
    let commands: Vec<_> = commands.iter().map(|line| &line["(gdb) ".len()..]).collect();
    let printed: Vec<_> = printed.iter().flat_map(|line| line.split("...")).collect();
    assert!(commands.len() > 3);
    let transcript = debug(&program, &["-n4"], &commands).1;
    assert_in_order(&transcript.replace(&format!("{}/", folder.path().display()), ""), &printed);
}

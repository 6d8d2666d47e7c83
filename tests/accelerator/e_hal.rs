//! Host programs that use the eSDK's e-hal, built with a folder from `eshmem esdk`.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use eshmem_hal::{Connection, DramFile, Server};
use eshmem_host::{Job, Program};

use crate::parallella::Parallella;
use crate::support::{eshmem, repository};

/// The parts of `host.c` that need no emulator.
const ANYWHERE: &str = "platform transfers loading team control pointers named prints mistakes";

/// A folder with the built programs, and with the eSDK's stand-in under an awkward name.
static PROJECT: LazyLock<PathBuf> = LazyLock::new(|| {
    // Some runners give each test a process.
    let folder =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("e-hal-{}", std::process::id()));
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    for file in fs::read_dir(repository("tests/accelerator/e_hal")).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), folder.join(file.file_name())).unwrap();
    }
    let made = eshmem().arg("esdk").arg(folder.join("René's kit")).output().unwrap();
    assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
    fs::write(folder.join("setup"), made.stdout).unwrap();
    shell_in(&folder, ". ./build.sh").succeeded();
    folder
});

struct Ran {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Ran {
    #[track_caller]
    fn ended(self, status: i32, said: &str) -> Self {
        let is_right = self.status == Some(status) && self.stderr.contains(said);
        assert!(is_right, "status {:?}\n{}{}", self.status, self.stdout, self.stderr);
        self
    }

    #[track_caller]
    fn succeeded(self) -> Self {
        self.ended(0, "")
    }
}

fn shell_in(folder: &Path, script: &str) -> Ran {
    let mut shell = Command::new("timeout");
    shell.args(["1000", "sh", "-ec", &format!(". ./setup\n{script}")]).current_dir(folder);
    let output = shell.env_remove("ESHMEM_OPTIONS").env_remove("ESHMEM_BOARD").output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    Ran { status: output.status.code(), stdout, stderr }
}

fn shell(script: &str) -> Ran {
    shell_in(&PROJECT, script)
}

#[track_caller]
fn assert_parts_pass(host: &str, kernel: &str, parts: &str) -> Ran {
    let ran = shell(&format!("{host} {kernel} {parts}")).succeeded();
    assert_eq!(ran.stdout.matches(" passed\n").count(), parts.split(' ').count());
    assert!(ran.stdout.contains("before\ncore 0x889 prints\nafter\n"), "{}", ran.stdout);
    ran
}

#[test]
fn every_function_works_on_the_emulator() {
    let ran = assert_parts_pass("./host", "kernel.elf", &format!("{ANYWHERE} clocks"));
    for said in [
        "e_reset_group: 2x3 cores from 0x849",
        "e_read: a 2x3 workgroup has no core at row 2, column 0",
        "e_load: cannot read missing.elf",
        "shared.h: it is not an ELF file",
    ] {
        assert!(ran.stderr.contains(said), "{said}\n{}", ran.stderr);
    }
    assert_parts_pass("./host", "kernel.srec", "loading prints");
    shell("./from_cxx").ended(0, "e_finalize: call e_init first");
}

/// The library starts this test again, in the command's place.
#[test]
fn every_function_works_through_the_boards_code() {
    const AS_SERVER: &str = "SERVE_THE_STAND_IN";
    if env::var_os(AS_SERVER).is_some() {
        let (parallella, mut connection) = (Parallella::new(), Connection::inherited().unwrap());
        let dram = DramFile::give_to(&mut parallella.state().chip).unwrap();
        let board = parallella.board().unwrap();
        let server = Server::new(&Job::without_program(), board, dram, &mut connection);
        server.unwrap().run().unwrap();
        assert!(parallella.is_all_halted());
        connection.finish(0);
        std::process::exit(0);
    }
    let (test, name) = (env::current_exe().unwrap(), std::thread::current());
    let script = format!(
        "#!/bin/sh\n{AS_SERVER}=1 exec {test:?} -q --nocapture --exact {}\n",
        name.name().unwrap()
    );
    fs::write(PROJECT.join("stand-in.txt"), script).unwrap();
    fs::set_permissions(PROJECT.join("stand-in.txt"), fs::Permissions::from_mode(0o755)).unwrap();
    // A copy that another process has made is open in none of this one's children.
    shell(&format!(
        "cp stand-in.txt stand-in
         cc -Wall -Werror '-DESHMEM_COMMAND=\"./stand-in\"' -I $EPIPHANY_HOME/tools/host/include \
         host.c {:?}/*.c -o host_on_board",
        repository("host/hal/c")
    ))
    .succeeded();
    assert_parts_pass("./host_on_board", "kernel.elf", ANYWHERE);
}

#[test]
fn a_kernels_failure_ends_the_host_program() {
    shell("./host kernel.srec fault").ended(102, "(core 0x849) faulted at kernel.c:");
    shell("./host kernel.elf unheard || exit $?").ended(128 + libc::SIGTERM, "faulted");
    let ran = shell("./host kernel.elf deadlock").ended(103, "PE 5: waiting in main at kernel.c:");
    assert!(!ran.stderr.contains("exited"), "the other cores have no program: {}", ran.stderr);
    shell("ESHMEM_OPTIONS='--max-cycles 9000000' ./host kernel.elf deadlock")
        .ended(124, "reached the cycle limit");
}

#[test]
fn options_come_from_the_environment() {
    let options = "--check --trace \"a trace.json\" --report report.html --profile profile.txt";
    shell(&format!("ESHMEM_OPTIONS='{options}' ./host kernel.elf race")).ended(104, "`contested`");
    for file in ["a trace.json", "report.html", "profile.txt"] {
        assert!(fs::read_to_string(PROJECT.join(file)).unwrap().contains("kernel."), "{file}");
    }
    shell("ESHMEM_OPTIONS=--check ./host kernel.elf loading control named prints").succeeded();
    shell("ESHMEM_OPTIONS='--mesh 2x2' ./host kernel.elf platform")
        .ended(1, "the 2x2 chip has no 2x3 cores");
    shell("ESHMEM_OPTIONS=--nonsense ./host kernel.elf platform").ended(2, "in ESHMEM_OPTIONS: ");
}

#[test]
fn the_tools_read_a_kernel() {
    let ran =
        shell("e-size kernel.elf; e-nm kernel.srec; e-objdump -D kernel.elf; e-reset").succeeded();
    for said in ["bss", "D contested\n", "Disassembly of section"] {
        assert!(ran.stdout.contains(said), "{said}");
    }
    shell("e-run kernel.elf").ended(7, "");
    shell("e-sim -p parallella64 --host ./host kernel.elf platform").ended(1, "");
    shell("e-sim -p parallella16 --host ./host kernel.elf platform").succeeded();
    shell("e-objcopy -O binary kernel.elf out").ended(2, "srec");
    shell("e-read 0 0 0").ended(1, "--collect");
}

#[test]
fn only_a_folder_of_its_own_is_written_again() {
    let folder = tempfile::tempdir().unwrap();
    let make = || eshmem().arg("esdk").arg(folder.path()).output().unwrap();
    fs::write(folder.path().join("setup.sh"), "Adapteva's").unwrap();
    assert!(String::from_utf8(make().stderr).unwrap().contains("did not make it"));
    fs::remove_file(folder.path().join("setup.sh")).unwrap();
    assert!(make().status.success() && make().status.success());
}

#[test]
fn s_records_are_read_as_gnu_writes_them() {
    // From objcopy: `mov r0, #5` and `trap 3`.
    let whole = "S00900006F2E73726563AC\r\nS30900000000A300E20F62\r\nS70500000000FA\r\n";
    let read = |text: &str| Program::from_bytes("test", text).map_err(|error| format!("{error:?}"));
    for text in [whole.to_owned(), format!("\u{FEFF}{}\n", whole.replace('\r', ""))] {
        let job = Job::new(&read(&text).unwrap()).pes(1).collect("0x30:4");
        let outcome = job.capture().unwrap().outcome;
        assert_eq!((outcome.status(), outcome.pes[0].value("0x30:4").unwrap()), (5, 0x808_u32));
    }
    assert!(read(&whole.replace("A300", "A400")).unwrap_err().contains("line 2"));
    assert!(read(&whole[..whole.find("S7").unwrap()]).unwrap_err().contains("last record"));
    let ours = fs::read_to_string(PROJECT.join("kernel.srec")).unwrap();
    assert!(read(&ours.repeat(2)).unwrap_err().contains("Joined"));
}

#[test]
fn set_and_collect_take_addresses() {
    fs::write(PROJECT.join("forty"), 40_u32.to_le_bytes()).unwrap();
    let run = |options: &str| {
        shell(&format!("{:?} run -n 2 {options} kernel.elf", env!("CARGO_BIN_EXE_eshmem")))
    };
    run("--set 0x6004=forty --collect 0x6004:4").ended(7, "PE 1 0x6004:4: 29000000");
    run("--set 0x8e000000:8=forty --collect 2382364672:2").ended(7, "2382364672:2: 2800");
    run("--set 0x6004:2=forty").ended(1, "4 bytes do not fit");
    run("--set 0x7ffe=forty").ended(1, "the 4 bytes at 0x7ffe lie neither");
    run("--collect 0x6004").ended(1, "write it like 0x7000:16");
}

//! A stranger's project: `eshmem new`, plain cargo in it, `eshmem test`, and the installs.

mod support;

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use support::{eshmem, repository};

/// The exit status, standard output and standard error.
fn run(command: &mut Command) -> (i32, String, String) {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), stdout, stderr)
}

fn succeed(command: &mut Command) -> String {
    let (status, stdout, stderr) = run(command);
    assert_eq!(status, 0, "{command:?}\n{stdout}{stderr}");
    stdout
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// A command typed in `folder`, by someone who has the folder `bin` on PATH.
fn typed(bin: &Path, folder: &Path, line: &str) -> Command {
    let path = env::var_os("PATH").unwrap();
    let path = env::join_paths([bin.into()].into_iter().chain(env::split_paths(&path))).unwrap();
    let mut words = line.split(' ');
    let mut command = Command::new(words.next().unwrap());
    command.args(words).current_dir(folder).env("PATH", path);
    command.env_remove("CARGO_TARGET_DIR").env_remove("RUSTUP_TOOLCHAIN");
    command
}

fn bin() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_eshmem")).parent().unwrap()
}

const RING: [&str; 2] = ["PE 0 heard from PE 15\n", "PE 15 heard from PE 14\n"];
const DERIVES_POD: &str = "tests/device_tests/derive_pod.rs";
const PASSED: [&str; 2] = ["test tests::each_pe_hears_the_previous_one ... ok", "ok. 1 passed"];

#[test]
fn plain_cargo_works_in_a_fresh_clone_of_a_new_project() {
    let parent = tempfile::tempdir().unwrap();
    let (made, clone) = (parent.path().join("Ring"), parent.path().join("a café's clone"));
    succeed(eshmem().arg("new").arg(&made));
    let (status, _, message) = run(eshmem().arg("new").arg(&made));
    assert_eq!(status, 1);
    assert_has(&message, &["already exists"]);

    fs::remove_dir_all(made.join(".eshmem")).unwrap();
    fs::rename(&made, &clone).unwrap();
    fs::write(clone.join("src/lib.rs"), "#![no_std]\n").unwrap();
    let cargo = |line| succeed(&mut typed(bin(), &clone.join("src"), line));
    assert_has(&cargo("cargo run -- --help"), &RING);
    assert_has(&cargo("cargo test"), &PASSED);
    assert_has(&cargo("cargo test other -- --nocapture"), &["0 passed", "1 filtered out"]);
    cargo("cargo clippy --all-targets -- -Dwarnings");
    cargo("cargo fmt --check");

    fs::copy(repository(DERIVES_POD), clone.join("src/main.rs")).unwrap();
    assert_has(&cargo("cargo run"), &["3.5\n"]);

    for file in ["Cargo.toml", "Cargo.lock", ".cargo/config.toml", "rust-toolchain.toml"] {
        let text = fs::read_to_string(clone.join(file)).unwrap();
        assert!(!text.contains("\"/"), "{file} holds a path of this machine");
    }
}

#[test]
fn a_single_file_derives_pod_at_every_level() {
    for level in ["1", "2", "3", "s", "z"] {
        assert_eq!(
            succeed(eshmem().args(["run", "-n1", "--opt-level", level, DERIVES_POD])),
            "3.5\n"
        );
    }
}

#[test]
fn device_tests_have_libtests_output_and_filters() {
    let test = |arguments: &[&str]| {
        run(eshmem().args(["test", "tests/device_tests/sample.rs"]).args(arguments))
    };
    let (status, report, errors) = test(&["-n", "3", "--timeout=20", "--test-threads=1"]);
    assert_eq!(status, 101, "{errors}");
    let words = report.split_whitespace().collect::<Vec<_>>().join(" ");
    let expected = [
        "running 10 tests",
        "test good::counts_its_pes ... ok",
        "test good::has_the_pes_of_the_command_line ... ok",
        "test good::overflows ... ok",
        "test good::panics ... ok",
        "test good::slow ... ignored",
        "---- bad::asserts ---- seen on failure PE 1 panicked at",
        "---- bad::deadlocks ---- deadlock",
        "---- bad::does_not_panic ---- note: test did not panic as expected",
        "note: panic did not contain expected string \"other\"",
        "Error: 7",
        "test result: FAILED. 4 passed; 5 failed; 1 ignored; 0 measured; 0 filtered out",
    ];
    assert_has(&words, &expected);
    assert!(!report.contains("not captured") && !report.contains('\x1b'));

    let (status, report, _) = test(&["good::", "--ignored", "--nocapture"]);
    assert_eq!(status, 0);
    assert_has(&report, &["not captured", "1 passed", "9 filtered out"]);
}

#[test]
#[cfg(unix)]
fn an_unsupported_rustc_is_told_which_are_supported() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    let rustc = folder.path().join("rustc");
    fs::write(&rustc, "#!/bin/sh\necho 'release: 1.80.1'\n").unwrap();
    fs::set_permissions(&rustc, fs::Permissions::from_mode(0o755)).unwrap();
    let (status, _, message) =
        run(eshmem().env("RUSTC", rustc).args(["run", "device/examples/hello.rs"]));
    assert_eq!(status, 1);
    assert_has(
        &message,
        &["builds with rustc 1.95 or later, and this is 1.80.1", "rustup toolchain install"],
    );
}

#[test]
fn help_has_examples_that_parse_and_shells_have_completions() {
    for subcommand in ["new", "run", "test", "build", "size", "disasm", "completions", "self-test"]
    {
        let help = succeed(eshmem().args([subcommand, "--help"]));
        let examples = help.split_once("Examples:\n").expect(subcommand).1;
        for example in examples.lines() {
            let example = example.trim().split("  ").next().unwrap().split(" > ").next().unwrap();
            // With `--help` in place of the program's arguments, nothing runs.
            let words = example.split(' ').skip(1).take_while(|&word| word != "--" && word != ":");
            succeed(eshmem().args(words).arg("--help"));
        }
    }
    for shell in ["bash", "zsh", "fish"] {
        assert_has(&succeed(eshmem().args(["completions", shell])), &["disasm", "chaos"]);
    }
}

#[test]
fn logging_is_asked_for_and_colour_is_for_terminals() {
    let hello = ["run", "-n", "1", "device/examples/hello.rs"];
    let (_, stdout, log) = run(eshmem().args(hello).arg("-v"));
    assert_eq!(stdout.lines().count(), 1);
    assert_has(&log, &["eshmem: running", "eshmem: loading hello into 1 PEs"]);

    let error = |force| {
        run(eshmem().env_remove("NO_COLOR").env("CLICOLOR_FORCE", force).args(["run", "absent"])).2
    };
    assert!(error("").starts_with("error: cannot read absent"));
    assert!(error("1").starts_with("\x1b["));
}

const HELLO_C: &str = r#"
#include <shmem.h>
#include <stdio.h>

int main(void) {
    shmem_init();
    printf("C on PE %d\n", shmem_my_pe());
    shmem_finalize();
}
"#;

/// What a new user does in an empty folder, with an empty cache and two builds at once.
fn try_as_a_new_user(bin: &Path) {
    let home = tempfile::tempdir().unwrap();
    let (folder, cache) = (home.path().join("empty folder"), home.path().join("the cache"));
    fs::create_dir(&folder).unwrap();
    let at = |folder: &Path, line| succeed(typed(bin, folder, line).env("ESHMEM_CACHE", &cache));
    fs::write(folder.join("hello.c"), HELLO_C).unwrap();
    at(&folder, "eshmem new ring");
    std::thread::scope(|scope| {
        scope.spawn(|| assert_has(&at(&folder, "eshmem run hello.c"), &["C on PE 15\n"]));
        scope.spawn(|| assert_has(&at(&folder, "eshmem run ring/src/main.rs"), &RING));
        assert_has(&at(&folder, "eshmem run ring/src/main.rs"), &RING);
    });
    assert_has(&at(&folder, "eshmem run ring"), &RING);
    assert_has(&at(&folder.join("ring"), "eshmem test each_pe"), &PASSED);
    assert_has(&at(&folder.join("ring"), "cargo run --release"), &RING);
    at(&folder.join("ring"), "cargo doc --no-deps");
}

/// Installs the last commit into `folder`, and deletes every checkout that this has made.
fn install_from_git(folder: &Path) {
    let name = format!("eshmem{}", folder.file_name().unwrap().display());
    let at = |line: &str| typed(bin(), &repository(""), line);
    succeed(at("git clone --quiet .").arg(folder.join(&name)));
    let url = format!("file://{}/{name}", folder.display());
    // The archive's build has already compiled the dependencies there.
    let mut install = at("cargo install --locked --target-dir=target eshmem-command --root");
    succeed(install.arg(folder).args(["--git", &url]));

    fs::remove_dir_all(folder.join(&name)).unwrap();
    let home =
        env::var_os("CARGO_HOME").map_or(env::home_dir().unwrap().join(".cargo"), Into::into);
    for kind in ["git/db", "git/checkouts"] {
        let mut copies = fs::read_dir(home.join(kind)).unwrap().map(Result::unwrap);
        let ours = copies.find(|copy| copy.file_name().to_string_lossy().starts_with(&name));
        fs::remove_dir_all(ours.unwrap().path()).unwrap();
    }
}

#[test]
#[ignore = "needs a release build, git and clang"]
fn both_installs_work_from_an_empty_folder() {
    let archive = succeed(&mut typed(bin(), &repository(""), "cargo xtask dist"));
    let [unpacked, installed] = [0, 1].map(|_| tempfile::tempdir().unwrap());
    succeed(typed(bin(), unpacked.path(), "tar --strip-components=1 -xzf").arg(archive.trim_end()));
    try_as_a_new_user(&unpacked.path().join("bin"));

    install_from_git(installed.path());
    try_as_a_new_user(&installed.path().join("bin"));
    try_a_host_project(
        &installed.path().join("bin"),
        installed.path(),
        &installed.path().join("target"),
    );
}

const SUMS: [&str; 1] = ["[0, 63, 126, 189, "];

/// What a user does with a host project, given an `eshmem` command in `bin`.
fn try_a_host_project(bin: &Path, folder: &Path, target: &Path) {
    succeed(&mut typed(bin, folder, "eshmem new --host sums"));
    let (made, clone) = (folder.join("sums"), folder.join("a café's clone"));
    fs::rename(made, &clone).unwrap();
    for copy in [".eshmem", "kernel/.eshmem"] {
        fs::remove_dir_all(clone.join(copy)).unwrap();
    }
    let cargo = |line| {
        let mut cargo = typed(bin, &clone, line);
        cargo.env("CARGO_TARGET_DIR", target).env("RUSTFLAGS", "-Ctarget-cpu=native");
        succeed(&mut cargo)
    };
    assert_has(&cargo("cargo run --release"), &SUMS);
    assert_has(&cargo("cargo test --release"), &["ok. 1 passed"]);
    cargo("cargo fmt --check");

    let kernel = clone.join("kernel/src/main.rs");
    fs::write(
        &kernel,
        fs::read_to_string(&kernel).unwrap().replace(".sum()", ".fold(1, |a, b| a + b)"),
    )
    .unwrap();
    assert_has(&cargo("cargo run --release"), &["[1, 64, 127, "]);
}

#[test]
#[ignore = "builds the emulator again"]
fn a_host_project_works_under_the_hosts_own_settings() {
    let folder = tempfile::tempdir().unwrap();
    try_a_host_project(bin(), folder.path(), &Path::new(env!("CARGO_TARGET_TMPDIR")).join("host"));
}

#[test]
fn a_build_script_gets_a_kernel_and_its_sources_whatever_the_hosts_settings() {
    let folder = tempfile::tempdir().unwrap();
    let (project, out) = (folder.path().join("my sums"), folder.path().join("out"));
    succeed(eshmem().args(["new", "--host"]).arg(&project));
    assert_has(&succeed(&mut typed(bin(), &project, "cargo tree")), &["eshmem-observer"]);
    fs::create_dir(&out).unwrap();
    // As the host's cargo holds it.
    fs::create_dir_all(folder.path().join("release")).unwrap();
    let lock = fs::File::create(folder.path().join("release/.cargo-lock")).unwrap();
    lock.lock().unwrap();

    let mut script = typed(bin(), &project, "eshmem build --for-cargo -o ../out/kernel.elf kernel");
    script.env("OUT_DIR", &out).env("CARGO_CFG_TARGET_ARCH", "x86_64");
    script.env("CARGO_TARGET_DIR", folder.path()).env("CARGO_ENCODED_RUSTFLAGS", "-Clinker=absent");
    assert_has(&succeed(&mut script), &["my sums/kernel/src/main.rs\n", "src/shared.rs\n"]);
    succeed(eshmem().arg("run").arg(out.join("kernel.elf")));
}

#[test]
fn device_tests_take_input_and_have_debug_assertions() {
    let folder = tempfile::tempdir().unwrap();
    let source = "#![no_std]\n#![no_main]\neshmem::symmetric! { static X: eshmem::Sym<u8>; }
        #[eshmem::test] fn is_seven() { debug_assert!(X.load() == 7) }";
    fs::write(folder.path().join("x.rs"), source).unwrap();
    fs::write(folder.path().join("seven"), [7]).unwrap();
    let status = |line| run(&mut typed(bin(), folder.path(), line)).0;
    assert_eq!(status("eshmem test x.rs --set X=seven"), 0);
    assert_eq!(status("eshmem test x.rs"), 101);
    assert_eq!(status("eshmem test x.rs --set Y=seven"), 1);
}

#[test]
#[cfg(unix)]
fn an_untested_rustc_gets_a_warning() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    let rustc = folder.path().join("rustc");
    fs::write(&rustc, "#!/bin/sh\necho 'release: 1.200.0'\n").unwrap();
    fs::set_permissions(&rustc, fs::Permissions::from_mode(0o755)).unwrap();
    let mut build = eshmem();
    // With no cache to write, the build ends before it would fetch that release's source.
    build
        .env("RUSTC", &rustc)
        .env("ESHMEM_CACHE", &rustc)
        .args(["run", "device/examples/hello.rs"]);
    assert_has(
        &run(&mut build).2,
        &["warning: eshmem is tested with rustc 1.95 to", "cannot make"],
    );
}

#[test]
#[ignore = "fetches rustc from conda-forge with micromamba, and builds its core library"]
fn each_newer_rustc_builds_device_code() {
    let found =
        succeed(Command::new("micromamba").args(["search", "-c", "conda-forge", "rust>1.95.0"]));
    let words = found.split_whitespace();
    let releases: std::collections::BTreeSet<_> = words
        .filter(|word| {
            word.starts_with("1.") && word.split('.').all(|part| part.parse::<u32>().is_ok())
        })
        .filter(|word| word.split('.').nth(1).unwrap().parse::<u32>().unwrap() > 95)
        .collect();
    assert!(!releases.is_empty(), "{found}");
    for release in releases {
        let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("rust-{release}"));
        if !root.join("bin/rustc").exists() {
            let mut install = Command::new("micromamba");
            install.args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"]);
            succeed(install.arg(&root).arg(format!("rust={release}")));
        }
        let folder = tempfile::tempdir().unwrap();
        let at = |line: &str| {
            succeed(typed(bin(), folder.path(), line).env("RUSTC", root.join("bin/rustc")))
        };
        fs::write(folder.path().join("hello.c"), HELLO_C).unwrap();
        at("eshmem new ring");
        assert_has(&at("eshmem run ring"), &RING);
        assert_has(&at("eshmem test ring"), &PASSED);
        assert_has(&at("eshmem run hello.c"), &["C on PE 15\n"]);
        for program in ["collectives", "conversions", "messages", "transfers"] {
            let source = repository(format!("tests/programs/src/bin/{program}.rs"));
            at(&format!("eshmem run --opt-level s {}", source.display()));
        }
    }
}

//! The command's view into the link stage.

use crate::support::eshmem;

fn messages(arguments: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let mut command = eshmem();
    command.args(arguments.split(' ')).arg("-o").arg(folder.path().join("program.elf"));
    String::from_utf8(command.output().unwrap().stderr).unwrap()
}

#[test]
fn one_function_is_dumped_after_one_pass() {
    let c = "cc --verify-ir --dump-ir=modes:mix tests/answers/programs/mode_switches.c";
    let rust = "build --dump-ir select:multiply_add device/examples/cannon.rs";
    for (arguments, heading, line) in [
        (c, "; mix, after modes", "setmode.truncate"),
        (rust, "; cannon::multiply_add, after select", "fmadd"),
    ] {
        let dump = messages(arguments);
        let headings: Vec<_> = dump.lines().filter(|line| line.starts_with(';')).collect();
        assert!(headings == [heading] && dump.contains(line), "{dump}");
    }
}

#[test]
fn an_unknown_pass_is_answered_with_the_known_ones() {
    for subcommand in ["cc", "build"] {
        let said = messages(&format!("{subcommand} --dump-ir parse any.c"));
        assert!(said.contains("no pass `parse`") && said.contains("simplify"), "{said}");
    }
}

//! A source gives the same ELF file wherever it is built, and that file names no folder.

mod support;

use std::fs;
use std::path::Path;
use std::process::Command;

use support::{eshmem, repository};

const RUST: &str = "#![no_std]\n#![no_main]\nmod part;
    #[eshmem::main] fn main(shmem: eshmem::Shmem) { shmem.barrier_all(); part::fail(shmem.n_pes()) }";
const RUST_PART: &str = "#[inline(never)] pub fn fail(count: usize) {
    let bytes = &[1u8, 2, 3][..count];
    eshmem::println!(\"{} {}\", file!(), bytemuck::cast_slice::<u8, u8>(bytes)[count]);\n}";
const C: &str = "#include <shmem.h>\n#include \"inner/part.h\"
    int main(void) { shmem_init(); fail(shmem_n_pes()); }";
const C_PART: &str = "#include <assert.h>\n#include <stdio.h>
    __attribute__((noinline)) static void fail(int count) { puts(__FILE__); assert(count == 0); }";
const CXX: &str = "#include <iostream>
    int main(int count, char **) { std::cout << __FILE__ << std::vector<int>(1).at(count); }";

/// Each program, and a line that its backtrace must show.
const SINGLE_FILES: [(&str, &str); 3] =
    [("main.rs", "part.rs:3"), ("main.c", "inner/part.h:3"), ("main.cpp", "main.cpp:2")];

fn write_sources(folder: &Path) {
    fs::create_dir_all(folder.join("inner")).unwrap();
    let texts = [RUST, RUST_PART, C, C_PART, CXX];
    let names = ["main.rs", "part.rs", "main.c", "inner/part.h", "main.cpp"];
    for (name, text) in names.into_iter().zip(texts) {
        fs::write(folder.join(name), text).unwrap();
    }
}

/// Runs a command that writes `elf`, and returns that file, which must name no folder.
fn built(command: &mut Command, elf: &Path) -> Vec<u8> {
    let output = command.arg("-o").arg(elf).output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    let bytes = fs::read(elf).unwrap();
    let text = String::from_utf8_lossy(&bytes);
    let folders = [std::env::temp_dir(), repository(""), dirs::home_dir().unwrap(), "/usr".into()];
    for folder in folders.iter().filter(|folder| folder.parent().is_some()) {
        let folder = folder.join("").display().to_string();
        assert!(!text.contains(&folder), "{command:?} leaves {folder} in the file");
    }
    bytes
}

fn diagnosis(folder: &Path, program: &str) -> String {
    let output = eshmem().current_dir(folder).args(["run", "-n1", program]).output().unwrap();
    String::from_utf8_lossy(&output.stderr).into()
}

/// Builds each program in two folders, the second time from outside and with `cache`.
fn build_twice(cache: Option<&Path>, with_projects: bool) {
    let top = tempfile::tempdir().unwrap();
    let (top, elf) = (top.path(), top.path().join("out.elf"));
    let (first, second) = (top.join("first"), top.join("the café's/second"));
    let elsewhere = |folder: &Path| {
        let mut command = eshmem();
        command.current_dir(folder).envs(cache.map(|cache| ("ESHMEM_CACHE", cache)));
        command
    };
    write_sources(&first);
    write_sources(&second);
    for (name, line) in SINGLE_FILES {
        let expected = built(eshmem().current_dir(&first).args(["build", name]), &elf);
        for spelling in [second.join(name), Path::new("./the café's/second").join(name)] {
            let found = built(elsewhere(top).arg("build").arg(&spelling), &elf);
            assert!(found == expected, "{}", spelling.display());
        }
        let (stored, fresh) = (diagnosis(top, "out.elf"), diagnosis(top, &format!("first/{name}")));
        assert!(stored.contains(&format!(" at {line}\n")), "{stored}");
        assert!(fresh.contains(&format!(" at first/{line}\n")), "{fresh}");
    }
    let by_name = built(eshmem().current_dir(&first).args(["cc", "main.c"]), &elf);
    assert!(
        built(elsewhere(&repository("")).arg("cc").arg(second.join("main.c")), &elf) == by_name
    );

    if with_projects {
        let [first, second] = [first, second].map(|folder| {
            let project = folder.join("ring");
            assert!(eshmem().arg("new").arg(&project).output().unwrap().status.success());
            write_sources(&project.join("src"));
            project
        });
        for dependency in ["{ path = \".eshmem\" }", "\"0.1\""] {
            for manifest in [&first, &second].map(|project| project.join("Cargo.toml")) {
                let text = fs::read_to_string(&manifest).unwrap();
                fs::write(manifest, text.replace("{ path = \".eshmem\" }", dependency)).unwrap();
            }
            let expected = built(eshmem().current_dir(&first).args(["build", "."]), &elf);
            assert!(
                built(elsewhere(top).arg("build").arg(&second), &elf) == expected,
                "{dependency}"
            );
            let said = diagnosis(top, "first/ring");
            assert!(said.contains(" at first/ring/src/part.rs:3\n"), "{said}");
        }
    }
}

#[test]
fn single_files_give_the_same_bytes_in_any_folder() {
    build_twice(None, false);
}

#[test]
#[ignore = "fills a second cache, and builds two projects afresh"]
fn files_and_projects_give_the_same_bytes_with_any_cache() {
    build_twice(Some(tempfile::tempdir().unwrap().path()), true);
}

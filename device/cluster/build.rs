//! Compiles the C files with the MPI library's own compiler wrapper, and links as that would.

use std::env;
use std::path::PathBuf;
use std::process::{Command, exit};

fn main() {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-env-changed=MPICC");
    println!("cargo::rerun-if-env-changed=CLIPPY_ARGS");
    // clippy links nothing, so it needs no library.
    if env::var_os("CLIPPY_ARGS").is_some() {
        return;
    }
    let mpicc = env::var_os("MPICC").unwrap_or("mpicc".into());
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    for name in ["calls", "main"] {
        let (source, object) = (format!("src/{name}.c"), out.join(name).with_extension("o"));
        run(Command::new(&mpicc).args(["-O2", "-fPIC", "-c", &source, "-o"]).arg(&object));
        run(Command::new("ar").arg("crs").arg(out.join("libeshmem_calls.a")).arg(object));
    }
    println!("cargo::rustc-link-search=native={}", out.display());
    println!("cargo::rustc-link-lib=static=eshmem_calls");
    for flag in run(Command::new(&mpicc).arg("-show")).split_whitespace() {
        if let Some(folder) = flag.strip_prefix("-L") {
            println!("cargo::rustc-link-search=native={folder}");
        } else if let Some(library) = flag.strip_prefix("-l") {
            println!("cargo::rustc-link-lib={library}");
        }
    }
}

fn run(command: &mut Command) -> String {
    let tool = command.get_program().display().to_string();
    match command.output() {
        Ok(output) if output.status.success() => {
            return String::from_utf8_lossy(&output.stdout).into();
        }
        Ok(output) => eprintln!("{tool} failed: {}", String::from_utf8_lossy(&output.stderr)),
        Err(error) => eprintln!("cannot start {tool}: {error}"),
    }
    eprintln!("the `cluster` feature needs MPI: on Debian, install libopenmpi-dev and openmpi-bin");
    exit(1)
}

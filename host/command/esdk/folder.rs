//! Writes a folder that build scripts take for the eSDK.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use super::Tool;
use crate::build::cache;

/// Tells a folder of ours, which may be written again, from a real eSDK.
const MARK: &str = ".eshmem-esdk";

const BOARD: &str = "parallella_E16G3_1GB";
const LAYOUTS: [&str; 3] = ["fast", "internal", "legacy"];
const DESCRIPTION: &str = "\
// For programs that read this file. eshmem's e-hal asks the chip instead.
PLATFORM_VERSION  PARALLELLA1601
NUM_CHIPS         1
CHIP              E16G301
CHIP_ROW          32
CHIP_COL          8
NUM_EXT_MEMS      1
EMEM              ext-DRAM
EMEM_BASE_ADDRESS 0x8e000000
EMEM_EPI_BASE     0x8e000000
EMEM_SIZE         0x02000000
EMEM_TYPE         RDWR
";

/// The eSDK's other names for parts of `e-hal.h`. Programs include the last without using e-trace.
const HEADER_ALIASES: [&str; 10] = [
    "e_hal.h",
    "e_loader.h",
    "epiphany-hal.h",
    "epiphany-hal-api.h",
    "epiphany-hal-api-local.h",
    "epiphany-hal-data.h",
    "epiphany-hal-data-local.h",
    "epiphany-shm-manager.h",
    "e-trace.h",
    "a_trace.h",
];

const TOOL_PREFIXES: [&str; 2] = ["e-", "epiphany-elf-"];

/// The tools that are the compiler driver, with their first arguments.
const COMPILERS: [(&str, &str); 5] = [
    ("gcc", ""),
    ("g++", " --driver-mode=g++"),
    ("c++", " --driver-mode=g++"),
    ("as", " -c -x assembler"),
    ("cpp", " -E"),
];

/// Those for which this machine's own will do.
const BORROWED: [&str; 3] = ["ar", "ranlib", "readelf"];

/// Those that need a chip that outlives a program, or a debugger's view of it.
const MISSING: [(&str, &str); 6] = [
    ("e-loader", "`eshmem run` loads and runs a kernel"),
    ("e-read", "`eshmem run --collect ADDRESS:BYTES` reads memory after a run"),
    ("e-write", "`eshmem run --set ADDRESS=FILE` writes memory before a run"),
    ("e-server", "kernels' prints need no server, and `eshmem debug` starts GDB"),
    ("e-gdb", "`eshmem debug` starts GDB"),
    ("e-ld", "link with e-gcc"),
];

/// What scripts call the host's compiler, on any machine but the board.
const CROSS_PREFIX: &str = "arm-linux-gnueabihf-";

/// Drops the flags that only an ARM compiler takes.
const WITHOUT_ARM_FLAGS: &str = r#"for word do
    shift
    case $word in
    -mfpu=* | -mfloat-abi=* | -march=arm* | -mcpu=cortex* | -mtune=cortex* | -marm | -mthumb) ;;
    *) set -- "$@" "$word" ;;
    esac
done
"#;

/// Each of GCC's names, this machine's compiler, and how to have the language of the board's.
const HOST_COMPILERS: [(&str, &str, &str); 2] =
    [("gcc", "cc", C_AS_ON_THE_BOARD), ("g++", "c++", "-funsigned-char")];
const C_AS_ON_THE_BOARD: &str = "-funsigned-char -fcommon -Wno-error=implicit-function-declaration \
    -Wno-error=implicit-int -Wno-error=int-conversion -Wno-error=incompatible-pointer-types";

/// Fills `folder`, and gives the lines of shell that put it to use.
pub fn create(folder: &Path) -> Result<String> {
    let shown = folder.display();
    let is_free = fs::read_dir(folder).map_or(!folder.exists(), |mut files| files.next().is_none());
    ensure!(
        is_free || folder.join(MARK).exists(),
        "{shown} already exists, and `eshmem esdk` did not make it: choose another folder"
    );
    let command = env::current_exe()?;
    let command = command.to_str().context("this command's own path is not UTF-8: move it")?;
    let written = write_files(folder, command).and_then(|()| Ok(folder.canonicalize()?));
    let folder = written.with_context(|| format!("cannot write {shown}"))?;
    build_library(&folder.join("tools/host"), command)?;

    let home = with_plain_name(&folder)?;
    let lines = format!(
        "export EPIPHANY_HOME={}\n\
         export EPIPHANY_HDF=\"$EPIPHANY_HOME/bsps/current/platform.hdf\"\n\
         export PATH=\"$EPIPHANY_HOME/tools/e-gnu/bin:$EPIPHANY_HOME/tools/host/bin:$PATH\"\n",
        shlex::try_quote(&home.to_string_lossy())?
    );
    fs::write(folder.join("setup.sh"), &lines)?;
    Ok(lines)
}

fn write_files(folder: &Path, command: &str) -> Result<()> {
    write(&folder.join(MARK), "")?;
    let board = folder.join("bsps").join(BOARD);
    for layout in LAYOUTS {
        let text =
            "/* eshmem's e-gcc knows this layout by the file's name, and reads nothing here. */\n";
        write(&board.join(layout).with_extension("ldf"), text)?;
    }
    for name in ["platform", BOARD] {
        write(&board.join(name).with_extension("hdf"), DESCRIPTION)?;
    }
    link(Path::new(BOARD), &folder.join("bsps/current"))?;

    let include = folder.join("tools/host/include");
    eshmem_hal::HEADERS.iter().try_for_each(|(name, text)| write(&include.join(name), text))?;
    HEADER_ALIASES
        .iter()
        .try_for_each(|name| write(&include.join(name), "#include \"e-hal.h\"\n"))?;

    // Makefiles name this file. e-lib itself is part of every program's runtime.
    write(&folder.join("tools/e-gnu/epiphany-elf/lib/libe-lib.a"), "!<arch>\n")?;
    write_device_tools(&folder.join("tools/e-gnu/bin"), &shlex::try_quote(command)?)?;
    write_host_tools(&folder.join("tools/host/bin"))?;
    for tools in ["host", "e-gnu"] {
        for machine in ["armv7l", "x86_64"] {
            link(Path::new(tools), &folder.join(format!("tools/{tools}.{machine}")))?;
        }
    }
    Ok(())
}

fn write_device_tools(bin: &Path, command: &str) -> io::Result<()> {
    let compilers =
        COMPILERS.map(|(name, flags)| (name.to_owned(), format!("{command} cc --esdk{flags}")));
    let borrowed = BORROWED.map(|name| (name.to_owned(), name.to_owned()));
    let own = Tool::value_variants().iter().filter_map(Tool::to_possible_value).map(|tool| {
        (tool.get_name().to_owned(), format!("{command} esdk-tool {} --", tool.get_name()))
    });
    for (name, start) in compilers.into_iter().chain(borrowed).chain(own) {
        for prefix in TOOL_PREFIXES {
            script(&bin.join(format!("{prefix}{name}")), &format!("exec {start} \"$@\""))?;
        }
    }
    Ok(())
}

fn write_host_tools(bin: &Path) -> io::Result<()> {
    script(&bin.join("e-reset"), "# Each host program finds the chip freshly reset.")?;
    for (name, advice) in MISSING {
        let message = format!("{name} is not part of eshmem: {advice}");
        let message = shlex::try_quote(&message).map_err(io::Error::other)?;
        script(&bin.join(name), &format!("echo {message} >&2\nexit 1"))?;
    }
    if cfg!(target_arch = "arm") {
        return Ok(());
    }
    let cross = |name: &str| bin.join(format!("{CROSS_PREFIX}{name}"));
    for (name, compiler, flags) in HOST_COMPILERS {
        let as_on_the_board = format!("{WITHOUT_ARM_FLAGS}exec {compiler} {flags} \"$@\"");
        script(&cross(name), &as_on_the_board)?;
        // Scripts that only ever ran on the board say plain `gcc`. Its other uses stay as they are.
        let otherwise = format!("case $* in */tools/host*) ;; *) exec {compiler} \"$@\" ;; esac");
        script(&bin.join(name), &format!("{otherwise}\n{as_on_the_board}"))?;
    }
    ["ar", "strip"].iter().try_for_each(|name| script(&cross(name), &format!("exec {name} \"$@\"")))
}

/// Builds e-hal with this machine's C compiler. It is static, so programs need no search path.
fn build_library(host: &Path, command: &str) -> Result<()> {
    let work = tempfile::tempdir()?;
    for (name, text) in eshmem_hal::SOURCES {
        fs::write(work.path().join(name), text)?;
    }
    let sources =
        eshmem_hal::SOURCES.iter().map(|&(name, _)| name).filter(|name| name.ends_with(".c"));
    let path: String = command.bytes().map(|byte| format!("\\{byte:03o}")).collect();
    // As one object, it brings its sleeps and clocks along whichever library calls them.
    let mut compiler = Command::new("cc");
    compiler.args(["-std=gnu11", "-O1", "-fPIC", "-r", "-nostdlib", "-o", "e-hal.o"]);
    compiler
        .arg(format!("-DESHMEM_COMMAND=\"{path}\""))
        .arg("-I")
        .arg(host.join("include"))
        .args(sources);
    let mut archiver = Command::new("ar");
    archiver.args(["rcs", "e-hal.a", "e-hal.o"]);
    for mut step in [compiler, archiver] {
        let name = step.get_program().display().to_string();
        let status = step.current_dir(work.path()).status().with_context(|| {
            format!("cannot start {name}, which host programs need: install a C compiler for this machine")
        })?;
        ensure!(status.success(), "{name} could not build e-hal, for the reasons above");
    }
    fs::create_dir_all(host.join("lib"))?;
    for name in ["libe-hal.a", "libe-loader.a"] {
        fs::copy(work.path().join("e-hal.a"), host.join("lib").join(name))?;
    }
    Ok(())
}

/// Scripts use `$EPIPHANY_HOME` without quotes. So a folder with a space in its path gets a link.
fn with_plain_name(folder: &Path) -> Result<PathBuf> {
    let is_plain = |path: &Path| {
        let is_safe = |letter: char| letter.is_alphanumeric() || "/._-+@".contains(letter);
        path.to_str().is_some_and(|path| path.chars().all(is_safe))
    };
    if is_plain(folder) {
        return Ok(folder.to_owned());
    }
    let name = cache::folder("esdk", folder)?.join("esdk");
    ensure!(
        is_plain(&name),
        "build scripts cannot cope with the spaces or signs in {}: choose another folder, or set \
         ESHMEM_CACHE to one without them",
        folder.display()
    );
    link(folder, &name)?;
    Ok(name)
}

fn write(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, text)
}

fn script(path: &Path, text: &str) -> io::Result<()> {
    write(path, &format!("#!/bin/sh\n{text}\n"))?;
    fs::set_permissions(path, Permissions::from_mode(0o755))
}

fn link(target: &Path, name: &Path) -> io::Result<()> {
    if name.is_symlink() {
        fs::remove_file(name)?;
    }
    symlink(target, name)
}

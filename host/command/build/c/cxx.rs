//! What stands in for libc++'s compiled library. Only a program that needs it has it built.

use std::ffi::OsString;

use anyhow::{Result, ensure};

use super::clang::Clang;
use crate::build::paths::{self, Names};
use crate::build::{cache, kit};

const SOURCE: &str = "libc/cxx/library.cpp";
const OBJECT: &str = "cxx.o";
const FLAGS: &str = "-gline-tables-only -c -Os -std=gnu++17 -w -o";

/// Whether a failed link's messages name something of C++'s library.
pub fn is_missed_in(messages: &str) -> bool {
    let mut missing = messages.lines().filter_map(|line| line.split_once("undefined symbol: "));
    missing.any(|(_, name)| name.contains("std::") || name.starts_with("scalbn"))
}

/// The linker's arguments for it.
pub fn archive(clang: &Clang) -> Result<[OsString; 3]> {
    let folder = cache::entry("cxx-library", (clang, FLAGS, paths::VERSION), |folder| {
        let mut arguments: Vec<OsString> = FLAGS.split(' ').map(Into::into).collect();
        arguments.extend([folder.join(OBJECT).into(), kit::source()?.join(SOURCE).into()]);
        ensure!(
            clang.run(&arguments, Names::default())?,
            "cannot build the C++ library: libc++'s headers must be of clang's own release"
        );
        Ok(())
    })?;
    Ok(["--start-lib".into(), folder.join(OBJECT).into(), "--end-lib".into()])
}

//! From the start of the process to the entry function or a test, and the program's arguments.

use std::io::Write;
use std::sync::LazyLock;
use std::vec::Vec;
use std::{env, io};

use eshmem_contract::test::{LIST_VARIABLE, RUN_OPTION};

use crate::algorithm::heap;
use crate::api::shmem::Shmem;
use crate::api::start::run;
use crate::transport::{Backend, Transport, job};

/// C's `main` calls it, once.
#[unsafe(no_mangle)]
unsafe extern "C" fn __eshmem_run() {
    if env::var_os(LIST_VARIABLE).is_none() {
        // SAFETY: none of the program's code has run.
        unsafe { job::start() };
        run()
    }
}

/// Lists the test with this `description`, or runs it as the whole job if it is the chosen one.
///
/// # Safety
/// It is called before `main`.
pub unsafe fn offer_test(description: &str, test: extern "C" fn() -> i32) {
    if env::var_os(LIST_VARIABLE).is_some() {
        _ = write!(io::stdout(), "{description}\0").and_then(|()| io::stdout().flush());
    } else if env::args_os().skip(1).eq([RUN_OPTION, description]) {
        // SAFETY: none of the program's code has run, and this does not return.
        unsafe { job::start() };
        heap::start();
        Backend::exit(test())
    }
}

impl Shmem {
    /// The program's name, and then what follows `--` on the command line.
    pub fn args(self) -> impl ExactSizeIterator<Item = &'static str> + Clone {
        static ARGUMENTS: LazyLock<Vec<&str>> = LazyLock::new(|| {
            let words = env::args_os().take_while(|word| word != RUN_OPTION);
            words.map(|word| &*word.to_string_lossy().into_owned().leak()).collect()
        });
        ARGUMENTS.iter().copied()
    }
}

//! The job's start and its ends.

use core::ffi::c_int;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;
use std::boxed::Box;
use std::time::{Duration, Instant};

use eshmem_cluster::{self as library, Comm};
use eshmem_contract::test::RUN_OPTION;

use super::pe::Pe;
use super::window;
use crate::chip::per_core::{PerCore, become_pe, cease_to_be_pe, is_pe};
use crate::chip::print::finish_lines;

const PANIC_STATUS: i32 = 101;
/// A communicator's stride must stay below this.
const MOST_PES: usize = 1 << 15;
/// How long a PE that has failed waits for the others, which may be waiting for it.
const GRACE: Duration = Duration::from_secs(5);

static MY_PE: AtomicUsize = AtomicUsize::new(0);
static PE_COUNT: AtomicUsize = AtomicUsize::new(1);
static WORLDS: PerCore<Option<Worlds>> = PerCore::new(None);

/// Communicators of all PEs, one for each purpose, so that no call can match one of another kind.
#[derive(Clone, Copy)]
pub struct Worlds {
    pub collectives: Comm,
    pub heap: Comm,
    pub headers: Comm,
    pub bodies: Comm,
    exit: Comm,
}

#[inline(always)]
pub fn my_pe() -> Pe {
    // SAFETY: the library numbers the PEs from 0 up to their count.
    unsafe { Pe::new_unchecked(MY_PE.load(Relaxed)) }
}

#[inline(always)]
pub fn pe_count() -> usize {
    PE_COUNT.load(Relaxed)
}

/// It panics unless this is the PE's thread, so whoever has a communicator may call the library.
#[inline(always)]
pub fn worlds() -> Worlds {
    WORLDS.get().expect("the job has started")
}

/// A length in bytes or elements, as the library takes it.
#[inline(always)]
#[track_caller]
pub fn counted(length: usize) -> c_int {
    c_int::try_from(length).expect("a message or an exchange moves less than 2 GiB: split it")
}

/// Joins the job.
///
/// # Safety
/// It is called once, before any of the program's code.
pub unsafe fn start() {
    let (mut pe, mut count) = (0, 0);
    // SAFETY: no thread is the PE yet, and this is the library's first call.
    unsafe {
        library::start(&mut pe, &mut count);
        become_pe();
    }
    PE_COUNT.store(count as usize, Relaxed);
    MY_PE.store(pe as usize, Relaxed);
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(|at| std::format!(" at {}:{}", at.file(), at.line()));
        let (place, message) = (place.unwrap_or_default(), panic.payload_as_str().unwrap_or(""));
        finish_lines("\n");
        // In a test, a NUL sets the message apart from what the launcher goes on to say.
        let end = if std::env::args_os().any(|word| word == RUN_OPTION) { "\0" } else { "" };
        crate::eprintln!("PE {} panicked{place}:\n{message}{end}", my_pe());
        abort(PANIC_STATUS)
    }));
    assert!(pe_count() <= MOST_PES, "a job has at most {MOST_PES} PEs");
    // SAFETY: the library has started, and every PE makes these calls.
    let [collectives, heap, headers, bodies, exit] =
        [(); 5].map(|()| unsafe { library::new_world() });
    WORLDS.set(Some(Worlds { collectives, heap, headers, bodies, exit }));
    window::open_statics();
}

/// A process keeps only 8 bits, and a failure must not turn into success.
fn process_status(status: i32) -> u8 {
    (status as u8).max((status != 0).into())
}

/// Serves the other PEs until all have ended. Each then exits as the lowest failing one did.
pub fn exit(status: i32) -> ! {
    finish_lines(if pe_count() > 1 { "\n" } else { "" });
    const NO_FAILURE: i64 = 1 << 40;
    let (failure, ended) = ((my_pe().number() as i64) << 8, Instant::now());
    let mut lowest = if status == 0 { NO_FAILURE } else { failure };
    lowest |= i64::from(process_status(status));
    // SAFETY: `lowest` is left alone until the reduction is complete, and no call follows `finish`.
    unsafe {
        let all_have_ended = library::start_least(worlds().exit, &raw mut lowest);
        while library::test(all_have_ended) == 0 {
            if status != 0 && ended.elapsed() > GRACE {
                let pe = my_pe();
                crate::eprintln!("PE {pe} ended with status {status}, and the others did not end");
                abort(status)
            }
        }
        cease_to_be_pe();
        library::finish();
    }
    std::process::exit((lowest as u8).into())
}

/// Ends every PE at once.
pub fn abort(status: i32) -> ! {
    finish_lines("\n");
    let status = process_status(status).into();
    if is_pe() {
        // SAFETY: this is the PE's thread.
        unsafe { library::abort(status) }
    }
    // Another thread may not call the library. A launcher ends a job when a process fails.
    std::process::exit(status)
}

//! Turns the SIGBUS of a chip that does not answer into an error.
//!
//! The handler puts a blank page in place of the device's, so that the access can finish, and
//! leaves a mark. It goes by the access in progress, since ARM may not report the address.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicUsize, Ordering, compiler_fence};
use std::{io, mem, ptr};

use crate::kernel::BusError;

const NO_ACCESS: usize = 0;

thread_local! {
    /// The address of this thread's access, until it ends or faults.
    static ACCESS: AtomicUsize = const { AtomicUsize::new(NO_ACCESS) };
}

static FORMER_HANDLER: OnceLock<libc::sigaction> = OnceLock::new();

pub fn install_handler() -> io::Result<()> {
    static INSTALLED: OnceLock<bool> = OnceLock::new();
    // SAFETY: a `sigaction` of zeros is valid, and the handler makes only system calls.
    let install = || unsafe {
        let (mut ours, mut former): (libc::sigaction, _) = mem::zeroed();
        ours.sa_sigaction = on_bus_error as extern "C" fn(_) as libc::sighandler_t;
        ours.sa_flags = libc::SA_ONSTACK;
        libc::sigaction(libc::SIGBUS, &ours, &mut former) == 0 && FORMER_HANDLER.set(former).is_ok()
    };
    let failure = || io::Error::other("SIGBUS cannot be handled");
    INSTALLED.get_or_init(install).then_some(()).ok_or_else(failure)
}

/// Runs `access`, which touches `address` and nothing else.
///
/// # Safety
///
/// The caller owns the page around `address`, which is blank after an error.
pub unsafe fn catch<R>(address: usize, access: impl FnOnce() -> R) -> Result<R, BusError> {
    ACCESS.with(|current| {
        current.store(address, Ordering::Relaxed);
        compiler_fence(SeqCst);
        let result = access();
        compiler_fence(SeqCst);
        let has_faulted = current.swap(NO_ACCESS, Ordering::Relaxed) == NO_ACCESS;
        if has_faulted { Err(BusError) } else { Ok(result) }
    })
}

extern "C" fn on_bus_error(signal: libc::c_int) {
    let address = ACCESS.with(|current| current.swap(NO_ACCESS, Ordering::Relaxed));
    if address != NO_ACCESS && replace_page(address) {
        return;
    }
    // It is not ours, so it goes where it would have gone.
    // SAFETY: both calls are allowed in a handler, and a `sigaction` of zeros is the default.
    unsafe {
        libc::sigaction(signal, FORMER_HANDLER.get().unwrap_or(&mem::zeroed()), ptr::null_mut());
        libc::raise(signal);
    }
}

fn replace_page(address: usize) -> bool {
    let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: the caller of `catch` has given up this page.
    unsafe {
        let size = libc::sysconf(libc::_SC_PAGESIZE) as usize;
        let page = ptr::without_provenance_mut(address & !(size - 1));
        libc::mmap(page, size, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) == page
    }
}

//! The program's arguments, which the host leaves in DRAM.

use core::ffi::{CStr, c_char};
use core::ptr::with_exposed_provenance;

use crate::api::shmem::Shmem;
use crate::chip::mailbox::LAUNCH;

impl Shmem {
    /// The program's name, and then what follows `--` on the command line.
    pub fn args(self) -> impl ExactSizeIterator<Item = &'static str> + Clone {
        let pointers = with_exposed_provenance::<*const c_char>(LAUNCH.arguments as usize);
        (0..LAUNCH.argument_count as usize).map(move |index| {
            // SAFETY: the host wrote this many UTF-8 C strings, and nothing writes them again.
            unsafe { str::from_utf8_unchecked(CStr::from_ptr(*pointers.add(index)).to_bytes()) }
        })
    }
}

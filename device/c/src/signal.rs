//! `signal.h`. Nothing sends a PE a signal but its own call of `raise`.

use core::ffi::c_int;

use eshmem::__private::{PerCore, fail};

/// A function's address, or one of the three constants.
type Handler = *const ();

const DEFAULT: usize = 0;
const IGNORE: usize = 1;
const ERROR: Handler = core::ptr::without_provenance(usize::MAX);

static HANDLERS: [PerCore<Handler>; 16] = [const { PerCore::new(core::ptr::null()) }; 16];

c_functions! {
    fn signal(number: c_int, handler: Handler) -> Handler {
        HANDLERS.get(number as usize).map_or(ERROR, |slot| slot.replace(handler))
    }

    fn raise(number: c_int) -> c_int {
        let Some(handler) = HANDLERS.get(number as usize).map(|slot| slot.get()) else { return -1 };
        match handler.addr() {
            DEFAULT => fail!("the program raised signal {number}"),
            IGNORE => {}
            // SAFETY: any other handler is a function that `signal` was given.
            _ => unsafe {
                core::mem::transmute::<Handler, unsafe extern "C" fn(c_int)>(handler)(number);
            },
        }
        0
    }
}

//! The runtime's own stops for misuse.

// Unwinding would end the borrow of a buffer that the library is still writing.
#[cfg(all(panic = "unwind", not(clippy), not(doc)))]
compile_error!(
    "on a cluster a panic ends the job: set `panic = \"abort\"` in the cargo profile, or build with \
     `eshmem build --cluster`"
);

pub(crate) use core::panic as fail;

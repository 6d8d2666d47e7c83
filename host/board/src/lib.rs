//! The Epiphany chip of a Parallella, reached through its Linux driver.
//!
//! None of this has run on silicon. It is tested with the emulator in the kernel's place.
//!
//! ```no_run
//! use std::io;
//!
//! use eshmem_board::Board;
//! use eshmem_host::{Console, Job, Program};
//!
//! let job = Job::new(&Program::open("hello.elf")?);
//! let (stdin, stdout, stderr) = (&mut io::stdin(), &mut io::stdout(), &mut io::stderr());
//! let outcome = job.run_on(&mut Board::open()?, Console { stdin, stdout, stderr })?;
//! assert!(outcome.success(), "{}", outcome.diagnosis());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod board;
mod bus;
mod bus_error;
mod core;
mod driver;
mod error;
#[doc(hidden)]
pub mod ioctl;
#[doc(hidden)]
pub mod kernel;
mod mapping;
mod memory;
mod old_driver;

pub use board::Board;
pub use bus::Retries;
pub use error::BoardError;

//! The functions of `mpi.h`, over `eshmem::message`.
//!
//! All of it is optimised together with the program, so a constant handle costs nothing to decode
//! and a function that is not called costs nothing at all.
//!
//! | Layer | Holds |
//! |---|---|
//! | `api` | The exported functions: they check arguments, call down and raise errors |
//! | `algorithm` | Whatever communicates: messages, requests, collectives, new communicators, windows |
//! | `object` | What handles point to: groups, communicators, datatypes, operators, windows |
//! | `base` | Constants, error classes, C's pointers and C's memory |
//!
//! Each layer uses only those below it.
//!
//! # Safety
//! The program keeps the MPI standard's rules. The types of the arguments carry most of them: a
//! handle is null or live, and an `Out` is null or may be written. The length of an array and the
//! loan of a buffer are in no type, so each use of one is an `unsafe` block.

#![no_std]
#![allow(non_snake_case, clippy::too_many_arguments)]

mod algorithm;
mod api;
mod base;
mod object;

use eshmem::__private::module_role;

module_role!(Internal);

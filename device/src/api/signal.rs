//! Signals: a word that tells a PE that the data sent with it has arrived.

use bytemuck::Pod;

use super::atomic::Atomic;
use super::buffer::Element;
use super::shmem::Shmem;
use super::symmetric::{Sym, Symmetric};
use crate::transport::pe::Pe;

/// A symmetric 64-bit signal. Whoever sees an update also sees everything that its sender put
/// into that PE before.
///
/// Additions are atomic with one another, and so are sets; a set that races with an addition can
/// be lost, as OpenSHMEM allows.
#[repr(transparent)]
pub struct Signal(Atomic<u64>);

// SAFETY: it is a transparent `Atomic<u64>`.
unsafe impl Symmetric for Signal {
    type Value = u64;
}

/// How [`Shmem::put_signal`] updates its signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SignalOp {
    /// Replace the value. This costs one store.
    Set(u64),
    /// Add to the value. This costs three round trips.
    Add(u64),
}

#[role(Signal, Synchronising)]
impl Signal {
    /// Sets `pe`'s copy (`shmem_signal_set`).
    #[inline]
    pub fn set(&self, value: u64, pe: Pe) {
        self.0.as_sym().put(value, pe);
    }

    /// Adds to `pe`'s copy (`shmem_signal_add`).
    #[inline]
    pub fn add(&self, value: u64, pe: Pe) {
        self.0.add(value, pe);
    }

    /// Reads this PE's copy (`shmem_signal_fetch`).
    #[inline]
    pub fn fetch(&self) -> u64 {
        self.0.load()
    }

    /// Waits until this PE's copy meets `condition`, and returns it (`shmem_signal_wait_until`).
    #[inline]
    pub fn wait_until(&self, condition: impl FnMut(u64) -> bool) -> u64 {
        self.0.wait_until(condition)
    }
}

impl Shmem {
    /// A [`put`](Self::put), and then an update of `pe`'s `signal` that arrives after the data.
    #[inline]
    #[track_caller]
    pub fn put_signal<T: Pod>(
        self,
        destination: &[Sym<T>],
        source: &[impl Element<T>],
        signal: &Signal,
        update: SignalOp,
        pe: Pe,
    ) {
        self.put(destination, source, pe);
        match update {
            SignalOp::Set(value) => signal.set(value, pe),
            SignalOp::Add(value) => signal.add(value, pe),
        }
    }
}

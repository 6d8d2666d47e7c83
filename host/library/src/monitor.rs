//! A view of a run from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

/// Shows how far a [`Job`](crate::Job) has come, and stops it on request. Clones are one monitor.
#[derive(Clone, Debug, Default)]
pub struct Monitor {
    is_interrupted: Arc<AtomicBool>,
    cycles: Arc<AtomicU64>,
    running: Arc<AtomicUsize>,
}

impl Monitor {
    /// Once this is set, as by a signal's handler, the run ends and says where each PE is.
    pub fn interrupt_flag(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.is_interrupted)
    }

    /// The cycles so far.
    pub fn cycles(&self) -> u64 {
        self.cycles.load(Relaxed)
    }

    /// How many PEs have yet to end.
    pub fn running(&self) -> usize {
        self.running.load(Relaxed)
    }

    /// Whether the [flag](Self::interrupt_flag) is set.
    pub fn is_interrupted(&self) -> bool {
        self.is_interrupted.load(Relaxed)
    }

    pub(crate) fn update(&self, cycles: u64, running: usize) {
        self.cycles.store(cycles, Relaxed);
        self.running.store(running, Relaxed);
    }
}

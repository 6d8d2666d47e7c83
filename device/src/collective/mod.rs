//! Operations in which a whole team takes part.

pub mod barrier;
mod broadcast;
mod exchange;
mod reduce;
mod rendezvous;
mod scan;

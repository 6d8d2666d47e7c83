//! Operations in which a whole team takes part.

pub mod barrier;
mod broadcast;
mod butterfly;
mod combine;
mod eager;
mod exchange;
mod reduce;
mod rendezvous;
mod scan;
mod slices;
mod spread;

module_role!(Collective, Rendezvous, Internal);

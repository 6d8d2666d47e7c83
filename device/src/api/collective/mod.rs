//! The collectives of [`Team`](crate::Team).

mod barrier;
mod broadcast;
mod exchange;
mod reduce;
mod scan;

module_role!(Collective, Rendezvous, Internal);

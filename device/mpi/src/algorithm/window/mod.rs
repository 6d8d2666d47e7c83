//! One-sided communication. The origin does all the work, with loads and stores across the mesh,
//! so a target need not be in any MPI call.

pub mod access;
pub mod accumulate;
pub mod active;
pub mod dynamic;
pub mod life;
pub mod lock;
pub mod visibility;

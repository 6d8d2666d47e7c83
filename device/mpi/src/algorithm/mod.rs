//! Whatever communicates.
//!
//! A `Buffer` only describes memory. Where a function here needs one to be *readable* or
//! *writable*, all of its data is, and its datatype is live, for as long as the function says.

pub mod collective;
pub mod completion;
pub mod context;
pub mod matched;
pub mod neighbours;
pub mod operation;
pub mod plan;
pub mod point_to_point;
pub mod reduce;
pub mod reduce_plans;
pub mod window;

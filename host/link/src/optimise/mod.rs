//! Undoes what RV32 forced on the compiler, before instructions are selected.

pub mod branches;
pub mod dead_code;
mod facts;
pub mod multiples;
pub mod narrow;
pub mod products;
pub mod simplify;
pub mod steps;

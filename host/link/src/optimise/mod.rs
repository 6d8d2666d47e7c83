//! Undoes what RV32 forced on the compiler, before instructions are selected.

pub mod branches;
pub mod dead_code;
mod facts;
pub mod induction;
pub mod multiples;
pub mod narrow;
mod negations;
pub mod products;
pub mod simplify;
pub mod steps;
pub mod tails;
pub mod variants;

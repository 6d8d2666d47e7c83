//! Undoes what RV32 forced on the compiler, before instructions are selected.

mod branches;
pub mod dead_code;
mod facts;
mod narrow;
mod products;
mod simplify;
mod steps;

use crate::{ir::Body, webs};

pub use branches::add_preheaders;

/// More rounds than this find next to nothing.
const ROUNDS: usize = 3;

pub fn optimise(body: &mut Body, for_size: bool) {
    webs::rename(body);
    for _ in 0..ROUNDS {
        simplify::simplify(body);
        dead_code::remove(body);
        narrow::drop_unseen_sign_extensions(body);
        branches::tidy(body);
        branches::convert_to_selects(body, for_size);
        webs::rename(body);
    }
    simplify::simplify(body);
    dead_code::remove(body);
    branches::tidy(body);
    steps::sink(body);
    if !for_size {
        products::expand_high_products(body);
    }
}

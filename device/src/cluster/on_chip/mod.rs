//! What only the chip has, as it stands on a cluster. `docs/cluster.md` gives each meaning.

pub mod direct;
pub mod dram;
pub mod entry;
#[path = "../../api/on_chip/place.rs"]
mod place;

/// Does not compile on a cluster, where no host program is at the other end.
#[macro_export]
macro_rules! queues {
    ($($declarations:tt)*) => {
        ::core::compile_error!(
            "`queues!` joins the chip to a host program, and a cluster has none: use `std`'s files"
        );
    };
}

//! What the files that both back ends share ask of the mesh.

pub mod identity {
    pub use crate::transport::job::{my_pe, pe_count};

    /// The PEs lie in rows of 4, as on a Parallella, or in a square once there are over 16.
    pub fn columns() -> usize {
        ((pe_count() - 1).isqrt() + 1).clamp(4, 64)
    }
}

pub mod route {
    use eshmem_contract::memory::CORE_ID_SHIFT;

    use super::identity::columns;
    use crate::chip::address::Base;
    use crate::transport::pe::Pe;

    /// Where `pe` would lie on a chip. Nothing is there: it only gives the PE a core id.
    pub fn global_base(pe: Pe) -> Base {
        const FIRST_CORE: usize = 0x808;
        let (row, column) = (pe.number() / columns(), pe.number() % columns());
        Base::new((FIRST_CORE + row * 64 + column) << CORE_ID_SHIFT)
    }
}

/// No write is ever unconfirmed here.
pub mod dram {
    pub fn confirm_dram() {}
    pub fn confirm_writes() {}
}

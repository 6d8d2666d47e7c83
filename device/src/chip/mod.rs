//! The hardware that SHMEM hides: DMA channels, timers, interrupts, registers, TESTSET, the
//! hardware barrier and multicast. `docs/chip.md` shows them in use.

// The modules here are the runtime's lowest layer: one core, which knows nothing of PEs.
pub(crate) mod access;
pub(crate) mod address;
pub(crate) mod all_cores;
pub(crate) mod copy;
pub(crate) mod countdown;
pub(crate) mod dma;
pub(crate) mod dma_grid;
pub(crate) mod float;
pub(crate) mod instruction;
pub(crate) mod interrupt;
pub(crate) mod interruptible_copy;
pub(crate) mod mailbox;
pub(crate) mod panic;
pub(crate) mod per_core;
pub(crate) mod print;
pub(crate) mod register;
pub(crate) mod rows;
pub(crate) mod strided;
pub(crate) mod timer;
pub(crate) mod wall_clock;

pub use self::countdown::Countdown;
pub use self::interrupt::Interrupt;
pub use self::register::Register;
// The layer uses none of these. They only share its public name.
pub use crate::api::on_chip::hardware::channel::Channel;
pub use crate::api::on_chip::hardware::descriptor::{Cells, Descriptor};
pub use crate::api::on_chip::hardware::mesh::{Multicast, hardware_barrier, idle, test_and_set};

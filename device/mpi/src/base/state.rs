//! Where the program is between `MPI_Init` and `MPI_Finalize`.

use eshmem::__private::PerCore;

#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub enum State {
    Unstarted,
    Running,
    Finalized,
}

pub static STATE: PerCore<State> = PerCore::new(State::Unstarted);

#[inline(always)]
pub fn is_running() -> bool {
    STATE.get() == State::Running
}

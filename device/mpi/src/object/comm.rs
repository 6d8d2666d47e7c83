//! Communicators.

use core::cell::Cell;

use eshmem::message::raw::RawCommunicator;
use eshmem_contract::probe;

use super::attribute::{Kind, Owner};
use super::grid::Grid;
use super::group::Group;
use super::name::Name;
use crate::base::error::{Error, Result, ensure};
use crate::base::is_constant;
use crate::base::memory::{allocate, deallocate, settle};
use crate::base::state::is_running;

const WORLD_ID: u32 = 0;
pub const SELF_ID: u32 = 1;

/// `MPI_Errhandler`: a predefined one, or else the address of the program's function.
pub type Handler = usize;
pub const ERRORS_ARE_FATAL: Handler = 1;

pub struct Comm {
    pub members: RawCommunicator,
    pub handler: Cell<Handler>,
    /// The program's handle counts as one, and so does each request.
    references: Cell<usize>,
    /// What the members' table lies in, or null.
    group: Group,
    pub grid: Cell<Grid>,
    pub name: Cell<Name>,
}

/// `MPI_Comm`. It is null or live.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct CommHandle(*const Comm);

#[unsafe(export_name = "__eshmem_mpi_world")]
static mut WORLD: Comm = Comm::unstarted();
#[unsafe(export_name = "__eshmem_mpi_self")]
static mut SELF: Comm = Comm::unstarted();

/// Fills in the predefined communicators.
///
/// # Safety
/// The library is not running yet.
pub unsafe fn start() {
    // SAFETY: `CommHandle::get` gives no reference to either until the library is running.
    unsafe {
        SELF.members = RawCommunicator::alone(SELF_ID);
        WORLD.members = RawCommunicator::of_all(WORLD_ID);
    }
    probe::MpiInit(&raw const WORLD);
}

impl Comm {
    const fn unstarted() -> Self {
        // SAFETY: every job has a PE 0.
        Self::new(
            unsafe { RawCommunicator::leading(WORLD_ID, 0, 1) },
            Group::NULL,
            ERRORS_ARE_FATAL,
        )
    }

    const fn new(members: RawCommunicator, group: Group, handler: Handler) -> Self {
        Self {
            members,
            handler: Cell::new(handler),
            references: Cell::new(1),
            group,
            grid: Cell::new(Grid::NONE),
            name: Cell::new(Name::NONE),
        }
    }

    /// A new communicator with this one's error handler.
    ///
    /// # Safety
    /// Nothing else frees `group`, which the new one takes over.
    #[inline(always)]
    pub unsafe fn child(&self, members: RawCommunicator, group: Group) -> Result<CommHandle> {
        let comm = allocate::<Self>(size_of::<Self>())?;
        // SAFETY: the block is new, and has room for a `Comm`.
        unsafe { comm.write(Self::new(members, group, self.handler.get())) };
        settle(comm);
        Ok(CommHandle(comm))
    }

    /// The PE number of each member.
    pub fn pes(&self) -> impl Iterator<Item = u16> + Clone {
        // SAFETY: each rank is below the size.
        (0..self.members.size()).map(|rank| unsafe { self.members.member(rank) }.number() as u16)
    }

    #[inline(always)]
    pub fn handle(&self) -> CommHandle {
        CommHandle(self)
    }

    /// Whether every PE is a member, with its number as its rank. For the world it is constant.
    #[inline(always)]
    pub fn is_everyone(&self) -> bool {
        self.handle() == CommHandle::world() || self.members.is_everyone()
    }

    #[inline(always)]
    pub fn retain(&self) {
        self.references.update(|count| count + 1);
        settle(self);
    }

    /// Frees the communicator if this was the last reference to it.
    ///
    /// # Safety
    /// The caller has one of the counted references, and does not use it again.
    #[inline(always)]
    pub unsafe fn release(this: *const Self) {
        /// # Safety
        /// Nothing refers to the communicator any more.
        #[inline(never)]
        unsafe fn destroy(comm: *const Comm) {
            // SAFETY: a communicator owns its group, grid and name. The program cannot free a
            // predefined one, so `child` allocated this one.
            unsafe {
                (*comm).group.free();
                (*comm).grid.get().free();
                (*comm).name.get().free();
                deallocate(comm);
            }
        }

        // SAFETY: the caller's reference keeps it alive until the count is 0.
        unsafe {
            let left = (*this).references.get() - 1;
            (*this).references.set(left);
            settle(this);
            if left == 0 {
                destroy(this);
            }
        }
    }
}

impl CommHandle {
    pub const NULL: Self = Self(core::ptr::null());

    #[inline(always)]
    pub fn world() -> Self {
        Self(&raw const WORLD)
    }

    #[inline(always)]
    pub fn alone() -> Self {
        Self(&raw const SELF)
    }

    #[inline(always)]
    pub fn is_predefined(self) -> bool {
        self == Self::world() || self == Self::alone()
    }

    #[inline(always)]
    pub fn owner(self) -> Result<Owner> {
        self.get().and(Ok(Owner(Kind::Comm, self.0.addr())))
    }

    /// The communicator, which stays until its last [`release`](Comm::release).
    #[inline(always)]
    pub fn get(self) -> Result<&'static Comm> {
        ensure(is_running(), Error::Other)?;
        // Whatever an earlier call changed in it is settled here, once for all of them.
        let is_in_sram = self.is_predefined();
        if !(is_constant(is_in_sram.into()) && is_in_sram) {
            settle(self.0);
        }
        // SAFETY: a handle that is not null is live.
        unsafe { self.0.as_ref() }.ok_or(Error::Comm)
    }

    #[inline(always)]
    pub fn members(self) -> Result<&'static RawCommunicator> {
        Ok(&self.get()?.members)
    }
}

impl probe::Word for CommHandle {
    #[inline(always)]
    fn word(self) -> usize {
        self.0.addr()
    }
}

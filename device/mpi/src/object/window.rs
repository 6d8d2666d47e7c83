//! Windows.

use core::cell::Cell;
use core::ffi::c_int;
use core::ptr::null;

use eshmem::__private::address_of;
use eshmem::Pe;
use eshmem_contract::probe;

use super::attribute::{Keyval, Kind, Owner};
use super::comm::{Comm, CommHandle};
use crate::base::Address;
use crate::base::error::{Error, Result, ensure};
use crate::base::memory::{Scratch, settle};
use crate::base::state::is_running;

/// `MPI_WIN_FLAVOR_*`.
#[derive(Clone, Copy, PartialEq)]
#[repr(i32)]
pub enum Flavor {
    Create = 1,
    Allocate,
    Dynamic,
    Shared,
}

/// `MPI_WIN_UNIFIED`: there are no caches, so a window has one copy.
static MODEL: c_int = 2;

/// What this PE may do to a member, apart from between fences.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub enum Access {
    None,
    /// `MPI_Win_start` has named it, and its post has yet to be heard.
    Starting,
    Started,
    /// The program has promised that no lock conflicts, so none was taken.
    Unchecked,
    Shared,
    Exclusive,
}

impl Access {
    #[inline(always)]
    pub fn is_locked(self) -> bool {
        self as u32 >= Self::Unchecked as u32
    }
}

/// The call that has opened this PE's access epoch.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub enum Epoch {
    None,
    Fence,
    Start,
    /// At least one member is locked.
    Lock,
    LockAll,
}

/// One member's part of a window.
#[repr(C)]
pub struct Member {
    /// The PE whose memory it is, which in a shared window need not be the member.
    pub home: Pe,
    /// As the home knows it.
    pub base: Address,
    pub bytes: usize,
    pub unit: usize,
    /// The member's [`Control`], as it knows it.
    pub control: Address,
    pub access: Cell<Access>,
}

/// What other members read and write, under this PE's atomic guard.
#[repr(C)]
pub struct Control {
    /// How many locks have been asked for: shared ones, and then exclusive ones. The counts wrap.
    pub asked: [Cell<u16>; 2],
    /// How many of each have been given back.
    pub freed: [Cell<u16>; 2],
    /// The newest [`Region`], or null.
    pub regions: Cell<Address>,
}

/// Memory that is attached to a dynamic window.
#[repr(C)]
pub struct Region {
    pub older: Cell<Address>,
    pub base: Address,
    pub bytes: usize,
}

#[repr(C)]
pub struct Window {
    /// The window's own, which has its handler and name. It comes first, so that a window's handle
    /// is a communicator's too.
    pub comm: Comm,
    pub control: Control,
    pub flavor: Flavor,
    pub epoch: Cell<Epoch>,
    /// How many origins have yet to complete, from a post until its wait.
    pub exposed_to: Cell<Option<usize>>,
    /// This PE's memory, as its program knows it.
    pub base: Cell<Address>,
    /// A [`Member`] for each rank.
    pub table: Scratch,
    /// The memory that the library has allocated for the program.
    pub memory: Scratch,
}

/// `MPI_Win`. It is null or live.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct WindowHandle(*const Window);

impl Window {
    #[inline(always)]
    pub fn handle(&self) -> WindowHandle {
        WindowHandle(self)
    }

    #[inline(always)]
    pub fn members(&self) -> &[Member] {
        // SAFETY: the table has a member for each rank.
        unsafe {
            core::slice::from_raw_parts(self.table.address().pointer(), self.comm.members.size())
        }
    }

    #[inline(always)]
    pub fn member(&self, rank: usize) -> Result<&Member> {
        self.members().get(rank).ok_or(Error::Target)
    }

    #[inline(never)]
    pub fn enter(&self, epoch: Epoch) {
        self.epoch.set(epoch);
        settle(self);
    }

    /// Fails if there is an access epoch that only a call can close.
    #[inline(always)]
    pub fn check_closed(&self) -> Result {
        ensure(matches!(self.epoch.get(), Epoch::None | Epoch::Fence), Error::EpochOpen)
    }

    /// The value for a keyval from `MPI_WIN_BASE` to `MPI_WIN_MODEL`.
    #[inline(always)]
    pub fn attribute(&self, keyval: Keyval) -> Option<usize> {
        const FIRST: usize = 8;
        let own = self.members().get(self.comm.members.rank())?;
        let values = [
            self.base.get(),
            address_of(&own.bytes),
            address_of(&own.unit),
            address_of(&self.flavor),
            address_of(&MODEL),
        ];
        values.get(keyval.0.wrapping_sub(FIRST)).map(|address| address.get())
    }
}

impl Member {
    #[inline(never)]
    pub fn allow(&self, access: Access) {
        self.access.set(access);
        settle(self);
    }
}

impl WindowHandle {
    pub const NULL: Self = Self(null());

    /// The window, which stays until the program frees it.
    #[inline(always)]
    pub fn get(self) -> Result<&'static Window> {
        ensure(is_running(), Error::Other)?;
        // SAFETY: a handle that is not null is live.
        unsafe { self.0.as_ref() }.ok_or(Error::Window)
    }

    pub fn owner(self) -> Result<Owner> {
        self.get().and(Ok(Owner(Kind::Window, self.0.addr())))
    }
}

impl From<WindowHandle> for CommHandle {
    #[inline(always)]
    fn from(window: WindowHandle) -> Self {
        // SAFETY: a handle that is not null is live.
        unsafe { window.0.as_ref() }.map_or(Self::NULL, |window| window.comm.handle())
    }
}

impl probe::Word for WindowHandle {
    #[inline(always)]
    fn word(self) -> usize {
        self.0.addr()
    }
}

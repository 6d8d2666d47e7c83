//! Communicators.

use core::cell::Cell;
use core::ffi::{c_char, c_int};
use core::ptr::null_mut;

use eshmem::__private::{PerCore, SHMEM};
use eshmem::message::Communicator;
use eshmem::message::raw::{Buffer, Envelope, Mode};

use crate::cartesian::Grid;
use crate::collective::gather_to_all;
use crate::error::{ERRORS_ARE_FATAL, Error, Handler, Result, ensure};
use crate::group::{self, Group};
use crate::point_to_point::{receive, send};
use crate::{Name, Scratch, UNDEFINED, allocate, environment, give, give_text, release, variable};

/// The world's id is 0.
const SELF_ID: u32 = 1;
/// That in which the members of a new communicator agree on its id. Ranks are PE numbers in it.
const SETUP_ID: u32 = 2;

pub struct Comm {
    pub members: Communicator,
    pub handler: Handler,
    /// The program's handle counts as one, and so does each request.
    holders: Cell<usize>,
    /// What the members' table lies in, or null.
    group: group::Handle,
    pub grid: Grid,
    name: Name,
}

/// `MPI_Comm`.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Handle(pub *mut Comm);

#[unsafe(export_name = "__eshmem_mpi_world")]
static mut WORLD: Comm = Comm::unstarted();
#[unsafe(export_name = "__eshmem_mpi_self")]
static mut SELF: Comm = Comm::unstarted();

/// No communicator of this PE's has this id or a higher one.
static NEXT_ID: PerCore<u32> = PerCore::new(SETUP_ID + 1);

pub unsafe fn start() {
    SELF.members = Communicator::alone(SELF_ID);
    WORLD.members = SHMEM.communicator();
}

impl Comm {
    const fn unstarted() -> Self {
        // SAFETY: PE 0 exists.
        Self::new(unsafe { Communicator::leading(0, 0, 1) })
    }

    const fn new(members: Communicator) -> Self {
        let (group, grid, name) = (group::Handle::NULL, Grid::NONE, Name::NONE);
        Self { members, handler: ERRORS_ARE_FATAL, holders: Cell::new(1), group, grid, name }
    }

    /// The PE number of each member.
    pub fn pes(&self) -> impl Iterator<Item = u16> + Clone {
        // SAFETY: each rank is below the size.
        (0..self.members.size()).map(|rank| unsafe { self.members.member(rank) }.number() as u16)
    }

    /// A communicator of `group`, which it takes over; or null, on a PE that is not in that.
    #[inline(never)]
    pub unsafe fn derive(&self, group: group::Handle) -> Result<Handle> {
        let pes = group.get()?;
        let Some(rank) = Group::rank_in(pes, SHMEM.my_pe().number() as u16) else {
            group.free();
            return Ok(Handle::NULL);
        };
        let id = agree_on_id(pes, rank);
        ensure(id < Envelope::CONTEXTS / 2, Error::NoMemory)?;
        let comm = allocate::<Self>(size_of::<Self>())?;
        comm.write(Self {
            handler: self.handler,
            group,
            ..Self::new(Communicator::listed(id, rank, pes))
        });
        Ok(Handle(comm))
    }

    /// A communicator of the members that give this `color`, in the order of their keys.
    #[inline(never)]
    pub unsafe fn split(&self, color: c_int, key: c_int) -> Result<Handle> {
        ensure(color >= 0 || color == UNDEFINED, Error::Argument)?;
        let (rank, size) = (self.members.rank(), self.members.size());
        let scratch = Scratch::new(size * size_of::<[c_int; 3]>())?;
        let all = core::ptr::with_exposed_provenance_mut::<[c_int; 3]>(scratch.0);
        all.add(rank).write([color, key, SHMEM.my_pe().number() as c_int]);
        let entry =
            |rank| Ok(Buffer::dense(all.add(rank).expose_provenance(), size_of::<[c_int; 3]>()));
        gather_to_all(&self.members, None, &entry)?;
        if color == UNDEFINED {
            return Ok(Handle::NULL);
        }
        // Sorting by insertion keeps equal keys in rank order.
        let mut count = 0;
        for member in (0..size).map(|rank| *all.add(rank)).filter(|member| member[0] == color) {
            let mut place = count;
            while place > 0 && (*all.add(place - 1))[1] > member[1] {
                *all.add(place) = *all.add(place - 1);
                place -= 1;
            }
            *all.add(place) = member;
            count += 1;
        }
        self.derive(Group::of((0..count).map(|rank| (*all.add(rank))[2] as u16))?)
    }
}

#[inline(always)]
fn everyone() -> Communicator {
    // SAFETY: they are this PE's number and the count.
    unsafe { Communicator::leading(SETUP_ID, SHMEM.my_pe().number(), SHMEM.n_pes()) }
}

/// An id that no member has used. The greatest travels up the ranks, and then down again.
#[inline(never)]
unsafe fn agree_on_id(pes: &[u16], rank: usize) -> u32 {
    let (mut id, mut heard) = (NEXT_ID.get(), 0u32);
    let place = |value: *mut u32| Buffer::dense(value.expose_provenance(), size_of::<u32>());
    let (before, after) = (pes.get(rank.wrapping_sub(1)), pes.get(rank + 1));
    for (from, to) in [(before, after), (after, before)] {
        if let Some(&from) = from {
            _ = receive(&everyone(), place(&raw mut heard), from.into(), 0, null_mut());
            id = id.max(heard);
        }
        if let Some(&to) = to {
            send(&everyone(), place(&raw mut id), to.into(), 0, Mode::Blocking);
        }
    }
    NEXT_ID.set(id + 1);
    id
}

/// A barrier of all PEs that keeps messages moving, in as little code as may be, since every
/// program has it. A token goes twice round the ring.
#[inline(never)]
pub unsafe fn last_barrier() {
    let (everyone, me) = (everyone(), SHMEM.my_pe());
    let first = usize::from(me.number() != 0);
    for turn in first..first + 4 {
        if turn % 2 == 0 {
            send(&everyone, Buffer::EMPTY, me.next().number(), 1, Mode::Blocking);
        } else {
            _ = receive(&everyone, Buffer::EMPTY, me.previous().number(), 1, null_mut());
        }
    }
}

impl Handle {
    pub const NULL: Self = Self(null_mut());

    #[inline(always)]
    pub fn world() -> Self {
        Self(&raw mut WORLD)
    }

    #[inline(always)]
    pub unsafe fn get<'a>(self) -> Result<&'a Comm> {
        ensure(environment::is_running(), Error::Other)?;
        self.0.as_ref().ok_or(Error::Comm)
    }

    fn is_predefined(self) -> bool {
        self == Self::world() || self.0 == &raw mut SELF
    }

    #[inline(always)]
    pub unsafe fn hold(self) {
        (*self.0).holders.update(|holders| holders + 1);
    }

    #[inline(always)]
    pub unsafe fn let_go(self) {
        #[inline(never)]
        unsafe fn destroy(comm: *mut Comm) {
            (*comm).group.free();
            (*comm).grid.free();
            release((*comm).name.0);
            release(comm);
        }

        if (*self.0).holders.replace((*self.0).holders.get() - 1) == 1 {
            destroy(self.0);
        }
    }
}

functions! {
    fn MPI_Comm_rank(comm: Handle, rank: *mut c_int) in comm {
        give(rank, comm.get()?.members.rank() as c_int)?
    }

    fn MPI_Comm_size(comm: Handle, size: *mut c_int) in comm {
        give(size, comm.get()?.members.size() as c_int)?
    }

    fn MPI_Comm_group(comm: Handle, group: *mut group::Handle) in comm {
        give(group, Group::of(comm.get()?.pes())?)?
    }

    fn MPI_Comm_test_inter(comm: Handle, flag: *mut c_int) in comm {
        give(flag, comm.get().and(Ok(0))?)?
    }

    fn MPI_Comm_dup(comm: Handle, new: *mut Handle) in comm {
        let old = comm.get()?;
        let copy = old.derive(Group::of(old.pes())?)?;
        (*copy.0).grid = old.grid.keep(|_| true)?;
        give(new, copy)?
    }

    fn MPI_Comm_split(comm: Handle, color: c_int, key: c_int, new: *mut Handle) in comm {
        give(new, comm.get()?.split(color, key)?)?
    }

    // Every PE can reach every other's memory.
    fn MPI_Comm_split_type(comm: Handle, kind: c_int, key: c_int, _info: usize, new: *mut Handle) in comm {
        give(new, comm.get()?.split(if kind == UNDEFINED { kind } else { 0 }, key)?)?
    }

    fn MPI_Comm_create(comm: Handle, group: group::Handle, new: *mut Handle) in comm {
        let (old, pes) = (comm.get()?, group.get()?);
        ensure(pes.iter().all(|&pe| old.pes().any(|member| member == pe)), Error::Group)?;
        give(new, old.derive(Group::of(pes.iter().copied())?)?)?
    }

    fn MPI_Comm_create_group(comm: Handle, group: group::Handle, _tag: c_int, new: *mut Handle) in comm {
        let (old, pes) = (comm.get()?, group.get()?);
        ensure(pes.iter().all(|&pe| old.pes().any(|member| member == pe)), Error::Group)?;
        give(new, old.derive(Group::of(pes.iter().copied())?)?)?
    }

    fn MPI_Comm_free(place: *mut Handle) {
        let comm = variable(place)?;
        comm.get()?;
        ensure(!comm.is_predefined(), Error::Comm)?;
        core::mem::replace(comm, Handle::NULL).let_go()
    }

    fn MPI_Comm_compare(comm: Handle, other: Handle, result: *mut c_int) in comm {
        let likeness = group::compare(comm.get()?.pes(), other.get()?.pes());
        give(result, if comm == other { group::IDENTICAL } else { likeness.max(group::CONGRUENT) })?
    }

    fn MPI_Comm_set_name(comm: Handle, name: *const c_char) in comm {
        comm.get()?;
        (*comm.0).name.set(name)?
    }

    fn MPI_Comm_get_name(comm: Handle, to: *mut u8, length: *mut c_int) in comm {
        let default = match comm.is_predefined() {
            true if comm == Handle::world() => "MPI_COMM_WORLD",
            true => "MPI_COMM_SELF",
            false => "",
        };
        give_text(comm.get()?.name.or(default.as_bytes()), to, length)?
    }
}

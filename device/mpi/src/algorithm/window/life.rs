//! Making and freeing windows.

use core::cell::Cell;
use core::ffi::c_int;

use eshmem::__private::{SHMEM, address_of};
use eshmem::message::raw::{Buffer, Remote};
use eshmem_contract::probe;

use super::dynamic::detach_all;
use super::visibility::{confirm_all, note_memory};
use crate::algorithm::collective::{all_gather, barrier};
use crate::algorithm::context::create;
use crate::base::error::{Error, Result, ensure};
use crate::base::memory::{Scratch, allocate, deallocate, settle};
use crate::base::{Address, BOTTOM};
use crate::object::comm::{Comm, ERRORS_ARE_FATAL};
use crate::object::window::{Access, Control, Epoch, Flavor, Member, Window};

/// What this PE brings to a window.
#[derive(Clone, Copy)]
pub struct Part {
    pub bytes: usize,
    unit: usize,
}

impl Part {
    #[inline(always)]
    pub fn new(bytes: isize, unit: c_int) -> Result<Self> {
        ensure(bytes >= 0, Error::Size)?;
        ensure(unit > 0, Error::Displacement)?;
        Ok(Self { bytes: bytes as usize, unit: unit as usize })
    }
}

/// A window in which this PE has `part` at `base`. It frees `memory` at its end.
///
/// # Safety
/// The part may be read and written until the window is freed.
#[inline(never)]
pub unsafe fn open(
    parent: &Comm,
    flavor: Flavor,
    base: Address,
    part: Part,
    memory: Scratch,
) -> Result<&'static mut Window> {
    let table = Scratch::new(parent.members.size() * size_of::<Member>())?;
    let (first, window) = (table.address(), allocate::<Window>(size_of::<Window>())?);
    let place_of = |rank| first + rank * size_of::<Member>();
    let Remote { pe: home, anchor, .. } = Remote::behind(base, part.bytes);
    note_memory(base);
    // SAFETY: the PEs are the parent's. The new communicator has no other user, so it may move into
    // the window's new block. The table has room for a member of each rank.
    unsafe {
        let made = create(parent, parent.pes())?.get()?;
        let comm = core::ptr::read(made);
        deallocate(made);
        comm.handler.set(ERRORS_ARE_FATAL);
        let none = || [Cell::new(0), Cell::new(0)];
        window.write(Window {
            comm,
            control: Control { asked: none(), freed: none(), regions: Cell::new(BOTTOM) },
            flavor,
            epoch: Cell::new(Epoch::None),
            exposed_to: Cell::new(None),
            base: Cell::new(base),
            table,
            memory,
        });
        place_of(parent.members.rank()).pointer::<Member>().write(Member {
            home,
            base: anchor,
            bytes: part.bytes,
            unit: part.unit,
            control: address_of(&raw const (*window).control),
            access: Cell::new(Access::None),
        });
        settle(window);
        confirm_all();
        let block_of = |rank| Ok(Buffer::dense(place_of(rank), size_of::<Member>()));
        all_gather(parent, None, &block_of)?;
        settle(first.pointer::<Member>());
        probe::MpiWindow(window, base, part.bytes);
        Ok(&mut *window)
    }
}

/// A window in which each member's part is a block of its own.
pub fn allocated(parent: &Comm, flavor: Flavor, part: Part) -> Result<&'static Window> {
    let memory = if part.bytes == 0 { Scratch::NONE } else { Scratch::new(part.bytes)? };
    // SAFETY: the window owns the block.
    Ok(unsafe { open(parent, flavor, memory.address(), part, memory)? })
}

/// A window whose memory every member can load and store. Unless all members allow gaps, the parts
/// follow one another in one block of rank 0's.
pub fn shared(parent: &Comm, part: Part, allows_gaps: bool) -> Result<&'static Window> {
    let votes = Scratch::new(parent.members.size())?;
    // SAFETY: the block has a byte for each rank.
    let all_allow_gaps = unsafe {
        let first = votes.address().pointer::<bool>();
        first.add(parent.members.rank()).write(allows_gaps);
        all_gather(parent, None, &|rank| Ok(Buffer::dense(votes.address() + rank, 1)))?;
        settle(first);
        (0..parent.members.size()).all(|rank| *first.add(rank))
    };
    if all_allow_gaps { allocated(parent, Flavor::Shared, part) } else { contiguous(parent, part) }
}

fn contiguous(parent: &Comm, part: Part) -> Result<&'static Window> {
    // SAFETY: every part is given its place below, before the program has the window.
    let window = unsafe { open(parent, Flavor::Shared, BOTTOM, part, Scratch::NONE)? };
    let (members, table) = (&parent.members, window.table.address().pointer::<Member>());
    if members.rank() == 0 {
        let total = window.members().iter().fold(0, |sum, next| next.bytes.saturating_add(sum));
        // A failure goes out as a null base, so that every member fails.
        let memory = Scratch::new(total).unwrap_or(Scratch::NONE);
        // SAFETY: the table has rank 0.
        unsafe { (*table).base = memory.address() };
        window.memory = memory;
    }
    // SAFETY: the table has a member of each rank, and nothing else refers to it yet.
    unsafe {
        let block_of = |rank| Ok(Buffer::dense(address_of(&raw mut (*table.add(rank)).base), 4));
        all_gather(parent, None, &block_of)?;
        settle(table);
        let (home, mut base) = (members.member(0), (*table).base);
        ensure(base != BOTTOM, Error::NoMemory)?;
        for rank in 0..members.size() {
            let member = &mut *table.add(rank);
            (member.home, member.base) = (home, base);
            base += member.bytes;
        }
    }
    settle(table);
    window.base.set(pointer_to(window.member(members.rank())?));
    settle(window);
    probe::MpiWindow(window.handle(), window.base.get(), part.bytes);
    Ok(window)
}

/// Where the program can load and store a member's part.
#[inline(never)]
pub fn pointer_to(member: &Member) -> Address {
    note_memory(member.base);
    if member.home == SHMEM.my_pe() || member.base == BOTTOM {
        return member.base;
    }
    Remote::dense(member.home, member.base, member.bytes).for_program()
}

/// # Safety
/// If it succeeds, nothing uses the window again.
pub unsafe fn close(window: &Window) -> Result {
    window.check_closed()?;
    ensure(window.exposed_to.get().is_none(), Error::EpochOpen)?;
    window.handle().owner()?.delete_all()?;
    confirm_all();
    barrier(&window.comm)?;
    probe::MpiFlush(window.handle(), -1);
    // SAFETY: after the barrier no member reads the regions, which `attach` allocated. The window's
    // block starts with its communicator, and goes with the last reference to that.
    unsafe {
        detach_all(window);
        drop(core::ptr::read(&window.table));
        drop(core::ptr::read(&window.memory));
        Comm::release(&window.comm);
    }
    Ok(())
}

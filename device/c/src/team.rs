//! Teams, active sets and contexts.
//!
//! A team's handle points to a [`Record`], or to one of the markers that stand for all PEs. A
//! context holds nothing but its team, so its handle is the team's.

use core::cell::Cell;
use core::ffi::c_int;
use core::ptr::null;

use eshmem::__private::{PerCore, SHMEM, fail, module_role};
use eshmem::Team;

use crate::malloc::{allocate, release, settle};

module_role!(Internal);

/// `shmem_team_t` and `shmem_ctx_t`.
pub type Handle = *const Record;

/// `names.c` keeps room for one on the stack, for an active set.
#[repr(C)]
pub struct Record {
    team: Team,
    /// What the team's configuration asked for.
    contexts: c_int,
}

const _: () = assert!(size_of::<Record>() <= 32 && align_of::<Record>() <= 4);

/// The record of a team from a split. They are listed so that `shmem_finalize` can destroy them.
#[repr(C)]
struct Listed {
    record: Record,
    older: Link,
    /// What points to this one.
    link: Cell<*const Link>,
}

type Link = Cell<*const Listed>;

static NEWEST: PerCore<*const Listed> = PerCore::new(null());

/// `SHMEM_TEAM_WORLD` and `SHMEM_CTX_DEFAULT`.
#[unsafe(export_name = "__eshmem_team_world")]
static mut WORLD: u8 = 0;
/// `SHMEM_TEAM_SHARED`: every PE can load from and store to every other.
#[unsafe(export_name = "__eshmem_team_shared")]
static mut SHARED: u8 = 0;
/// A context made from `SHMEM_TEAM_WORLD`, which has to differ from the default one.
#[unsafe(export_name = "__eshmem_world_context")]
static mut WORLD_CONTEXT: u8 = 0;

#[inline(always)]
fn is_marker(handle: Handle) -> bool {
    let handle = handle.cast();
    handle == &raw const WORLD || handle == &raw const SHARED || handle == &raw const WORLD_CONTEXT
}

/// The team, unless the handle is the invalid one.
///
/// # Safety
/// The handle is null, predefined or a live team's.
#[inline(always)]
unsafe fn team_of(handle: Handle) -> Option<Team> {
    // SAFETY: any other handle is null or points to a record.
    if is_marker(handle) { Some(SHMEM.world()) } else { Some(unsafe { handle.as_ref() }?.team) }
}

/// The team. The program stops if the handle is the invalid one.
///
/// # Safety
/// The handle is null, predefined or a live team's.
#[inline(always)]
pub unsafe fn team(handle: Handle) -> Team {
    #[cold]
    #[inline(never)]
    fn invalid() -> ! {
        fail!(
            "this team or context is SHMEM_TEAM_INVALID or SHMEM_CTX_INVALID: a PE that a split \
             leaves out must not use the new team"
        )
    }

    // SAFETY: the handle is null, predefined or a live team's.
    unsafe { team_of(handle) }.unwrap_or_else(|| invalid())
}

#[inline(never)]
fn new_handle(team: Option<Team>, contexts: c_int) -> Handle {
    let Some(team) = team else { return null() };
    let new = allocate(size_of::<Listed>(), align_of::<Listed>()).cast::<Listed>();
    if new.is_null() {
        fail!("there is no memory left for another team: destroy some")
    }
    let (record, older) = (Record { team, contexts }, NEWEST.replace(new));
    // SAFETY: the block is new and big enough, and listed records are alive.
    unsafe {
        new.write(Listed { record, older: Cell::new(older), link: Cell::new(&*NEWEST) });
        if let Some(older) = older.as_ref() {
            older.link.set(&(*new).older);
        }
    }
    settle(new.addr() | older.addr());
    new.cast()
}

/// # Safety
/// The team is listed, and its handle is not used again.
#[inline(never)]
unsafe fn destroy(team: *const Listed) {
    // SAFETY: listed records are alive, and `new_handle` allocated this one.
    unsafe {
        let (link, older) = ((*team).link.get(), (*team).older.get());
        (*link).set(older);
        if let Some(older) = older.as_ref() {
            older.link.set(link);
        }
        settle(link.addr() | older.addr());
        release(team.cast_mut().cast());
    }
}

/// Destroys every team from a split, and so its contexts.
///
/// # Safety
/// No handle of one is used again.
#[inline(always)]
pub unsafe fn destroy_all() {
    while !NEWEST.get().is_null() {
        // SAFETY: it is listed, and the program has finished with it.
        unsafe { destroy(NEWEST.get()) }
    }
}

/// # Safety
/// The handle is null, predefined or a live team's.
#[inline(never)]
unsafe fn member_of_context(context: Handle, rank: c_int) -> c_int {
    // SAFETY: the handle is null, predefined or a live team's.
    unsafe { team(context) }.pe(rank as usize).number() as c_int
}

#[cold]
#[inline(never)]
fn not_in_active_set(first: c_int, log_stride: c_int, size: c_int) -> ! {
    fail!(
        "PE_start {first}, logPE_stride {log_stride} and PE_size {size} do not make an active set \
         that exists and includes this PE"
    )
}

fn or_minus_one(number: Option<usize>) -> c_int {
    number.map_or(-1, |number| number as c_int)
}

entries! {
    fn active_set(record: *mut Record, first: c_int, log_stride: c_int, size: c_int) -> Handle {
        let team = Team::active_set(first as usize, log_stride as u32, size as usize);
        let team = team.unwrap_or_else(|| not_in_active_set(first, log_stride, size));
        // SAFETY: `names.c` passes room for a record.
        unsafe { record.write(Record { team, contexts: 0 }) };
        record
    }

    fn team_my_pe(handle: Handle) -> c_int {
        // SAFETY: a handle is null, predefined or a live team's.
        unsafe { or_minus_one(team_of(handle).map(Team::rank)) }
    }

    fn team_n_pes(handle: Handle) -> c_int {
        // SAFETY: a handle is null, predefined or a live team's.
        unsafe { or_minus_one(team_of(handle).map(Team::size)) }
    }

    fn team_contexts(handle: Handle) -> c_int {
        // SAFETY: `names.c` has ruled out null, so any handle but a marker is a live team's.
        unsafe { if is_marker(handle) { 0 } else { (*handle).contexts } }
    }

    fn team_translate(from: Handle, rank: c_int, to: Handle) -> c_int {
        // SAFETY: a handle is null, predefined or a live team's.
        unsafe {
            let teams = team_of(from).filter(|from| (rank as usize) < from.size()).zip(team_of(to));
            or_minus_one(teams.and_then(|(from, to)| from.translate(rank as usize, to)))
        }
    }

    fn team_split_strided(
        parent: Handle, start: c_int, stride: c_int, size: c_int, contexts: c_int, new: &mut Handle
    ) -> c_int {
        // SAFETY: a handle is null, predefined or a live team's.
        unsafe {
            let (start, stride, size) = (start as usize, stride as isize, size as usize);
            let parent = team_of(parent).filter(|parent| parent.has_ranks(start, stride, size));
            let team = parent.and_then(|parent| parent.split_strided(start, stride, size));
            *new = new_handle(team, contexts);
            parent.is_none().into()
        }
    }

    fn team_split_2d(
        parent: Handle, columns: c_int, row_contexts: c_int, row: *mut Handle,
        column_contexts: c_int, column: *mut Handle
    ) -> c_int {
        // SAFETY: a handle is null, predefined or a live team's. Both results may be written.
        unsafe {
            let parent = team_of(parent).filter(|_| columns > 0);
            let (across, down) = parent.map(|parent| parent.split_2d(columns as usize)).unzip();
            *row = new_handle(across, row_contexts);
            *column = new_handle(down, column_contexts);
            parent.is_none().into()
        }
    }

    fn team_destroy(handle: Handle) {
        SHMEM.quiet();
        if !is_marker(handle) && !handle.is_null() {
            // SAFETY: any other handle is that of a listed team, which the program gives up.
            unsafe { destroy(handle.cast()) };
        }
    }

    fn context_of(team: Handle) -> Handle {
        if team.cast() == &raw const WORLD { (&raw const WORLD_CONTEXT).cast() } else { team }
    }

    fn team_of(context: Handle) -> Handle {
        if context.cast() == &raw const WORLD_CONTEXT { (&raw const WORLD).cast() } else { context }
    }

    fn context_pe(context: Handle, rank: c_int) -> c_int {
        // SAFETY: a handle is null, predefined or a live team's.
        unsafe { if is_marker(context) { rank } else { member_of_context(context, rank) } }
    }
}

//! `e_coreid.h`: the workgroup, and where its cores lie.

use core::arch::global_asm;
use core::ffi::c_int;

use eshmem::__private::module_role;
use eshmem::chip::Register;
use eshmem_contract::memory::CORE_ID_SHIFT;

module_role!(Accessor);

/// A core's id is its row times this, plus its column.
const IDS_PER_ROW: u32 = 64;
/// A row or column that stands for the calling core.
const E_SELF: u32 = u32::MAX;

const E_GROUP_WRAP: u32 = 0;
const E_COL_WRAP: u32 = 2;
const E_PREV_CORE: u32 = 0;

/// `e_group_config_t`.
#[repr(C)]
pub struct Group {
    kind: u32,
    chip: u32,
    first_id: u32,
    first_place: [u32; 2],
    pub rows: u32,
    pub columns: u32,
    pub row: u32,
    pub column: u32,
    padding: u32,
}

/// `e_emem_config_t`.
#[repr(C)]
pub struct ExternalMemory {
    kind: u32,
    pub base: usize,
}

// The host finds both by name and fills them in. Defined here, their zeros are out of the
// optimiser's sight, and a program that names neither has neither.
global_asm!(
    ".pushsection .sbss.e_group_config, \"aw\", @nobits",
    ".balign 8",
    ".weak e_group_config",
    ".type e_group_config, @object",
    ".size e_group_config, {group}",
    "e_group_config: .zero {group}",
    ".popsection",
    ".pushsection .sbss.e_emem_config, \"aw\", @nobits",
    ".balign 8",
    ".weak e_emem_config",
    ".type e_emem_config, @object",
    ".size e_emem_config, {memory}",
    "e_emem_config: .zero {memory}",
    ".popsection",
    group = const size_of::<Group>(),
    memory = const size_of::<ExternalMemory>(),
);

// SAFETY: they are defined above, and nothing changes them once the core has started.
unsafe extern "C" {
    #[link_name = "e_group_config"]
    pub safe static GROUP: Group;
    #[link_name = "e_emem_config"]
    pub safe static EXTERNAL_MEMORY: ExternalMemory;
}

#[inline(always)]
pub fn id_at(row: u32, column: u32) -> u32 {
    GROUP.first_id + row * IDS_PER_ROW + column
}

/// This core's id. Two loads are sooner than a read of the register.
#[inline(always)]
pub fn own_id() -> u32 {
    id_at(GROUP.row, GROUP.column)
}

/// The id of a core of the group, which may be given as `E_SELF`.
#[inline(always)]
pub fn id_of(row: u32, column: u32) -> u32 {
    if row == E_SELF || column == E_SELF { own_id() } else { id_at(row, column) }
}

/// Where all cores reach what the core with this `id` has at a local `address`.
#[inline(always)]
pub fn on_core(id: u32, address: usize) -> usize {
    ((id as usize) << CORE_ID_SHIFT) | address
}

/// `address` on a core of the group, unless it is global already.
#[inline(always)]
pub fn global(row: u32, column: u32, address: usize) -> usize {
    if address >> CORE_ID_SHIFT == 0 { on_core(id_of(row, column), address) } else { address }
}

/// The place after or before `place`, in a ring of `count`, and whether the step passed its ends.
#[inline(always)]
fn step(place: u32, count: u32, is_back: bool) -> (u32, bool) {
    match is_back {
        true if place == 0 => (count - 1, true),
        true => (place - 1, false),
        false if place + 1 == count => (0, true),
        false => (place + 1, false),
    }
}

elib_functions! {
    fn e_get_coreid() -> u32 {
        Register::CoreId.read()
    }

    fn e_get_global_address(row: u32, column: u32, pointer: *const u8) -> *mut u8 {
        core::ptr::with_exposed_provenance_mut(global(row, column, pointer.expose_provenance()))
    }

    fn e_coreid_from_coords(row: u32, column: u32) -> u32 {
        id_at(row % IDS_PER_ROW, column % IDS_PER_ROW)
    }

    fn e_coords_from_coreid(id: u32, row: *mut u32, column: *mut u32) {
        let distance = id.wrapping_sub(GROUP.first_id);
        // SAFETY: each points to a number of the caller's.
        unsafe { (*row, *column) = (distance / IDS_PER_ROW % IDS_PER_ROW, distance % IDS_PER_ROW) }
    }

    fn e_is_on_core(pointer: *const u8) -> c_int {
        let id = (pointer.addr() >> CORE_ID_SHIFT) as u32;
        (id == 0 || id == own_id()).into()
    }

    fn e_neighbor_id(direction: u32, wrap: u32, row: *mut u32, column: *mut u32) {
        let is_back = direction == E_PREV_CORE;
        let (next_row, _) = step(GROUP.row, GROUP.rows, is_back);
        let (next_column, leaves_row) = step(GROUP.column, GROUP.columns, is_back);
        let place = match wrap {
            E_COL_WRAP => (next_row, GROUP.column),
            E_GROUP_WRAP if leaves_row => (next_row, next_column),
            _ => (GROUP.row, next_column),
        };
        // SAFETY: each points to a number of the caller's.
        unsafe { (*row, *column) = place }
    }
}

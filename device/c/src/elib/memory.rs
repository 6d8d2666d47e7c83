//! `e_mem.h` and `e_shm.h`: copies, and the regions of DRAM that the host has named.

use core::ffi::{CStr, c_char, c_int};
use core::ptr::{with_exposed_provenance, with_exposed_provenance_mut};

use eshmem::__private::interruptible_copy;

use super::common::{E_ERR, E_OK};
use super::group::{EXTERNAL_MEMORY, global};

const E_EPI_GROUP: u32 = 3;
const E_SHARED_MEM: u32 = 7;
const E_RDWR: u32 = 3;

/// Where e-hal keeps its [`Table`], and the word that shows that it has.
const TABLE: usize = 0x8F00_0000;
const TABLE_MARK: u32 = 0xABCD_EF00;

/// `e_memseg_t`.
#[repr(C)]
pub struct Segment {
    kind: u32,
    host_address: u32,
    pub address: usize,
    pub size: usize,
    access: u32,
}

#[repr(C)]
struct Region {
    host_pointer: u64,
    name: [u8; 256],
    size: u64,
    address: u64,
    /// From the table's start.
    offset: u64,
    users: u32,
    is_valid: u32,
}

#[repr(C)]
struct Table {
    mark: u32,
    is_initialised: u32,
    regions: [Region; 64],
    free_bytes: u64,
    free_offset: u64,
    address: u64,
    host_address: u64,
}

/// The region that the host has given this name.
pub fn find(name: &CStr) -> Option<Segment> {
    // SAFETY: DRAM is mapped, and any bytes make a table. The host leaves a valid region as it is.
    let table = unsafe { &*with_exposed_provenance::<Table>(TABLE) };
    if table.mark != TABLE_MARK {
        return None;
    }
    let name = name.to_bytes_with_nul();
    let is_wanted = |region: &&Region| region.is_valid == 1 && region.name.starts_with(name);
    table.regions.iter().find(is_wanted).map(|region| Segment {
        kind: E_SHARED_MEM,
        host_address: (table.host_address + region.offset) as u32,
        address: region.address as usize,
        size: region.size as usize,
        access: E_RDWR,
    })
}

/// The global address of `place` in `remote`: a group, a segment, or else all of external memory.
///
/// # Safety
/// One of those lies at `remote`. Each starts with its kind.
#[inline(always)]
unsafe fn locate(remote: *const Segment, row: u32, column: u32, place: *const u8) -> *mut u8 {
    let place = place.expose_provenance();
    // SAFETY: the kind says what lies there.
    with_exposed_provenance_mut(unsafe {
        match remote.cast::<u32>().read() {
            E_EPI_GROUP => global(row, column, place),
            E_SHARED_MEM => (*remote).address + place,
            _ => EXTERNAL_MEMORY.base + place,
        }
    })
}

elib_functions! {
    fn e_read(
        remote: *const Segment,
        to: *mut u8,
        row: u32,
        column: u32,
        from: *const u8,
        length: usize,
    ) -> *mut u8 {
        // SAFETY: the program answers for both ends.
        unsafe {
            let from = locate(remote, row, column, from);
            interruptible_copy(to.expose_provenance(), from.expose_provenance(), length);
            from
        }
    }

    fn e_write(
        remote: *const Segment,
        from: *const u8,
        row: u32,
        column: u32,
        to: *mut u8,
        length: usize,
    ) -> *mut u8 {
        // SAFETY: the program answers for both ends.
        unsafe {
            let to = locate(remote, row, column, to);
            interruptible_copy(to.expose_provenance(), from.expose_provenance(), length);
            to
        }
    }

    fn e_shm_attach(segment: *mut Segment, name: *const c_char) -> c_int {
        if segment.is_null() || name.is_null() {
            return E_ERR;
        }
        // SAFETY: the name is a C string, and the segment is the caller's.
        unsafe {
            let Some(found) = find(CStr::from_ptr(name)) else { return E_ERR };
            segment.write(found);
        }
        E_OK
    }

    // Only the host counts a region's users.
    fn e_shm_release(name: *const c_char) -> c_int {
        // SAFETY: the name is a C string.
        if !name.is_null() && find(unsafe { CStr::from_ptr(name) }).is_some() { E_OK } else { E_ERR }
    }
}

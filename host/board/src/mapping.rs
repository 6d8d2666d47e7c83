//! Aligned, volatile accesses to mapped device memory, where a general `memcpy` can fault.

use std::fs::File;
use std::io;

use memmap2::{MmapOptions, MmapRaw};

use crate::bus_error;
use crate::kernel::{BusError, Window};

pub struct Mapping {
    memory: MmapRaw,
    /// After a bus error, a page of it is no longer the device's.
    is_broken: bool,
}

impl Mapping {
    pub fn new(device: &File, offset: u32, length: u32) -> io::Result<Self> {
        bus_error::install_handler()?;
        // The chip lies above 2 GiB. memmap2 passes a 64-bit offset on 32-bit ARM too.
        let memory =
            MmapOptions::new().offset(offset.into()).len(length as usize).map_raw(device)?;
        Ok(Self { memory, is_broken: false })
    }

    /// Gives `access` an aligned pointer to a `T` inside the mapping.
    fn access<T, R>(
        &mut self,
        offset: u32,
        access: impl FnOnce(*mut T) -> R,
    ) -> Result<R, BusError> {
        let pointer = self.memory.as_mut_ptr().wrapping_add(offset as usize).cast::<T>();
        assert!(
            pointer.is_aligned()
                && offset as usize / size_of::<T>() < self.memory.len() / size_of::<T>()
        );
        if self.is_broken {
            return Err(BusError);
        }
        // SAFETY: the page belongs to this mapping, which is never used again once broken.
        let result = unsafe { bus_error::catch(pointer.addr(), || access(pointer)) };
        self.is_broken = result.is_err();
        result
    }
}

impl Window for Mapping {
    fn read(&mut self, offset: u32) -> Result<u32, BusError> {
        // SAFETY: the pointer is aligned and mapped, and no reference leads to that memory.
        self.access(offset, |word: *mut u32| unsafe { word.read_volatile() })
    }

    fn write(&mut self, offset: u32, value: u32) -> Result<(), BusError> {
        // SAFETY: as in `read`.
        self.access(offset, |word: *mut u32| unsafe { word.write_volatile(value) })
    }

    fn write_byte(&mut self, offset: u32, value: u8) -> Result<(), BusError> {
        // SAFETY: as in `read`.
        self.access(offset, |byte: *mut u8| unsafe { byte.write_volatile(value) })
    }
}

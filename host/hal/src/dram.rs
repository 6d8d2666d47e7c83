//! Shared DRAM as a file, which a host program maps.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use eshmem_contract::memory::DRAM_SIZE;
use eshmem_emulator::{Emulator, OutsideDram};
use eshmem_host::Board;
use memmap2::MmapRaw;
use tempfile::TempPath;

/// Where a host program finds shared DRAM.
pub struct DramWindow {
    pub(crate) path: PathBuf,
    pub(crate) offset: u32,
    /// Deletes the file's name, if it has one only for this.
    _name: Option<TempPath>,
}

impl DramWindow {
    /// The one in a board's device node.
    pub fn of(board: &Board) -> Self {
        let (path, offset) = board.dram_window();
        Self { path: path.to_owned(), offset, _name: None }
    }
}

/// An emulator's DRAM, in a temporary file. It starts as zeros.
pub struct DramFile(MmapRaw);

impl DramFile {
    /// Makes one, and has `emulator` use it.
    pub fn give_to(emulator: &mut Emulator) -> io::Result<DramWindow> {
        let (file, name) = tempfile::Builder::new().prefix("eshmem-dram").tempfile()?.into_parts();
        file.set_len(DRAM_SIZE.into())?;
        emulator.use_dram(Arc::new(Self(MmapRaw::map_raw(&file)?)));
        Ok(DramWindow { path: name.to_path_buf(), offset: 0, _name: Some(name) })
    }

    fn pointer(&self, offset: usize, length: usize) -> *mut u8 {
        assert!(offset + length <= self.0.len());
        self.0.as_mut_ptr().wrapping_add(offset)
    }
}

/// A word moves in one access, so that neither side sees half of the other's.
fn is_words(offset: usize, length: usize) -> bool {
    offset.is_multiple_of(4) && length.is_multiple_of(4)
}

impl OutsideDram for DramFile {
    fn read(&self, offset: usize, bytes: &mut [u8]) {
        let start = self.pointer(offset, bytes.len());
        if is_words(offset, bytes.len()) {
            for (index, word) in bytes.as_chunks_mut().0.iter_mut().enumerate() {
                // SAFETY: the word is aligned and mapped, and no reference leads to that memory.
                *word = unsafe { start.cast::<u32>().add(index).read_volatile() }.to_ne_bytes();
            }
        } else {
            for (index, byte) in bytes.iter_mut().enumerate() {
                // SAFETY: the byte is mapped, and no reference leads to that memory.
                *byte = unsafe { start.add(index).read_volatile() };
            }
        }
    }

    fn write(&self, offset: usize, bytes: &[u8]) {
        let start = self.pointer(offset, bytes.len());
        if is_words(offset, bytes.len()) {
            for (index, &word) in bytes.as_chunks().0.iter().enumerate() {
                // SAFETY: the word is aligned and mapped, and no reference leads to that memory.
                unsafe { start.cast::<u32>().add(index).write_volatile(u32::from_ne_bytes(word)) };
            }
        } else {
            for (index, &byte) in bytes.iter().enumerate() {
                // SAFETY: the byte is mapped, and no reference leads to that memory.
                unsafe { start.add(index).write_volatile(byte) };
            }
        }
    }
}

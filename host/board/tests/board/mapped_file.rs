//! The real kernel's side, with a sparse file as the device.

use std::fs::File;
use std::io::ErrorKind;
use std::os::unix::fs::FileExt;

use eshmem_board::kernel::{BusError, Kernel, Linux};
use tempfile::NamedTempFile;

const LAST_CORE: u32 = 0x8CB0_0000;

fn device() -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    file.as_file().set_len(0x9000_0000).unwrap();
    file
}

#[test]
fn offsets_above_2_gib_reach_their_bytes() {
    let file = device();
    file.as_file().write_all_at(b"mesh", u64::from(LAST_CORE) + 0x7FFC).unwrap();
    let mut sram = Linux::default().open(file.path()).unwrap().map(LAST_CORE, 0x8000).unwrap();
    assert_eq!(sram.read(0x7FFC), Ok(u32::from_le_bytes(*b"mesh")));
    sram.write(4, 0x0403_0201).unwrap();
    sram.write_byte(5, 9).unwrap();

    let mut found = [0xFF; 6];
    File::open(file.path()).unwrap().read_exact_at(&mut found, u64::from(LAST_CORE) + 3).unwrap();
    assert_eq!(found, [0, 1, 9, 3, 4, 0]);
}

#[test]
fn a_real_sigbus_becomes_an_error() {
    let file = device();
    let node = Linux::default().open(file.path()).unwrap();
    let [mut read, mut written] = [0, 1].map(|_| node.map(LAST_CORE, 0x8000).unwrap());
    file.as_file().set_len(0).unwrap();
    assert_eq!(read.read(0x1234), Err(BusError));
    assert_eq!(read.read(0x1234), Err(BusError), "the blank page must not pass for the chip");
    assert_eq!(written.write(0, 1), Err(BusError));

    file.as_file().set_len(0x9000_0000).unwrap();
    assert_eq!(node.map(LAST_CORE, 0x8000).unwrap().read(0x1234), Ok(0));
}

#[test]
fn the_lock_goes_with_the_open_node() {
    let file = device();
    let [first, second] = [0, 1].map(|_| Linux::default().open(file.path()).unwrap());
    first.lock().unwrap();
    assert_eq!(second.lock().unwrap_err().kind(), ErrorKind::WouldBlock);
    drop(first);
    second.lock().unwrap();
}

#[test]
#[should_panic = "is_aligned"]
fn a_misaligned_word_never_reaches_the_bus() {
    let _ = Linux::default().open(device().path()).unwrap().map(LAST_CORE, 0x8000).unwrap().read(2);
}

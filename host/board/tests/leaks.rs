//! Load, run and reset cycles leak nothing. This test is alone in its process, to count exactly.

#[path = "../../library/tests/support/mod.rs"]
mod elf;
#[path = "board/parallella.rs"]
mod parallella;

use std::alloc::{GlobalAlloc, Layout, System};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use std::{fs, io};

use eshmem_board::Board;
use eshmem_board::kernel::{BusError, Device, Kernel, Linux, Window};
use eshmem_host::Job;
use parallella::Parallella;

struct Counting;

static ALLOCATED: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        ALLOCATED.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// The emulator answers, while a real descriptor, lock or mapping of a file goes along.
struct Both<Emulated, Real>(Emulated, Real);

impl Kernel for Both<Parallella, PathBuf> {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Device>> {
        Ok(Box::new(Both(self.0.open(path)?, Linux::default().open(&self.1)?)))
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.read(path)
    }

    fn now(&self) -> Duration {
        self.0.now()
    }

    fn pause(&self, time: Duration) {
        self.0.pause(time);
    }
}

impl Device for Both<Box<dyn Device>, Box<dyn Device>> {
    fn lock(&self) -> io::Result<()> {
        self.0.lock().and(self.1.lock())
    }

    fn ioctl(&self, request: u32, argument: &mut [u8]) -> io::Result<()> {
        self.0.ioctl(request, argument)
    }

    fn map(&self, offset: u32, length: u32) -> io::Result<Box<dyn Window>> {
        Ok(Box::new(Both(self.0.map(offset, length)?, self.1.map(offset, length)?)))
    }
}

impl Window for Both<Box<dyn Window>, Box<dyn Window>> {
    fn read(&mut self, offset: u32) -> Result<u32, BusError> {
        self.0.read(offset)
    }

    fn write(&mut self, offset: u32, word: u32) -> Result<(), BusError> {
        self.0.write(offset, word)
    }

    fn write_byte(&mut self, offset: u32, byte: u8) -> Result<(), BusError> {
        self.0.write_byte(offset, byte)
    }
}

/// Mappings of `file`, open descriptors, and bytes on the heap.
fn held(file: &Path) -> [usize; 3] {
    let heap = ALLOCATED.load(Relaxed);
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let descriptors = fs::read_dir("/proc/self/fd").unwrap().count();
    [maps.matches(file.to_str().unwrap()).count(), descriptors, heap]
}

#[test]
fn a_thousand_runs_leak_no_mapping_descriptor_or_memory() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let job = Job::new(&elf::Elf::bare("mov r0, #5\n trap 3").program()).pes(1);
    let parallella = Parallella::new();
    let open =
        || Board::with_kernel(Box::new(Both(parallella.clone(), file.path().into()))).unwrap();
    let run = |board: &mut Board| {
        assert_eq!(parallella::run_on(board, &job, &mut io::sink()).unwrap().status(), 5);
        parallella.state().calls.clear();
    };
    let runs = |boards, runs| {
        (0..boards).map(|_| open()).for_each(|mut board| (0..runs).for_each(|_| run(&mut board)))
    };

    runs(2, 10);
    let before = held(file.path());
    runs(100, 10);
    assert_eq!(held(file.path()), before);

    let mut board = open();
    run(&mut board);
    let [mappings, descriptors, _] = held(file.path());
    assert_eq!([mappings, descriptors], [before[0] + 33, before[1] + 1], "the count sees a board");
}

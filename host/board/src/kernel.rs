//! All that the board code asks of Linux. Tests put the emulator here; it may change in any release.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::ioctl;
use crate::mapping::Mapping;

/// Files and time.
pub trait Kernel {
    /// Opens a device node.
    fn open(&self, path: &Path) -> io::Result<Box<dyn Device>>;
    /// Reads a file.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;
    /// The time since some fixed moment.
    fn now(&self) -> Duration;
    /// Lets at least this long pass.
    fn pause(&self, time: Duration);
}

/// An open device node.
pub trait Device {
    /// Takes a lock that lasts while the node is open, or fails with `WouldBlock`.
    fn lock(&self) -> io::Result<()>;
    /// Makes a request that fills `argument`.
    fn ioctl(&self, request: u32, argument: &mut [u8]) -> io::Result<()>;
    /// Maps part of the device.
    fn map(&self, offset: u32, length: u32) -> io::Result<Box<dyn Window>>;
}

/// A mapped part of the device. Each call is exactly one access on the bus.
pub trait Window {
    /// Reads the aligned word at `offset`.
    fn read(&mut self, offset: u32) -> Result<u32, BusError>;
    /// Writes the aligned word at `offset`.
    fn write(&mut self, offset: u32, word: u32) -> Result<(), BusError>;
    /// Writes one byte, leaving its neighbours to the cores.
    fn write_byte(&mut self, offset: u32, byte: u8) -> Result<(), BusError>;
}

/// An access that raised SIGBUS.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BusError;

/// The real kernel.
pub struct Linux(Instant);

impl Default for Linux {
    fn default() -> Self {
        Self(Instant::now())
    }
}

impl Kernel for Linux {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Device>> {
        Ok(Box::new(File::options().read(true).write(true).custom_flags(libc::O_SYNC).open(path)?))
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        fs::read(path)
    }

    fn now(&self) -> Duration {
        self.0.elapsed()
    }

    fn pause(&self, time: Duration) {
        // A board's Linux oversleeps by more than this.
        const SHORTEST_SLEEP: Duration = Duration::from_micros(100);
        if time >= SHORTEST_SLEEP {
            return std::thread::sleep(time);
        }
        let start = Instant::now();
        while start.elapsed() < time {
            std::hint::spin_loop();
        }
    }
}

impl Device for File {
    fn lock(&self) -> io::Result<()> {
        Ok(self.try_lock()?)
    }

    fn ioctl(&self, request: u32, argument: &mut [u8]) -> io::Result<()> {
        assert_eq!(argument.len(), ioctl::argument_size(request));
        // SAFETY: the driver writes no more than the size that the request's number holds.
        let result = unsafe { libc::ioctl(self.as_raw_fd(), request as _, argument.as_mut_ptr()) };
        if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
    }

    fn map(&self, offset: u32, length: u32) -> io::Result<Box<dyn Window>> {
        Ok(Box::new(Mapping::new(self, offset, length)?))
    }
}

//! What can go wrong with a board.

use std::io;
use std::path::PathBuf;

use eshmem_chip::ChipError;

/// Why the board cannot be used.
#[allow(missing_docs)]
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BoardError {
    #[error(
        "this machine has no Epiphany chip: there is no /dev/epiphany. On a Parallella, load the \
         driver with `sudo modprobe epiphany`; elsewhere, use the emulator"
    )]
    NoDevice,
    #[error("no permission to use {0}: run as root, or `sudo chmod a+rw {0}`")]
    NoPermission(&'static str),
    #[error("another run is using the Epiphany chip: wait for it to end, or stop it")]
    Busy,
    #[error("the Epiphany chip did not reset ({0}): check its power supply, and restart the board")]
    ResetFailed(String),
    #[error(
        "the thermal daemon has switched the Epiphany chip off: let the board cool, and fit a \
         heat sink or a fan"
    )]
    TooHot,
    #[error(
        "bus error at {address:#010x}: the Epiphany chip did not answer for a second. A core \
         that uses an address outside the mesh can block it until the next run resets it"
    )]
    Bus { address: u32 },
    #[error(
        "writes to {address:#010x} keep getting lost on the way to the Epiphany chip: let fewer \
         cores read DRAM at once, and run the self-test"
    )]
    WritesLost { address: u32 },
    #[error("core {core:#05x} is running: halt it before using its registers r0 to r63")]
    Running { core: u32 },
    #[error("eshmem does not support this board: {0}")]
    Unsupported(String),
    #[error(
        "the old Epiphany driver does not describe the board, and {} cannot be read: set \
         EPIPHANY_HDF to the eSDK's platform.hdf",
        path.display()
    )]
    NoDescription { path: PathBuf, source: io::Error },
    #[error("the Epiphany driver refused to {action}")]
    Driver { action: &'static str, source: io::Error },
    #[error("the Epiphany chip must be reset before it is used")]
    NotReset,
    #[error("the board has no {length} bytes of memory or whole registers at {address:#010x}")]
    BadAccess { address: u32, length: usize },
}

impl BoardError {
    pub(crate) fn driver(action: &'static str) -> impl Fn(io::Error) -> Self {
        move |source| Self::Driver { action, source }
    }
}

impl From<BoardError> for ChipError {
    fn from(error: BoardError) -> Self {
        Self::new(error)
    }
}

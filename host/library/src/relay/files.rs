//! The files of C programs. No path leads out of the job's folder, through `..` or a link.

use std::collections::HashMap;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use cap_std::fs::{Dir, File, Metadata, OpenOptions};

use crate::Error;

/// The descriptors that a PE can open. Those below are the standard streams.
const DESCRIPTORS: Range<u32> = 3..64;

// newlib's flags for `open`.
const ACCESS: u32 = 3;
pub(super) const READ_ONLY: u32 = 0;
pub(super) const WRITE_ONLY: u32 = 1;
pub(super) const READ_WRITE: u32 = 2;
pub(super) const APPEND: u32 = 0x8;
pub(super) const CREATE: u32 = 0x200;
pub(super) const TRUNCATE: u32 = 0x400;
pub(super) const EXCLUSIVE: u32 = 0x800;

/// newlib's values of `errno`.
#[derive(Clone, Copy)]
pub(super) enum Errno {
    NotFound = 2,
    Io = 5,
    BadDescriptor = 9,
    Denied = 13,
    BadAddress = 14,
    Exists = 17,
    NotAFolder = 20,
    IsAFolder = 21,
    Invalid = 22,
    TooManyFiles = 24,
    TooBig = 27,
    NoSpace = 28,
    NotSeekable = 29,
    OutOfRange = 34,
    NotImplemented = 88,
    /// `EILSEQ`.
    NoCharacter = 138,
    Overflow = 139,
}

impl From<io::Error> for Errno {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound => Self::NotFound,
            ErrorKind::PermissionDenied => Self::Denied,
            ErrorKind::AlreadyExists => Self::Exists,
            ErrorKind::NotADirectory => Self::NotAFolder,
            ErrorKind::IsADirectory => Self::IsAFolder,
            ErrorKind::InvalidInput => Self::Invalid,
            ErrorKind::StorageFull => Self::NoSpace,
            _ => Self::Io,
        }
    }
}

/// What `stat` tells.
pub(super) struct Status {
    pub mode: u32,
    pub size: u32,
}

impl Status {
    /// The standard streams pass for terminals, so that newlib holds back no finished line.
    const TERMINAL: Self = Self { mode: 0o020_620, size: 0 };

    fn of(metadata: Metadata) -> Result<Self, Errno> {
        let mode = if metadata.is_dir() { 0o040_755 } else { 0o100_644 };
        Ok(Self { mode, size: offset(metadata.len())? })
    }
}

/// Each method gives what its C function would return.
pub(crate) struct Files {
    folder: Option<Dir>,
    /// By PE and descriptor.
    open: HashMap<(usize, u32), File>,
}

impl Files {
    pub fn new(folder: Option<&Path>) -> Result<Self, Error> {
        let open_folder = |path: &Path| {
            Dir::open_ambient_dir(path, cap_std::ambient_authority())
                .map_err(|source| Error::Read { path: path.to_owned(), source })
        };
        Ok(Self { folder: folder.map(open_folder).transpose()?, open: HashMap::new() })
    }

    pub(super) fn open(&mut self, pe: usize, path: &str, flags: u32) -> Result<u32, Errno> {
        let is_free = |descriptor: &u32| !self.open.contains_key(&(pe, *descriptor));
        let descriptor = DESCRIPTORS.into_iter().find(is_free).ok_or(Errno::TooManyFiles)?;
        let has = |wanted| flags & wanted == wanted;
        let mut options = OpenOptions::new();
        options.read(flags & ACCESS != WRITE_ONLY).write(flags & ACCESS != READ_ONLY);
        options.append(has(APPEND)).truncate(has(TRUNCATE));
        options.create(has(CREATE)).create_new(has(CREATE | EXCLUSIVE));
        let file = self.folder()?.open_with(path, &options)?;
        self.open.insert((pe, descriptor), file);
        Ok(descriptor)
    }

    pub(super) fn close(&mut self, pe: usize, descriptor: u32) -> Result<u32, Errno> {
        let is_known = is_standard(descriptor) || self.open.remove(&(pe, descriptor)).is_some();
        if is_known { Ok(0) } else { Err(Errno::BadDescriptor) }
    }

    pub(super) fn read(
        &self,
        pe: usize,
        descriptor: u32,
        bytes: &mut [u8],
    ) -> Result<usize, Errno> {
        Ok(self.file(pe, descriptor)?.read(bytes)?)
    }

    pub(super) fn write(&self, pe: usize, descriptor: u32, bytes: &[u8]) -> Result<(), Errno> {
        Ok(self.file(pe, descriptor)?.write_all(bytes)?)
    }

    pub(super) fn seek(
        &self,
        pe: usize,
        descriptor: u32,
        by: i32,
        from: u32,
    ) -> Result<u32, Errno> {
        let position = match from {
            _ if is_standard(descriptor) => return Err(Errno::NotSeekable),
            0 if by >= 0 => SeekFrom::Start(by as u64),
            1 => SeekFrom::Current(by.into()),
            2 => SeekFrom::End(by.into()),
            _ => return Err(Errno::Invalid),
        };
        offset(self.file(pe, descriptor)?.seek(position)?)
    }

    pub(super) fn unlink(&self, path: &str) -> Result<u32, Errno> {
        Ok(self.folder()?.remove_file(path).map(|()| 0)?)
    }

    pub(super) fn link(&self, old: &str, new: &str) -> Result<u32, Errno> {
        Ok(self.folder()?.hard_link(old, self.folder()?, new).map(|()| 0)?)
    }

    pub(super) fn status_of_file(&self, pe: usize, descriptor: u32) -> Result<Status, Errno> {
        if is_standard(descriptor) {
            return Ok(Status::TERMINAL);
        }
        Status::of(self.file(pe, descriptor)?.metadata()?)
    }

    pub(super) fn status_of_path(&self, path: &str) -> Result<Status, Errno> {
        Status::of(self.folder()?.metadata(path)?)
    }

    fn folder(&self) -> Result<&Dir, Errno> {
        self.folder.as_ref().ok_or(Errno::Denied)
    }

    fn file(&self, pe: usize, descriptor: u32) -> Result<&File, Errno> {
        self.open.get(&(pe, descriptor)).ok_or(Errno::BadDescriptor)
    }
}

fn is_standard(descriptor: u32) -> bool {
    descriptor < DESCRIPTORS.start
}

/// `position` as newlib's 32-bit `off_t`.
fn offset(position: u64) -> Result<u32, Errno> {
    i32::try_from(position).map(i32::cast_unsigned).map_err(|_| Errno::TooBig)
}

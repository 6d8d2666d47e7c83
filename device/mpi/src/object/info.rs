//! Info objects: keys and values, in the order in which the keys were first set.

use core::cell::Cell;
use core::ffi::{CStr, c_char};
use core::ptr::null;

use eshmem::__private::{PerCore, address_of};

use crate::base::error::{Error, Result, ensure};
use crate::base::memory::{allocate, deallocate, settle};

/// `MPI_MAX_INFO_KEY` and `MPI_MAX_INFO_VAL`.
const LONGEST_KEY: usize = 255;
const LONGEST_VALUE: usize = 1024;

type Link = Cell<*const Entry>;

/// The key's bytes follow it, and then the value's.
pub struct Entry {
    next: Link,
    key_bytes: usize,
    value_bytes: usize,
}

/// `MPI_Info`. It is null or live.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Info(*const Link);

#[unsafe(export_name = "__eshmem_mpi_info_env")]
static ENVIRONMENT: PerCore<*const Entry> = PerCore::new(null());

impl Entry {
    fn text(&self, start: usize, bytes: usize) -> &[u8] {
        let texts = address_of(self) + size_of::<Self>();
        // SAFETY: both callers name a text that `Info::set` wrote after the entry.
        unsafe { core::slice::from_raw_parts((texts + start).pointer(), bytes) }
    }

    pub fn key(&self) -> &[u8] {
        self.text(0, self.key_bytes)
    }

    pub fn value(&self) -> &[u8] {
        self.text(self.key_bytes, self.value_bytes)
    }
}

/// # Safety
/// `text` is null, or a C string that stays for `'a`.
unsafe fn checked<'a>(text: *const c_char, longest: usize, error: Error) -> Result<&'a [u8]> {
    ensure(!text.is_null(), error)?;
    // SAFETY: `text` is not null, so it is a C string.
    let text = unsafe { CStr::from_ptr(text) }.to_bytes();
    ensure(text.len() <= longest, error).and(Ok(text))
}

/// # Safety
/// `text` is null, or a C string that stays for `'a`.
pub unsafe fn key<'a>(text: *const c_char) -> Result<&'a [u8]> {
    // SAFETY: `text` is null or a C string.
    let key = unsafe { checked(text, LONGEST_KEY, Error::InfoKey)? };
    ensure(!key.is_empty(), Error::InfoKey).and(Ok(key))
}

/// # Safety
/// As for [`key`].
pub unsafe fn value<'a>(text: *const c_char) -> Result<&'a [u8]> {
    // SAFETY: `text` is null or a C string.
    unsafe { checked(text, LONGEST_VALUE, Error::InfoValue) }
}

impl Info {
    pub const NULL: Self = Self(null());

    pub fn new() -> Result<Self> {
        let first = allocate::<Link>(size_of::<Link>())?;
        // SAFETY: the block is new, and has room for a link.
        unsafe { first.write(Link::new(null())) };
        settle(first);
        Ok(Self(first))
    }

    fn first(self) -> Result<&'static Link> {
        // SAFETY: a handle that is not null is live.
        unsafe { self.0.as_ref() }.ok_or(Error::Info)
    }

    /// Each stays until its key is set or deleted.
    pub fn entries(self) -> Result<impl Iterator<Item = &'static Entry>> {
        // SAFETY: listed entries are live.
        let follow = |link: &Link| unsafe { link.get().as_ref() };
        Ok(core::iter::successors(follow(self.first()?), move |entry| follow(&entry.next)))
    }

    /// The link to the entry of `key`, or else the last one.
    #[inline(never)]
    fn link_to(self, key: &[u8]) -> Result<&'static Link> {
        let before = self.entries()?.take_while(|entry| entry.key() != key).last();
        before.map_or(self.first(), |entry| Ok(&entry.next))
    }

    pub fn get(self, key: &[u8]) -> Result<Option<&'static [u8]>> {
        // SAFETY: listed entries are live.
        Ok(unsafe { self.link_to(key)?.get().as_ref() }.map(Entry::value))
    }

    /// # Safety
    /// The key's old entry is not used again.
    #[inline(never)]
    pub unsafe fn set(self, key: &[u8], value: &[u8]) -> Result {
        let link = self.link_to(key)?;
        let new = allocate::<Entry>(size_of::<Entry>() + key.len() + value.len())?;
        // SAFETY: the block has room for the entry and both texts. The old entry is null or live.
        unsafe {
            let old = link.replace(new);
            let next = Link::new(old.as_ref().map_or(null(), |old| old.next.get()));
            new.write(Entry { next, key_bytes: key.len(), value_bytes: value.len() });
            let texts = new.add(1).cast::<u8>();
            texts.copy_from_nonoverlapping(key.as_ptr(), key.len());
            texts.add(key.len()).copy_from_nonoverlapping(value.as_ptr(), value.len());
            deallocate(old);
        }
        settle(new);
        settle(link);
        Ok(())
    }

    /// # Safety
    /// The key's entry is not used again.
    pub unsafe fn delete(self, key: &[u8]) -> Result {
        // SAFETY: nothing uses the entry again.
        unsafe { unlink(self.link_to(key)?) }
    }

    pub fn duplicate(self) -> Result<Self> {
        let (mut entries, copy) = (self.entries()?, Self::new()?);
        // SAFETY: the copy is new, so no key has an old entry.
        entries.try_for_each(|entry| unsafe { copy.set(entry.key(), entry.value()) })?;
        Ok(copy)
    }

    /// # Safety
    /// If it succeeds, no copy of the handle is used again.
    pub unsafe fn free(self) -> Result {
        let first = self.first()?;
        ensure(!core::ptr::eq(first, &*ENVIRONMENT), Error::Info)?;
        // SAFETY: nothing uses the object again, and `new` allocated it.
        unsafe {
            while unlink(first).is_ok() {}
            deallocate(first);
        }
        Ok(())
    }
}

/// Frees the entry that `link` leads to.
///
/// # Safety
/// That entry is not used again.
#[inline(never)]
unsafe fn unlink(link: &Link) -> Result {
    // SAFETY: a listed entry is live, and `Info::set` allocated it.
    unsafe {
        let entry = link.get().as_ref().ok_or(Error::NoSuchKey)?;
        link.set(entry.next.get());
        deallocate(entry);
    }
    settle(link);
    Ok(())
}

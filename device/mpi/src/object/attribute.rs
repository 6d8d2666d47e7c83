//! Keyvals, and the attributes that the program hangs on communicators, datatypes and windows.
//!
//! All attributes are in one list, newest first, so an object needs no room for them.

use core::cell::Cell;
use core::ffi::c_int;
use core::ptr::{null, with_exposed_provenance};

use eshmem::__private::PerCore;

use crate::base::SUCCESS;
use crate::base::error::{Error, Result, ensure};
use crate::base::memory::{allocate, deallocate, settle};

/// Given the object, the keyval, its state and the value, it says what a duplicate gets.
pub type CopyFunction =
    unsafe extern "C" fn(usize, Keyval, usize, usize, &mut usize, &mut c_int) -> c_int;
/// It is given the object, the keyval, the value and the keyval's state.
pub type DeleteFunction = unsafe extern "C" fn(usize, Keyval, usize, usize) -> c_int;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Comm,
    Type,
    Window,
}

/// A live object, by its handle.
#[derive(Clone, Copy)]
pub struct Owner(pub Kind, pub usize);

struct Key {
    kind: Kind,
    copy: Option<CopyFunction>,
    delete: Option<DeleteFunction>,
    state: usize,
    /// The program's keyval counts as one, and so does each attribute.
    references: Cell<usize>,
}

/// `MPI_KEYVAL_INVALID`, a predefined keyval, or else the address of a live [`Key`].
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Keyval(pub usize);

type Link = Cell<*const Attribute>;

struct Attribute {
    next: Link,
    handle: usize,
    keyval: Keyval,
    value: usize,
}

static NEWEST: PerCore<*const Attribute> = PerCore::new(null());
/// Only `Owner::set` sets it, so that other programs leave out the code that copies and deletes.
static ANY_SET: PerCore<bool> = PerCore::new(false);

impl Keyval {
    pub const INVALID: Self = Self(0);
    /// `MPI_WIN_MODEL`.
    const LAST_PREDEFINED: usize = 12;

    pub fn new(
        kind: Kind,
        copy: Option<CopyFunction>,
        delete: Option<DeleteFunction>,
        state: usize,
    ) -> Result<Self> {
        let key = allocate::<Key>(size_of::<Key>())?;
        // SAFETY: the block is new, and has room for the record.
        unsafe { key.write(Key { kind, copy, delete, state, references: Cell::new(1) }) };
        settle(key);
        Ok(Self(key.expose_provenance()))
    }

    pub fn is_predefined(self) -> bool {
        (1..=Self::LAST_PREDEFINED).contains(&self.0)
    }

    fn key(self, kind: Kind) -> Result<&'static Key> {
        ensure(self.0 > Self::LAST_PREDEFINED, Error::Keyval)?;
        // SAFETY: any keyval above the predefined ones is the address of a live record.
        let key = unsafe { &*with_exposed_provenance::<Key>(self.0) };
        ensure(key.kind == kind, Error::Keyval).and(Ok(key))
    }

    /// # Safety
    /// The caller has one of the counted references, and does not use it again.
    #[inline(never)]
    pub unsafe fn release(self, kind: Kind) -> Result {
        let key = self.key(kind)?;
        let references = key.references.replace(key.references.get() - 1);
        settle(key);
        if references == 1 {
            // SAFETY: `new` allocated it, and that was the last reference.
            unsafe { deallocate(key) };
        }
        Ok(())
    }
}

/// The first link from `link` on that leads to an attribute of which `wanted` holds.
fn find(
    mut link: &'static Link,
    wanted: impl Fn(&Attribute) -> bool,
) -> Option<(&'static Link, &'static Attribute)> {
    loop {
        // SAFETY: listed attributes are live.
        let attribute = unsafe { link.get().as_ref()? };
        if wanted(attribute) {
            return Some((link, attribute));
        }
        link = &attribute.next;
    }
}

impl Owner {
    #[inline(never)]
    fn find(self, keyval: Keyval) -> Option<(&'static Link, &'static Attribute)> {
        find(&NEWEST, |attribute| attribute.handle == self.1 && attribute.keyval == keyval)
    }

    #[inline(always)]
    pub fn get(self, keyval: Keyval) -> Result<Option<usize>> {
        if !ANY_SET.get() || keyval.is_predefined() {
            return ensure(keyval != Keyval::INVALID, Error::Keyval).and(Ok(None));
        }
        keyval.key(self.0)?;
        Ok(self.find(keyval).map(|(_, attribute)| attribute.value))
    }

    #[inline(never)]
    pub fn set(self, keyval: Keyval, value: usize) -> Result {
        let key = keyval.key(self.0)?;
        ANY_SET.set(true);
        self.delete(keyval)?;
        let new = allocate::<Attribute>(size_of::<Attribute>())?;
        let next = Link::new(NEWEST.replace(new));
        // SAFETY: the block is new, and has room for the record.
        unsafe { new.write(Attribute { next, handle: self.1, keyval, value }) };
        key.references.update(|count| count + 1);
        settle(key);
        settle(new);
        Ok(())
    }

    #[inline(never)]
    pub fn delete(self, keyval: Keyval) -> Result {
        let key = keyval.key(self.0)?;
        if let Some((_, attribute)) = self.find(keyval)
            && let Some(delete) = key.delete
        {
            // SAFETY: the program gave this function for this keyval's attributes.
            let code = unsafe { delete(self.1, keyval, attribute.value, key.state) };
            ensure(code == SUCCESS, Error::Callback)?;
        }
        // The program's function may have changed the list.
        let Some((link, attribute)) = self.find(keyval) else { return Ok(()) };
        link.set(attribute.next.get());
        settle(link);
        // SAFETY: `set` allocated the attribute and counted it, and it is no longer listed.
        unsafe {
            deallocate(attribute);
            keyval.release(self.0)
        }
    }

    /// Deletes its attributes, newest first.
    #[inline(always)]
    pub fn delete_all(self) -> Result {
        while ANY_SET.get()
            && let Some((_, attribute)) = find(&NEWEST, |attribute| attribute.handle == self.1)
        {
            self.delete(attribute.keyval)?;
        }
        Ok(())
    }

    /// Gives its `duplicate` what each keyval's function says.
    #[inline(always)]
    pub fn copy_to(self, duplicate: Self) -> Result {
        let mut link: &Link = &NEWEST;
        while ANY_SET.get()
            && let Some((_, attribute)) = find(link, |attribute| attribute.handle == self.1)
        {
            let Attribute { keyval, value, .. } = *attribute;
            let (key, mut copied, mut is_copied) = (keyval.key(self.0)?, 0, 0);
            if let Some(copy) = key.copy {
                // SAFETY: the program gave this function for this keyval's attributes.
                let code =
                    unsafe { copy(self.1, keyval, key.state, value, &mut copied, &mut is_copied) };
                ensure(code == SUCCESS, Error::Callback)?;
            }
            if is_copied != 0 {
                duplicate.set(keyval, copied)?;
            }
            link = &attribute.next;
        }
        Ok(())
    }
}

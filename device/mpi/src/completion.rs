//! Statuses, and wait and test in all their forms.

use core::ffi::c_int;
use core::ptr::null_mut;

use eshmem::message::raw::{self, Envelope};

use crate::comm::Handle;
use crate::error::{Error, Result, ensure, raise};
use crate::operation::{Kind, Operation};
use crate::{ANY_SOURCE, ANY_TAG, PROC_NULL, UNDEFINED, array, give, variable};

/// `MPI_Status`.
#[repr(C)]
pub struct Status {
    source: c_int,
    tag: c_int,
    error: c_int,
    pub bytes: usize,
    is_cancelled: c_int,
}

impl Status {
    /// Tells of a message of `length` that came into a buffer of `capacity`.
    #[inline(always)]
    pub unsafe fn report(
        to: *mut Self,
        envelope: Envelope,
        length: usize,
        capacity: usize,
    ) -> Result {
        if let Some(status) = to.as_mut() {
            (status.source, status.tag) = (envelope.rank() as c_int, envelope.tag as c_int);
            (status.bytes, status.is_cancelled) = (length.min(capacity), 0);
        }
        ensure(length <= capacity, Error::Truncate)
    }

    #[inline]
    pub unsafe fn report_nothing(to: *mut Self, source: c_int) -> Result {
        if !to.is_null() {
            to.write(Self { source, tag: ANY_TAG, error: 0, bytes: 0, is_cancelled: 0 });
        }
        Ok(())
    }

    /// The status `index` of an array, or null if that is `MPI_STATUSES_IGNORE`.
    fn nth(all: *mut Self, index: usize) -> *mut Self {
        if all.is_null() { all } else { all.wrapping_add(index) }
    }
}

type Handles = *mut *mut Operation;

#[inline(always)]
unsafe fn is_active(operation: *mut Operation) -> bool {
    !operation.is_null() && (*operation).is_active
}

#[inline]
unsafe fn is_pending(operation: *mut Operation) -> bool {
    is_active(operation) && !Operation::is_complete(operation)
}

/// Fills in the status of an operation that is not pending.
#[inline(never)]
unsafe fn report(operation: *mut Operation, status: *mut Status) -> Result {
    if !is_active(operation) {
        return Status::report_nothing(status, ANY_SOURCE);
    }
    let Operation { request, kind, peer, is_cancelled, .. } = &*operation;
    if *kind == Kind::Receive && peer.is_some() && !is_cancelled {
        return Status::report(
            status,
            request.envelope.get(),
            request.length.get(),
            request.capacity(),
        );
    }
    Status::report_nothing(
        status,
        if *kind == Kind::Receive && peer.is_none() { PROC_NULL } else { ANY_SOURCE },
    )?;
    if *is_cancelled && !status.is_null() {
        (*status).is_cancelled = 1;
    }
    ensure(
        Operation::collective(operation).is_none_or(|collective| !collective.was_truncated()),
        Error::Truncate,
    )
}

/// Waits for an operation and retires it. Its error goes to its own communicator's handler, and
/// the code is returned.
#[inline(never)]
unsafe fn conclude(handle: Handles, status: *mut Status) -> c_int {
    let operation = *handle;
    if is_active(operation) {
        raw::wait(&(*operation).request);
        while !Operation::is_complete(operation) {
            raw::await_progress();
        }
    }
    let comm = operation.as_ref().map_or(Handle::NULL, |operation| operation.comm);
    let code = report(operation, status)
        .map_or_else(|error| raise(comm, error, c"a request".as_ptr().cast()), |()| 0);
    match operation.as_mut() {
        Some(operation) if operation.is_persistent => operation.is_active = false,
        Some(_) => Operation::free(handle.replace(null_mut())),
        None => {}
    }
    code
}

/// [`conclude`], as one of many.
unsafe fn conclude_among(handle: Handles, status: *mut Status) -> c_int {
    let code = conclude(handle, status);
    if let Some(status) = status.as_mut() {
        status.error = code;
    }
    if code == 0 { 0 } else { Error::InStatus as c_int }
}

/// The first active operation that is complete. If there is none, whether any is active at all.
#[inline(never)]
unsafe fn first_complete(
    operations: &[*mut Operation],
    may_wait: bool,
) -> core::result::Result<usize, bool> {
    if !may_wait {
        raw::progress();
    }
    loop {
        let found = operations.iter().position(|&this| is_active(this) && !is_pending(this));
        let any_active = operations.iter().any(|&this| is_active(this));
        if found.is_some() || !any_active || !may_wait {
            return found.ok_or(any_active);
        }
        raw::await_progress();
    }
}

unsafe fn all(count: c_int, handles: Handles, statuses: *mut Status) -> Result<c_int> {
    let each = |index| conclude_among(handles.add(index), Status::nth(statuses, index));
    Ok((0..array(handles, count)?.len()).map(each).fold(0, c_int::max))
}

unsafe fn any(
    count: c_int,
    handles: Handles,
    index: *mut c_int,
    flag: *mut c_int,
    status: *mut Status,
    may_wait: bool,
) -> Result<c_int> {
    let found = first_complete(array(handles, count)?, may_wait);
    give(index, found.map_or(UNDEFINED, |found| found as c_int))?;
    give(flag, (found != Err(true)).into())?;
    match found {
        Ok(found) => Ok(conclude(handles.add(found), status)),
        Err(true) => Ok(0),
        Err(false) => Status::report_nothing(status, ANY_SOURCE).and(Ok(0)),
    }
}

unsafe fn some(
    count: c_int,
    handles: Handles,
    total: *mut c_int,
    indices: *mut c_int,
    statuses: *mut Status,
    may_wait: bool,
) -> Result<c_int> {
    if first_complete(array(handles, count)?, may_wait) == Err(false) {
        return give(total, UNDEFINED).and(Ok(0));
    }
    let (mut done, mut code) = (0, 0);
    for index in 0..count as usize {
        if is_active(*handles.add(index)) && !is_pending(*handles.add(index)) {
            give(indices.add(done), index as c_int)?;
            code = code.max(conclude_among(handles.add(index), Status::nth(statuses, done)));
            done += 1;
        }
    }
    give(total, done as c_int).and(Ok(code))
}

/// Like `functions!`, for bodies that give the code of an error that has been raised already.
macro_rules! concluding {
    ($(fn $name:ident($($parameters:tt)*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameters)*) -> c_int {
            let mut code = 0;
            let outcome = crate::attempt(|| Ok(code = $body));
            let name = concat!(stringify!($name), "\0").as_ptr();
            outcome.map_or_else(|error| raise(Handle::NULL, error, name), |()| code)
        }
    )*};
}

concluding! {
    fn MPI_Wait(handle: Handles, status: *mut Status) {
        conclude(variable(handle)?, status)
    }

    fn MPI_Test(handle: Handles, flag: *mut c_int, status: *mut Status) {
        raw::progress();
        let is_done = !is_pending(*variable(handle)?);
        give(flag, is_done.into())?;
        if is_done { conclude(handle, status) } else { 0 }
    }

    fn MPI_Waitall(count: c_int, handles: Handles, statuses: *mut Status) {
        all(count, handles, statuses)?
    }

    fn MPI_Testall(count: c_int, handles: Handles, flag: *mut c_int, statuses: *mut Status) {
        raw::progress();
        let are_done = !array(handles, count)?.iter().any(|&operation| is_pending(operation));
        give(flag, are_done.into())?;
        if are_done { all(count, handles, statuses)? } else { 0 }
    }

    fn MPI_Waitany(count: c_int, handles: Handles, index: *mut c_int, status: *mut Status) {
        any(count, handles, index, &mut 0, status, true)?
    }

    fn MPI_Testany(count: c_int, handles: Handles, index: *mut c_int, flag: *mut c_int, status: *mut Status) {
        any(count, handles, index, flag, status, false)?
    }

    fn MPI_Waitsome(count: c_int, handles: Handles, total: *mut c_int, indices: *mut c_int, statuses: *mut Status) {
        some(count, handles, total, indices, statuses, true)?
    }

    fn MPI_Testsome(count: c_int, handles: Handles, total: *mut c_int, indices: *mut c_int, statuses: *mut Status) {
        some(count, handles, total, indices, statuses, false)?
    }
}

functions! {
    fn MPI_Request_get_status(operation: *mut Operation, flag: *mut c_int, status: *mut Status) {
        raw::progress();
        give(flag, (!is_pending(operation)).into())?;
        if !is_pending(operation) {
            report(operation, status)?;
        }
    }

    fn MPI_Test_cancelled(status: *mut Status, flag: *mut c_int) {
        give(flag, variable(status)?.is_cancelled)?
    }
}

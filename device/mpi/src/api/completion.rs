//! Wait and test, in all their forms.

use core::ffi::c_int;

use eshmem::message::raw;

use crate::algorithm::completion::{
    Found, RequestVariable, conclude, conclude_among, first_complete, has_completed, is_pending,
    report,
};
use crate::algorithm::operation::Operation;
use crate::base::argument::{Out, array, required};
use crate::base::error::Result;
use crate::base::{SUCCESS, UNDEFINED};
use crate::object::status::{Status, StatusOut};

/// # Safety
/// `statuses` is `MPI_STATUSES_IGNORE`, or has room for each request's.
unsafe fn all(requests: &[RequestVariable], statuses: StatusOut) -> c_int {
    let mut code = SUCCESS;
    for (index, request) in requests.iter().enumerate() {
        // SAFETY: `index` is that of a request.
        unsafe { conclude_among(request, statuses, index, &mut code) };
    }
    code
}

fn any(
    requests: &[RequestVariable],
    index: Out<c_int>,
    flag: Out<c_int>,
    status: StatusOut,
    may_wait: bool,
) -> Result<c_int> {
    let found = first_complete(requests, may_wait);
    index.set(if let Found::Complete(at) = found { at as c_int } else { UNDEFINED })?;
    flag.set((found != Found::OnlyPending).into())?;
    match found {
        Found::Complete(at) => {
            return Ok(requests.get(at).map_or(SUCCESS, |request| conclude(request, status)));
        }
        Found::NoneActive => status.report_empty(),
        Found::OnlyPending => {}
    }
    Ok(SUCCESS)
}

/// # Safety
/// Each of `indices` and `statuses` is null, or has room for each request's.
unsafe fn some(
    requests: &[RequestVariable],
    total: Out<c_int>,
    indices: Out<c_int>,
    statuses: StatusOut,
    may_wait: bool,
) -> Result<c_int> {
    if first_complete(requests, may_wait) == Found::NoneActive {
        total.set(UNDEFINED)?;
        return Ok(SUCCESS);
    }
    let (mut done, mut code) = (0, SUCCESS);
    for (index, request) in requests.iter().enumerate() {
        if has_completed(request.get()) {
            // SAFETY: `done` is at most `index`, which is that of a request.
            unsafe {
                indices.set_nth(done, index as c_int)?;
                conclude_among(request, statuses, done, &mut code);
            }
            done += 1;
        }
    }
    total.set(done as c_int)?;
    Ok(code)
}

functions! {
    fn MPI_Wait(request: Option<&RequestVariable>, status: StatusOut) {
        return Ok(conclude(required(request)?, status));
    }

    fn MPI_Test(request: Option<&RequestVariable>, flag: Out<c_int>, status: StatusOut) {
        raw::progress();
        let request = required(request)?;
        let is_done = !is_pending(request.get());
        flag.set(is_done.into())?;
        if is_done {
            return Ok(conclude(request, status));
        }
    }

    fn MPI_Waitall(count: c_int, requests: *const RequestVariable, statuses: StatusOut) {
        // SAFETY: the program passes `count` requests, and room for as many statuses or none.
        return Ok(unsafe { all(array(requests, count)?, statuses) });
    }

    fn MPI_Testall(
        count: c_int, requests: *const RequestVariable, flag: Out<c_int>, statuses: StatusOut
    ) {
        raw::progress();
        // SAFETY: the program passes `count` requests.
        let requests = unsafe { array(requests, count)? };
        let are_done = !requests.iter().any(|request| is_pending(request.get()));
        flag.set(are_done.into())?;
        if are_done {
            // SAFETY: the program gives room for `count` statuses or none.
            return Ok(unsafe { all(requests, statuses) });
        }
    }

    fn MPI_Waitany(
        count: c_int, requests: *const RequestVariable, index: Out<c_int>, status: StatusOut
    ) {
        // SAFETY: the program passes `count` requests.
        return any(unsafe { array(requests, count)? }, index, Out::to(&mut 0), status, true);
    }

    fn MPI_Testany(
        count: c_int, requests: *const RequestVariable, index: Out<c_int>, flag: Out<c_int>,
        status: StatusOut
    ) {
        // SAFETY: the program passes `count` requests.
        return any(unsafe { array(requests, count)? }, index, flag, status, false);
    }

    fn MPI_Waitsome(
        count: c_int, requests: *const RequestVariable, total: Out<c_int>, indices: Out<c_int>,
        statuses: StatusOut
    ) {
        // SAFETY: the program passes `count` requests, and room for as many indices and statuses.
        return unsafe { some(array(requests, count)?, total, indices, statuses, true) };
    }

    fn MPI_Testsome(
        count: c_int, requests: *const RequestVariable, total: Out<c_int>, indices: Out<c_int>,
        statuses: StatusOut
    ) {
        // SAFETY: the program passes `count` requests, and room for as many indices and statuses.
        return unsafe { some(array(requests, count)?, total, indices, statuses, false) };
    }

    fn MPI_Request_get_status(operation: Option<Operation>, flag: Out<c_int>, status: StatusOut) {
        raw::progress();
        let is_done = !is_pending(operation);
        flag.set(is_done.into())?;
        if is_done {
            report(operation, status)?;
        }
    }

    fn MPI_Test_cancelled(status: Option<&Status>, flag: Out<c_int>) {
        flag.set(required(status)?.is_cancelled)?
    }
}

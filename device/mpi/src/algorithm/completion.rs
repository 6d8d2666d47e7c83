//! Waiting for operations, and testing them.

use core::cell::Cell;
use core::ffi::c_int;

use eshmem::__private::panic_heading;
use eshmem::message::raw::{self, Collective};
use eshmem_contract::probe;

use super::operation::{Kind, Operation, Retained};
use super::point_to_point::receive;
use crate::base::error::{Error, Result, ensure};
use crate::base::memory::settle;
use crate::base::{ANY_SOURCE, PROC_NULL, SUCCESS};
use crate::object::comm::{Comm, CommHandle};
use crate::object::handler::raise;
use crate::object::status::StatusOut;

/// An `MPI_Request` variable. Once its operation is retired, the program uses no copy of it.
pub type RequestVariable = Cell<Option<Operation>>;

/// What a search among operations has found.
#[derive(Clone, Copy, PartialEq)]
pub enum Found {
    /// The index of the first that is active and complete.
    Complete(usize),
    OnlyPending,
    NoneActive,
}

#[inline(always)]
fn active(operation: Option<Operation>) -> Option<Operation> {
    operation.filter(|operation| !operation.is_idle.get())
}

#[inline]
pub fn is_pending(operation: Option<Operation>) -> bool {
    active(operation).is_some_and(|operation| !operation.is_complete())
}

/// Whether it is complete, and the program has yet to be told.
#[inline]
pub fn has_completed(operation: Option<Operation>) -> bool {
    active(operation).is_some_and(Operation::is_complete)
}

/// Fills in the status of an operation that is not pending.
#[inline(always)]
pub fn report(operation: Option<Operation>, status: StatusOut) -> Result {
    let Some(operation) = active(operation) else {
        status.report_empty();
        return Ok(());
    };
    probe::MpiComplete(operation);
    let (request, is_receive) = (&operation.request, operation.kind.get() == Kind::Receive);
    if operation.comm.get().is_none() {
        status.report_nothing(if is_receive { PROC_NULL } else { ANY_SOURCE });
        return Ok(());
    }
    if is_receive && !operation.is_cancelled.get() {
        return status.report(request.envelope.get(), request.length.get(), request.capacity());
    }
    status.report_nothing(ANY_SOURCE);
    if operation.is_cancelled.get() {
        status.report_cancelled();
    }
    ensure(!operation.collective().is_some_and(Collective::was_truncated), Error::Truncate)
}

/// Waits for an operation and retires it. Its error goes to its own communicator's handler, and
/// the code is returned.
#[inline(never)]
pub fn conclude(variable: &RequestVariable, status: StatusOut) -> c_int {
    let Some(operation) = variable.get() else {
        status.report_empty();
        return SUCCESS;
    };
    let (request, comm) = (&operation.request, operation.comm.get());
    let _retained =
        if operation.is_persistent.get() { Retained::default() } else { operation.take_retained() };
    let outcome = match comm {
        // The only posted receive goes on as a blocking one, which needs no queue.
        Some(comm) if raw::cancel_if_alone(request) => {
            probe::MpiComplete(operation);
            let (wanted, buffer) = (request.envelope.get(), request.buffer.get());
            // There is time for this until the message comes, and none afterwards.
            retire(variable, operation);
            // SAFETY: the program has lent the buffer until this returns. The communicator and the
            // datatype are still retained, or are never freed.
            unsafe { receive(&comm.members, buffer, wanted.rank(), wanted.tag, status) }
        }
        _ => {
            if comm.is_some() {
                await_completion(operation);
            }
            let outcome = report(Some(operation), status);
            retire(variable, operation);
            outcome
        }
    };
    let Err(error) = outcome else { return SUCCESS };
    raise(comm.map_or(CommHandle::NULL, Comm::handle), error as c_int, panic_heading!("a request"))
}

#[inline(always)]
fn await_completion(operation: Operation) {
    // A collective leaves the record's own request complete.
    raw::wait(&operation.request);
    while !operation.is_complete() {
        raw::await_progress();
    }
}

/// Ends the `operation` of `variable`, which is not under way. Unless it is persistent, it retains
/// nothing any more.
#[inline(never)]
fn retire(variable: &RequestVariable, operation: Operation) {
    if operation.is_persistent.get() {
        core::hint::cold_path();
        operation.is_idle.set(true);
        settle(&*operation);
    } else {
        variable.set(None);
        settle(variable);
        // SAFETY: it is not under way, and the program's handle has just been cleared.
        unsafe { operation.discard() }
    }
}

/// [`conclude`], for status `index` of many. From the first error on, `so_far` is
/// `MPI_ERR_IN_STATUS`; only then does each status get its code, the earlier ones too.
///
/// # Safety
/// `statuses` is `MPI_STATUSES_IGNORE`, or has that element.
pub unsafe fn conclude_among(
    variable: &RequestVariable,
    statuses: StatusOut,
    index: usize,
    so_far: &mut c_int,
) {
    // SAFETY: no index below is above `index`.
    let status = |index| unsafe { statuses.nth(index) };
    let code = conclude(variable, status(index));
    if code != SUCCESS && *so_far == SUCCESS {
        *so_far = Error::InStatus as c_int;
        (0..index).for_each(|earlier| status(earlier).report_error(SUCCESS));
    }
    if *so_far != SUCCESS {
        status(index).report_error(code);
    }
}

/// If it `may_wait`, it does not give [`Found::OnlyPending`].
#[inline(never)]
pub fn first_complete(variables: &[RequestVariable], may_wait: bool) -> Found {
    if !may_wait {
        raw::progress();
    }
    loop {
        if let Some(index) = variables.iter().position(|this| has_completed(this.get())) {
            return Found::Complete(index);
        }
        if variables.iter().all(|this| active(this.get()).is_none()) {
            return Found::NoneActive;
        }
        if !may_wait {
            return Found::OnlyPending;
        }
        raw::await_progress();
    }
}

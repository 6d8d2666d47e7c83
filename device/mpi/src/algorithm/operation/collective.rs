//! Starting the non-blocking collectives.

use core::ffi::c_int;

use eshmem::message::raw::{Collective, Schedule};

use super::{CollectiveRecord, Kind, Operation};
use crate::algorithm::plan::{Plan, schedule};
use crate::algorithm::reduce::{Call, Workspace};
use crate::base::argument::Out;
use crate::base::error::Result;
use crate::base::memory::settle;
use crate::object::comm::{Comm, CommHandle};
use crate::object::datatype::Datatype;

impl Operation {
    /// Starts the collective that `plan` makes, with a workspace that stays until it is complete.
    ///
    /// # Safety
    /// Until then, the schedule's other buffers are readable, and writable if it receives in them.
    #[inline(always)]
    unsafe fn start_collective(
        comm: &'static Comm,
        datatype: Datatype,
        request: Out<Option<Self>>,
        plan: impl FnOnce(&mut Workspace) -> Result<Schedule>,
    ) -> Result {
        request.check()?;
        let this = Self::new(Kind::Collective)?;
        this.keep(comm, datatype);
        // SAFETY: `new` makes room for a `CollectiveRecord`, whose workspace is written before
        // `plan` or `free` sees it, and which does not move.
        unsafe {
            let whole = this.0.cast::<CollectiveRecord>().as_ptr();
            (&raw mut (*whole).workspace).write(Workspace::NONE);
            settle(whole);
            let schedule = plan(&mut (*whole).workspace).inspect_err(|_| this.free())?;
            (&raw mut (*whole).collective).write(Collective::new(schedule));
            (*whole).collective.start();
            this.hand_over(request)
        }
    }

    /// Starts a collective that needs no workspace.
    ///
    /// # Safety
    /// As for [`start_collective`](Self::start_collective).
    pub unsafe fn start_schedule(
        comm: &'static Comm,
        datatype: Datatype,
        schedule: Schedule,
        request: Out<Option<Self>>,
    ) -> Result {
        // SAFETY: the schedule's buffers are lent until the collective is complete.
        unsafe { Self::start_collective(comm, datatype, request, |_| Ok(schedule)) }
    }

    /// Starts a collective that follows `plan`. It keeps `datatype` until it is freed.
    ///
    /// # Safety
    /// As for [`start_collective`](Self::start_collective).
    #[inline(never)]
    pub unsafe fn start_plan(
        comm: &'static Comm,
        datatype: Datatype,
        plan: impl Plan,
        request: Out<Option<Self>>,
    ) -> Result {
        // SAFETY: the plan's buffers are lent until the collective is complete.
        unsafe { Self::start_collective(comm, datatype, request, |_| schedule(comm, plan)) }
    }

    /// Starts a reduction to `root`, or else to all.
    #[inline(never)]
    pub fn start_reduction(
        call: &Call,
        root: Option<c_int>,
        comm: CommHandle,
        request: Out<Option<Self>>,
    ) -> Result {
        let plan = |workspace: &mut Workspace| call.plan(root, comm, workspace);
        // SAFETY: `Call::new` was promised the buffers until the reduction is complete.
        unsafe { Self::start_collective(comm.get()?, call.datatype, request, plan) }
    }
}

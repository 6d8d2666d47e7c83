//! Reductions, scans and their operators.
//!
//! The functions are inlined into the program, so that a constant operator picks its own code.

use core::ffi::c_int;

use eshmem::__private::module_role;
use eshmem_contract::probe::{Collective as Kind, MpiCollective};

use crate::algorithm::operation::Operation;
use crate::algorithm::plan::carry_out;
use crate::algorithm::reduce::Call;
use crate::algorithm::reduce_plans::{ReduceAndScatter, Scan};
use crate::base::Address;
use crate::base::argument::{InOut, Out, required};
use crate::base::error::{Error, Result, ensure};
use crate::object::comm::CommHandle;
use crate::object::datatype::Datatype;
use crate::object::operator::{Operator, UserFunction};

module_role!(Collective);

#[inline(never)]
fn scan(call: &Call, is_inclusive: bool, comm: CommHandle) -> Result {
    // SAFETY: `Call::new` was promised the buffers.
    unsafe { carry_out(comm.get()?, Scan::new(call, is_inclusive)) }
}

fn start_scan(
    call: &Call,
    is_inclusive: bool,
    comm: CommHandle,
    request: Out<Option<Operation>>,
) -> Result {
    let plan = Scan::new(*call, is_inclusive);
    // SAFETY: `Call::new` was promised the buffers until the scan is complete.
    unsafe { Operation::start_plan(comm.get()?, call.datatype, plan, request) }
}

#[inline(never)]
fn reduce_and_scatter(call: Call, share: &dyn Fn(usize) -> c_int, comm: CommHandle) -> Result {
    // SAFETY: `Call::new` was promised the buffers.
    unsafe { carry_out(comm.get()?, ReduceAndScatter::new(call, share)) }
}

/// Exports functions that start with the usual five arguments, which make up `$call`.
macro_rules! reductions {
    ($(
        fn $name:ident($call:ident $(, $extra:ident: $type:ty)*)
        $(in $comm:ident as $kind:ident($root:expr))? $body:block
    )*) => {$(
        functions! {
            #[inline(always)]
            fn $name(
                from: Address, to: Address, count: c_int, datatype: Datatype, operator: Operator
                $(, $extra: $type)*
            ) $(in $comm)? {
                $(MpiCollective(
                    Kind::$kind, $comm, $root, operator, from, count, datatype, to, count, datatype
                );)?
                // SAFETY: the program lends both buffers until the reduction is complete.
                let $call = unsafe { Call::new(from, to, count, datatype, operator) };
                $body
            }
        }
    )*};
}

reductions! {
    fn MPI_Reduce(call, root: c_int, comm: CommHandle) in comm as Reduce(root) {
        call.reduce(Some(root), comm)?
    }

    fn MPI_Allreduce(call, comm: CommHandle) in comm as ReduceToAll(0) {
        call.reduce_to_all(comm)?
    }

    fn MPI_Ireduce(call, root: c_int, comm: CommHandle, request: Out<Option<Operation>>)
        in comm as Reduce(root)
    {
        Operation::start_reduction(&call, Some(root), comm, request)?
    }

    fn MPI_Iallreduce(call, comm: CommHandle, request: Out<Option<Operation>>)
        in comm as ReduceToAll(0)
    {
        Operation::start_reduction(&call, None, comm, request)?
    }

    fn MPI_Scan(call, comm: CommHandle) in comm as Scan(0) {
        scan(&call, true, comm)?
    }

    fn MPI_Exscan(call, comm: CommHandle) in comm as ExclusiveScan(0) {
        scan(&call, false, comm)?
    }

    fn MPI_Iscan(call, comm: CommHandle, request: Out<Option<Operation>>) in comm as Scan(0) {
        start_scan(&call, true, comm, request)?
    }

    fn MPI_Iexscan(call, comm: CommHandle, request: Out<Option<Operation>>)
        in comm as ExclusiveScan(0)
    {
        start_scan(&call, false, comm, request)?
    }

    fn MPI_Reduce_local(call) {
        call.reduce_locally()?
    }
}

functions! {
    #[inline(always)]
    fn MPI_Reduce_scatter(
        from: Address, to: Address, counts: *const c_int, datatype: Datatype, operator: Operator,
        comm: CommHandle
    ) in comm {
        let kind = Kind::ReduceAndScatter;
        MpiCollective(kind, comm, 0, operator, from, -1, datatype, to, -1, datatype);
        ensure(!counts.is_null(), Error::NullArray)?;
        // SAFETY: the program passes a count for each member. It lends their sum of items at
        // `from`, and its own count at `to`.
        unsafe {
            let call = Call::new(from, to, 0, datatype, operator);
            reduce_and_scatter(call, &|rank| *counts.add(rank), comm)?
        }
    }

    #[inline(always)]
    fn MPI_Reduce_scatter_block(
        from: Address, to: Address, count: c_int, datatype: Datatype, operator: Operator,
        comm: CommHandle
    ) in comm {
        let kind = Kind::ReduceAndScatter;
        MpiCollective(kind, comm, 0, operator, from, count, datatype, to, count, datatype);
        // SAFETY: the program lends `count` items for each member at `from`, and its own at `to`.
        let call = unsafe { Call::new(from, to, 0, datatype, operator) };
        reduce_and_scatter(call, &|_| count, comm)?
    }

    #[inline(always)]
    fn MPI_Ireduce_scatter(
        from: Address, to: Address, counts: *const c_int, datatype: Datatype, operator: Operator,
        comm: CommHandle, request: Out<Option<Operation>>
    ) in comm {
        let kind = Kind::ReduceAndScatter;
        MpiCollective(kind, comm, 0, operator, from, -1, datatype, to, -1, datatype);
        ensure(!counts.is_null(), Error::NullArray)?;
        // SAFETY: the program lends what the blocking call needs, until it has waited.
        unsafe {
            let call = Call::new(from, to, 0, datatype, operator);
            let plan = ReduceAndScatter::new(call, move |rank| *counts.add(rank));
            Operation::start_plan(comm.get()?, datatype, plan, request)?
        }
    }

    #[inline(always)]
    fn MPI_Ireduce_scatter_block(
        from: Address, to: Address, count: c_int, datatype: Datatype, operator: Operator,
        comm: CommHandle, request: Out<Option<Operation>>
    ) in comm {
        let kind = Kind::ReduceAndScatter;
        MpiCollective(kind, comm, 0, operator, from, count, datatype, to, count, datatype);
        // SAFETY: the program lends what the blocking call needs, until it has waited.
        unsafe {
            let call = Call::new(from, to, 0, datatype, operator);
            let plan = ReduceAndScatter::new(call, move |_| count);
            Operation::start_plan(comm.get()?, datatype, plan, request)?
        }
    }

    fn MPI_Op_create(function: Option<UserFunction>, commutes: c_int, new: Out<Operator>) {
        new.set(Operator::new(required(function)?, commutes != 0)?)?
    }

    fn MPI_Op_commutative(operator: Operator, commutes: Out<c_int>) {
        commutes.set(operator.commutes()?)?
    }

    fn MPI_Op_free(variable: InOut<Operator>) {
        let variable = required(variable)?;
        // SAFETY: the program's handle is cleared next.
        unsafe { variable.get().free()? };
        variable.set(Operator::NULL)
    }
}

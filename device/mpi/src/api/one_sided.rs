//! Puts, gets and accumulates.
//!
//! Each is done with its origin's buffers when it returns, so its request form only adds a request
//! that is complete. They are inlined, so that a constant operator and datatype pick their own code.

use core::ffi::c_int;

use eshmem::message::raw::Buffer;
use eshmem_contract::probe::{Access, MpiAccess};

use crate::algorithm::operation::{Kind, Operation};
use crate::algorithm::window::access::Target;
use crate::algorithm::window::accumulate::{Update, compare_and_swap};
use crate::base::Address;
use crate::base::argument::Out;
use crate::base::error::{Error, Result, ensure};
use crate::object::datatype::Datatype;
use crate::object::operator::Operator;
use crate::object::window::WindowHandle;

/// The near end of an access, as the program gave it.
#[derive(Clone, Copy)]
struct Items(Address, c_int, Datatype);

impl Items {
    #[inline(always)]
    fn buffer(self, access: Access, target: Target) -> Result<Buffer> {
        let Self(address, count, datatype) = self;
        let buffer = datatype.buffer(address, count)?;
        MpiAccess(access, address, count, datatype, target.rank, target.window);
        Ok(buffer)
    }
}

/// # Safety
/// The `operand` is readable unless the operator is `MPI_NO_OP`, and the `result` is writable.
#[inline(always)]
unsafe fn accumulate(
    operand: Items,
    result: Option<Items>,
    target: Target,
    operator: Operator,
) -> Result {
    let Some(far) = target.reach()? else { return Ok(()) };
    let update = Update::new(operator, operand.2, target.datatype)?;
    let operand = match operator {
        Operator::NO_OP => Buffer::EMPTY,
        _ => operand.buffer(Access::Accumulate, target)?,
    };
    let result = match result {
        Some(result) => result.buffer(Access::Fetch, target)?,
        None => Buffer::EMPTY,
    };
    // SAFETY: `reach` has checked the target. The operand is readable, and the result writable.
    unsafe { update.apply(&far, &operand, &result) }
}

/// Exports an access and its request form. The arguments in the middle make up `$target`.
macro_rules! accesses {
    ($(
        fn $name:ident, $with_request:ident($($near:ident: $type:ty),*; $target:ident $(; $operator:ident)?)
        $body:block
    )*) => {$(functions! {
        #[inline(always)]
        fn $name(
            $($near: $type,)* rank: c_int, displacement: usize, count: c_int, datatype: Datatype,
            $($operator: Operator,)? window: WindowHandle
        ) in window {
            let $target = Target { window, rank, displacement, count, datatype };
            $body
        }

        #[inline(always)]
        fn $with_request(
            $($near: $type,)* rank: c_int, displacement: usize, count: c_int, datatype: Datatype,
            $($operator: Operator,)? window: WindowHandle, request: Out<Option<Operation>>
        ) in window {
            request.check()?;
            let $target = Target { window, rank, displacement, count, datatype };
            $body;
            Operation::new(Kind::Send)?.hand_over(request)?
        }
    })*};
}

accesses! {
    fn MPI_Put, MPI_Rput(from: Address, own_count: c_int, own_type: Datatype; target) {
        if let Some(far) = target.reach()? {
            let data = Items(from, own_count, own_type).buffer(Access::Put, target)?;
            ensure(data.bytes <= far.buffer.bytes, Error::Truncate)?;
            // SAFETY: `reach` has checked the target, and the program lends the items.
            unsafe { far.put(&data) }
        }
    }

    fn MPI_Get, MPI_Rget(to: Address, own_count: c_int, own_type: Datatype; target) {
        if let Some(far) = target.reach()? {
            let buffer = Items(to, own_count, own_type).buffer(Access::Get, target)?;
            ensure(far.buffer.bytes <= buffer.bytes, Error::Truncate)?;
            // SAFETY: `reach` has checked the target, and the program lends the items.
            unsafe { far.get(&buffer) }
        }
    }

    fn MPI_Accumulate, MPI_Raccumulate(
        from: Address, own_count: c_int, own_type: Datatype; target; operator
    ) {
        // SAFETY: the program lends the items.
        unsafe { accumulate(Items(from, own_count, own_type), None, target, operator)? }
    }

    fn MPI_Get_accumulate, MPI_Rget_accumulate(
        from: Address, own_count: c_int, own_type: Datatype,
        to: Address, result_count: c_int, result_type: Datatype; target; operator
    ) {
        let result = Some(Items(to, result_count, result_type));
        // SAFETY: the program lends both sets of items.
        unsafe { accumulate(Items(from, own_count, own_type), result, target, operator)? }
    }
}

functions! {
    #[inline(always)]
    fn MPI_Fetch_and_op(
        from: Address, to: Address, datatype: Datatype, rank: c_int, displacement: usize,
        operator: Operator, window: WindowHandle
    ) in window {
        let target = Target { window, rank, displacement, count: 1, datatype };
        let [operand, result] = [Items(from, 1, datatype), Items(to, 1, datatype)];
        // SAFETY: the program lends both items.
        unsafe { accumulate(operand, Some(result), target, operator)? }
    }

    fn MPI_Compare_and_swap(
        value: Address, expected: Address, to: Address, datatype: Datatype, rank: c_int,
        displacement: usize, window: WindowHandle
    ) in window {
        ensure(datatype.is_basic(), Error::UnequalTypes)?;
        let target = Target { window, rank, displacement, count: 1, datatype };
        if let Some(far) = target.reach()? {
            let value = Items(value, 1, datatype).buffer(Access::Accumulate, target)?;
            let expected = Items(expected, 1, datatype).buffer(Access::Accumulate, target)?;
            let result = Items(to, 1, datatype).buffer(Access::Fetch, target)?;
            // SAFETY: `reach` has checked the target, and the program lends the three items.
            unsafe { compare_and_swap(&far, &value, &expected, &result) }
        }
    }
}

//! Wait and test.

use core::ffi::c_int;

use eshmem::__private::{fail, module_role, ordering_point, role};
use eshmem::{Number, Sym, WaitSet};

use crate::malloc::settle;
use crate::{Address, cells, object};

module_role!(Synchronising);

/// Whether `a` and `b` compare as one of `shmem.h`'s `SHMEM_CMP_` constants says.
#[inline(always)]
fn compare<T: Number>(a: T, comparison: c_int, b: T) -> bool {
    match comparison {
        1 => a == b,
        2 => a != b,
        3 => a > b,
        4 => a >= b,
        5 => a < b,
        6 => a <= b,
        _ => no_such_comparison(comparison),
    }
}

#[cold]
#[inline(never)]
fn no_such_comparison(comparison: c_int) -> ! {
    fail!("{comparison} is no comparison: use SHMEM_CMP_EQ, _NE, _GT, _GE, _LT or _LE")
}

/// Lets the loads that follow see what the program has stored at `address`.
#[inline(always)]
fn after_own_stores(address: Address) {
    if cfg!(symmetric_dram) {
        settle(address.addr());
    }
}

/// What is asked of a set of values, as `names.c` numbers it.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "C makes the values")]
enum Quantity {
    All,
    Any,
    Some,
}

/// The arguments of the routines on many values, as `names.c` lays them out.
#[repr(C)]
struct Set {
    values: Address,
    count: usize,
    indices: *mut usize,
    /// Null, or a mask in which anything but 0 leaves a value out.
    status: *const c_int,
    comparison: c_int,
    wanted: Address,
    /// 1 if there is a wanted value for each of the values, and 0 if there is one for all.
    step: usize,
}

/// # Safety
/// The set has `count` symmetric values, and as many entries in each of its arrays that is used.
#[inline(always)]
#[role(Wait)]
unsafe fn watch<T: Number>(quantity: Quantity, mut waits: bool, set: &Set) -> usize {
    // SAFETY: the mask is not null, and `index` is below the count.
    let is_in = |index| set.status.is_null() || unsafe { *set.status.add(index) } == 0;
    // SAFETY: `index` is below the count, and the step is 0 if there is only one wanted value.
    let wanted = |index: usize| unsafe { *set.wanted.cast::<T>().add(index * set.step) };
    let meets = |index, value| is_in(index) && compare(value, set.comparison, wanted(index));
    let values: &[Sym<T>] =
        // SAFETY: the set has that many values.
        if set.count == 0 { &[] } else { unsafe { cells(set.values, set.count) } };
    after_own_stores(set.values);
    waits &= (0..set.count).any(is_in);
    match quantity {
        Quantity::All => {
            let is_done = |index, value| !is_in(index) || meets(index, value);
            if waits {
                values.wait_until_all(is_done);
            }
            (waits || values.test_all(is_done)).into()
        }
        Quantity::Any => loop {
            match values.test_any(meets) {
                None if waits => {}
                found => break found.unwrap_or(usize::MAX),
            }
        },
        Quantity::Some if set.count == 0 => 0,
        Quantity::Some => loop {
            // SAFETY: the `some` forms give room for an index of each value.
            let indices = unsafe { core::slice::from_raw_parts_mut(set.indices, set.count) };
            match values.test_some(indices, meets).len() {
                0 if waits => {}
                found => break found,
            }
        },
    }
}

macro_rules! waits {
    ($($type:ident)*) => {$(entries! { $type:
        fn wait_until(at: Address, comparison: c_int, wanted: $type) -> $type {
            // SAFETY: the program passes a symmetric variable of this type.
            let at = unsafe { object::<Sym<$type>>(at) };
            at.wait_until(|value| compare(value, comparison, wanted))
        }

        fn test(at: Address, comparison: c_int, wanted: $type) -> c_int {
            // SAFETY: the program passes a symmetric variable of this type.
            let cell = unsafe { object::<Sym<$type>>(at) };
            let is_met = || {
                let value = cell.load();
                ordering_point();
                compare(value, comparison, wanted)
            };
            // A stale "not yet" does no harm, and a loop that only reads is seen to be a deadlock.
            if cfg!(symmetric_dram) {
                if !is_met() {
                    return 0;
                }
                after_own_stores(at);
            }
            is_met().into()
        }

        fn watch(quantity: Quantity, waits: bool, set: &Set) -> usize {
            // SAFETY: the program passes that many symmetric values, and arrays as long.
            unsafe { watch::<$type>(quantity, waits, set) }
        }
    })*};
}

waits!(i8 u8 i16 u16 i32 u32 i64 u64);

entries! {
    fn signal_fetch(signal: Address) -> u64 {
        after_own_stores(signal);
        // SAFETY: the program passes a symmetric `uint64_t`.
        unsafe { object::<eshmem::Signal>(signal).fetch() }
    }
}

//! The operators of reductions.
//!
//! The choice of a [`Combine`] function is inlined into the program, where it is nearly always
//! constant. So a program carries only the arithmetic that it uses. Calls in which nothing is
//! constant share one copy of the choice.

mod arithmetic;
mod combination;

use core::ffi::c_int;
use core::ptr::with_exposed_provenance;

use eshmem::message::raw::Buffer;
use eshmem_contract::probe::{self, Word};

use self::arithmetic::{combine_for, located, sum_words};
pub use self::combination::{Combination, Combine};
use self::combination::{LAST_PREDEFINED, MAX_LOCATION, MIN_LOCATION, SUM};
use super::datatype::{Datatype, kind};
use crate::base::error::{Error, Result, ensure};
use crate::base::memory::{allocate, deallocate, settle};
use crate::base::{Address, BOTTOM, is_constant};

/// `MPI_Op`: null, a predefined one, or else the address of a live [`UserOperator`].
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Operator(usize);

struct UserOperator {
    function: UserFunction,
    commutes: c_int,
}

/// `MPI_User_function`.
pub type UserFunction = unsafe extern "C" fn(Address, Address, *mut c_int, *mut Datatype);

impl Combination {
    pub const NONE: Self = Self { operator: 0, count: 0, datatype: Datatype::NULL, offset: 0 };

    #[inline(always)]
    pub fn new(operator: Operator, count: c_int, datatype: Datatype, offset: usize) -> Self {
        // The program may free its operator while a reduction is under way.
        let operator = operator.user().map_or(operator.0, |user| user.function as usize);
        Self { operator, count, datatype, offset }
    }

    /// # Safety
    /// One lies at `address`.
    #[inline(always)]
    unsafe fn at(address: usize) -> Self {
        // SAFETY: a `Combination` lies there, and it is `Copy`.
        unsafe { *with_exposed_provenance(address) }
    }
}

impl Operator {
    pub const NULL: Self = Self(0);
    pub const REPLACE: Self = Self(MAX_LOCATION + 1);
    pub const NO_OP: Self = Self(MAX_LOCATION + 2);

    #[inline(always)]
    pub fn is_predefined(self) -> bool {
        self.0 <= LAST_PREDEFINED
    }

    pub fn new(function: UserFunction, commutes: bool) -> Result<Self> {
        let new = allocate::<UserOperator>(size_of::<UserOperator>())?;
        // SAFETY: the block is new, and has room for the record.
        unsafe { new.write(UserOperator { function, commutes: commutes.into() }) };
        settle(new);
        Ok(Self(new.expose_provenance()))
    }

    #[inline(always)]
    fn user(self) -> Option<&'static UserOperator> {
        // SAFETY: any operator above the predefined ones is the address of a live record.
        (self.0 > LAST_PREDEFINED).then(|| unsafe { &*with_exposed_provenance(self.0) })
    }

    pub fn commutes(self) -> Result<c_int> {
        ensure(self != Self::NULL, Error::Operator)?;
        Ok(self.user().map_or(1, |user| user.commutes))
    }

    /// # Safety
    /// If it succeeds, no copy of the handle is used again.
    pub unsafe fn free(self) -> Result {
        let user = self.user().ok_or(Error::PredefinedOperator)?;
        // SAFETY: `new` allocated the record, and a `Combination` keeps only its function.
        unsafe { deallocate(user) };
        Ok(())
    }

    /// The function that applies this operator to `datatype`, if there is one.
    #[inline(always)]
    pub fn combine_for(self, datatype: Datatype) -> Option<Combine> {
        #[inline(never)]
        fn among_all(operator: Operator, datatype: Datatype) -> Option<Combine> {
            operator.choose(datatype)
        }

        if is_constant(self.0) || is_constant(datatype.word()) {
            self.choose(datatype)
        } else {
            among_all(self, datatype)
        }
    }

    #[inline(always)]
    fn choose(self, datatype: Datatype) -> Option<Combine> {
        let operator = self.0;
        if operator > LAST_PREDEFINED {
            return Some(call_user_function);
        }
        if matches!(operator, MIN_LOCATION | MAX_LOCATION) {
            let value = datatype.value_of_pair()?;
            return Some(match (value.kind(), value.basic_size()) {
                (kind::FLOAT, 4) => located::<f32>,
                (kind::FLOAT, _) => located::<f64>,
                (_, 2) => located::<i16>,
                _ => located::<i32>,
            });
        }
        let element = if datatype.is_basic() { datatype } else { element_of_array(datatype)? };
        combine_for(operator, element)
    }

    /// A quicker way to combine the two words of a `u64`. Only sums of words have one, since a
    /// program that picks its operator at run time carries every function that it might pick.
    #[inline(always)]
    pub fn combine_words_for(self, basic: Datatype) -> Option<CombineWords> {
        match (self.0, basic.kind(), basic.basic_size()) {
            (SUM, kind::SIGNED | kind::UNSIGNED, 4) => Some(sum_words::<u32>),
            (SUM, kind::FLOAT, 4) => Some(sum_words::<f32>),
            _ => None,
        }
    }
}

/// It combines each word of one `u64` with that of the other.
pub type CombineWords = fn(u64, u64) -> u64;

/// The basic type of which `datatype` is an array with no gaps.
#[inline(never)]
fn element_of_array(datatype: Datatype) -> Option<Datatype> {
    let element = datatype.properties().ok()?.element;
    let is_dense = || datatype.buffer(BOTTOM, 2).is_ok_and(|two| two.shape.is_null());
    (element.is_basic() && is_dense()).then_some(element)
}

/// It is a [`Combine`] function, and has its conditions.
unsafe fn call_user_function(how: usize, left: Address, right: &Buffer) {
    // SAFETY: `how` is the address of a `Combination`. Its operator is not predefined, so
    // `Combination::new` stored the program's function there.
    unsafe {
        let Combination { operator, mut count, mut datatype, offset } = Combination::at(how);
        let function = core::mem::transmute::<usize, UserFunction>(operator);
        let origin = |address: Address| address.wrapping_sub(offset);
        function(origin(left), origin(right.address), &mut count, &mut datatype);
    }
}

impl probe::Word for Operator {
    #[inline(always)]
    fn word(self) -> usize {
        self.0
    }
}

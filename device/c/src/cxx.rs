//! What C++ code calls without naming it. There are no exceptions, so a failed `new` stops the PE.

use eshmem::__private::fail;

use crate::malloc::{allocate, release};

#[unsafe(no_mangle)]
#[linkage = "weak"]
static __dso_handle: u8 = 0;

#[inline(never)]
fn new(bytes: usize, alignment: usize) -> *mut u8 {
    let block = allocate(bytes, alignment);
    if block.is_null() {
        fail!("there is no room for the {bytes} bytes that `new` asks for")
    }
    block
}

/// Defines the operators, by their mangled names for one object and for an array.
macro_rules! operators {
    ($([$($name:ident)*] $parameters:tt -> $result:ty $body:block)*) => {
        $($(c_functions! { #[allow(non_snake_case)] fn $name $parameters -> $result $body })*)*
    };
}

operators! {
    [_Znwj _Znaj] (bytes: usize) -> *mut u8 { new(bytes, 1) }
    [_ZnwjSt11align_val_t _ZnajSt11align_val_t] (bytes: usize, to: usize) -> *mut u8 { new(bytes, to) }
    [_ZnwjRKSt9nothrow_t _ZnajRKSt9nothrow_t] (bytes: usize, _tag: usize) -> *mut u8 { allocate(bytes, 1) }
    [_ZdlPv _ZdaPv] (block: *mut u8) -> () {
        // SAFETY: the block is null or came from `new`, and is not used again.
        unsafe { release(block) }
    }
    [_ZdlPvj _ZdaPvj _ZdlPvSt11align_val_t _ZdaPvSt11align_val_t] (block: *mut u8, _size: usize) -> () {
        // SAFETY: the block is null or came from `new`, and is not used again.
        unsafe { release(block) }
    }
    [_ZdlPvjSt11align_val_t _ZdaPvjSt11align_val_t] (block: *mut u8, _size: usize, _to: usize) -> () {
        // SAFETY: the block is null or came from `new`, and is not used again.
        unsafe { release(block) }
    }
}

c_functions! {
    fn __cxa_pure_virtual() -> ! {
        fail!("a pure virtual function was called")
    }
}

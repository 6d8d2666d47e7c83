//! `getenv` and its kin. The host has the environment, and a PE keeps what it has read or set.

use core::ffi::{CStr, c_char, c_int};
use core::ptr::null_mut;

use eshmem::__private::PerCore;
use eshmem_contract::c_library::Call;

use crate::malloc::{allocate, release, settle};
use crate::text::{strdup, strndup};

unsafe extern "C" {
    fn __eshmem_call_host(call: u32, first: usize, second: usize, third: usize) -> isize;
    fn strcmp(a: *const c_char, b: *const c_char) -> c_int;
}

struct Variable {
    name: *const c_char,
    /// Null after `unsetenv`.
    value: *mut u8,
    earlier: *mut Variable,
}

static LAST: PerCore<*mut Variable> = PerCore::new(null_mut());

/// # Safety
/// `name` is a C string.
unsafe fn find(name: *const c_char) -> Option<&'static mut Variable> {
    // SAFETY: the list holds what `set` made, and `name` is a C string.
    unsafe {
        let mut variable = LAST.get().as_mut()?;
        while strcmp(variable.name, name) != 0 {
            variable = variable.earlier.as_mut()?;
        }
        Some(variable)
    }
}

/// Takes `value`, which is null or from `malloc`, and answers as `setenv` does.
///
/// # Safety
/// `name` is a C string.
unsafe fn set(name: *const c_char, value: *mut u8) -> c_int {
    // SAFETY: `name` is a C string, and the new block fits a variable.
    unsafe {
        if let Some(variable) = find(name) {
            // The program may still hold the old value.
            variable.value = value;
            settle(core::ptr::from_mut(variable).addr());
            return 0;
        }
        let name = strdup(name).cast_const().cast::<c_char>();
        let new = allocate(size_of::<Variable>(), align_of::<Variable>()).cast::<Variable>();
        if name.is_null() || new.is_null() {
            return -1;
        }
        new.write(Variable { name, value, earlier: LAST.replace(new) });
        settle(new.addr());
        0
    }
}

c_functions! {
    fn getenv(name: *const c_char) -> *mut u8 {
        // SAFETY: `name` is a C string. The host writes the value only where it is given room for
        // the length that it told.
        unsafe {
            if let Some(variable) = find(name) {
                return variable.value;
            }
            let ask = |to: *mut u8| {
                let call = Call::Environment as u32;
                __eshmem_call_host(call, name.expose_provenance(), to.expose_provenance(), 0)
            };
            let Ok(length) = usize::try_from(ask(null_mut())) else { return null_mut() };
            let value = allocate(length + 1, 1);
            ask(value);
            set(name, value);
            value
        }
    }

    fn setenv(name: *const c_char, value: *const c_char, replaces: c_int) -> c_int {
        // SAFETY: the name and the value are C strings.
        unsafe {
            if replaces == 0 && !getenv(name).is_null() {
                return 0;
            }
            let value = strdup(value);
            if value.is_null() { -1 } else { set(name, value) }
        }
    }

    fn unsetenv(name: *const c_char) -> c_int {
        // SAFETY: `name` is a C string.
        unsafe { set(name, null_mut()) }
    }

    fn putenv(setting: *const c_char) -> c_int {
        // SAFETY: `setting` is a C string with an `=` at `length`, and the name is this call's own
        // block.
        unsafe {
            let bytes = CStr::from_ptr(setting).to_bytes();
            let Some(length) = bytes.iter().position(|&byte| byte == b'=') else {
                return unsetenv(setting);
            };
            let name = strndup(setting, length);
            let value = setting.add(length + 1);
            let status = if name.is_null() { -1 } else { setenv(name.cast(), value, 1) };
            release(name);
            status
        }
    }
}

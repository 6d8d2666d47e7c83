//! From start-up to `main`, and the ways out.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::ptr::null;

use eshmem::__private::{LAUNCH, PerCore, SHMEM, fail};
use eshmem_contract::probe;

use crate::malloc::{allocate, settle};

type Hook = unsafe extern "C" fn();

unsafe extern "C" {
    fn main(count: c_int, arguments: usize, environment: usize) -> c_int;
    fn snprintf(to: *mut u8, size: usize, format: *const c_char, ...) -> c_int;
    // With no size, the compiler allows that two of them have one address.
    static __init_array_start: [Hook; 0];
    static __init_array_end: [Hook; 0];
    static __fini_array_start: [Hook; 0];
    static __fini_array_end: [Hook; 0];
}

/// Something to do at exit.
struct Handler {
    function: unsafe extern "C" fn(*mut c_void),
    argument: *mut c_void,
    earlier: *const Handler,
}

static LAST_HANDLER: PerCore<*const Handler> = PerCore::new(null());

/// # Safety
/// They are the ends of one of the linker's lists of functions.
#[inline(always)]
unsafe fn run_all(first: *const [Hook; 0], end: *const [Hook; 0]) {
    let mut next = first.cast::<Hook>();
    while next != end.cast() {
        // SAFETY: the linker has listed functions here.
        unsafe { next.read_volatile()() };
        next = next.wrapping_add(1);
    }
}

/// A C string for the host to print. It replaces what is not UTF-8.
///
/// # Safety
/// `text` is a C string.
unsafe fn text<'a>(text: *const c_char) -> &'a str {
    // SAFETY: it is a C string, of which only the address and length are used.
    unsafe { str::from_utf8_unchecked(CStr::from_ptr(text).to_bytes()) }
}

c_functions! {
    /// A Rust program's own entry function takes its place.
    fn __eshmem_main() -> c_int {
        // SAFETY: start-up calls it once, and the host has left that many arguments and a null
        // pointer.
        unsafe {
            run_constructors();
            let (count, arguments) = (LAUNCH.argument_count as usize, LAUNCH.arguments as usize);
            // The null pointer that ends the arguments is also an empty `envp`.
            let status = main(count as c_int, arguments, arguments + count * size_of::<usize>());
            run_exit_handlers();
            // Returning would take a frame.
            SHMEM.exit(status)
        }
    }

    fn exit(status: c_int) -> ! {
        // SAFETY: the program ends on the next line.
        unsafe { run_exit_handlers() };
        SHMEM.exit(status)
    }

    fn _Exit(status: c_int) -> ! {
        SHMEM.exit(status)
    }

    fn abort() -> ! {
        fail!("the program called abort")
    }

    #[inline(never)]
    #[unsafe(link_section = ".text.eshmem.panic")]
    fn __eshmem_assert_failed(condition: *const c_char, file: *const c_char, line: c_int) -> ! {
        // SAFETY: `assert` passes two string literals.
        let (file, condition) = unsafe { (text(file), text(condition)) };
        fail!("{file}:{line}: assertion `{condition}` failed")
    }

    fn __cxa_atexit(function: unsafe extern "C" fn(*mut c_void), argument: *mut c_void) -> c_int {
        let handler = allocate(size_of::<Handler>(), align_of::<Handler>()).cast::<Handler>();
        if !handler.is_null() {
            let earlier = LAST_HANDLER.replace(handler);
            // SAFETY: the block is new, and has room for a handler.
            unsafe { handler.write(Handler { function, argument, earlier }) };
            settle(handler.addr());
        }
        handler.is_null().into()
    }

    fn atexit(function: Hook) -> c_int {
        unsafe extern "C" fn call(function: *mut c_void) {
            // SAFETY: it was a `Hook`.
            unsafe { core::mem::transmute::<*mut c_void, Hook>(function)() }
        }

        // SAFETY: `call` takes a `Hook` as its argument.
        unsafe { __cxa_atexit(call, function as *mut c_void) }
    }

    fn getpid() -> c_int {
        SHMEM.my_pe().number() as c_int + 1
    }

    fn gethostname(name: *mut u8, size: usize) -> c_int {
        let id = SHMEM.my_pe().core_id();
        // SAFETY: `name` has room for `size` bytes, and the format takes one number.
        let length = unsafe { snprintf(name, size, c"core-%03x".as_ptr(), id) };
        if (length as usize) < size { 0 } else { -1 }
    }
}

/// # Safety
/// `main` has not started.
#[inline(always)]
unsafe fn run_constructors() {
    // SAFETY: the linker lists the constructors between these symbols.
    unsafe { run_all(&raw const __init_array_start, &raw const __init_array_end) }
}

/// # Safety
/// The program is ending.
#[inline(always)]
unsafe fn run_exit_handlers() {
    // SAFETY: the handlers came from `__cxa_atexit`, and the list from the linker.
    unsafe {
        while let Some(handler) = LAST_HANDLER.get().as_ref() {
            LAST_HANDLER.set(handler.earlier);
            (handler.function)(handler.argument);
        }
        run_all(&raw const __fini_array_start, &raw const __fini_array_end);
    }
    probe::Exit();
}

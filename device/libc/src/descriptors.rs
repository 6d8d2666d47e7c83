//! POSIX's files, which are those of `stdio.h` by another number.

use core::ffi::{CStr, c_int, c_long};

use eshmem_contract::c_library::Call;

use crate::Text;
use crate::stdio::{at, fclose, fopen, try_to};

const FROM_END: c_int = 2;

const WRITE_ONLY: c_int = 1;
const READ_WRITE: c_int = 2;
const WRITES: c_int = WRITE_ONLY | READ_WRITE;
const APPEND: c_int = 0x8;
const CREATE: c_int = 0x200;
const TRUNCATE: c_int = 0x400;
const EXCLUSIVE: c_int = 0x800;

fn file(descriptor: c_int) -> usize {
    descriptor.wrapping_add(1) as usize
}

c_functions! {
    // C declares it with a mode as well, which is ignored.
    fn open(path: Text, flags: c_int) -> c_int {
        // SAFETY: `path` is a C string, and the host checks each file.
        unsafe {
            let has = |wanted| flags & wanted == wanted;
            let open = |mode: &CStr| fopen(path, mode.as_ptr().cast());
            if has(CREATE | EXCLUSIVE) {
                return open(c"w+x") as c_int - 1;
            }
            // No mode of `fopen` matches each set of flags, so first the file is made or found.
            let found = open(if has(CREATE) { c"a" } else { c"r" });
            if found == 0 {
                return -1;
            }
            fclose(found);
            if has(TRUNCATE) && let emptied @ 1.. = open(c"w") {
                fclose(emptied);
            }
            let for_writing = if has(APPEND) { c"a+" } else { c"r+" };
            open(if flags & WRITES == 0 { c"r" } else { for_writing }) as c_int - 1
        }
    }

    fn access(path: Text, kind: c_int) -> c_int {
        // SAFETY: `path` is a C string, and the host checks each file.
        unsafe {
            // `W_OK` is `O_RDWR`.
            close(open(path, kind & READ_WRITE))
        }
    }

    fn stat(path: Text, size: *mut c_long) -> c_int {
        // SAFETY: `path` is a C string, and the size is the first field of the program's `struct
        // stat`.
        unsafe {
            let descriptor = open(path, 0);
            if descriptor >= 0 {
                *size = lseek(descriptor, 0, FROM_END);
            }
            close(descriptor)
        }
    }

    fn fdopen(descriptor: c_int, _mode: Text) -> usize {
        file(descriptor)
    }

    fn close(descriptor: c_int) -> c_int {
        // SAFETY: the call names no memory, and the host checks the file.
        unsafe { if descriptor < 0 { -1 } else { fclose(file(descriptor)) } }
    }

    fn write(descriptor: c_int, from: *const u8, bytes: usize) -> isize {
        // SAFETY: `from` holds that many bytes.
        unsafe { try_to(Call::Write, file(descriptor), at(from), bytes) }
    }

    fn read(descriptor: c_int, to: *mut u8, bytes: usize) -> isize {
        // SAFETY: `to` has room for that many bytes.
        unsafe { try_to(Call::Read, file(descriptor), at(to), bytes) }
    }

    fn lseek(descriptor: c_int, offset: c_long, whence: c_int) -> c_long {
        // SAFETY: the call names no memory, and the host checks the file.
        unsafe { try_to(Call::Seek, file(descriptor), offset as usize, whence as usize) as c_long }
    }
}

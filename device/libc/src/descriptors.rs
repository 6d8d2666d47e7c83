//! POSIX's files, which are those of `stdio.h` by another number.

use core::ffi::{CStr, c_int, c_long};

use eshmem_contract::c_library::Call;

use crate::Text;
use crate::stdio::{at, fclose, fopen, try_to};

const FROM_END: c_int = 2;

const WRITES: c_int = 1 | 2;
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
        open(if flags & WRITES == 0 { c"r" } else if has(APPEND) { c"a+" } else { c"r+" }) as c_int - 1
    }

    fn access(path: Text, kind: c_int) -> c_int {
        // `W_OK` is `O_RDWR`.
        close(open(path, kind & 2))
    }

    fn stat(path: Text, size: *mut c_long) -> c_int {
        let descriptor = open(path, 0);
        if descriptor >= 0 {
            *size = lseek(descriptor, 0, FROM_END);
        }
        close(descriptor)
    }

    fn fdopen(descriptor: c_int, _mode: Text) -> usize {
        file(descriptor)
    }

    fn close(descriptor: c_int) -> c_int {
        if descriptor < 0 { -1 } else { fclose(file(descriptor)) }
    }

    fn write(descriptor: c_int, from: *const u8, bytes: usize) -> isize {
        try_to(Call::Write, file(descriptor), at(from), bytes)
    }

    fn read(descriptor: c_int, to: *mut u8, bytes: usize) -> isize {
        try_to(Call::Read, file(descriptor), at(to), bytes)
    }

    fn lseek(descriptor: c_int, offset: c_long, whence: c_int) -> c_long {
        try_to(Call::Seek, file(descriptor), offset as usize, whence as usize) as c_long
    }
}

//! `stdio.h`. The host does the work and keeps each stream's state, so no buffer takes up SRAM.
//!
//! A `FILE *` is its descriptor plus 1.

use core::arch::asm;
use core::ffi::{CStr, VaList, c_int, c_long};
use core::ptr::null_mut;

use eshmem_contract::c_library::{Call, END_OF_FILE, FAILED};

use crate::Text;
use crate::errors::{errno, strerror};

type File = usize;

const STDIN: File = 1;
const STDOUT: File = 2;
pub const STDERR: File = 3;
const EOF: c_int = -1;

/// Halts until the host has served `call`, and returns its answer.
///
/// # Safety
/// The memory that the operands name, as `Call` describes them, may be read or written so.
#[inline(always)]
pub unsafe fn ask(call: Call, [first, second, third]: [usize; 3]) -> isize {
    // SAFETY: the host touches only the memory that the operands name.
    unsafe { __eshmem_call_host(call as u32, first, second, third) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __eshmem_call_host(
    call: u32,
    first: usize,
    second: usize,
    third: usize,
) -> isize {
    let answer;
    // SAFETY: the link stage makes `ecall` the mailbox's TRAP, which changes only r0.
    unsafe {
        asm!("ecall", inlateout("a0") call => answer, in("a1") first, in("a2") second,
            in("a3") third, options(nostack));
    }
    answer
}

/// [`ask`], with a failure turned into -1 and `errno`.
///
/// # Safety
/// As for [`ask`].
#[inline(never)]
pub unsafe fn try_to(call: Call, first: usize, second: usize, third: usize) -> isize {
    // SAFETY: the host touches only the memory that the operands name, and nothing borrows `errno`.
    unsafe {
        let answer = ask(call, [first, second, third]);
        if answer < 0 {
            errno = -answer as c_int;
        }
        answer.max(-1)
    }
}

#[inline(always)]
pub fn at<T>(pointer: *const T) -> usize {
    pointer.expose_provenance()
}

/// On RV32 a `va_list` is the address of the next argument.
#[inline(always)]
fn first_of(arguments: VaList) -> usize {
    // SAFETY: it is one pointer.
    at(unsafe { core::mem::transmute::<VaList, *const u8>(arguments) })
}

/// `fprintf` with a list of arguments of one word each.
///
/// # Safety
/// The arguments suit the format.
pub unsafe fn print(file: File, format: &CStr, arguments: &[usize]) -> c_int {
    // SAFETY: the arguments suit the format.
    unsafe { ask(Call::Print, [file, at(format.as_ptr()), at(arguments.as_ptr())]) as c_int }
}

/// `snprintf` with such a list.
///
/// # Safety
/// `to` has room for `size` bytes, and the arguments suit the format.
pub unsafe fn format(to: *mut u8, size: usize, format: &CStr, arguments: &[usize]) -> usize {
    let buffer = [at(to), size];
    // SAFETY: `to` has room for `size` bytes, and the arguments suit the format.
    unsafe {
        ask(Call::Format, [at(&buffer), at(format.as_ptr()), at(arguments.as_ptr())]) as usize
    }
}

/// How many elements of `size` bytes a read or a write has moved.
///
/// # Safety
/// `count` such elements lie at `address`, and may be written if the call reads the file.
unsafe fn transfer(call: Call, file: File, address: usize, size: usize, count: usize) -> usize {
    let bytes = size.saturating_mul(count);
    // SAFETY: that many bytes lie at `address`.
    let moved = unsafe { try_to(call, file, address, bytes) }.max(0) as usize;
    if moved == bytes && size != 0 { count } else { moved.checked_div(size).unwrap_or(0) }
}

c_functions! {
    fn perror(prefix: Text) {
        // SAFETY: `prefix` is null or a C string, and `strerror` gives one.
        unsafe {
            if !prefix.is_null() && *prefix != 0 {
                print(STDERR, c"%s: ", &[at(prefix)]);
            }
            print(STDERR, c"%s\n", &[at(strerror(errno))]);
        }
    }

    fn vfprintf(file: File, format: Text, arguments: VaList) -> c_int {
        // SAFETY: the format is a C string, and the arguments suit it.
        unsafe { ask(Call::Print, [file, at(format), first_of(arguments)]) as c_int }
    }

    fn vprintf(format: Text, arguments: VaList) -> c_int {
        // SAFETY: the format is a C string, and the arguments suit it.
        unsafe { ask(Call::Print, [STDOUT, at(format), first_of(arguments)]) as c_int }
    }

    fn fprintf(file: File, format: Text, arguments: ...) -> c_int {
        // SAFETY: the format is a C string, and the arguments suit it.
        unsafe { ask(Call::Print, [file, at(format), first_of(arguments)]) as c_int }
    }

    fn printf(format: Text, arguments: ...) -> c_int {
        // SAFETY: the format is a C string, and the arguments suit it.
        unsafe { ask(Call::Print, [STDOUT, at(format), first_of(arguments)]) as c_int }
    }

    fn vdprintf(descriptor: c_int, format: Text, arguments: VaList) -> c_int {
        // SAFETY: the format is a C string, and the arguments suit it.
        unsafe { vfprintf(descriptor.wrapping_add(1) as File, format, arguments) }
    }

    fn dprintf(descriptor: c_int, format: Text, arguments: ...) -> c_int {
        // SAFETY: the format is a C string, and the arguments suit it.
        unsafe { vdprintf(descriptor, format, arguments) }
    }

    fn vsnprintf(to: *mut u8, size: usize, format: Text, arguments: VaList) -> c_int {
        // SAFETY: `to` has room for `size` bytes, and the arguments suit the format.
        unsafe {
            let buffer = [at(to), size];
            ask(Call::Format, [at(&buffer), at(format), first_of(arguments)]) as c_int
        }
    }

    fn vsprintf(to: *mut u8, format: Text, arguments: VaList) -> c_int {
        // SAFETY: `to` has room for the whole text, and the arguments suit the format.
        unsafe { vsnprintf(to, usize::MAX, format, arguments) }
    }

    fn snprintf(to: *mut u8, size: usize, format: Text, arguments: ...) -> c_int {
        // SAFETY: `to` has room for `size` bytes, and the arguments suit the format.
        unsafe { vsnprintf(to, size, format, arguments) }
    }

    fn sprintf(to: *mut u8, format: Text, arguments: ...) -> c_int {
        // SAFETY: `to` has room for the whole text, and the arguments suit the format.
        unsafe { vsnprintf(to, usize::MAX, format, arguments) }
    }

    fn vfscanf(file: File, format: Text, arguments: VaList) -> c_int {
        // SAFETY: the format is a C string, and the arguments suit it.
        unsafe { ask(Call::Scan, [file, at(format), first_of(arguments)]).max(-1) as c_int }
    }

    fn vscanf(format: Text, arguments: VaList) -> c_int {
        // SAFETY: the format is a C string, and the arguments suit it.
        unsafe { vfscanf(STDIN, format, arguments) }
    }

    fn fscanf(file: File, format: Text, arguments: ...) -> c_int {
        // SAFETY: the format is a C string, and the arguments suit it.
        unsafe { vfscanf(file, format, arguments) }
    }

    fn scanf(format: Text, arguments: ...) -> c_int {
        // SAFETY: the format is a C string, and the arguments suit it.
        unsafe { vfscanf(STDIN, format, arguments) }
    }

    fn vsscanf(text: Text, format: Text, arguments: VaList) -> c_int {
        // SAFETY: both texts are C strings, and the arguments suit the format.
        unsafe { ask(Call::ScanText, [at(text), at(format), first_of(arguments)]).max(-1) as c_int }
    }

    fn sscanf(text: Text, format: Text, arguments: ...) -> c_int {
        // SAFETY: both texts are C strings, and the arguments suit the format.
        unsafe { vsscanf(text, format, arguments) }
    }

    fn puts(text: Text) -> c_int {
        // SAFETY: `text` is a C string.
        unsafe { ask(Call::PutLine, [STDOUT, at(text), 0]) as c_int }
    }

    fn fputs(text: Text, file: File) -> c_int {
        // SAFETY: `text` is a C string.
        unsafe { print(file, c"%s", &[at(text)]).max(EOF) }
    }

    fn fputc(byte: c_int, file: File) -> c_int {
        // SAFETY: the one byte that the call names is `byte`.
        unsafe {
            let byte = byte as u8;
            if ask(Call::Write, [file, at(&byte), 1]) == 1 { byte.into() } else { EOF }
        }
    }

    fn putc(byte: c_int, file: File) -> c_int {
        // SAFETY: it takes no memory of the program's, and the host checks the file.
        unsafe { fputc(byte, file) }
    }

    fn putchar(byte: c_int) -> c_int {
        // SAFETY: it takes no memory of the program's, and the host checks the file.
        unsafe { fputc(byte, STDOUT) }
    }

    fn fwrite(from: *const u8, size: usize, count: usize, file: File) -> usize {
        // SAFETY: `from` holds `count` elements of `size` bytes.
        unsafe { transfer(Call::Write, file, at(from), size, count) }
    }

    fn fread(to: *mut u8, size: usize, count: usize, file: File) -> usize {
        // SAFETY: `to` has room for `count` elements of `size` bytes.
        unsafe { transfer(Call::Read, file, at(to), size, count) }
    }

    fn fgetc(file: File) -> c_int {
        // SAFETY: the one byte that the call names is `byte`.
        unsafe {
            let mut byte = 0u8;
            if ask(Call::Read, [file, at(&raw mut byte), 1]) == 1 { byte.into() } else { EOF }
        }
    }

    fn getc(file: File) -> c_int {
        // SAFETY: it takes no memory of the program's, and the host checks the file.
        unsafe { fgetc(file) }
    }

    fn getchar() -> c_int {
        // SAFETY: it takes no memory of the program's, and the host checks the file.
        unsafe { fgetc(STDIN) }
    }

    fn ungetc(byte: c_int, file: File) -> c_int {
        // SAFETY: it takes no memory of the program's, and the host checks the file.
        unsafe {
            if byte == EOF { EOF } else { try_to(Call::Unread, file, byte as usize, 0) as c_int }
        }
    }

    fn fgets(to: *mut u8, size: c_int, file: File) -> *mut u8 {
        // SAFETY: `to` has room for `size` bytes.
        unsafe {
            let has_line = size > 0 && try_to(Call::ReadLine, file, at(to), size as usize) > 0;
            if has_line { to } else { null_mut() }
        }
    }

    fn fopen(path: Text, mode: Text) -> File {
        // SAFETY: the path and the mode are C strings.
        unsafe { try_to(Call::Open, at(path), at(mode), 0).max(0) as File }
    }

    fn fclose(file: File) -> c_int {
        // SAFETY: it takes no memory of the program's, and the host checks the file.
        unsafe { try_to(Call::Close, file, 0, 0) as c_int }
    }

    fn remove(path: Text) -> c_int {
        // SAFETY: the path is a C string.
        unsafe { try_to(Call::Remove, at(path), 0, 0) as c_int }
    }

    fn fseek(file: File, offset: c_long, whence: c_int) -> c_int {
        // SAFETY: it takes no memory of the program's, and the host checks the file.
        unsafe { try_to(Call::Seek, file, offset as usize, whence as usize).min(0) as c_int }
    }

    fn ftell(file: File) -> c_long {
        // SAFETY: it takes no memory of the program's, and the host checks the file.
        unsafe { try_to(Call::Tell, file, 0, 0) as c_long }
    }

    fn rewind(file: File) {
        // SAFETY: it takes no memory of the program's, and the host checks the file.
        unsafe {
            fseek(file, 0, 0);
            clearerr(file);
        }
    }

    fn feof(file: File) -> c_int {
        // SAFETY: it takes no memory of the program's, and the host checks the file.
        unsafe { (ask(Call::Flags, [file, 0, 0]) as u32 & END_OF_FILE != 0).into() }
    }

    fn ferror(file: File) -> c_int {
        // SAFETY: it takes no memory of the program's, and the host checks the file.
        unsafe { (ask(Call::Flags, [file, 0, 0]) as u32 & FAILED != 0).into() }
    }

    fn clearerr(file: File) {
        // SAFETY: it takes no memory of the program's, and the host checks the file.
        unsafe { ask(Call::Flags, [file, 1, 0]) };
    }

    fn fileno(file: File) -> c_int {
        file as c_int - 1
    }

    fn fflush(_file: File) -> c_int {
        0
    }

    fn setvbuf(_file: File, _buffer: *mut u8, _mode: c_int, _size: usize) -> c_int {
        0
    }

    fn setbuf(_file: File, _buffer: *mut u8) {}

    fn setlinebuf(_file: File) {}
}

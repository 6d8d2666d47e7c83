//! The print macros.

/// Prints to standard output, as `std`'s macro does, but with no newline.
#[macro_export]
macro_rules! print {
    ($($format:tt)*) => { $crate::__private::print_to!(Out "" $($format)*) };
}

/// Prints a line to standard output, as `std`'s macro does. Lines of different PEs never mix.
///
/// The host formats numbers, `bool`, `char`, strings and slices of numbers, so they cost a few
/// instructions each and the text costs nothing. Any other type brings `core::fmt` into SRAM.
#[macro_export]
macro_rules! println {
    () => { $crate::print!("\n") };
    ($($format:tt)*) => { $crate::__private::print_to!(Out "\n" $($format)*) };
}

/// [`print!`] to standard error.
#[macro_export]
macro_rules! eprint {
    ($($format:tt)*) => { $crate::__private::print_to!(Error "" $($format)*) };
}

/// [`println!`] to standard error.
#[macro_export]
macro_rules! eprintln {
    () => { $crate::eprint!("\n") };
    ($($format:tt)*) => { $crate::__private::print_to!(Error "\n" $($format)*) };
}

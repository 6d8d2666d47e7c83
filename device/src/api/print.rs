//! The print macros.

/// Prints to standard output, as `std`'s macro does, but with no newline.
#[macro_export]
macro_rules! print {
    ($($format:tt)*) => { $crate::__private::print_to!(Out "" $($format)*) };
}

/// Prints a line to standard output, as `std`'s macro does. Lines of different PEs never mix.
///
/// The host formats numbers, `bool`, `char`, strings and slices of numbers, so they cost a few
/// instructions each and the text costs nothing. Any other type brings `core::fmt` into SRAM,
/// though the host still formats the floats inside it.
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

/// Prints an expression's place, text and value to standard error, and gives the value back, as
/// `std`'s macro does. The place and the text cost no SRAM.
#[macro_export]
macro_rules! dbg {
    () => { $crate::dbg!(@place "\n") };
    (@place $($text:expr),*) => {
        $crate::__private::eprint_constant!(::core::concat!(
            "[", ::core::file!(), ":", ::core::line!(), ":", ::core::column!(), "]", $($text),*
        ))
    };
    ($value:expr $(,)?) => {
        // Unlike `let`, a `match` keeps the expression's temporaries alive.
        match $value {
            value => {
                $crate::dbg!(@place " ", ::core::stringify!($value), " = ");
                $crate::eprintln!("{:#?}", value);
                value
            }
        }
    };
    ($($value:expr),+ $(,)?) => { ($($crate::dbg!($value)),+,) };
}

//! The entry and print macros. Programs use them through the `eshmem` crate.

mod assembly;
mod entry;
mod format;
mod piece;
mod printf;
mod role;
mod table;
mod test;

use proc_macro::TokenStream;
use syn::parse_macro_input;

/// Marks the function that every PE runs.
///
/// It takes a `Shmem` or nothing, and returns `()`, an `i32` exit status, or a `Result` whose
/// error is printed and makes the status 1.
#[proc_macro_attribute]
pub fn main(options: TokenStream, function: TokenStream) -> TokenStream {
    let expanded = entry::expand(options.into(), parse_macro_input!(function));
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Marks a test, which `eshmem test` and `cargo test` run as a job of its own.
///
/// It has the signature of an entry function, and passes when every PE returns success.
/// `#[eshmem::test(pes = 2)]` sets how many PEs run it. `#[ignore]` and `#[should_panic]` go below
/// this attribute.
#[proc_macro_attribute]
pub fn test(options: TokenStream, function: TokenStream) -> TokenStream {
    let expanded = test::expand(options.into(), parse_macro_input!(function));
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Takes a stream's name, the text that ends the print, and then what `format_args!` takes.
#[doc(hidden)]
#[proc_macro]
pub fn print_to(input: TokenStream) -> TokenStream {
    format::expand(parse_macro_input!(input)).into()
}

/// Prints a constant `&str` to standard error. The text stays on the host.
#[doc(hidden)]
#[proc_macro]
pub fn eprint_constant(text: TokenStream) -> TokenStream {
    piece::eprint_constant(text.into()).into()
}

/// Adds one of many texts to the message of the panic that follows. It takes an index, a comma,
/// the text for any index that is not listed, and then pairs of a number and its text.
#[doc(hidden)]
#[proc_macro]
pub fn explain_by_number(input: TokenStream) -> TokenStream {
    table::expand(parse_macro_input!(input)).into()
}

/// The piece that starts a panic's message with this name or text, and a colon.
#[doc(hidden)]
#[proc_macro]
pub fn panic_heading(input: TokenStream) -> TokenStream {
    piece::heading(input.to_string().trim_matches('"')).into()
}

/// Prints to standard output with a C `printf` format, which the host applies.
///
/// The arguments are checked against the format at compile time. Length modifiers such as `l`
/// are accepted and ignored, since each value's type gives its size.
#[proc_macro]
pub fn host_printf(input: TokenStream) -> TokenStream {
    printf::expand(parse_macro_input!(input)).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Tells the host what a function, an `impl` block or a static of the runtime is for.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn role(roles: TokenStream, item: TokenStream) -> TokenStream {
    let expanded = role::of_item(roles.into(), parse_macro_input!(item));
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Likewise for all the code in this file, and in the files of its submodules.
#[doc(hidden)]
#[proc_macro]
pub fn module_role(roles: TokenStream) -> TokenStream {
    role::of_module(roles.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// The text of one of the runtime's routines of assembly, with its names replaced.
#[doc(hidden)]
#[proc_macro]
pub fn assembly_text(routine: TokenStream) -> TokenStream {
    let expanded = assembly::expand(parse_macro_input!(routine));
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

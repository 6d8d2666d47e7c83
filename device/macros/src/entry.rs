//! `#[eshmem::main]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, ItemFn, Result, ReturnType, Signature, Type};

pub fn expand(options: TokenStream, function: ItemFn) -> Result<TokenStream> {
    if !options.is_empty() {
        return Err(Error::new_spanned(options, "`#[eshmem::main]` takes no options"));
    }
    let status = status(&function.sig)?;
    // In a build of tests, the entry is the harness's.
    let is_entry = std::env::var_os("ESHMEM_BUILDING_TESTS").is_none();
    let export = is_entry.then(|| quote!(#[unsafe(no_mangle)]));
    Ok(quote! {
        #function

        const _: () = {
            #export
            // Inside the runtime's caller, the program's files would be named from its folder.
            #[inline(never)]
            extern "C" fn __eshmem_main() -> i32 {
                #status
            }
        };
    })
}

/// An expression that calls an entry function and gives its exit status.
pub fn status(signature: &Signature) -> Result<TokenStream> {
    let is_plain = signature.asyncness.is_none()
        && signature.generics.params.is_empty()
        && signature.inputs.len() <= 1;
    if !is_plain {
        let message = "the entry function must be `fn main(shmem: Shmem)` or `fn main()`";
        return Err(Error::new_spanned(signature, message));
    }

    let name = &signature.ident;
    let token = signature.inputs.first();
    let token = token.map(|input| quote_spanned!(input.span()=> ::eshmem::__private::SHMEM));
    Ok(match &signature.output {
        ReturnType::Type(_, output) if matches!(**output, Type::Never(_)) => quote!(#name(#token)),
        output => quote_spanned! {output.span()=>
            ::eshmem::__private::ExitStatus::status(#name(#token))
        },
    })
}

//! `#[eshmem::test]`.

use eshmem_contract::test::{PREFIX, SEPARATOR};
use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::Parser;
use syn::{Attribute, Error, ItemFn, LitInt, LitStr, Meta, Result};

use crate::entry;

pub fn expand(options: TokenStream, mut function: ItemFn) -> Result<TokenStream> {
    let mut pes = String::new();
    let option = syn::meta::parser(|option| {
        if !option.path.is_ident("pes") {
            return Err(option.error("the only option is `pes = COUNT`"));
        }
        pes = option.value()?.parse::<LitInt>()?.base10_parse::<u16>()?.to_string();
        Ok(())
    });
    option.parse2(options)?;

    let mut take = |name: &str| {
        let position = function.attrs.iter().position(|attribute| attribute.path().is_ident(name));
        position.map(|position| function.attrs.remove(position))
    };
    let ignored = if take("ignore").is_some() { "ignore" } else { "" };
    let panic = take("should_panic").map(expected_message).transpose()?;
    let panic = panic.map(|message| format!("!{message}")).unwrap_or_default();

    let status = entry::status(&function.sig)?;
    let name = function.sig.ident.to_string();
    let tail = [&format!("::{name}"), &pes, ignored, &panic].join(SEPARATOR);
    Ok(quote! {
        #[cfg(test)]
        #function

        #[cfg(test)]
        const _: () = {
            extern "C" fn __eshmem_test() -> i32 {
                #status
            }

            // On a cluster each test offers itself, as the process starts.
            #[cfg(target_os = "linux")]
            #[used]
            #[unsafe(link_section = ".init_array")]
            static __ESHMEM_OFFER: extern "C" fn() = {
                extern "C" fn __eshmem_offer() {
                    let description = concat!(module_path!(), #tail);
                    unsafe { ::eshmem::__private::offer_test(description, __eshmem_test) }
                }
                __eshmem_offer
            };

            #[cfg(not(target_os = "linux"))]
            #[used]
            #[unsafe(export_name = concat!(#PREFIX, module_path!(), #tail))]
            static __ESHMEM_TEST: extern "C" fn() -> i32 = __eshmem_test;
        };
    })
}

/// The text in any of the three forms of `#[should_panic]`.
fn expected_message(attribute: Attribute) -> Result<String> {
    let text = match &attribute.meta {
        Meta::Path(_) => return Ok(String::new()),
        Meta::NameValue(pair) => pair.clone(),
        Meta::List(list) => list.parse_args::<syn::MetaNameValue>()?,
    };
    if !text.path.is_ident("expected") && !text.path.is_ident("should_panic") {
        return Err(Error::new_spanned(attribute, "write `#[should_panic(expected = \"...\")]`"));
    }
    let value = text.value;
    Ok(syn::parse2::<LitStr>(quote!(#value))?.value())
}

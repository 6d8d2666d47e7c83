//! `#[role]` and `module_role!`, which write the marks of `eshmem_contract::role`.

use eshmem_contract::role::{Role, SECTION};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Error, Ident, Item, Result, Token, parse_quote};

pub fn of_item(roles: TokenStream, item: Item) -> Result<TokenStream> {
    let roles = names(roles)?;
    let mark_of = |name: &str, first: proc_macro2::Span, last: proc_macro2::Span| {
        let (first, last) = (first.unwrap(), last.unwrap());
        mark(&file(first), name, [first.line(), last.end().line()], &roles)
    };
    match item {
        Item::Fn(mut function) => {
            let name = &function.sig.ident;
            let mark =
                mark_of(&name.to_string(), name.span(), function.block.brace_token.span.join());
            // A naked function holds nothing but its assembly, and no item can stand beside a method.
            let mut attributes = function.attrs.iter().map(|it| it.meta.to_token_stream());
            if attributes.any(|it| it.to_string().replace(' ', "") == "unsafe(naked)") {
                return Ok(quote!(#function #mark));
            }
            function.block.stmts.insert(0, parse_quote!(#mark));
            Ok(function.into_token_stream())
        }
        Item::Impl(block) => {
            let mark = mark_of("", block.impl_token.span, block.brace_token.span.join());
            Ok(quote!(#block #mark))
        }
        Item::Static(data) => {
            let mark = mark_of(&data.ident.to_string(), data.ident.span(), data.ident.span());
            Ok(quote!(#data #mark))
        }
        item => Err(Error::new_spanned(item, "a role is for a function, an `impl` or a static")),
    }
}

pub fn of_module(roles: TokenStream) -> Result<TokenStream> {
    let (roles, file) = (names(roles)?, file(proc_macro::Span::call_site()));
    let folder = file.strip_suffix("/mod.rs").or(file.strip_suffix("/lib.rs"));
    let folder = format!("{}/", folder.unwrap_or(file.trim_end_matches(".rs")));
    Ok([file, folder].iter().map(|path| mark(path, "", [0, u32::MAX as usize], &roles)).collect())
}

fn names(roles: TokenStream) -> Result<String> {
    let roles = Punctuated::<Ident, Token![,]>::parse_separated_nonempty.parse2(roles)?;
    match roles.iter().find(|name| Role::from_name(&name.to_string()).is_none()) {
        Some(name) => Err(Error::new_spanned(name, "`eshmem_contract::role` has no such role")),
        None => Ok(roles.to_token_stream().to_string()),
    }
}

/// The file from its crate's folder on, wherever that lies.
fn file(span: proc_macro::Span) -> String {
    let path = span.file();
    format!("src/{}", path.rsplit("src/").next().unwrap_or_default())
}

fn mark(file: &str, name: &str, [first, last]: [usize; 2], roles: &str) -> TokenStream {
    let fields = format!(";{file};{name};{first};{last};{roles}\n");
    quote! {
        const _: () = {
            const TEXT: &str = concat!(module_path!(), #fields);
            #[used]
            #[unsafe(link_section = #SECTION)]
            static MARK: [u8; TEXT.len()] = *TEXT.as_bytes().first_chunk().unwrap();
        };
    }
}

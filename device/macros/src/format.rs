//! `println!` and its kin: a format string becomes one request to the host for each placeholder.

use eshmem_contract::mailbox::Stream;
use eshmem_contract::piece::Piece;
use eshmem_contract::spec::{Count, Spec};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Expr, Ident, LitStr, Result, Token};

use crate::piece::{handle, print_text};

pub struct Print {
    stream: Ident,
    ending: LitStr,
    format_arguments: TokenStream,
}

impl Parse for Print {
    fn parse(input: ParseStream) -> Result<Self> {
        Ok(Self {
            stream: input.parse()?,
            ending: input.parse()?,
            format_arguments: input.parse()?,
        })
    }
}

pub fn expand(print: Print) -> TokenStream {
    let stream = match print.stream.to_string().as_str() {
        "Out" => Stream::Out,
        "Error" => Stream::Error,
        _ => Stream::Panic,
    };
    // What is not understood here goes to `format_args!`, which formats it or says what is wrong.
    for_host(&print, stream).unwrap_or_else(|| {
        let Print { stream: name, ending, format_arguments } = print;
        let ending = print_text(stream, &ending.value());
        quote!({
            ::eshmem::__private::write_formatted(
                ::eshmem::__private::Stream::#name,
                ::core::format_args!(#format_arguments),
            );
            #ending
        })
    })
}

fn for_host(print: &Print, stream: Stream) -> Option<TokenStream> {
    let mut arguments = Arguments::parse.parse2(print.format_arguments.clone()).ok()?;
    let (fields, rest) = split(&arguments.format.value())?;
    let rest = rest + &print.ending.value();
    let mut statements = Vec::new();
    for (index, field) in fields.iter().enumerate() {
        let after = if index + 1 == fields.len() { &rest } else { "" };
        statements.push(print_field(field, after, &mut arguments, (&print.stream, stream))?);
    }
    if fields.is_empty() {
        statements.extend(print_text(stream, &rest));
    }
    if arguments.values.iter().any(|value| !value.is_used) {
        return None;
    }
    let values = arguments.values.iter().map(|value| &value.expression);
    let bindings = (0..arguments.values.len()).map(binding);
    Some(quote!(match (#(&(#values),)*) {
        (#(#bindings,)*) => { #(#statements)* }
    }))
}

fn print_field(
    field: &Field,
    after: &str,
    arguments: &mut Arguments,
    (stream_name, stream): (&Ident, Stream),
) -> Option<TokenStream> {
    let spec = Spec::parse(&field.spec)?;
    let mut count = |count| match count {
        None | Some(Count::Fixed(_)) => Some(None),
        Some(Count::Argument(name)) => arguments.find(name).map(Some),
        Some(Count::Next) => arguments.find("").map(Some),
    };
    let (width, precision) = (count(spec.width)?, count(spec.precision)?);
    let value = arguments.find(&field.argument)?;

    let placeholder = format!(":{}", with_named_counts(&spec));
    let format = LitStr::new(&format!("{{{placeholder}}}"), arguments.format.span());
    let counts = [(quote!(width), &width), (quote!(precision), &precision)];
    let counts = counts.iter().filter_map(|(name, count)| Some((name, count.as_ref()?)));
    let counts = counts.map(|(name, count)| quote!(#name = *#count));
    let (text_before, text_after) = (print_text(stream, &field.before), print_text(stream, after));
    let on_device = quote!({
        #text_before
        ::eshmem::__private::write_formatted(
            ::eshmem::__private::Stream::#stream_name,
            ::core::format_args!(#format, *#value #(, #counts)*),
        );
        #text_after
    });
    if spec.style == "p" {
        return Some(on_device);
    }

    let piece = handle(Piece { stream, before: &field.before, placeholder: &placeholder, after });
    let counts = if width.is_some() || precision.is_some() {
        let counts = [width, precision].map(|count| count.map_or(quote!(0), |name| quote!(*#name)));
        quote!(::core::option::Option::Some([#(#counts),*]))
    } else {
        quote!(::core::option::Option::None)
    };
    Some(quote!({
        use ::eshmem::__private::{FormatOnDevice as _, FormatOnHost as _};
        (&::eshmem::__private::Printed(#value)).print(#piece, #counts, || #on_device);
    }))
}

/// `spec` as text, with counts that come from arguments named `width` and `precision`.
fn with_named_counts(spec: &Spec) -> String {
    let count = |count, name| match count {
        Count::Fixed(number) => number.to_string(),
        _ => format!("{name}$"),
    };
    let flag = |is_set, text| if is_set { text } else { "" };
    [
        &spec.align.map_or(String::new(), |align| format!("{}{align}", spec.fill)),
        flag(spec.plus, "+"),
        flag(spec.alternate, "#"),
        flag(spec.zero, "0"),
        &spec.width.map_or(String::new(), |width| count(width, "width")),
        &spec.precision.map_or(String::new(), |digits| format!(".{}", count(digits, "precision"))),
        spec.style,
    ]
    .concat()
}

/// A placeholder and the text before it.
struct Field {
    before: String,
    argument: String,
    spec: String,
}

/// The fields of a format string, and the text after the last.
fn split(mut format: &str) -> Option<(Vec<Field>, String)> {
    let (mut fields, mut text) = (Vec::new(), String::new());
    while let Some(brace) = format.find(['{', '}']) {
        let (plain, rest) = format.split_at(brace);
        text += plain;
        if rest.starts_with("{{") || rest.starts_with("}}") {
            text += &rest[..1];
            format = &rest[2..];
        } else {
            let (inside, rest) = rest.strip_prefix('{')?.split_once('}')?;
            let (argument, spec) = inside.split_once(':').unwrap_or((inside, ""));
            let before = std::mem::take(&mut text);
            fields.push(Field { before, argument: argument.trim_end().into(), spec: spec.into() });
            format = rest;
        }
    }
    Some((fields, text + format))
}

struct Arguments {
    format: LitStr,
    /// Those written out, and then those that the format string captures.
    values: Vec<Value>,
    written_count: usize,
    next: usize,
}

struct Value {
    name: Option<String>,
    expression: TokenStream,
    is_used: bool,
}

impl Parse for Value {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut name = None;
        if input.peek(Ident::peek_any) && input.peek2(Token![=]) && !input.peek2(Token![==]) {
            name = Some(Ident::parse_any(input)?.unraw().to_string());
            input.parse::<Token![=]>()?;
        }
        let expression: Expr = input.parse()?;
        Ok(Self { name, expression: quote!(#expression), is_used: false })
    }
}

impl Parse for Arguments {
    fn parse(input: ParseStream) -> Result<Self> {
        let format = input.parse()?;
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
        let values: Vec<_> =
            Punctuated::<_, Token![,]>::parse_terminated(input)?.into_iter().collect();
        Ok(Self { format, written_count: values.len(), values, next: 0 })
    }
}

impl Arguments {
    /// The variable that refers to the argument with this name or number, or to the next one.
    fn find(&mut self, name: &str) -> Option<Ident> {
        let position = if name.is_empty() {
            self.next += 1;
            Some(self.next - 1)
        } else {
            name.parse().ok()
        };
        let index = match position {
            Some(position) => (position < self.written_count).then_some(position)?,
            None => self.find_or_capture(name)?,
        };
        self.values[index].is_used = true;
        Some(binding(index))
    }

    fn find_or_capture(&mut self, name: &str) -> Option<usize> {
        self.values.iter().position(|value| value.name.as_deref() == Some(name)).or_else(|| {
            let mut variable = Ident::parse_any.parse_str(name).ok()?;
            variable.set_span(self.format.span());
            let expression = quote!(#variable);
            self.values.push(Value { name: Some(name.into()), expression, is_used: false });
            Some(self.values.len() - 1)
        })
    }
}

/// The variable that holds a reference to an argument, which is thus evaluated once.
pub fn binding(index: usize) -> Ident {
    format_ident!("__argument{index}", span = Span::mixed_site())
}

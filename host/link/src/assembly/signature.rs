//! A function's type, and where each of the two calling conventions puts its values.

/// A value, as far as the conventions care.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Word,
    Float,
    /// Two words.
    Pair,
}

/// Where one word lies at a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    Register(u32),
    /// This many words above the stack pointer.
    Stack(u32),
}

/// The Epiphany register that carries RV32's first float.
pub const FIRST_FLOAT: u32 = 16;

/// GCC's caller leaves these words at the stack pointer for the callee's use.
pub const CALLEES_WORDS: u32 = 2;

/// How many words of arguments a variadic function gets.
const VARIADIC_WORDS: usize = 8;

#[derive(Clone, PartialEq, Eq)]
pub struct Signature {
    pub arguments: Values,
    pub results: Values,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Values(Vec<Class>);

impl Signature {
    /// That of a function with `count` integers or pointers.
    pub fn words(count: usize) -> Self {
        Self { arguments: Values(vec![Class::Word; count]), results: Values(vec![Class::Pair]) }
    }

    /// That of a function that no IR shows. Only `math.h`'s take floats, and their names say so.
    pub fn of_library(name: &str) -> Self {
        const ON_FLOATS: &str = "sqrt cbrt sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 \
            expm1 log log2 log10 log1p pow hypot fabs floor ceil round trunc rint fmod fmin fmax fma";
        match ON_FLOATS.split(' ').any(|known| name.strip_suffix('f') == Some(known)) {
            true => Self {
                arguments: Values(vec![Class::Float; 3]),
                results: Values(vec![Class::Float]),
            },
            false => Self::words(VARIADIC_WORDS),
        }
    }

    /// Looks a function up in the text of LLVM's IR.
    pub fn find(llvm_ir: &str, name: &str) -> Option<Self> {
        let name = format!(" @{name}(");
        let mentions = || llvm_ir.lines().filter_map(|line| line.split_once(&name));
        let is_head = |(before, _): &(&str, &str)| before.starts_with("de");
        let head = mentions().find(is_head)?;
        // With no prototype, only a call tells.
        let call =
            mentions().find(|it| it.0.contains("call ")).filter(|_| head.1.starts_with("...)"));
        let (mut arguments, parameters) = (Values(Vec::new()), list(call.unwrap_or(head).1));
        for parameter in parameters {
            match parameter {
                "..." => {
                    let more = VARIADIC_WORDS.saturating_sub(arguments.for_gcc().len());
                    arguments.0.extend([Class::Word].repeat(more));
                }
                _ => arguments.0.push(class(parameter)),
            }
        }
        let results = match head.0.rsplit_once(['{', '[']).filter(|_| head.0.ends_with(['}', ']']))
        {
            Some((_, members)) if members.ends_with('}') => {
                list(members).into_iter().map(class).collect()
            }
            Some(_) => vec![Class::Pair],
            None => head.0.rsplit(' ').take(1).filter(|&it| it != "void").map(class).collect(),
        };
        Some(Self { arguments, results: Values(results) })
    }
}

/// The items of a list, up to the bracket that closes it.
fn list(text: &str) -> Vec<&str> {
    let (mut items, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, letter) in text.char_indices() {
        depth += i32::from("([{".contains(letter)) - i32::from(")]}".contains(letter));
        if depth < 0 || (depth == 0 && letter == ',') {
            items.push(text[start..at].trim());
            start = at + 1;
        }
        if depth < 0 {
            break;
        }
    }
    items.retain(|item| !item.is_empty());
    items
}

/// Takes text that starts with a type.
fn class(text: &str) -> Class {
    match text.split(' ').next() {
        Some("float") => Class::Float,
        Some("double" | "i64" | "[2") => Class::Pair,
        _ => Class::Word,
    }
}

impl Values {
    /// Each word's slot under GCC: r0 to r3 and then the stack, with pairs at even places.
    pub fn for_gcc(&self) -> Vec<Slot> {
        let (mut next, mut places) = (0u32, Vec::new());
        for &class in &self.0 {
            let words = if class == Class::Pair { 2 } else { 1 };
            next = next.next_multiple_of(words) + words;
            places.extend(next - words..next);
        }
        let slot = |place| match place {
            0..4 => Slot::Register(place),
            _ => Slot::Stack(CALLEES_WORDS + place - 4),
        };
        places.into_iter().map(slot).collect()
    }

    /// Each word's slot in compiled code: eight registers for floats, eight for the rest, and then
    /// the stack.
    pub fn for_compiled_code(&self) -> Vec<Slot> {
        let (mut next, mut floats, mut slots) = (0u32, 0, Vec::new());
        for &class in &self.0 {
            if class == Class::Float && floats < 8 {
                slots.push(Slot::Register(FIRST_FLOAT + floats));
                floats += 1;
                continue;
            }
            let words = if class == Class::Pair { 2 } else { 1 };
            next = if next < 8 { next } else { next.next_multiple_of(words) } + words;
            let slot =
                |place| if place < 8 { Slot::Register(place) } else { Slot::Stack(place - 8) };
            slots.extend((next - words..next).map(slot));
        }
        slots
    }
}

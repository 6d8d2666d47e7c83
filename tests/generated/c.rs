//! C, with the GNU extensions that interpreters use.

use std::fmt::Display;
use std::path::Path;
use std::process::Command;

use crate::expression::digest;
use crate::generator::Generator;
use crate::language::{Arm, Language, Signature, Type};
use crate::support::eshmem;

pub struct C;

/// Or else each compiler would choose which products to leave unrounded.
const FLAGS: [&str; 2] = ["-w", "-ffp-contract=off"];

const OWN: [fn(&mut Generator<C>) -> String; 7] =
    [variable_length_array, interpreter, gotos, fall_through, varargs, structure, local_array];
/// A computed goto may not enter or leave the scope of a variable-length array.
const VARIABLE_LENGTH_ARRAY: usize = 0;

impl Language for C {
    const EXTENSION: &str = "c";
    const LEVELS: &[&str] = &["-O0", "-O1", "-O2", "-O3", "-Os -fno-lto", "-Oz"];
    const OWN_STATEMENTS: usize = OWN.len();

    fn program(functions: &str, entries: &[String]) -> String {
        let print = |entry| format!("printf(\"%u\\n\", (unsigned)exercise({entry}));\n");
        let prints: String = entries.iter().map(print).collect();
        format!("{}\n{functions}int main(void) {{\n{prints}}}\n", include_str!("prelude.c"))
    }

    fn native_build(source: &Path) -> Command {
        let mut cc = Command::new("cc");
        cc.args(FLAGS).arg(source).arg("-lm");
        cc
    }

    fn device_build(source: &Path, level: &str) -> Command {
        let mut cc = eshmem();
        cc.arg("cc").args(FLAGS).args(level.split(' ')).arg(source);
        cc
    }

    fn cast(value: &str, to: impl Display) -> String {
        format!("(({to}){value})")
    }

    fn literal(digits: &str, of: Type) -> String {
        format!("{digits}{}", ["u", "ull", "f", ""][of as usize])
    }

    fn select(condition: &str, yes: &str, no: &str) -> String {
        format!("({condition} ? {yes} : {no})")
    }

    fn element(array: &str, index: &str) -> String {
        format!("m->{array}[{index}]")
    }

    fn pick(functions: &[String], _: &Signature, index: &str) -> String {
        let table = format!("static typeof({}) *const table[]", functions[0]);
        format!("({{ {table} = {{{}}}; table[{index}]; }})", functions.join(", "))
    }

    fn declare(name: &str, of: Type, value: &str) -> String {
        format!("{of} {name} = {value};\n")
    }

    fn switch(selector: &str, arms: &[Arm], default: Option<&str>) -> String {
        let arm = |(values, body): &Arm| {
            let labels: String = values.iter().map(|value| format!("case {value}: ")).collect();
            format!("{labels}{{ {body}}} break;\n")
        };
        let arms: String = arms.iter().map(arm).collect();
        let default = default.unwrap_or("__builtin_unreachable();\n");
        format!("switch ({selector}) {{\n{arms}default: {default}}}\n")
    }

    fn repeat(counter: &str, count: &str, body: &str) -> String {
        let head = format!("u32 {counter} = 0, end = {count}; {counter} < end; {counter}++");
        format!("for ({head}) {{\n{body}}}\n")
    }

    fn leave(keyword: &str, _: &str) -> String {
        format!("{keyword};\n")
    }

    fn function(name: &str, signature: &Signature, may_inline: bool, body: &str) -> String {
        let parameters = signature.parameters.iter().enumerate();
        let parameters: String = parameters.map(|(index, of)| format!(", {of} a{index}")).collect();
        let linkage = if may_inline { "static" } else { "NOINLINE" };
        format!("{linkage} {} {name}(Memory *m{parameters}) {{\n{body}}}\n\n", signature.result)
    }

    fn own_statement(generator: &mut Generator<Self>, kind: usize) -> String {
        OWN[kind](generator)
    }
}

fn variable_length_array(generator: &mut Generator<C>) -> String {
    let (array, length) = (generator.name("array"), generator.name("length"));
    let declaration = match generator.one_in(3) {
        true => format!("u32 *{array} = __builtin_alloca(4 * {length})"),
        false => format!("u32 {array}[{length}]"),
    };
    let size = format!("u32 {length} = {} % 7 + 1", generator.word());
    format!("{{ {size}; {declaration};\n{}}}\n", use_array(generator, &array, &length))
}

/// An array that may be over-aligned, or too long for an offset to reach across.
fn local_array(generator: &mut Generator<C>) -> String {
    let array = generator.name("array");
    let length = if generator.one_in(12) { 600 } else { generator.rng.u32(5..12) };
    let alignment = generator.one_of(&[4, 4, 8, 64]);
    let uses = use_array(generator, &array, "5");
    format!("{{ _Alignas({alignment}) u32 {array}[{length}];\n{uses}}}\n")
}

fn use_array(generator: &mut Generator<C>, array: &str, length: &str) -> String {
    let (first, block, index) = (generator.word(), generator.block(), generator.word());
    format!(
        "for (u32 at = 0; at < {length}; at++) {array}[at] = {first} + at;\n\
         {block}v0 += {array}[{index} % {length}];\n"
    )
}

/// Any label may jump to any other, so loops get several entries.
fn gotos(generator: &mut Generator<C>) -> String {
    let count = generator.rng.usize(2..5);
    let labels = generator.several(count, |generator, _| generator.name("label"));
    let parts = generator.several(count, |generator, index| {
        let (block, condition) = (generator.block(), generator.condition());
        let (label, target) = (&labels[index], generator.one_of(&labels));
        format!("{label}: {block}if (fuel && {condition}) {{ fuel--; goto {target}; }}\n")
    });
    format!("if ({}) goto {};\n{}", generator.condition(), labels[count - 1], parts.concat())
}

/// A threaded interpreter. Differences of labels are left out, since the link stage refuses them
/// where a function also has labels from elsewhere.
fn interpreter(generator: &mut Generator<C>) -> String {
    if generator.scope.inside.contains(&VARIABLE_LENGTH_ARRAY) {
        return gotos(generator);
    }
    let count = generator.rng.usize(2..6);
    let (table, end) = (generator.name("table"), generator.name("end"));
    let labels = generator.several(count, |generator, _| generator.name("operation"));
    let entries = |entry: &dyn Fn(usize, &str) -> String| {
        let entries = labels.iter().enumerate().map(|(index, label)| entry(index, label));
        format!("{table}[] = {{{}}};", entries.collect::<Vec<_>>().join(", "))
    };
    let addresses = entries(&|_, label| format!("&&{label}"));
    let plain_jump = format!("goto *{table}[opcode];");
    let (declaration, jump) = match generator.rng.u8(..5) {
        0 => (format!("static void *const {addresses}"), plain_jump),
        1 => (format!("void *{addresses}"), plain_jump),
        2 => {
            let sparse = entries(&|index, label| format!("[{}] = &&{label}", 3 * index));
            (format!("static void *const {sparse}"), format!("goto *{table}[3 * opcode];"))
        }
        _ => {
            let jump = format!("void *volatile next = {table}[opcode]; goto *next;");
            (format!("static void *{addresses}"), jump)
        }
    };
    let dispatch = |generator: &mut Generator<C>| {
        let opcode = format!("u32 opcode = ({} + fuel) % {count}", generator.word());
        format!("if (!fuel) goto {end}; else {{ fuel--; {opcode}; {jump} }}\n")
    };
    let first = dispatch(generator);
    let operations = generator.several(count, |generator, index| {
        format!("{}: {}{}", labels[index], generator.block(), dispatch(generator))
    });
    format!("{{ {declaration}\n{first}{}{end}:; }}\n", operations.concat())
}

/// Duff's device: the cases fall into one another, inside a loop.
fn fall_through(generator: &mut Generator<C>) -> String {
    let cases = generator
        .several(5, |generator, index| format!("case {}: {}", index + 1, generator.block()));
    let (selector, first, again) = (generator.word(), generator.block(), generator.condition());
    format!(
        "switch ({selector} % 7) {{\ncase 0: do {{ {first}{}}} while ({again} && fuel && fuel--);\n}}\n",
        cases.concat()
    )
}

fn varargs(generator: &mut Generator<C>) -> String {
    let name = generator.name("variadic");
    let (named, count) = (generator.rng.usize(..9), generator.rng.usize(..10));
    let (mut parameters, mut arguments, mut reads) = (String::new(), String::new(), String::new());
    for index in 0..=named + count {
        let of = generator.one_of(&[Type::U32, Type::U32, Type::U64, Type::F64]);
        let value = match index <= named {
            true => {
                parameters += &format!("{of} a{index}, ");
                format!("a{index}")
            }
            false => format!("va_arg(list, {of})"),
        };
        reads += &format!("sum = 3 * sum ^ {};\n", digest(of, &value));
        arguments += &format!(", ({of}){}", generator.value_to_keep(of));
    }
    generator.functions += &format!(
        "NOINLINE u32 {name}(u32 sum, {parameters}...) {{\n\
         va_list list; va_start(list, a{named});\n{reads}va_end(list); return sum;\n}}\n\n"
    );
    format!("v0 = {name}(v0{arguments});\n")
}

/// A structure passed and returned by value: in integer registers, float registers or memory.
fn structure(generator: &mut Generator<C>) -> String {
    let (name, function) = (generator.name("Record"), generator.name("update"));
    let count = generator.one_of(&[1, 2, 2, 2, 3, 5]);
    let [mut fields, mut updates, mut values, mut reads] = [const { String::new() }; 4];
    for index in 0..count {
        let of = generator.one_of(&[Type::U32, Type::F32, Type::F32, Type::U64, Type::F64]);
        fields += &format!("{of} f{index}; ");
        updates += &format!("record.f{index} += step; ");
        values += &format!("{}, ", generator.value_to_keep(of));
        reads += &format!("v0 = 3 * v0 ^ {}; ", digest(of, &format!("record.f{index}")));
    }
    generator.functions += &format!(
        "typedef struct {{ {fields}}} {name};\n\
         NOINLINE {name} {function}({name} record, u8 step) {{ {updates}return record; }}\n\n"
    );
    format!("{{ {name} record = {function}(({name}){{{values}}}, v0); {reads}}}\n")
}

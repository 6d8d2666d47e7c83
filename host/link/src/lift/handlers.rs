//! Finds the compiled functions that are interrupt handlers, and puts an entry in front of each.

use eshmem_contract::opcode::{EXCLUSIVE_HANDLER, HANDLER_SECTION, HANDLER_SYMBOL_PREFIX};

use crate::{
    LinkError,
    image::{Image, Memory},
    ir::{FunctionId, Summary},
    program::{Code, Function, Program},
    routine::handler::Handler,
};

/// What the name of a function's section says of it, if it is a handler.
struct Marks {
    is_exclusive: bool,
    vectors: Vec<usize>,
}

fn marks(image: &Image, function: &Function) -> Option<Marks> {
    let section = image.section_at(function.span.start).filter(|_| !function.span.is_empty())?;
    let mut words = section.name.strip_prefix(HANDLER_SECTION)?.split('.');
    words.next().filter(|first| first.is_empty())?;
    Some(Marks {
        is_exclusive: words.clone().any(|word| word == EXCLUSIVE_HANDLER),
        vectors: words.filter_map(|word| word.parse().ok()).collect(),
    })
}

/// Has each vector that a handler names lead to it.
pub fn fill_vectors(image: &Image, program: &mut Program) -> Result<(), LinkError> {
    for &id in program.starts.values() {
        let function = &program.functions[id];
        for number in marks(image, function).map_or(Vec::new(), |marks| marks.vectors) {
            match program.vectors.get_mut(number) {
                Some(vector @ None) => *vector = Some(id),
                _ => return Err(function.error(format!("interrupt {number} has another handler"))),
            }
        }
    }
    Ok(())
}

/// From now on a handler's address, wherever the program has it, is that of its entry.
pub fn add_entries(image: &Image, program: &mut Program) {
    for body in 0..program.functions.len() {
        let function = &program.functions[body];
        let Some(marks) = function.body().and_then(|_| marks(image, function)) else { continue };
        // No instruction starts here, and the function's labels all lie beyond it.
        let (start, alias) = (function.span.start, function.span.start + 2);
        let handler = Handler { body, alias, is_exclusive: marks.is_exclusive };
        let entry: FunctionId = program.functions.len();
        program.functions.push(Function {
            name: format!("{HANDLER_SYMBOL_PREFIX}{}", function.name),
            span: 0..0,
            alignment: 2,
            is_global: false,
            memory: Memory::Sram,
            code: Code::Routine(handler.entry(Summary::UNKNOWN)),
        });
        program.starts.extend([(start, entry), (alias, body)]);
        program.vectors.iter_mut().flatten().filter(|id| **id == body).for_each(|id| *id = entry);
        if program.in_data.remove(&body) {
            program.in_data.insert(entry);
        }
    }
}

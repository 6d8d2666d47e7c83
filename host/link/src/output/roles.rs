//! Turns the runtime's marks into the roles of the source map. See [`eshmem_contract::role`].

use eshmem_contract::role::{self, Mark, Role, Roles};
use eshmem_source_map::{Location, SourceMap};

use super::elf::Symbol;
use crate::{
    image::{Image, demangle},
    program::Program,
};

pub fn assign(map: &mut SourceMap, image: &Image, symbols: &[Symbol]) {
    let marks = marks(image);
    let root = runtime_root(map, &marks);
    let of_line = |location: Location| match location.file {
        "" => of_symbol(&marks, location.function),
        _ if location.roles.has(Role::Runtime) => {
            marks.iter().filter(|mark| covers(mark, location)).map(|mark| mark.roles).collect()
        }
        _ => Roles::NONE,
    };
    let symbols = symbols.iter().filter(|symbol| symbol.size > 0);
    map.assign_roles(
        |file| Some(file.strip_prefix(root.as_deref()?)?.trim_start_matches("./")),
        of_line,
        symbols.map(|symbol| (symbol.address, of_symbol(&marks, &demangle(symbol.name)))),
    );
}

/// Whether the program takes blocks from the symmetric heap.
pub fn allocates(image: &Image, program: &Program) -> bool {
    let marks = marks(image);
    let mut names = program.reachable().into_iter().map(|id| demangle(&program.functions[id].name));
    names.any(|name| of_symbol(&marks, &name).has(Role::Allocates))
}

pub fn is_runtimes(function: &str) -> bool {
    of_symbol(&[], function).has(Role::Runtime)
}

fn marks<'a>(image: &Image<'a>) -> Vec<Mark<'a>> {
    let section = image.sections.iter().find(|section| section.name == role::SECTION);
    let lines = section.map_or(&[][..], |it| it.bytes).split(|byte| b"\n\0".contains(byte));
    lines.filter_map(|line| Mark::parse(str::from_utf8(line).ok()?)).collect()
}

/// Where the runtime's source lay, as the line tables spell it. Without them there is no telling.
fn runtime_root(map: &SourceMap, marks: &[Mark]) -> Option<String> {
    let start = marks.iter().find(|mark| mark.roles.has(Role::Start))?;
    let function = map.functions.iter().find(|function| names(start, &function.name))?;
    let mut code = (function.address..function.address + function.size).step_by(2);
    code.find_map(|pc| map.locations(pc).last()?.file.strip_suffix(start.file)).map(str::to_owned)
}

fn covers(mark: &Mark, location: Location) -> bool {
    let Some(file) = folder_of(mark.module).and_then(|it| location.file.strip_prefix(it)) else {
        return false;
    };
    let is_in_file = file == mark.file || mark.file.ends_with('/') && file.starts_with(mark.file);
    // An instruction that the compiler has merged from several has no line.
    let goes_by_name = !mark.name.is_empty() && (location.line == 0 || *mark.lines.end() == 0);
    match goes_by_name {
        true => is_in_file && location.short_name() == mark.name,
        false => is_in_file && mark.lines.contains(&location.line),
    }
}

fn of_symbol(marks: &[Mark], name: &str) -> Roles {
    let is_in_crate = name.contains("::") && folder_of(name).is_some();
    if !is_in_crate && !name.starts_with(role::SYMBOL_PREFIX) {
        return Roles::NONE;
    }
    marks.iter().filter(|mark| names(mark, name)).map(|mark| mark.roles).collect::<Roles>()
        | Role::Runtime
}

fn names(mark: &Mark, symbol: &str) -> bool {
    // The optimiser may take a cell apart, and names its one field so.
    symbol.trim_end_matches(".0").rsplit_once("::") == Some((mark.module, mark.name))
}

/// The folder of the runtime's crate that a path starts in, if it starts in one.
fn folder_of(path: &str) -> Option<&'static str> {
    let path = path.trim_start_matches('<');
    let starts_in = |name: &str| match path.strip_prefix(name) {
        Some(rest) => rest.is_empty() || rest.starts_with("::"),
        None => false,
    };
    role::CRATES.iter().find(|(name, _)| starts_in(name)).map(|&(_, folder)| folder)
}

//! Whether the programs of a job can reach one another's data.

use eshmem_contract::role::Role;

use crate::{Error, Program, Symbol};

/// Code that has one of these works with other PEs.
const COMMUNICATING: [Role; 7] = [
    Role::Quiet,
    Role::NonBlocking,
    Role::FetchesValue,
    Role::Signal,
    Role::AtomicUpdate,
    Role::Lock,
    Role::Collective,
];

/// Refuses two programs of which one would write to the wrong addresses in the other.
pub(super) fn check(programs: &[&Program]) -> Result<(), Error> {
    for (index, first) in programs.iter().enumerate() {
        for second in &programs[index + 1..] {
            if work_together(first, second)
                && let Some(difference) = difference(first, second)
            {
                let [first, second] = [first, second].map(|program| program.name().to_owned());
                return Err(Error::ProgramsDisagree { first, second, difference });
            }
        }
    }
    Ok(())
}

/// A program that only waits has no such code, but it does have the variable that it waits on.
fn work_together(first: &Program, second: &Program) -> bool {
    let communicates = |program: &Program| {
        program
            .source_map()
            .is_some_and(|map| COMMUNICATING.iter().any(|&it| map.has_code_with(it)))
    };
    let are_ours = first.image.runtime.is_some() && second.image.runtime.is_some();
    are_ours
        && match (communicates(first), communicates(second)) {
            (true, true) => true,
            (false, false) => false,
            _ => namesakes(first, second).any(|(it, _)| !it.roles.has(Role::Runtime)),
        }
}

fn difference(first: &Program, second: &Program) -> Option<String> {
    let (ours, theirs) = (first.image.runtime.as_ref()?, second.image.runtime.as_ref()?);
    let heaps = (ours.pe_table != theirs.pe_table || ours.bytes_per_pe != theirs.bytes_per_pe)
        .then(|| format!("their heaps start at {:#x} and {:#x}", ours.pe_table, theirs.pe_table));
    if ours.built_together.is_some() && ours.built_together == theirs.built_together {
        return heaps;
    }
    let moved = namesakes(first, second).filter(|(a, b)| a.address != b.address);
    let moved = moved.min_by_key(|(it, _)| it.roles.has(Role::Runtime));
    moved
        .map(|(a, b)| format!("`{}` lies at {:#x} and at {:#x}", name(a), a.address, b.address))
        .or(heaps)
}

/// The pairs of variables in SRAM that have one name.
fn namesakes<'a>(
    first: &'a Program,
    second: &'a Program,
) -> impl Iterator<Item = (&'a Symbol, &'a Symbol)> {
    let theirs = variables(second);
    variables(first).into_iter().filter_map(move |ours| {
        let same = theirs.iter().filter(|it| name(it) == name(ours));
        Some((ours, *same.min_by_key(|it| it.address != ours.address)?))
    })
}

fn variables(program: &Program) -> Vec<&Symbol> {
    let is_writable = |symbol: &&Symbol| {
        let mut sections = program.sections().iter().filter(|it| it.contains(symbol.address));
        sections.any(|it| it.is_writable && !it.is_in_dram())
    };
    program.symbols().iter().filter(|symbol| symbol.size > 0).filter(is_writable).collect()
}

/// A program's own statics go by the last part of their paths, since each program is a crate.
fn name(symbol: &Symbol) -> &str {
    match symbol.roles.has(Role::Runtime) {
        true => &symbol.name,
        false => symbol.name.rsplit("::").next().unwrap_or_default(),
    }
}

//! Lays out the statics that programs share, and writes that as part of each one's linker script.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use eshmem_contract::launch::BUILT_TOGETHER_SECTION;

use super::Agreement;
use super::statics::{Kind, Static};
use crate::LinkError;

pub const SRAM_SECTION: &str = ".shared";
const DRAM_SECTION: &str = ".dram.shared";

/// Whether an output section is one of the two blocks.
pub fn is_block(section: &str) -> bool {
    [SRAM_SECTION, DRAM_SECTION].contains(&section)
}

/// All the statics with one name.
struct Slot<'a> {
    name: &'a str,
    /// Each program's. It has several where files or modules use one name.
    statics: Vec<Vec<&'a Static>>,
}

impl Slot<'_> {
    fn all(&self) -> impl Iterator<Item = &Static> {
        self.statics.iter().flatten().copied()
    }

    fn is_shared(&self) -> bool {
        let programs = self.statics.iter().filter(|statics| !statics.is_empty()).count();
        self.size() > 0 && (programs > 1 || self.all().any(|it| it.kind != Kind::C))
    }

    fn alignment(&self) -> u32 {
        let least =
            |it: &Static| if matches!(it.kind, Kind::Symmetric | Kind::Dram) { 8 } else { 1 };
        self.all().map(|it| it.alignment.max(least(it))).max().unwrap_or(1)
    }

    fn sizes(&self) -> impl Iterator<Item = u32> {
        let end = |end: u32, it: &&Static| end.next_multiple_of(self.alignment()) + it.size;
        self.statics.iter().map(move |statics| statics.iter().filter(|it| it.size > 0).fold(0, end))
    }

    fn size(&self) -> u32 {
        self.sizes().max().unwrap_or(0)
    }

    /// In C, two programs can have private variables of one name, so only Rust's must be alike.
    fn check(&self, programs: &[String]) -> Result<(), LinkError> {
        let mut sizes = self.sizes().zip(programs).filter(|&(size, _)| size > 0);
        let is_declared = self.all().any(|it| matches!(it.kind, Kind::Symmetric | Kind::Dram));
        let Some((size, first)) = sizes.next().filter(|_| is_declared) else { return Ok(()) };
        sizes.find(|&(other, _)| other != size).map_or(Ok(()), |(other, second)| {
            Err(LinkError::Input(format!(
                "`{}` has {size} bytes in {first} and {other} in {second}; declare it once, in a \
                 file that both include, or rename one",
                self.name
            )))
        })
    }

    /// The commands that fill it in one program.
    fn contents(&self, program: usize) -> String {
        let mut sections: Vec<_> = self.statics[program].iter().map(|it| &it.section).collect();
        sections.sort();
        sections.dedup();
        sections.iter().map(|section| format!("KEEP(*(\"{section}\")) ")).collect()
    }

    /// The first value that a program takes from another, if it has no such static itself.
    fn borrowed(&self, program: usize) -> &[u8] {
        let first = self.all().find(|it| it.size > 0);
        first.filter(|_| self.statics[program].is_empty()).map_or(&[], |it| &it.bytes)
    }
}

/// Each program's agreement, as yet with no addresses.
pub fn lay_out(programs: &[String], statics: &[&[Static]]) -> Result<Vec<Agreement>, LinkError> {
    let mut slots = BTreeMap::new();
    for (program, statics) in statics.iter().enumerate() {
        for it in *statics {
            let empty = || Slot { name: &it.name, statics: vec![Vec::new(); programs.len()] };
            let slot = slots.entry((it.kind == Kind::Dram, &it.name)).or_insert_with(empty);
            slot.statics[program].push(it);
        }
    }
    slots.retain(|_, slot| slot.is_shared());
    slots.values().try_for_each(|slot| slot.check(programs))?;

    let mut layout = DefaultHasher::new();
    slots.iter().for_each(|(key, slot)| (key, slot.size(), slot.alignment()).hash(&mut layout));
    let stamp = format!("{BUILT_TOGETHER_SECTION} 0 (INFO) : {{ QUAD({:#x}) }}\n", layout.finish());
    let [in_sram, in_dram] = [false, true].map(|is_in_dram| {
        let slots = slots.iter().filter(|((is_dram, _), _)| *is_dram == is_in_dram);
        let mut slots: Vec<_> = slots.map(|(_, slot)| slot).collect();
        slots.sort_by_key(|slot| std::cmp::Reverse(slot.alignment()));
        slots
    });
    let agreement = |program| {
        let sram = section(SRAM_SECTION, "", "SHARED", &in_sram, program);
        let dram = section(DRAM_SECTION, "(NOLOAD)", "DRAM", &in_dram, program);
        let mut borrowed = Vec::new();
        for (slot, offset) in
            offsets(&in_sram).filter(|(slot, _)| !slot.borrowed(program).is_empty())
        {
            borrowed.resize(offset as usize, 0);
            borrowed.extend(slot.borrowed(program));
        }
        Agreement { script: [sram, dram, stamp.clone()].concat(), borrowed, ..Agreement::default() }
    };
    Ok((0..programs.len()).map(agreement).collect())
}

fn offsets<'a>(slots: &[&'a Slot<'a>]) -> impl Iterator<Item = (&'a Slot<'a>, u32)> {
    slots.iter().scan(0_u32, |end, &slot| {
        let offset = end.next_multiple_of(slot.alignment());
        *end = offset + slot.size();
        Some((slot, offset))
    })
}

/// It ends in a byte of data, so that lld never drops it.
fn section(name: &str, kind: &str, memory: &str, slots: &[&Slot], program: usize) -> String {
    let alignment = slots.iter().map(|slot| slot.alignment()).fold(8, u32::max);
    let (mut text, mut end) = (format!("{name} {kind} : ALIGN({alignment}) {{\n"), 0);
    for (slot, offset) in offsets(slots) {
        text += &format!(". = ADDR({name}) + {offset}; {}\n", slot.contents(program));
        end = offset + slot.size();
    }
    text + &format!(". = ADDR({name}) + {end}; BYTE(0)\n}} > {memory}\n")
}

//! `--symmetric-dram`: moves statics to each PE's share of DRAM. See [`eshmem_contract::share`].
//!
//! Only a link tells which statics there are, so lld runs again with a script that names those that
//! move. A constant that points to one must differ between PEs, so it follows in a further run.

use std::{cmp::Reverse, collections::BTreeSet, ffi::OsString};

use eshmem_contract::{
    memory::{DRAM_SIZE, SRAM_SIZE},
    role::SYMBOL_PREFIX,
    share,
};
use eshmem_isa::Size;

use crate::{
    LinkError, Options,
    image::{Image, Memory, Section},
    ir::{Base, Builder, Indexing, Op, Operand},
    lld::{self, InputSection, Linked},
    output::Placed,
    together::{Kind, kind_of_section},
};

const ZEROED_SECTION: &str = ".share.bss";
const DATA_SECTION: &str = ".share.data";
/// lld's name for the input section of each common variable, so those can only move together.
const COMMON: &str = "COMMON";
/// What the statics that could move may keep of SRAM, unless a size says which do.
const MOST_LEFT_IN_SRAM: u64 = SRAM_SIZE as u64 / 2;

/// What `--symmetric-dram` moves.
#[derive(Clone, Copy, Debug, Default)]
pub struct SymmetricDram {
    /// The size from which statics and blocks lie in DRAM. Without one, SRAM takes what it can.
    pub least_bytes: Option<u32>,
    /// Whether C's variables are symmetric, as well as those of `symmetric!`.
    pub includes_c: bool,
}

/// Whether an output section is one of which each PE has a copy.
pub fn is_share(section: &str) -> bool {
    [ZEROED_SECTION, DATA_SECTION].contains(&section)
}

/// [`lld::run`], as often as it takes.
pub fn run_lld(
    arguments: &[OsString],
    options: &Options,
    shared: &str,
) -> Result<Linked, LinkError> {
    if options.symmetric_dram.is_some() && options.together.is_some() {
        let reason = "--symmetric-dram is for a job of one program; use `dram!` or malloc instead";
        return Err(LinkError::Input(reason.into()));
    }
    let mut linked = lld::run(arguments, options, shared, "")?;
    let Some(wish) = options.symmetric_dram else { return Ok(linked) };
    let (mut moved, mut more) = (BTreeSet::new(), choose(&linked.listing, wish));
    while !more.is_subset(&moved) {
        moved.append(&mut more);
        linked = lld::run(arguments, options, shared, &script(&moved))?;
        more = shared_pointers(&linked)?;
    }
    Ok(linked)
}

/// The input sections of the statics that move.
fn choose(listing: &str, wish: SymmetricDram) -> BTreeSet<String> {
    let may_move = |input: &InputSection| match kind_of_section(input.name) {
        Some(Kind::Symmetric) => true,
        Some(Kind::C) => wish.includes_c && !input.name.contains(SYMBOL_PREFIX),
        _ => wish.includes_c && input.name == COMMON,
    };
    let mut statics: Vec<_> = lld::input_sections(listing).filter(may_move).collect();
    statics.sort_by_key(|input| Reverse(input.size));
    let mut left: u64 = statics.iter().map(|input| u64::from(input.size)).sum();
    let moving = statics.iter().take_while(|input| {
        let is_crowded = left > MOST_LEFT_IN_SRAM;
        left -= u64::from(input.size);
        wish.least_bytes.map_or(is_crowded, |least| input.size >= least)
    });
    moving.map(|input| input.name.to_owned()).collect()
}

/// The input sections that point into the share, and of which PEs might share one copy.
fn shared_pointers(linked: &Linked) -> Result<BTreeSet<String>, LinkError> {
    let image = Image::read(&linked.bytes, Default::default(), false)?;
    let is_shared =
        |it: &Section| !is_share(it.name) && (!it.is_writable || it.memory == Some(Memory::Dram));
    let words = pointers(&image).filter(|&word| image.section_at(word).is_some_and(is_shared));
    let words: BTreeSet<u32> = words.collect();
    let holds_one = |it: &InputSection| words.range(it.address..it.address + it.size).count() > 0;
    Ok(lld::input_sections(&linked.listing).filter(holds_one).map(|it| it.name.into()).collect())
}

/// The RV32 addresses of the words of data that point into the share.
fn pointers(image: &Image) -> impl Iterator<Item = u32> {
    let pointers = image.data_relocations().filter(|(_, it)| is_in_share(image, it.target));
    pointers.map(|(address, _)| address)
}

fn is_in_share(image: &Image, address: Operand) -> bool {
    matches!(address, Operand::Address(Base::Section(at), _) if is_share(image.sections[at].name))
}

/// Each static starts on a doubleword, in which DRAM is fastest.
fn script(moved: &BTreeSet<String>) -> String {
    let is_zeroed =
        |name: &&String| name.starts_with(".bss") || name.starts_with(".sbss") || *name == COMMON;
    let (zeroed, data): (Vec<_>, Vec<_>) = moved.iter().partition(is_zeroed);
    let section = |name, kind, inputs: Vec<&String>| {
        let inputs: String =
            inputs.iter().map(|it| format!(". = ALIGN(8); *(\"{it}\")\n")).collect();
        format!("{name} {kind} : ALIGN(8) {{\n{inputs}}} > DRAM\n")
    };
    section(DATA_SECTION, "", data) + &section(ZEROED_SECTION, "(NOLOAD)", zeroed)
}

/// The address of the [`share::Block`].
fn block(image: &Image) -> Option<Operand> {
    let symbol = image.symbols.iter().find(|symbol| symbol.name == share::BLOCK_SYMBOL)?;
    let offset = symbol.address - image.sections[symbol.section].address;
    Some(Operand::Address(Base::Section(symbol.section), offset as i32))
}

const NO_BLOCK: &str = "its runtime was built without --symmetric-dram";

/// `address`, as the PE that runs the code has it.
pub fn own_copy(image: &Image, builder: &mut Builder, address: Operand) -> Result<Operand, String> {
    if !is_in_share(image, address) {
        return Ok(address);
    }
    const { assert!(std::mem::offset_of!(share::Block, shift) == 0) };
    let shift = [block(image).ok_or(NO_BLOCK)?, Operand::Int(0)];
    let shift = builder.value(Op::Load(Size::Word, Indexing::Offset), &shift);
    Ok(builder.value(Op::ADD, &[shift, address]))
}

/// The contents of [`share::SECTION`].
pub fn describe(image: &Image, placed: &Placed, wish: SymmetricDram) -> Result<Vec<u8>, LinkError> {
    let block = block(image).ok_or_else(|| LinkError::Input(NO_BLOCK.into()))?;
    let sections = || {
        let placed = image.sections.iter().zip(placed.sections.iter().copied());
        placed.filter(|(section, _)| section.memory.is_some() && section.size > 0)
    };
    let shares = || sections().filter(|(section, _)| is_share(section.name));
    let end = placed.dram_end as u32;
    let first = shares().map(|(_, address)| address).min().unwrap_or(end);
    let alignment = shares().map(|(section, _)| section.alignment).fold(8, u32::max);
    let stride = (end - first).next_multiple_of(alignment);
    let least_block = wish.least_bytes.unwrap_or(DRAM_SIZE);
    let has_plain_stores = wish.includes_c && stride > 0;
    let pointers = pointers(image).filter_map(|word| {
        let (section, start) =
            sections().find(|(it, _)| word.wrapping_sub(it.address) < it.size)?;
        Some(start + (word - section.address))
    });
    let head = [share::VERSION, placed.address(block), first, stride, least_block];
    let words = head.into_iter().chain([has_plain_stores.into()]).chain(pointers);
    Ok(words.flat_map(u32::to_le_bytes).collect())
}

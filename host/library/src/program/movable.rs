//! Moves the DRAM of programs that were built apart clear of one another. See
//! [`eshmem_contract::movable`].

use std::ops::Range;
use std::sync::Arc;

use eshmem_contract::movable::{STEP, VERSION};
use eshmem_isa::{Instruction, Width};

use super::{Image, Program, elf};
use crate::memory::Region;

/// Where an image comes from that has been moved, and how far.
pub(crate) struct Move {
    origin: Arc<Image>,
    bytes: u32,
}

/// The places that hold an address which moves.
struct Table {
    start: u32,
    instructions: Vec<u32>,
    words: Vec<u32>,
}

/// Changes the programs of one job so that their DRAM does not overlap, as far as they allow.
pub(crate) fn set_apart<'a>(programs: impl Iterator<Item = &'a mut Program>) {
    let mut programs: Vec<_> = programs.collect();
    // Each file's image as it is now, and the programs that come from that file.
    let mut files: Vec<(Arc<Image>, Vec<usize>)> = Vec::new();
    for (index, Program { image, .. }) in programs.iter().map(|it| &**it).enumerate() {
        let is_same = |known: &Arc<Image>| {
            Arc::ptr_eq(origin(known), origin(image)) || origin(known).file == origin(image).file
        };
        match files.iter_mut().find(|(known, _)| is_same(known)) {
            Some((_, users)) => users.push(index),
            None => files.push((Arc::clone(image), vec![index])),
        }
    }

    let start = |image: &Arc<Image>| origin(image).table().map_or(u32::MAX, |table| table.start);
    let fixed = files.iter().flat_map(|(image, _)| origin(image).in_dram(0..start(image)));
    let mut taken: Vec<Range<u32>> = fixed.collect();
    for (image, users) in files {
        let Some(end) = origin(&image).in_dram(start(&image)..u32::MAX).map(|it| it.end).max()
        else {
            continue;
        };
        let first = start(&image);
        let is_clear = |&bytes: &u32| {
            taken.iter().all(|other| other.end <= first + bytes || end + bytes <= other.start)
        };
        let moves = (0..=Region::Dram.end() - end).step_by(STEP as usize);
        // The loader refuses what then still overlaps.
        let bytes = moves.into_iter().find(is_clear).unwrap_or(0);
        taken.push(first + bytes..end + bytes);
        let placed = match &image.moved {
            Some(moved) if moved.bytes == bytes => Arc::clone(&image),
            _ if bytes == 0 => Arc::clone(origin(&image)),
            _ => Image::moved(origin(&image), bytes).map_or_else(|| Arc::clone(&image), Arc::new),
        };
        for user in users {
            if bytes != 0 || programs[user].image.moved.is_some() {
                programs[user].image = Arc::clone(&placed);
            }
        }
    }
}

fn origin(image: &Arc<Image>) -> &Arc<Image> {
    image.moved.as_ref().map_or(image, |moved| &moved.origin)
}

impl Image {
    fn table(&self) -> Option<Table> {
        let (words, _) = self.file[self.movable.clone()?].as_chunks();
        let words: Vec<u32> = words.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
        let &[VERSION, start, count, ref places @ ..] = &words[..] else { return None };
        let (instructions, words) = places.split_at_checked(count as usize)?;
        let (instructions, words) = (instructions.to_vec(), words.to_vec());
        (Region::of(start) == Region::Dram).then_some(Table { start, instructions, words })
    }

    /// Its segments in DRAM that start at one of `addresses`.
    fn in_dram(&self, addresses: Range<u32>) -> impl Iterator<Item = Range<u32>> {
        let segments = self.segments.iter().filter(|it| Region::of(it.address) == Region::Dram);
        let segments = segments.filter(move |it| addresses.contains(&it.address));
        segments.map(|it| it.address..it.address + it.size)
    }

    /// There is none if the table is damaged.
    fn moved(origin: &Arc<Self>, bytes: u32) -> Option<Self> {
        let (table, mut file) = (origin.table()?, origin.file.clone());
        let mut patch = |address: u32, change: &dyn Fn(u32) -> Option<u32>| {
            let segment = origin.segments.iter().rfind(|segment| segment.address <= address)?;
            let contents =
                file[segment.bytes.clone()].get_mut((address - segment.address) as usize..);
            let word = contents?.first_chunk_mut()?;
            *word = change(u32::from_le_bytes(*word))?.to_le_bytes();
            Some(())
        };
        let raise_top = |bits| {
            let Instruction::MoveTop { rd, value } = Instruction::decode(bits)? else {
                return None;
            };
            let value = value.wrapping_add((bytes / STEP) as u16);
            Some(Instruction::MoveTop { rd, value }.encode_as(Width::Long).ok()?.bits)
        };
        table.instructions.iter().try_for_each(|&address| patch(address, &raise_top))?;
        table.words.iter().try_for_each(|&at| patch(at, &|word| Some(word.wrapping_add(bytes))))?;

        let mut image = elf::read(file).ok()?;
        let moving = table.start..Region::Dram.end();
        let shift =
            |address: &mut u32| *address += if moving.contains(address) { bytes } else { 0 };
        image.segments.iter_mut().for_each(|segment| shift(&mut segment.address));
        image.sections.iter_mut().for_each(|section| shift(&mut section.address));
        image.symbols.iter_mut().for_each(|symbol| shift(&mut symbol.address));
        image.runtime.iter_mut().for_each(|runtime| shift(&mut runtime.dram_free));
        // The original may know the folder of its source.
        image.source = origin.source.clone();
        image.source.iter_mut().for_each(|map| map.shift(shift));
        Some(Self { moved: Some(Move { origin: Arc::clone(origin), bytes }), ..image })
    }
}

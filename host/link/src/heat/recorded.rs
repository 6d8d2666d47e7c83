//! Looks each block's source lines up in the record of a run.

use eshmem_source_map::heat::Record;

use super::{ByBlock, median};
use crate::{
    image::{Image, demangle},
    ir::Block,
    lines::Lines,
    program::{Function, Program},
};

/// The runs of each block whose lines the record knows.
pub fn runs(image: &Image, program: &Program, record: &Record) -> ByBlock<Option<f32>> {
    let lines = Lines::read(image);
    let of_function = |function: &Function| {
        let name = demangle(&function.name);
        let of_block = |block: &Block| {
            let runs = block.insts.iter().filter_map(|inst| {
                let frames = lines.at(inst.origin);
                record.runs(frames.iter().map(|frame| frame.location(&name)))
            });
            median(runs.map(|runs| runs as f32))
        };
        function.body().into_iter().flat_map(|body| &body.blocks).map(of_block).collect()
    };
    program.functions.iter().map(of_function).collect()
}

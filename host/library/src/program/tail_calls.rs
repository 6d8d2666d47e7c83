//! Finds the frames that tail calls have taken off the stack, from the jumps in the code.

use std::collections::HashSet;

use eshmem_isa::Instruction;

use super::Program;
use super::source::Frame;

/// The most tail calls in a row that are followed.
const MOST_JUMPS: usize = 4;

impl Program {
    /// The frames, innermost first, that lay between `call` and `inner` and left by tail calls.
    #[doc(hidden)]
    pub fn tail_callers(&self, call: u32, inner: u32) -> Vec<Frame> {
        let start_of = |pc| Some(self.source_map()?.function_at(pc)?.address);
        let Some(Instruction::BranchAndLink { offset }) = self.instructions(call).next() else {
            return Vec::new();
        };
        let (Some(entry), Some(goal)) =
            (start_of(call.wrapping_add_signed(offset)), start_of(inner))
        else {
            return Vec::new();
        };
        self.frames_between(entry, goal, MOST_JUMPS, &mut HashSet::new()).unwrap_or_else(|| {
            let entered = self.frames(entry).pop();
            entered.map(|frame| Frame { is_approximate: true, ..frame }).into_iter().collect()
        })
    }

    /// The frames of the jumps that lead from the function at `entry` to the one at `goal`.
    fn frames_between(
        &self,
        entry: u32,
        goal: u32,
        jumps_left: usize,
        searched: &mut HashSet<u32>,
    ) -> Option<Vec<Frame>> {
        // A function may lie in several parts.
        let name = |pc| Some(&self.source_map()?.function_at(pc)?.name);
        if name(entry) == name(goal) {
            return Some(Vec::new());
        }
        let (map, jumps_left) = (self.source_map()?, jumps_left.checked_sub(1)?);
        // Those parts have many jumps between them, and each would be searched again for each.
        let size = map.function_at(entry).filter(|_| searched.insert(entry))?.size;
        let body = self.placed_instructions(entry).take_while(|&(pc, _)| pc - entry < size);
        let mut ways = body.filter_map(|(pc, instruction)| {
            let Instruction::Branch { offset, .. } = instruction else { return None };
            let next = map.function_at(pc.wrapping_add_signed(offset))?.address;
            Some((
                pc,
                (next != entry)
                    .then(|| self.frames_between(next, goal, jumps_left, searched))??,
            ))
        });
        let (jump, mut frames) = ways.next()?;
        let is_guess = ways.next().is_some();
        frames.extend(
            self.frames(jump)
                .into_iter()
                .map(|frame| Frame { is_approximate: frame.is_approximate || is_guess, ..frame }),
        );
        Some(frames)
    }
}

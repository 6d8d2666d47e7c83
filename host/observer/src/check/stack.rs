//! Finds the variable that holds an address in a PE's stack.

use std::collections::HashMap;
use std::ops::Range;

use eshmem_host::Program;
use eshmem_source_map::{Local, Unbounded};

pub struct Stack {
    program: Program,
    top: u32,
    /// The variables that are in scope at each call and probe.
    in_scope: HashMap<u32, Vec<Local>>,
}

impl Stack {
    pub fn new(program: &Program, top: u32) -> Self {
        let mut in_scope = HashMap::<_, Vec<_>>::new();
        for local in program.source_map().iter().flat_map(|map| &map.told.locals) {
            for &site in &local.sites {
                in_scope
                    .entry(site)
                    .or_default()
                    .push(Local { sites: Vec::new(), ..local.clone() });
            }
        }
        Self { program: program.clone(), top, in_scope }
    }

    /// Each of `sites`, given outermost first, with the bottom of its function's frame.
    fn frames(&self, sites: impl Iterator<Item = u32>) -> impl Iterator<Item = (u32, u32)> {
        sites.scan(self.top, |bottom, site| {
            let function = self.program.source_map()?.function_at(site);
            *bottom = bottom.saturating_sub(function.map_or(0, |it| it.frame_size));
            Some((site, *bottom))
        })
    }

    /// The variable at `address`, seen from the last of `sites`, where the stack pointer is `pointer`.
    pub fn variable(
        &self,
        sites: impl Iterator<Item = u32>,
        pointer: u32,
        address: u32,
    ) -> Option<(&str, Range<u32>)> {
        let mut frames: Vec<_> = self.frames(sites).collect();
        // The innermost function may have yet to open its frame. If that does not explain the
        // stack pointer either, some frame has no fixed size, and nothing is known.
        frames.pop_if(|&mut (_, bottom)| bottom != pointer);
        frames.last().filter(|&&(_, bottom)| bottom == pointer)?;
        let &(site, bottom) = frames.iter().find(|&&(_, bottom)| bottom <= address)?;
        let placed = self.in_scope.get(&site)?.iter().map(|local| {
            let start = bottom.saturating_add(local.offset);
            (&*local.name, start..start.saturating_add(local.size))
        });
        // Variables of one scope share a place if the optimiser has merged them.
        placed.filter(|(_, range)| range.contains(&address)).max_by_key(|(_, range)| range.end)
    }

    /// Whether the stack may have grown down to `address`, at the last of `sites`.
    pub fn may_reach(&self, sites: impl Iterator<Item = u32>, address: u32) -> bool {
        match self.program.source_map().and_then(|map| map.stack.unbounded) {
            None => false,
            Some(Unbounded::VariableFrame(_)) => address < self.top,
            Some(_) => self.frames(sites).any(|(_, bottom)| (bottom..self.top).contains(&address)),
        }
    }
}

//! Follows how large the two heaps get.

use eshmem_emulator::Event;
use eshmem_host::SramMap;

pub struct Heaps {
    /// Where the runtime keeps the symmetric heap's end and the private heap's size.
    words: [Option<u32>; 2],
    /// Their greatest values on any PE.
    pub peaks: [u32; 2],
}

impl Heaps {
    pub fn new(layout: Option<SramMap>) -> Self {
        let words = layout.map(|layout| [layout.symmetric_heap_word, layout.private_heap_word]);
        Self { words: words.unwrap_or_default(), peaks: [0; 2] }
    }

    pub fn follow(&mut self, events: &[Event]) {
        for event in events {
            if let &Event::Store(access, value) = event
                && let Some(heap) = self.words.iter().position(|&word| word == Some(access.address))
            {
                self.peaks[heap] = self.peaks[heap].max(value);
            }
        }
    }
}

//! Warming the host's caches, which a large mesh overflows.
//!
//! Each part's turn would begin with a chain of cache misses. Touching the data of many parts in
//! one tight loop lets the host overlap them. Nothing here changes the chip.

use super::{Chip, FIRST_ROUTER, Part};

/// Smaller meshes stay in the cache.
pub(super) const FEWEST_CORES: usize = 200;

impl Chip {
    /// Touches what the parts due in this cycle from `first` on will need, and gives the number of
    /// the first part that it has left out.
    pub(super) fn warm(&self, first: usize) -> usize {
        let routers = FIRST_ROUTER..self.number(Part::Arrivals(0));
        let cores = self.number(Part::Core(0))..self.number(Part::Dma(0));
        let (due, end) = self.agenda.due_beside(first);
        let mut sum = 0;
        for number in due {
            if cores.contains(&number) {
                sum ^= self.nodes[number - cores.start].core.touch_for_turn();
            } else if routers.contains(&number) {
                for packet in self.routers[number - routers.start].oldest_packets() {
                    if let Some(node) = self.nodes.get(usize::from(packet.destination)) {
                        sum ^= node.core.touch_for_access(packet.address);
                    }
                }
            }
        }
        std::hint::black_box(sum);
        end
    }
}

//! Judges OpenSHMEM's calls by their arguments, and follows C's allocators.

use eshmem_contract::memory::{CORE_ID_SHIFT, SRAM_SIZE};
use eshmem_contract::probe::Call;
use eshmem_emulator::Access;

use super::buffers::{Buffer, Caller, Until};
use super::clock::{Effect, Stamp};
use super::objects::Class;
use super::shadow::Place;
use super::{Checker, FindingKind};
use crate::role::Purpose;

/// A collect, whose destination is as long as all its members' sources.
#[derive(Clone, Copy)]
pub struct Collecting {
    caller: Caller,
    start: u32,
    /// The end of the destination's object.
    end: u32,
}

impl Checker {
    pub(super) fn follow_call(&mut self, caller: Caller, call: Call) {
        let pe = caller.pe;
        self.pes[pe].collecting = None;
        // A benchmark repeats one get, which brings the same bytes each time.
        let is_repeat = self.pes[pe].latest_call.replace(call) == Some(call);
        if is_repeat && matches!(call, Call::StartGet { .. }) && !self.pes[pe].in_use.is_empty() {
            return;
        }
        let at = |base| self.owner(base).unwrap_or(pe) as u32;
        let product = |a: u32, b: u32| u64::from(a) * u64::from(b);
        match call {
            Call::Put { to, from, bytes, base } | Call::StartPut { to, from, bytes, base } => {
                let own = Buffer::source(from, bytes);
                self.check_transfer(caller, own, Buffer::destination(to, bytes), at(base));
                // A put with a signal is the same call whether it blocks or not.
                let role = self.sites.role(caller.site);
                if matches!(call, Call::StartPut { .. }) || role.purpose == Purpose::NonBlocking {
                    self.hold(caller, own, Until::Quiet);
                }
            }
            Call::Get { to, from, bytes, base } | Call::StartGet { to, from, bytes, base } => {
                let own = Buffer::destination(to, bytes);
                self.check_transfer(caller, own, Buffer::source(from, bytes), at(base));
                if matches!(call, Call::StartGet { .. }) {
                    self.hold(caller, own, Until::Quiet);
                }
            }
            Call::PutStrided {
                to,
                from,
                to_stride,
                from_stride,
                block,
                count,
                size,
                pe: target,
            } => {
                let own = strided(Buffer::source(from, size), from_stride, block, count.into());
                let remote = strided(Buffer::destination(to, size), to_stride, block, count.into());
                self.check_transfer(caller, own, remote, target);
            }
            Call::GetStrided {
                to,
                from,
                to_stride,
                from_stride,
                block,
                count,
                size,
                pe: target,
            } => {
                let own = strided(Buffer::destination(to, size), to_stride, block, count.into());
                let remote = strided(Buffer::source(from, size), from_stride, block, count.into());
                self.check_transfer(caller, own, remote, target);
            }
            Call::Quiet {} => self.quiet(pe),
            Call::Broadcast { to, from, bytes, root, rank, fills_root } => {
                if rank == root {
                    self.check_collective(caller, Buffer::source(from, bytes));
                }
                if rank != root || fills_root != 0 {
                    self.check_collective(caller, Buffer::destination(to, bytes));
                }
            }
            Call::Collect { to, from, bytes } => {
                self.check_collective(caller, Buffer::source(from, bytes));
                self.check_collective(caller, Buffer::destination(to, bytes));
                let object = self.objects.extent(pe, to);
                self.pes[pe].collecting =
                    object.map(|it| Collecting { caller, start: to, end: it.end });
            }
            Call::CollectEqual { to, from, bytes, members } => {
                self.check_collective(caller, Buffer::source(from, bytes));
                self.check_collective(caller, Buffer::destination(to, product(bytes, members)));
            }
            Call::AllToAll { to, from, to_stride, from_stride, count, size, members } => {
                let all = product(count, members);
                self.check_collective(
                    caller,
                    strided(Buffer::source(from, size), from_stride, 1, all),
                );
                self.check_collective(
                    caller,
                    strided(Buffer::destination(to, size), to_stride, 1, all),
                );
            }
            Call::Reduce { to, from, count, size } => {
                let source = Buffer::source(from, product(count, size));
                if self.check_bounds(caller, source, pe) {
                    self.check_operands(caller, source, size);
                }
                self.check_collective(caller, source);
                self.check_collective(caller, Buffer::destination(to, source.bytes));
            }
            Call::AllocateSymmetric { block, bytes } => {
                _ = self.objects.blocks[pe].add(block, bytes, true)
            }
            Call::DramShare { start, bytes } => {
                if let Some(heap) = self.objects.shares.heaps.get_mut(pe) {
                    *heap = start..start.saturating_add(bytes);
                }
            }
            Call::AllocatePrivate { bytes } => self.objects.blocks[pe].wanted = Some((bytes, None)),
            Call::Reallocate { block, bytes } => {
                self.objects.blocks[pe].wanted = Some((bytes, Some(block)))
            }
            Call::Allocated { block } => self.allocate(caller, block),
            Call::Free { block } => self.free(caller, block),
            call => self.follow_mpi(caller, call),
        }
    }

    fn check_transfer(&mut self, caller: Caller, own: Buffer, remote: Buffer, target: u32) {
        if own.bytes == 0 || target as usize >= self.pes.len() {
            return;
        }
        let (pe, target) = (caller.pe, target as usize);
        let party = (self.stamp_of(pe, caller.site), remote.is_written);
        let place = Place { owner: Some(target), address: remote.start };
        if self.is_symmetric(pe, remote.start) {
            self.check_bounds(caller, remote, target);
        } else if !self.report_if_freed(place, party) {
            self.report_not_symmetric(place, party);
        }
        self.check_own(caller, own);
    }

    fn check_collective(&mut self, caller: Caller, buffer: Buffer) {
        self.check_own(caller, buffer);
        let is_freed =
            self.objects.blocks[caller.pe].at(buffer.start).is_some_and(|it| it.freed_at.is_some());
        if buffer.bytes > 0 && !is_freed && !self.is_symmetric(caller.pe, buffer.start) {
            let party = (self.stamp_of(caller.pe, caller.site), buffer.is_written);
            self.report(FindingKind::PrivateBuffer, [caller.site; 2], |this| {
                format!(
                    "a collective on {}, which is not symmetric\n{}\n  eshmem allows that. The standard wants global or static variables, or blocks of the symmetric heap.",
                    this.objects.describe(Place { owner: Some(caller.pe), address: buffer.start }),
                    this.party(party)
                )
            });
        }
    }

    /// Reports a collect that writes past its destination's end.
    #[inline]
    pub(super) fn check_collected(&mut self, place: Place, bytes: u8, write: Stamp) {
        if let Some(Collecting { caller, start, end }) =
            place.owner.and_then(|pe| self.pes[pe].collecting)
            && end.wrapping_sub(place.address) < bytes.into()
            && self.sites.role(write.site).is_collective
            && self.objects.class(Place { address: end, ..place }) != Class::Runtime
            && let Some(object) = self.objects.extent(caller.pe, start)
        {
            let party = (self.stamp_of(caller.pe, caller.site), true);
            self.report_overrun(place, (None, object), party, None);
        }
    }

    fn allocate(&mut self, caller: Caller, start: u32) {
        let blocks = &mut self.objects.blocks[caller.pe];
        let Some((size, old)) = blocks.wanted.take() else { return };
        let is_symmetric = old.and_then(|old| blocks.at(old)).is_some_and(|old| old.is_symmetric);
        if let Some(old) = old {
            blocks.free(old, caller.site);
        }
        let block = blocks.add(start, size, is_symmetric);
        if let Some(place) = self.place(caller.pe, start).filter(|_| old.is_none()) {
            self.shadow.reset(place, block.size, Stamp::default());
        }
    }

    fn free(&mut self, caller: Caller, start: u32) {
        let block = self.objects.blocks[caller.pe].free(start, caller.site);
        if let Some((block, place)) = block.zip(self.place(caller.pe, start)) {
            self.check_not_in_use(caller.pe, caller.site, block.range(), true);
            self.land_all_in(caller.pe, block.range());
            let mark = self.clocks.stamp(caller.pe, caller.site, Effect::Freed);
            self.shadow.reset(place, block.size, mark);
        }
    }

    /// A put, get or atomic adds its PE's base to the address that it is given. Where that was in
    /// DRAM or came from `shmem_ptr`, the sum leads nowhere.
    pub(super) fn explain_unmapped(&mut self, pe: usize, access: Access) {
        let (site, role) = self.sites.at(pe, access.pc);
        let bases = (0..self.pes.len()).map(|pe| self.mesh.core_id(pe) << CORE_ID_SHIFT);
        let mut given = bases.map(|base| access.address.wrapping_sub(base));
        let is_pointer = |address| match self.place(pe, address) {
            Some(Place { owner: Some(_), .. }) => address >= SRAM_SIZE,
            Some(_) => self.objects.blocks[pe].at(address).is_some(),
            None => false,
        };
        if let Some(address) = given.find(|&address| is_pointer(address))
            && role.is_in_library
            && role.purpose != Purpose::Internal
        {
            let instruction = self.sites.program(site).instructions(access.pc).next();
            let writes = !matches!(instruction, Some(eshmem_isa::Instruction::Load { .. }));
            self.findings.explains_fault = true;
            let place = Place { owner: None, address };
            self.report_not_symmetric(place, (self.stamp_of(pe, site), writes));
        }
    }
}

/// What `count` blocks span, where `element` is the first element of the first.
fn strided(element: Buffer, stride: u32, block: u32, count: u64) -> Buffer {
    let Some(last) = count.checked_sub(1).filter(|_| block > 0) else {
        return Buffer { bytes: 0, ..element };
    };
    // C's strides are signed.
    let reach = last.saturating_mul((stride as i32).unsigned_abs().into());
    let below = if (stride as i32) < 0 { reach.saturating_mul(element.bytes) } else { 0 };
    Buffer {
        start: element.start.wrapping_sub(below as u32),
        bytes: reach.saturating_add(block.into()).saturating_mul(element.bytes).min(1 << 40),
        is_dense: stride == block || last == 0,
        ..element
    }
}

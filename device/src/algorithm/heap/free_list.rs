//! The holes in a heap, linked through themselves in address order.

use core::cell::Cell;
use core::ops::Range;

use crate::chip::per_core::PerCore;

/// The host reads these too, to say how much is free.
#[repr(C)]
struct Hole {
    next: Link,
    end: Cell<usize>,
}

type Next = Option<&'static Hole>;
type Link = Cell<Next>;

impl Hole {
    /// # Safety
    /// `range` is not empty, and nothing else uses it while the hole is listed.
    #[inline(always)]
    unsafe fn write(range: Range<usize>, next: Option<&'static Self>) -> &'static Self {
        let hole = core::ptr::with_exposed_provenance_mut::<Self>(range.start);
        // SAFETY: the range is unused, and a grain is aligned and big enough for a hole.
        unsafe {
            hole.write(Self { next: Cell::new(next), end: Cell::new(range.end) });
            &*hole
        }
    }

    fn start(&self) -> usize {
        core::ptr::from_ref(self).addr()
    }
}

/// Has `link` lead to what is left of `span` around `block`, and then to `next`.
///
/// # Safety
/// `block` lies within `span`, which belongs to the list's heap and is unused. `link` comes from the
/// last hole below it, and `next` is the first above.
#[inline(always)]
unsafe fn cut(link: &Link, span: Range<usize>, block: Range<usize>, mut next: Next) {
    // SAFETY: both holes are parts of `span`, which is unused.
    unsafe {
        if block.end != span.end {
            next = Some(Hole::write(block.end..span.end, next));
        }
        if span.start != block.start {
            next = Some(Hole::write(span.start..block.start, next));
        }
    }
    link.set(next);
}

/// Ranges here are multiples of [`GRAIN`](super::bounds::GRAIN), which has room for a [`Hole`].
pub struct FreeList(PerCore<Option<&'static Hole>>);

impl FreeList {
    /// A list with no holes.
    pub const fn new() -> Self {
        Self(PerCore::new(None))
    }

    /// Forgets every hole.
    #[inline(always)]
    pub(super) fn clear(&self) {
        self.0.set(None);
    }

    /// The first hole that `suits` and the link to it, or else the last link.
    #[inline(always)]
    fn search(&self, suits: impl Fn(&Hole) -> bool) -> (&Link, Next) {
        let mut link: &Link = &self.0;
        loop {
            match link.get() {
                Some(hole) if !suits(hole) => link = &hole.next,
                found => return (link, found),
            }
        }
    }

    /// The first address at which `place`, given a hole's start, finds room for `size` bytes.
    /// `top` stands for a last hole that has no end. `place` never goes below what it is given.
    #[inline(always)]
    pub(super) fn find(&self, size: usize, top: usize, place: impl Fn(usize) -> usize) -> usize {
        let mut next = self.0.get();
        loop {
            let start = place(next.map_or(top, Hole::start));
            match next {
                Some(hole) if start + size > hole.end.get() => next = hole.next.get(),
                _ => return start,
            }
        }
    }

    /// Takes a block that [`find`](Self::find) has placed. If it lies above every hole, it raises
    /// `top`.
    ///
    /// # Safety
    /// Neither the list nor `top` has changed since, and the block may join the heap.
    #[inline(always)]
    pub(super) unsafe fn occupy(&self, block: Range<usize>, top: &Cell<usize>) {
        let (link, hole) = self.search(|hole| hole.end.get() >= block.end);
        let (span, next) = match hole {
            Some(hole) => (hole.start()..hole.end.get(), hole.next.get()),
            None => (top.replace(block.end)..block.end, None),
        };
        // SAFETY: the span is the hole that has the block, or what the heap has grown by.
        unsafe { cut(link, span, block, next) }
    }

    /// Takes `size` bytes from the first hole in which `place`, given the hole's start, finds
    /// room for them. `place` never goes below that start.
    #[inline(always)]
    pub fn take(&self, size: usize, place: impl Fn(usize) -> usize) -> Option<usize> {
        let (link, hole) = self.search(|hole| place(hole.start()) + size <= hole.end.get());
        let (hole, start) = (hole?, place(hole?.start()));
        // SAFETY: the block lies in the hole, to which `link` leads.
        unsafe { cut(link, hole.start()..hole.end.get(), start..start + size, hole.next.get()) };
        Some(start)
    }

    /// Takes the whole hole that starts or ends at `address`, if there is one.
    #[inline(never)]
    #[optimize(size)]
    pub fn take_touching(&self, address: usize) -> Option<Range<usize>> {
        let mut link: &Link = &self.0;
        while let Some(hole) = link.get() {
            if hole.start() == address || hole.end.get() == address {
                link.set(hole.next.get());
                return Some(hole.start()..hole.end.get());
            }
            link = &hole.next;
        }
        None
    }

    /// # Safety
    /// `range` belongs to this list's heap, and nothing else uses it.
    #[inline(always)]
    pub unsafe fn give(&self, range: Range<usize>) {
        // SAFETY: the range belongs to the heap and is unused, and there is no `before`.
        unsafe { self.give_after(None, range) };
    }

    /// Looks for the range's place from `before` on, and returns the hole that it is then part of.
    ///
    /// # Safety
    /// As for [`give`](Self::give), and `before` is a listed hole below `range`.
    #[inline(never)]
    unsafe fn give_after(
        &self,
        mut before: Option<&'static Hole>,
        range: Range<usize>,
    ) -> Option<&'static Hole> {
        let Range { start, mut end } = range;
        if start == end {
            return before;
        }
        let mut link: &Link = before.map_or(&self.0, |hole| &hole.next);
        while let Some(hole) = link.get().filter(|hole| hole.start() < start) {
            (before, link) = (Some(hole), &hole.next);
        }
        let mut next = link.get();
        if let Some(after) = next.filter(|after| after.start() == end) {
            (next, end) = (after.next.get(), after.end.get());
        }
        if let Some(before) = before.filter(|before| before.end.get() == start) {
            before.next.set(next);
            before.end.set(end);
            Some(before)
        } else {
            // SAFETY: the range is unused, aligned and big enough, and stays so while it is listed.
            let hole = unsafe { Hole::write(start..end, next) };
            link.set(Some(hole));
            Some(hole)
        }
    }
}

/// A list for a heap with room for thousands of holes. Blocks that come back in the order of
/// their addresses, either way, do not walk it from the start.
///
/// No call reads what it has written. So the holes may lie in DRAM, if the writes of each call are
/// confirmed before the next.
pub struct LongFreeList {
    holes: FreeList,
    last_given: PerCore<Option<&'static Hole>>,
}

impl LongFreeList {
    /// A list with no holes.
    #[expect(clippy::new_without_default, reason = "every list is a static")]
    pub const fn new() -> Self {
        Self { holes: FreeList::new(), last_given: PerCore::new(None) }
    }

    /// The address of the first hole, or 0.
    #[inline(always)]
    pub fn first(&self) -> usize {
        self.holes.0.get().map_or(0, Hole::start)
    }

    /// Takes the whole first hole if it starts at `start`, and returns its end.
    #[cfg(symmetric_dram)]
    pub fn take_first_at(&self, start: usize) -> Option<usize> {
        let hole = self.holes.0.get().filter(|hole| hole.start() == start)?;
        self.last_given.set(None);
        self.holes.0.set(hole.next.get());
        Some(hole.end.get())
    }

    /// Takes `size` bytes from the first hole that has them.
    #[inline(always)]
    pub fn take(&self, size: usize) -> Option<usize> {
        self.last_given.set(None);
        self.holes.take(size, |start| start)
    }

    /// # Safety
    /// As for [`FreeList::give`].
    #[inline(always)]
    pub unsafe fn give(&self, range: Range<usize>) {
        let before = self.last_given.get().filter(|hole| hole.start() < range.start);
        // SAFETY: the range belongs to the heap and is unused. `before` is still listed, since only
        // `take` unlists a hole, and it forgets the last one given.
        self.last_given.set(unsafe { self.holes.give_after(before, range) });
    }
}

//! `qsort` and `bsearch`.

use core::ffi::c_int;

type Order = unsafe extern "C" fn(*const u8, *const u8) -> c_int;

c_functions! {
    // Heapsort: it needs no stack, and no input is slow.
    fn qsort(first: *mut u8, count: usize, size: usize, order: Order) {
        // SAFETY: the array has `count` elements of `size` bytes, every index is below that count,
        // and `order` takes such elements.
        unsafe {
            let at = |index: usize| first.add(index * size);
            let swap = |a, b| {
                let (a, b) = (at(a), at(b));
                (0..size).for_each(|byte| a.add(byte).swap(b.add(byte)));
            };
            let (mut unheaped, mut end) = (count / 2, count);
            while end > 1 {
                if unheaped > 0 {
                    unheaped -= 1;
                } else {
                    end -= 1;
                    swap(0, end);
                }
                let mut parent = unheaped;
                while 2 * parent + 1 < end {
                    let mut child = 2 * parent + 1;
                    if child + 1 < end && order(at(child), at(child + 1)) < 0 {
                        child += 1;
                    }
                    if order(at(parent), at(child)) >= 0 {
                        break;
                    }
                    swap(parent, child);
                    parent = child;
                }
            }
        }
    }

    fn bsearch(
        key: *const u8, first: *const u8, count: usize, size: usize, order: Order
    ) -> *const u8 {
        // SAFETY: the array has `count` elements of `size` bytes, every index is below that count,
        // and `order` takes such elements.
        unsafe {
            let (mut low, mut high) = (0, count);
            while low < high {
                let middle = usize::midpoint(low, high);
                match order(key, first.add(middle * size)) {
                    0 => return first.add(middle * size),
                    ..0 => high = middle,
                    _ => low = middle + 1,
                }
            }
            core::ptr::null()
        }
    }
}

// Checks every form of atomic operators against Rust's own. The programs `include!` it.

/// Applies each operator to the next PE's `$cell`, starting from `$start`.
macro_rules! check_operators {
    ($cell:expr, $start:expr;
        $($post:ident $fetch_op:ident $op_fetch:ident ($operand:expr) $plain:expr;)*) => {$({
        let next = eshmem::__private::SHMEM.my_pe().next();
        let (start, operand) = core::hint::black_box(($start, $operand));
        let mut results = [start; 4];
        for index in 1..4 {
            results[index] = $plain(results[index - 1], operand);
        }
        set(&$cell, start, next);
        let old = $cell.$fetch_op(operand, next);
        let new = $cell.$op_fetch(operand, next);
        $cell.$post(operand, next);
        let found = [old, new, $cell.fetch(next)];
        check!(found == [results[0], results[2], results[3]], "{}: {found:?}", stringify!($post));
    })*};
}

#[allow(unused_macros)]
macro_rules! check_integer {
    ($cell:expr, $type:ident) => {
        check_operators! { $cell, 0xC3A5_96F0_9ABC_DEB5_u64 as $type;
            add fetch_add add_fetch ($type::MAX - 2) $type::wrapping_add;
            sub fetch_sub sub_fetch ($type::MAX / 3) $type::wrapping_sub;
            mul fetch_mul mul_fetch (91) $type::wrapping_mul;
            div fetch_div div_fetch (3) $type::wrapping_div;
            rem fetch_rem rem_fetch (29) $type::wrapping_rem;
            min fetch_min min_fetch (5) $type::min;
            max fetch_max max_fetch (5) $type::max;
            and fetch_and and_fetch ($type::MAX / 5) core::ops::BitAnd::bitand;
            or fetch_or or_fetch ($type::MAX / 5) core::ops::BitOr::bitor;
            xor fetch_xor xor_fetch ($type::MAX / 5) core::ops::BitXor::bitxor;
            shl fetch_shl shl_fetch (66) $type::wrapping_shl;
            shr fetch_shr shr_fetch (2) $type::wrapping_shr;
        }
        check_exchanges(&$cell, [$type::MIN, 1, $type::MAX], |value| value / 2);
    };
}

#[inline(never)]
fn set<T: eshmem::Number>(cell: &Atomic<T>, value: T, pe: Pe) {
    cell.set(value, pe);
}

/// Swap, compare-and-swap and the closure forms, with three different values.
#[inline(never)]
fn check_exchanges<T: eshmem::Number>(cell: &Atomic<T>, [a, b, c]: [T; 3], halve: fn(T) -> T) {
    let shmem = eshmem::__private::SHMEM;
    let next = shmem.my_pe().next();
    set(cell, a, next);
    check!(cell.swap(b, next) == a);
    // Failures and successes take different paths, depending on what came before.
    for (expected, new, old) in [(a, c, b), (a, c, b), (b, a, b), (a, c, a), (b, b, c)] {
        check!(cell.compare_swap(expected, new, next) == old);
    }
    check!(cell.fetch_update(halve, next) == c);
    check!(cell.update_fetch(halve, next) == halve(halve(c)));
    shmem.session(|session| {
        check!(session.atomic(cell).swap(a, next) == halve(halve(c)));
        check!(session.atomic(cell).compare_swap(a, b, next) == a);
        check!(session.atomic(cell).fetch_inc(next) == b);
    });
    cell.inc(next);
    shmem.barrier_all();
    check!(cell.load() == op::sum(op::sum(b, b), b));
    shmem.barrier_all();
}

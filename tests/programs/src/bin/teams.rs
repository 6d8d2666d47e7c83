//! Team splits and mesh positions, against plain searches over all PEs.

#![no_std]
#![no_main]

use eshmem::prelude::*;

include!("../check.rs");

#[eshmem::main]
fn main(shmem: Shmem) {
    let (me, n, world) = (shmem.my_pe(), shmem.n_pes(), shmem.world());
    has_members(world, &|rank| rank, n);
    check!(shmem.try_pe(n).is_none() && shmem.try_pe(n - 1) == Some(shmem.pe(0).previous()));

    for (start, stride) in
        [(0, 2), (1, 3), (n - 1, -1), (n - 1, -2)].into_iter().filter(|s| s.0 < n)
    {
        let number = |rank: usize| start.wrapping_add_signed(rank as isize * stride);
        let size = (0..n).take_while(|&rank| number(rank) < n).count();
        let team = world.split_strided(start, stride, size);
        check!(team.is_some() == (0..size).any(|rank| number(rank) == me.number()));
        let Some(team) = team else { continue };
        has_members(team, &number, size);
        if let Some(backwards) = team.split_strided(size - 1, -2, size.div_ceil(2)) {
            has_members(backwards, &|rank| number(size - 1 - 2 * rank), size.div_ceil(2));
            check!(backwards.translate(0, team) == Some(size - 1));
        }
    }
    check!(world.split_strided(me.number(), 0, 1).is_some_and(|alone| alone.pe(0) == me));
    check!(world.leading(n.div_ceil(2)).is_some() == (me.number() < n.div_ceil(2)));

    let columns = shmem.mesh_columns();
    let splits =
        [world.split_2d(3), world.split_2d(n + 5), (shmem.mesh_row(), shmem.mesh_column())];
    for ((across, down), width) in splits.into_iter().zip([3, n, columns]) {
        let (row, column) = (me.number() / width, me.number() % width);
        let count = |belongs: &dyn Fn(usize) -> bool| (0..n).filter(|&pe| belongs(pe)).count();
        has_members(across, &|rank| row * width + rank, count(&|pe| pe / width == row));
        has_members(down, &|rank| rank * width + column, count(&|pe| pe % width == column));
    }

    let (row, column) = (me.row(), me.column());
    check!(row * columns + column == me.number() && shmem.pe_at(row, column) == Some(me));
    check!(me.core_id() == shmem.pe(0).core_id() + (row * 64 + column) as u32);
    check!(me.north() == shmem.pe_at(row.wrapping_sub(1), column));
    check!(me.south() == shmem.pe_at(row + 1, column));
    check!(me.west() == shmem.pe_at(row, column.wrapping_sub(1)));
    check!(me.east() == shmem.pe_at(row, column + 1));
}

#[inline(never)]
fn has_members(team: Team, number: &dyn Fn(usize) -> usize, size: usize) {
    let context = team.context();
    check!(team.size() == size && context.n_pes() == size && context.team() == team);
    check!(team.pe(team.rank()) == context.my_pe() && context.try_pe(size).is_none());
    for (rank, pe) in team.pes().enumerate() {
        check!(pe.number() == number(rank) && context.pe(rank) == pe);
        check!(team.rank_of(pe) == Some(rank));
    }
    check!(Shmem::pes(*context).filter_map(|pe| team.rank_of(pe)).count() == size);
    check!(team.sum(context.my_pe().number()) == (0..size).map(number).sum());
}

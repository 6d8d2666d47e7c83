// The programs that test collectives `include!` it.

/// Calls `test` on the world and on teams that overlap, with PEs arriving at different times.
fn on_some_teams(shmem: Shmem, test: fn(Team, usize)) {
    let (world, n) = (shmem.world(), shmem.n_pes());
    let (across, down) = world.split_2d(3);
    let backwards = world.split_strided(n - 1, -2, n.div_ceil(2));
    for (salt, team) in [Some(world), Some(across), backwards, Some(down)].into_iter().enumerate() {
        dawdle(mix(shmem.my_pe().number(), salt) % 2048);
        if let Some(team) = team {
            test(team, salt);
        }
    }
}

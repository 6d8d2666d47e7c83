//! One time step of bodies under gravity, with every pair's force: 512 bodies on 16 PEs.
//!
//! Each PE moves its own bodies. Copies of all of them go round a ring, and while a PE adds up the
//! pull of one group, DMA passes that group on.

#![no_std]
#![no_main]

use core::array::from_fn;

use eshmem::SquareRoot;
use eshmem::prelude::*;
use eshmem::timer::{Event, Timer};

/// The bodies of one PE.
const GROUP: usize = 32;
const TIME_STEP: f32 = 0.01;
/// Added to each squared distance. It keeps close pairs tame, and a body's pull on itself at 0.
const SOFTENING: f32 = 0.01;

type Vector = [f32; 3];

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(8))]
struct Body {
    position: Vector,
    mass: f32,
}

symmetric! {
    /// Even and odd turns have one each, so a PE that is one turn ahead overwrites nothing.
    static INBOXES: [[Sym<Body>; GROUP]; 2];
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let (me, pes) = (shmem.my_pe().number(), shmem.n_pes());
    let next = shmem.world().pe((me + 1) % pes);
    let mut bodies: [Body; GROUP] = from_fn(|index| initial(me * GROUP + index));
    let mut velocities = [[0.0; 3]; GROUP];

    shmem.barrier_all();
    Timer::Zero.start(Event::Cycles);
    let (mut accelerations, mut visitors) = ([[0.0; 3]; GROUP], bodies);
    for turn in 1..pes {
        let inbox = &INBOXES[turn % 2];
        shmem.session(|session| {
            session.put(inbox, &visitors, next);
            attract(&mut accelerations, &bodies, &visitors);
        });
        shmem.barrier_all();
        shmem.get(&mut visitors, inbox, shmem.my_pe());
    }
    attract(&mut accelerations, &bodies, &visitors);
    for ((body, velocity), acceleration) in
        bodies.iter_mut().zip(&mut velocities).zip(accelerations)
    {
        *velocity = add_scaled(*velocity, TIME_STEP, acceleration);
        body.position = add_scaled(body.position, TIME_STEP, *velocity);
    }
    let cycles = shmem.world().reduce(Timer::Zero.elapsed(), op::max);

    // One body of each PE is checked against the textbook's formula.
    let (index, count) = (me % GROUP, pes * GROUP);
    let start = initial(me * GROUP + index).position;
    let exact = (0..count).map(initial).fold([0.0; 3], |sum, other| {
        let (offset, square) = separation(start, other.position);
        add_scaled(sum, TIME_STEP * other.mass / (square * square.sqrt()), offset)
    });
    assert!(length(add_scaled(exact, -1.0, velocities[index])) < 1e-4 * length(exact));
    assert!(bodies[index].position == add_scaled(start, TIME_STEP, velocities[index]));
    // Forces come in opposite pairs, so all the bodies together stay at rest.
    let momenta = bodies.iter().zip(velocities);
    let mut momentum = momenta.fold([0.0; 3], |sum, (body, it)| add_scaled(sum, body.mass, it));
    let own = length(momentum);
    shmem.world().reduce_slice(&mut momentum, op::sum);
    assert!(length(momentum) < 1e-4 * (1.0 + shmem.world().sum(own)));

    if me == 0 {
        let each = cycles as f32 / (GROUP * count) as f32;
        println!("{count} bodies on {pes} PEs: {cycles} cycles, {each:.1} a pair on each PE");
    }
}

/// Adds the pull of every visitor to the acceleration of every body.
#[inline(never)]
fn attract(accelerations: &mut [Vector; GROUP], bodies: &[Body; GROUP], visitors: &[Body]) {
    for (acceleration, body) in accelerations.iter_mut().zip(bodies) {
        for visitor in visitors {
            let (offset, square) = separation(body.position, visitor.position);
            let inverse = inverse_root(square);
            let strength = (visitor.mass * inverse) * (inverse * inverse);
            *acceleration = add_scaled(*acceleration, strength, offset);
        }
    }
}

/// The way from one place to another, and its softened length squared.
fn separation(from: Vector, to: Vector) -> (Vector, f32) {
    let offset: Vector = from_fn(|axis| to[axis] - from[axis]);
    (offset, offset.iter().fold(SOFTENING, |sum, &part| part.fma(part, sum)))
}

/// 1 / √`x`, to five digits. The chip has no instruction for a root or a quotient.
fn inverse_root(x: f32) -> f32 {
    // Halving and negating the exponent gives a first guess, which Newton's method improves.
    let guess = f32::from_bits(0x5F37_59DF - (x.to_bits() >> 1));
    let improve = |y: f32| y * (-0.5 * x).fma(y * y, 1.5);
    improve(improve(guess))
}

fn add_scaled(sum: Vector, scale: f32, vector: Vector) -> Vector {
    from_fn(|axis| scale.fma(vector[axis], sum[axis]))
}

fn length(vector: Vector) -> f32 {
    vector.iter().map(|part| part * part).sum::<f32>().sqrt()
}

/// Bodies start at rest, scattered over the unit cube.
fn initial(number: usize) -> Body {
    let fraction = |step: u32| (step.wrapping_mul(number as u32) >> 8) as f32 / (1 << 24) as f32;
    let position = [0xD1B5_4A33, 0xABC9_8389, 0x8CB9_2BA7].map(fraction);
    Body { position, mass: 0.5 + fraction(0x9E37_79B9) }
}

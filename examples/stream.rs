//! A host program: it streams frames through a filter that stays loaded, and checks each result.
//!
//! `cargo xtask run stream` builds `device/examples/stream.rs` and passes it here.

use std::array::from_fn;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use eshmem_host::{Job, Program, RunningJob, queues};

include!("shared/stream.rs");

const TIMEOUT: Duration = Duration::from_secs(1);

fn main() -> Result<()> {
    let kernel = std::env::args_os().nth(1).context("give the ELF file of the device half")?;
    let rate = stream(Job::new(&Program::open(kernel)?).pes(4).start()?, 1000)?;
    println!("1000 frames of {SIDE}x{SIDE} pixels were right, at {rate:.0} frames a second");
    Ok(())
}

/// Deals `count` frames to the PEs in turn, and returns the frames a second.
pub fn stream(mut mesh: RunningJob, count: usize) -> Result<f64> {
    // Each PE has a frame to work on, and the next one waiting.
    let (pes, ahead) = (mesh.pes(), 2 * mesh.pes());
    for step in 0..count + ahead {
        if let Some(number) = step.checked_sub(ahead) {
            let edges = mesh.receive(number % pes, &EDGES, TIMEOUT)?;
            ensure!(edges == edges_of(&frame(number)), "frame {number} is wrong");
        }
        if step < count {
            mesh.send(step % pes, &FRAMES, &frame(step), TIMEOUT)?;
        }
    }
    let rate = count as f64 / mesh.elapsed().as_secs_f64();
    let outcome = mesh.finish()?;
    ensure!(outcome.success(), "{}", outcome.diagnosis());
    Ok(rate)
}

fn frame(number: usize) -> Frame {
    from_fn(|y| from_fn(|x| (((x + 3) * (y + 5) * (number + 7)) % 251) as u8))
}

/// The same filter, written plainly, to check the mesh against.
fn edges_of(frame: &Frame) -> Frame {
    let edge = |x: usize, y: usize| {
        let [here, left, above] = [frame[y][x], frame[y][x - 1], frame[y - 1][x]].map(i32::from);
        (here - left).abs().max((here - above).abs()) as u8
    };
    from_fn(|y| from_fn(|x| if x == 0 || y == 0 { 0 } else { edge(x, y) }))
}

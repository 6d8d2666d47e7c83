mod shared;

use std::time::Duration;

use anyhow::{Result, ensure};
use eshmem_host::{Job, RunningJob, include_kernel, queues};
use shared::{BLOCKS, Block, SUMS};

const TIMEOUT: Duration = Duration::from_secs(1);

/// Gives each PE one block, and takes their sums.
fn sum_blocks(mesh: &mut RunningJob) -> Result<Vec<u32>> {
    for pe in 0..mesh.pes() {
        let block = Block {
            number: pe as u32,
            samples: [pe as u32; 63],
        };
        mesh.send(pe, &BLOCKS, &block, TIMEOUT)?;
    }
    (0..mesh.pes())
        .map(|pe| Ok(mesh.receive(pe, &SUMS, TIMEOUT)?))
        .collect()
}

fn main() -> Result<()> {
    let mut mesh = Job::new(&include_kernel!("kernel")?).start()?;
    let sums = sum_blocks(&mut mesh)?;
    println!("{sums:?} after {:?} on the chip", mesh.elapsed());
    let outcome = mesh.finish()?;
    ensure!(outcome.success(), "{}", outcome.diagnosis());
    Ok(())
}

#[cfg(test)]
mod tests {
    use eshmem_observer::{Observer, Watch};

    use super::*;

    #[test]
    fn the_sums_are_right_and_free_of_races() -> Result<()> {
        let job = Job::new(&include_kernel!("kernel")?).pes(3).chaos(1);
        let mut observer = Observer::new(&job, Watch::default().check(true));
        assert_eq!(sum_blocks(&mut job.start_on(&mut observer)?)?, [0, 63, 126]);
        assert!(observer.findings().is_empty(), "{:?}", observer.findings());
        Ok(())
    }
}

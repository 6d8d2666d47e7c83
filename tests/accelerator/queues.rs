//! Queues between a host and running kernels.

use std::time::Duration;

use eshmem_host::{Error, Job, Program, RunningJob, ToHost, ToMesh, queues};
use eshmem_observer::{Observer, Watch};

use crate::parallella::Parallella;
use crate::support::build;

#[allow(dead_code)]
#[path = "../../examples/stream.rs"]
mod example;

queues! {
    static NUMBERS: ToMesh<i64, 3>;
    static SQUARES: ToHost<i64, 3>;
}

const SECOND: Duration = Duration::from_secs(1);

fn filter() -> Program {
    build("device/examples/stream.rs", &[])
}

fn moody() -> Job {
    Job::new(&build("tests/accelerator/kernels/moody.rs", &[])).pes(2)
}

#[test]
fn a_thousand_frames_stream_near_the_rate_that_the_link_or_the_kernel_allows() {
    let filter = filter();
    let rate = |pes, count| example::stream(Job::new(&filter).pes(pes).start().unwrap(), count);
    // The host copies each frame out at 101 MB/s and back at 135.
    let link = 1.0 / (1024.0 / 101e6 + 1024.0 / 135e6);
    let found = rate(4, 1000).unwrap();
    assert!((0.9 * link..link).contains(&found), "{found} frames a second of {link}");
    assert_eq!(rate(1, 50).unwrap(), rate(1, 50).unwrap());
    assert!(include_str!("../../examples/stream.rs").lines().count() <= 60);
}

fn stream_under_chaos(frames: usize) {
    let filter = filter();
    for seed in 0..20 {
        let job = Job::new(&filter).pes([4, 1, 16][seed % 3]).chaos(seed as u64);
        example::stream(job.weak_dram(seed % 2 == 0).start().unwrap(), frames).unwrap();
    }
}

#[test]
fn frames_are_right_under_chaos() {
    stream_under_chaos(40);
}

#[test]
#[ignore = "takes a minute"]
fn a_thousand_frames_are_right_under_chaos() {
    stream_under_chaos(1000);
}

#[test]
fn frames_are_right_through_the_board_code() {
    let job = Job::new(&filter()).pes(4).weak_dram(true);
    for (parallella, frames) in
        [(Parallella::new(), 1000), (Parallella::new().unreliable(0, 10), 100)]
    {
        let parallella = parallella.with(|state| state.chip = job.emulator());
        example::stream(job.start_on(parallella.board().unwrap()).unwrap(), frames).unwrap();
        assert!(parallella.is_all_halted());
    }
}

#[test]
fn a_stream_can_be_checked_traced_and_reported() {
    let job = moody().weak_dram(true);
    let mut observer = Observer::new(&job, Watch::default().check(true).record(true));
    let mut mesh = job.start_on(&mut observer).unwrap();
    for number in 0..20 {
        mesh.send(1, &NUMBERS, &number, SECOND).unwrap();
        assert_eq!(mesh.receive(1, &SQUARES, SECOND).unwrap(), number * number);
        assert_eq!(mesh.read::<i64>(0, "LAST").unwrap(), number);
    }
    let outcome = mesh.finish().unwrap();
    assert!(outcome.success() && observer.findings().is_empty(), "{:?}", observer.findings());
    let (mut trace, mut report) = (Vec::new(), Vec::new());
    observer.write_trace(&mut trace, &outcome).unwrap();
    observer.write_report(&mut report, &outcome).unwrap();
    assert!([trace, report].iter().all(|text| String::from_utf8_lossy(text).contains("receive")));
}

#[test]
fn c_kernels_have_queues_too() {
    const WORDS: ToMesh<[u8; 13]> = ToMesh::named("WORDS");
    const REVERSED: ToHost<[u8; 13]> = ToHost::named("REVERSED");
    let job = Job::new(&build("tests/accelerator/kernels/reverse.c", &[])).pes(2);
    let mut mesh = job.chaos(1).weak_dram(true).start().unwrap();
    for shift in 0..8 {
        mesh.write(1, "shift", i32::from(shift)).unwrap();
        mesh.send(1, &WORDS, b"hello, parall", SECOND).unwrap();
        let expected = b"llarap ,olleh".map(|letter| letter + shift);
        assert_eq!(mesh.receive(1, &REVERSED, SECOND).unwrap(), expected);
    }
    assert!(mesh.finish().unwrap().success());
}

fn send_all(mesh: &mut RunningJob, numbers: &[i64]) {
    numbers.iter().for_each(|number| mesh.send(0, &NUMBERS, number, SECOND).unwrap());
}

#[test]
fn a_full_queue_pushes_back_and_loses_nothing() {
    let mut mesh = moody().start().unwrap();
    // Three wait in each queue, and the kernel holds one.
    send_all(&mut mesh, &[0, 1, 2, 3, 4, 5, 6]);
    let error = mesh.send(0, &NUMBERS, &7, SECOND).unwrap_err();
    assert!(matches!(error, Error::QueueFull { diagnosis: Some(_), .. }));
    assert!(error.to_string().contains("PE 0: waiting in send, called from main"), "{error}");
    assert!(!mesh.try_send(0, &NUMBERS, &7).unwrap());
    assert!((0..7).all(|number| mesh.receive(0, &SQUARES, SECOND).unwrap() == number * number));
    assert_eq!(mesh.try_receive(0, &SQUARES).unwrap(), None);
    assert!(matches!(mesh.receive(0, &SQUARES, SECOND), Err(Error::Stuck { .. })));

    let briefly = Duration::from_millis(1);
    send_all(&mut mesh, &[-3, 0, 0, 0]);
    assert!(matches!(
        mesh.send(0, &NUMBERS, &0, briefly),
        Err(Error::QueueFull { diagnosis: None, .. })
    ));
    assert!(matches!(mesh.receive(0, &SQUARES, briefly), Err(Error::TimedOut { .. })));
}

#[test]
fn what_a_kernel_sent_before_its_end_is_not_lost() {
    let job = moody();
    for (last, expected) in [(-1, "PE 0 panicked at"), (-2, "PE 0 has exited with status 7")] {
        for mut mesh in
            [job.start(), job.start_on(Parallella::new().board().unwrap())].map(Result::unwrap)
        {
            send_all(&mut mesh, &[2, 3, last]);
            assert_eq!(mesh.sleep(SECOND / 100).is_err(), last == -1);
            assert!(mesh.try_send(0, &NUMBERS, &0).is_err());
            assert_eq!([0, 1].map(|_| mesh.receive(0, &SQUARES, SECOND).unwrap()), [4, 9]);
            let error = mesh.receive(0, &SQUARES, SECOND).unwrap_err();
            assert!(matches!(error, Error::Ended(_) | Error::PeExited { .. }));
            assert!(error.to_string().contains(expected), "{error}");
            assert_eq!(mesh.finish().unwrap().status(), if last == -1 { 101 } else { 7 });
        }
    }
}

#[test]
fn each_mistake_with_a_queue_has_its_error() {
    let mut mesh = moody().start().unwrap();
    let mut send = |name| mesh.try_send(0, &ToMesh::named(name), &0_i32).unwrap_err();
    assert!(matches!(send("NUMBER"), Error::UnknownSymbol { .. }));
    assert!(matches!(send("NUMBERS"), Error::WrongItem { size: 8, given: "i32", .. }));
    assert!(matches!(send("SQUARES"), Error::NotAQueue { to: "mesh", .. }));
    assert!(matches!(send("LAST"), Error::NotAQueue { .. }));
    assert!(matches!(mesh.try_send(2, &NUMBERS, &0), Err(Error::NoSuchPe { .. })));
    mesh.close(1, &NUMBERS).unwrap();
    assert!(matches!(mesh.try_send(1, &NUMBERS, &0), Err(Error::QueueClosed { .. })));
    assert!(matches!(mesh.receive(1, &SQUARES, SECOND), Err(Error::PeExited { status: 0, .. })));
}

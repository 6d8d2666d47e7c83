//! The mesh as an accelerator: queues, several programs in one job, and host projects.

#[path = "../../host/board/tests/board/parallella.rs"]
mod parallella;
#[path = "../support/mod.rs"]
mod support;

mod e_hal;
mod queues;
mod several;

//! The board, as the command takes it.

use std::sync::Once;

use anyhow::Result;
use eshmem_board::Board;

/// Takes the chip, and sees to it that the run ends when its user is gone.
pub fn open() -> Result<Board> {
    let board = Board::open()?;
    watch_connection();
    Ok(board)
}

/// Raises SIGHUP once nobody reads standard error.
pub fn watch_connection() {
    static WATCHER: Once = Once::new();
    WATCHER.call_once(|| drop(std::thread::spawn(hang_up_with_standard_error)));
}

/// With no terminal, sshd sends no signal when its client goes. The pipes close, and that is all.
fn hang_up_with_standard_error() {
    let mut stream = libc::pollfd { fd: libc::STDERR_FILENO, events: 0, revents: 0 };
    // SAFETY: `poll` gets one valid entry, and `kill` takes no pointer.
    unsafe {
        while libc::poll(&mut stream, 1, -1) < 1 {}
        if stream.revents & libc::POLLNVAL == 0 {
            libc::kill(libc::getpid(), libc::SIGHUP);
        }
    }
}

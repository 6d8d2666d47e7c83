//! How a PE waits for a lock that it has found taken.
//!
//! The first to wait becomes *due*, and polls the lock's home. The rest form a queue. Its first PE
//! polls the home too. The others poll their own memory, and each is handed the lock by the one
//! before.
//!
//! A PE waits in one queue at most, so it has one [`Node`] for all locks. Only the last PE of a
//! queue has its node open, and another joins by a TESTSET on that. One that comes too late gets
//! the name of the PE that was quicker, and tries there. So a PE can join in each round trip, where
//! swapping a tail under the home's guard would take two. The lock's tail only says where to start.
//!
//! A PE may have gone on to another lock's queue by the time that a TESTSET reaches it. So it
//! answers each PE that joins it, and refuses one that wants another lock.

use core::mem::offset_of;
use core::sync::atomic::AtomicU32;

use eshmem_contract::memory::CORE_ID_SHIFT;

use crate::chip::access::store_last;
use crate::chip::address::{Base, LocalAddress, RemoteAddress, address_of};
use crate::chip::instruction::routine;
use crate::transport::mesh::atomic_guard::GUARD;
use crate::transport::mesh::fixed::{FIXED, Fixed};

/// In the lock's word on its home. The byte above says that a PE is due.
pub const HELD: u32 = 1;
/// A successor's name in a lock is its core's id with this bit, so that one shift gives its base.
pub const NAME_BIT: u32 = 1 << 15;

#[repr(C)]
struct Node {
    /// 0 while it is open, and 1 if it is closed with no successor. Otherwise the global address of
    /// the lock in the PE that joined last, which stays as a trail for those that come late.
    next: AtomicU32,
    /// What the PE before has said: 0 for nothing yet, 1 for refused and 2 for accepted. A word
    /// with only an upper half hands the lock over.
    answer: AtomicU32,
}

static NODE: Node = Node { next: AtomicU32::new(1), answer: AtomicU32::new(0) };

/// # Safety
/// The lower half of `name` is that of a PE that has joined this one, and waits.
#[inline(always)]
pub unsafe fn hand_over(name: u32) {
    let base = name << CORE_ID_SHIFT;
    // SAFETY: the shift leaves the PE's base, and it has a node at this address.
    unsafe { store_last(Base::new(base as usize) + address_of(&NODE.answer), base) }
}

const _: () = assert!(HELD == 1 && NAME_BIT == 0x8000);
const _: () = assert!(offset_of!(Fixed, own_base) == 0);

routine! {
    /// Returns once this PE holds `lock`. Its successor, if it has one, is then named in its own
    /// copy of the lock, and added to the word at `count`.
    ///
    /// # Safety
    /// `lock` is a lock, and `home` is the global base of its home. `word` leads to the lock's word
    /// there, which was `found` a moment ago.
    #[role(Wait)]
    pub fn wait_for_turn(
        lock: LocalAddress, found: u32, home: Base, count: LocalAddress, word: RemoteAddress
    );
    symbols [FIXED, GUARD, NODE]
    registers [
        lock = r0, found = r1, next = r1, home = r2, count = r3, test = r3, word = r4, node = r5,
        // Until it has joined: the core id of the PE to try, and how often it has looked again.
        id = r3, looks = r6,
        // The word whose lower half is 0 when it is this PE's turn.
        turn = r6,
        // It is 0 once this PE has gained the guard, and so is what frees that.
        no_guard = r7, successor = r7,
        guard = r2, guard_to_lock = r18, own = r12, zero = r16, one = r17, patience = r19,
        kept_count = r20,
    ]
    "    mov node, %low(FIXED)"
    "    ldr own, [node]"
    "    mov node, %low(GUARD)"
    "    add guard, home, node"
    "    sub guard_to_lock, lock, node"
    "    mov zero, #0"
    "    mov one, #1"
    "    mov looks, #0"
    "    mov kept_count, count"
    "    mov node, %low(NODE)"
    "decide:"
    "    lsr id, found, #20"
    "    bne join"

    // Only a holder of the guard makes a PE due or starts a queue. The lock may be free by now.
    "    mov test, #1"
    "    testset test, [guard, zero]"
    "    sub no_guard, test, #0"
    "    bne look_again"
    "    mov found, #1"
    "    testset found, [guard, guard_to_lock]"
    "    lsr test, found, #8"
    "    bne not_alone"
    "    sub found, found, #0"
    "    beq taken"
    // A PE that has had to look several times is not alone in waiting either.
    "    lsr test, looks, #2"
    "    bne not_alone"
    // Once the mark of being due has arrived, no TESTSET can succeed.
    "    strb one, [word, #1]"
    "    str no_guard, [guard]"
    "    lsl turn, one, #8"
    "await_release:"
    "    ldr test, [word]"
    "    eor test, test, turn"
    "    lsl test, test, #16"
    "    bne await_release"
    "    strh one, [word]"
    "    rts"
    "taken:"
    "    str no_guard, [guard]"
    "    rts"
    "not_alone:"
    "    lsr test, found, #16"
    "    bne yield_guard"
    // The first in a queue polls the home, where no TESTSET can succeed once the tail has arrived.
    "    str test, [node, #0]"
    "    lsr test, own, #16"
    "    strh test, [word, #1]"
    "await_tail:"
    "    ldr test, [word]"
    "    lsr test, test, #16"
    "    beq await_tail"
    "    str no_guard, [guard]"
    "    mov turn, word"
    "    b queued"

    // Whoever has joined this PE is refused in turn.
    "refused:"
    "    mov next, #1"
    "    testset next, [own, node]"
    "    lsr next, next, #20"
    "    beq look_again"
    "    lsl next, next, #20"
    "    add next, next, node"
    "    str one, [next, #1]"
    "    b look_again"
    "yield_guard:"
    "    str no_guard, [guard]"
    // Ever longer pauses leave the home free to serve the holder.
    "look_again:"
    "    mov test, looks"
    "    add looks, looks, #1"
    "pause:"
    "    sub test, test, #1"
    "    bgt pause"
    "    ldr found, [word]"
    "    b decide"

    "join:"
    "    str zero, [node, #1]"
    "follow:"
    "    lsl test, id, #20"
    "    add next, own, lock"
    "    testset next, [test, node]"
    "    lsr id, next, #20"
    "    bne follow"
    "    sub test, next, #0"
    "    bne look_again"
    "    str next, [node, #0]"
    "await_answer:"
    "    ldr test, [node, #1]"
    "    sub test, test, #1"
    "    bltu await_answer"
    "    beq refused"
    "    sub turn, node, #-4"
    "    mov no_guard, #1"

    // On a busy lock a successor comes within these four turns, and then the rest is not needed.
    "queued:"
    "    mov patience, #8"
    "await_successor:"
    "    ldr next, [node, #0]"
    "    sub test, next, #0"
    "    bne answer"
    "    lsr patience, patience, #1"
    "    bne await_successor"
    "    sub test, no_guard, #0"
    "    beq last"
    // While it is the last, a PE makes itself the lock's tail. Gaining the guard also shows that
    // the tails of the PEs before it have arrived, so it may clear the tail later on.
    "    mov test, #1"
    "    testset test, [guard, zero]"
    "    sub no_guard, test, #0"
    "    bne await_successor"
    "    ldr next, [node, #0]"
    "    lsr test, own, #16"
    "    sub next, next, #0"
    "    bne published"
    "    strh test, [word, #1]"
    "published:"
    "    str no_guard, [guard]"
    "last:"
    "    ldr test, [turn]"
    "    lsl test, test, #16"
    "    bne await_successor"
    // It has the lock and no successor, so it ends the queue, unless a PE joins just now.
    "    mov test, #1"
    "    testset test, [own, node]"
    "    sub test, test, #0"
    "    bne await_successor"
    "    str one, [word]"
    "    rts"

    "refuse:"
    "    str one, [test, #1]"
    "    str zero, [node, #0]"
    "    b await_successor"
    "answer:"
    "    lsr test, next, #20"
    "    lsl test, test, #20"
    "    add test, test, node"
    "    eor next, next, lock"
    "    lsl next, next, #16"
    "    bne refuse"
    "    mov next, #2"
    "    str next, [test, #1]"
    // What is done before the wait does not hold up the PEs behind.
    "    lsr successor, test, #20"
    "    lsl test, one, #15"
    "    orr successor, successor, test"
    "    ldr test, [kept_count]"
    "    add test, test, #1"
    "    str test, [kept_count]"
    "await_turn:"
    "    ldr test, [turn]"
    "    lsl test, test, #16"
    "    bne await_turn"
    "    strh successor, [lock]"
    "    rts"
}

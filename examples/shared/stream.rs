// What both halves of the `stream` example compile.

const SIDE: usize = 32;

/// Grey pixels, row by row.
type Frame = [[u8; SIDE]; SIDE];

queues! {
    static FRAMES: ToMesh<Frame, 2>;
    static EDGES: ToHost<Frame, 2>;
}

symmetric! {
    static INBOX: [Sym<u32>; 8];
    static FILLED: Signal;
}

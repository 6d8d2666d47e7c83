#error "a PE has one thread: use more PEs in place of threads"

#error "eshmem has no setjmp and longjmp: return an error code instead"

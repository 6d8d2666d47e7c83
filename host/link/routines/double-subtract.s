; The double r1:r0 less r3:r2. `builtin` adds.
        mov r4, #1
        lsl r4, r4, #31
        eor r3, r3, r4
        b builtin

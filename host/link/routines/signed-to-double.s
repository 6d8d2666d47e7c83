; The signed r0 as the double r1:r0. `builtin` converts its magnitude.
        lsr r5, r0, #31
        beq builtin
        mov r6, lr
        mov r1, #0
        sub r0, r1, r0
        bl builtin
        lsl r5, r5, #31
        orr r1, r1, r5
        jr r6

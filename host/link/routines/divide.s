; Signed r0 / r1: the quotient in r0 and the remainder in r1. `builtin` divides unsigned numbers.
        orr r2, r0, r1
        bgte builtin
        mov r62, lr
        asr r7, r0, #31
        eor r0, r0, r7
        sub r0, r0, r7
        asr r2, r1, #31
        eor r1, r1, r2
        sub r1, r1, r2
        eor r63, r2, r7
        bl builtin
        eor r0, r0, r63
        sub r0, r0, r63
        eor r1, r1, r7
        sub r1, r1, r7
        jr r62

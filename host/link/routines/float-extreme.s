; The lesser of r0 and r1 if `flip` is 0, and the greater if it is -1. NaN loses to a number.
        and r2, r0, r1          ; two negative floats order backwards as integers
        asr r2, r2, #31
        mov r3, #0
        add r3, r3, #flip
        eor r2, r2, r3
        eor r3, r0, r2
        eor r2, r1, r2
        sub r2, r3, r2
        mov r2, r0
        movgt r2, r1
        mov r3, #0xff
        lsl r3, r3, #24
        lsl r4, r0, #1
        sub r4, r4, r3
        movgtu r2, r1
        lsl r4, r1, #1
        sub r4, r4, r3
        movlteu r0, r2
        rts

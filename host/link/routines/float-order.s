; The start of each float comparison. The FPU cannot compare: a difference may be flushed to zero,
; and that of two infinities is NaN. Leaves twice the greater magnitude in r2, twice infinity in r3,
; 0 in r0, 1 in r1, and flags that order r0 and r1 if neither is NaN and one is not zero.
        lsl r2, r0, #1
        lsl r3, r1, #1
        sub r4, r2, r3
        movltu r2, r3
        mov r3, #0xff
        lsl r3, r3, #24
        and r4, r0, r1          ; two negative floats order backwards as integers
        asr r4, r4, #31
        eor r0, r0, r4
        eor r1, r1, r4
        sub r4, r0, r1
        mov r0, #0
        mov r1, #1

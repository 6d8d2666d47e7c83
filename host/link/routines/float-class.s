; RV32's fclass.s: one bit for the kind of float in r0.
        lsl r1, r0, #1
        mov r2, #0              ; 0 zero, 1 denormal, 2 normal, 3 infinite
        mov r3, #1
        movne r2, r3
        mov r3, #2
        lsr r4, r1, #24
        movne r2, r3
        mov r4, #0xff
        lsl r4, r4, #24
        mov r3, #3
        sub r4, r1, r4
        moveq r2, r3
        bgtu 2f
        asr r0, r0, #31
        eor r2, r2, r0
        add r2, r2, #4
1:      mov r0, #1
        lsl r0, r0, r2
        rts
2:      lsr r2, r4, #23         ; a NaN's quiet bit
        add r2, r2, #8
        b 1b

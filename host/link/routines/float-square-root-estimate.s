; Before float-square-root.s: estimates the root of r0 on the FPU, and returns the estimate if its
; exact remainder shows it to be the nearest float. That is nearly always so between 2^-63 and 2^65.
        .rept is_fast
        mov r3, #0x59df
        movt r3, #0x5f37
        lsr r1, r0, #1
        sub r3, r3, r1          ; the root's reciprocal, within 3.5%
        lsr r1, r0, #29
        fmul r2, r0, r3         ; the root
        sub r1, r1, #1
        lsr r1, r1, #1
        bne exactly
        mov r7, #1
        lsl r7, r7, #23
        sub r3, r3, r7          ; from here on, half the reciprocal
        mov r4, #0x7e
        lsl r4, r4, #23
        fmsub r4, r2, r3        ; the relative error of both
        mov r5, #0x7e
        lsl r5, r5, #23
        fmadd r2, r2, r4
        fmadd r3, r3, r4
        mov r4, r0
        fmsub r5, r2, r3
        mov r6, #150
        lsl r6, r6, #23
        fmadd r2, r2, r5
        fmadd r3, r3, r5
        mov r5, r0
        fmsub r4, r2, r2
        fmadd r2, r4, r3
        fmsub r5, r2, r2
        sub r1, r2, #1          ; below a power of two, the last place is half as big
        lsr r1, r1, #23
        lsl r1, r1, #23
        sub r1, r1, r6
        add r1, r1, r2          ; the root times its last place
        lsl r5, r5, #1
        lsr r5, r5, #1
        sub r5, r5, r1
        bgte exactly
        mov r0, r2
        rts
exactly:
        .endr

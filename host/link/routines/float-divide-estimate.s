; Before float-divide.s: estimates r0 / r1 on the FPU, and returns the estimate if its exact
; remainder shows it to be the nearest float. That is nearly always so between 2^-63 and 2^65.
        .rept is_fast
        mov r3, #0x11c7
        movt r3, #0x7ef3
        sub r3, r3, r1          ; the reciprocal, within 5%
        mov r4, #0x7f
        lsl r4, r4, #23
        fmul r2, r0, r3         ; the quotient
        mov r7, #1
        fmsub r4, r1, r3        ; the relative error of both
        lsl r7, r7, #29
        add r5, r0, r7          ; bit 30 is set if the exponent is in range
        add r6, r1, r7
        and r5, r5, r6
        fmadd r2, r2, r4
        lsl r5, r5, #1
        fmul r6, r4, r4
        fmadd r3, r3, r4
        bgte exactly
        mov r4, r0
        mov r5, r0
        fmadd r2, r2, r6
        fmadd r3, r3, r6
        lsl r6, r1, #1
        lsr r6, r6, #1
        mov r7, #151
        fmsub r4, r1, r2
        lsl r7, r7, #23
        sub r6, r6, r7
        mov r7, #0xff
        lsl r7, r7, #23
        fmadd r2, r4, r3
        fmsub r5, r1, r2
        and r7, r7, r2
        add r6, r6, r7          ; the divisor times half the quotient's last place
        lsl r5, r5, #1
        lsr r5, r5, #1
        sub r5, r5, r6
        bgte exactly
        mov r0, r2
        rts
exactly:
        .endr

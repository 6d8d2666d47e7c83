; After float-order.s: 1 if r0 <= r1.
        mov r4, #0
        movlte r4, r1
        sub r2, r2, #0
        moveq r4, r1
        sub r2, r2, r3
        movlteu r0, r4
        rts

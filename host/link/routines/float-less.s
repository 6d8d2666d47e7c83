; After float-order.s: 1 if r0 < r1.
        movgte r1, r0
        sub r2, r2, #1          ; two zeros wrap round, and fail as NaN does
        sub r2, r2, r3
        movltu r0, r1
        rts

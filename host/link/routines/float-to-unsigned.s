; The float in r0, rounded towards zero and clamped to an unsigned integer.
        asr r1, r0, #23
        mov r2, #158
        sub r1, r2, r1          ; how far to shift; too far if the float is negative
        mov r2, #1
        lsl r2, r2, #31
        lsl r0, r0, #8
        orr r0, r0, r2
        lsr r0, r0, r1
        mov r2, #0
        asr r1, r1, #5
        movgt r0, r2
        asr r1, r1, #31
        orr r0, r0, r1
        rts

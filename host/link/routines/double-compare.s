; -1, 0 or 1 as the double r1:r0 is below, equal to or above r3:r2, and `unordered` for NaN.
        mov r6, #1
        lsl r4, r1, #1          ; twice each high word's magnitude, odd if the low word is not 0
        add r7, r4, #1
        sub r0, r0, #0
        movne r4, r7
        lsl r5, r3, #1
        add r7, r5, #1
        sub r2, r2, #0
        movne r5, r7
        sub r7, r4, r5
        movltu r4, r5
        and r5, r1, r3          ; two negative doubles order backwards as integers
        asr r5, r5, #31
        orr r5, r5, r6
        mov r7, #0
        sub r6, r7, r5
        sub r0, r0, r2
        movgtu r0, r5
        movltu r0, r6
        sub r1, r1, r3
        movgt r0, r5
        movlt r0, r6
        sub r4, r4, #0
        moveq r0, r7
        add r5, r7, #unordered
        movt r7, #0xffe0
        sub r4, r4, r7
        movgtu r0, r5
        rts

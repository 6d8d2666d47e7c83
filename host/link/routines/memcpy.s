; Copies r2 bytes from r1 to r0, upwards, in the widest units that both addresses allow.
; A lone doubleword goes as words, since DRAM mishandles repeated ones to one address.
        mov r3, r0
        orr r4, r0, r1
        lsl r5, r4, #30
        bne 4f
        lsl r5, r4, #29
        bne 2f
        .rept is_fast
        sub r2, r2, #32
        bltu 9f
10:     ldrd r4, [r1], #1
        ldrd r6, [r1], #1
        strd r4, [r3], #1
        ldrd r4, [r1], #1
        strd r6, [r3], #1
        ldrd r6, [r1], #1
        strd r4, [r3], #1
        sub r2, r2, #32
        strd r6, [r3], #1
        bgteu 10b
9:      add r2, r2, #32
        .endr
        sub r2, r2, #8
        blteu 6f
1:      ldrd r4, [r1], #1
        sub r2, r2, #8
        strd r4, [r3], #1
        bgteu 1b
6:      add r2, r2, #8
2:
        .rept is_fast
        sub r2, r2, #16
        bltu 9f
10:     ldr r4, [r1], #1
        ldr r5, [r1], #1
        ldr r6, [r1], #1
        ldr r7, [r1], #1
        str r4, [r3]
        str r5, [r3, #1]
        str r6, [r3, #2]
        str r7, [r3, #3]
        add r3, r3, #16
        sub r2, r2, #16
        bgteu 10b
9:      add r2, r2, #16
        .endr
        add r2, r2, #-4
        bltu 7f
3:      ldr r4, [r1], #1
        add r2, r2, #-4
        str r4, [r3], #1
        bgteu 3b
7:      sub r2, r2, #-4
4:      sub r2, r2, #0
        beq 8f
5:      ldrb r4, [r1], #1
        sub r2, r2, #1
        strb r4, [r3], #1
        bne 5b
8:      rts

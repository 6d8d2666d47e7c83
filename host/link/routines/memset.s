; Fills r2 bytes at r0 with the low byte of r1: downwards, by doublewords between the ragged ends.
; A lone doubleword goes as words, since DRAM mishandles repeated ones to one address.
        lsl r4, r1, #24
        lsr r5, r4, #8
        orr r4, r4, r5
        lsr r5, r4, #16
        orr r4, r4, r5
        mov r5, r4
        sub r2, r2, #0
        beq 4f
1:      add r3, r0, r2
        lsl r3, r3, #29
        bne 6f
        .rept is_fast
        sub r2, r2, #32
        bltu 7f
8:      add r3, r0, r2
        strd r4, [r3, #3]
        strd r4, [r3, #2]
        strd r4, [r3, #1]
        strd r4, [r3]
        sub r2, r2, #32
        bgteu 8b
7:      add r2, r2, #32
        .endr
        sub r2, r2, #8
        blteu 5f
2:      strd r4, [r0, r2]
        sub r2, r2, #8
        bgteu 2b
5:      add r2, r2, #8
        beq 4f
6:      add r3, r0, r2
        lsl r3, r3, #30
        bne 3f
        add r3, r2, #-4
        bltu 3f
        add r2, r2, #-4
        str r4, [r0, r2]
        bne 1b
3:      beq 4f
        sub r2, r2, #1
        strb r4, [r0, r2]
        bne 1b
4:      rts

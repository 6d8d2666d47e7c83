; Copies r2 bytes from r1 to r0, which may overlap. `builtin` copies upwards.
        sub r3, r0, r1
        sub r3, r3, r2
        bgteu builtin
        orr r3, r0, r1
        orr r3, r3, r2
        lsl r3, r3, #30
        bne 2f
1:      add r2, r2, #-4
        ldr r3, [r1, r2]
        str r3, [r0, r2]
        bne 1b
        rts
2:      sub r2, r2, #1
        ldrb r3, [r1, r2]
        strb r3, [r0, r2]
        bne 2b
        rts

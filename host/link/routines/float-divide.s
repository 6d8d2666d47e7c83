; r0 / r1 as IEEE 754 has it, denormals included, by long division.
        eor r7, r0, r1
        lsr r7, r7, #31
        lsl r7, r7, #31         ; the result's sign
        lsl r0, r0, #1
        lsl r1, r1, #1
        mov r6, #0xff
        lsl r6, r6, #24         ; twice infinity
        sub r2, r0, #1
        sub r3, r1, #1
        sub r4, r2, r3
        movltu r2, r3
        add r2, r2, #1
        beq special
        sub r2, r2, r6
        bgteu special

        lsl r5, r6, #7          ; exponents to r2 and r3, significands to the top of r0 and r1
        lsr r2, r0, #24
        lsl r0, r0, #7
        sub r4, r2, #0
        beq small_dividend
1:      lsr r3, r1, #24
        lsl r1, r1, #7
        sub r4, r3, #0
        beq small_divisor
2:      orr r0, r0, r5
        orr r1, r1, r5
        sub r2, r2, r3
        add r2, r2, #126        ; one less than the exponent: the leading bit adds the other
        lsr r1, r1, #1
        lsr r4, r0, #1
        sub r3, r2, #1
        sub r5, r4, r1
        movltu r2, r3
        movgteu r0, r4
        sub r0, r0, r1
        sub r1, r1, #1          ; so that subtracting also sets a bit of the quotient
        mov r3, #1
        mov r5, #63
3:      .rept 6
        lsl r0, r0, #1
        sub r4, r0, r1
        movgteu r0, r4
        .endr
        and r4, r0, r5
        eor r0, r0, r4
        lsl r3, r3, #6
        orr r3, r3, r4
        lsr r4, r3, #24
        beq 3b

        lsl r3, r3, #1          ; 24 bits, a half, and a place for what is left
        sub r4, r2, #253
        bgt infinite
        sub r2, r2, #0
        blt denormal
4:      add r4, r3, #1
        sub r0, r0, #0
        movne r3, r4
        lsl r4, r3, #29         ; round to nearest, ties to even
        lsr r4, r4, #31
        add r3, r3, r4
        add r3, r3, #1
        lsr r3, r3, #2
        lsl r2, r2, #23
        add r0, r2, r3
        orr r0, r0, r7
        rts

small_dividend:
        lsl r0, r0, #1
        blt 1b
        sub r2, r2, #1
        b small_dividend
small_divisor:
        lsl r1, r1, #1
        blt 2b
        sub r3, r3, #1
        b small_divisor
denormal:
        lsl r4, r3, #30
        orr r0, r0, r4
        lsr r3, r3, #2
        lsl r3, r3, #1
        add r2, r2, #1
        bne denormal
        b 4b

special:
        sub r2, r0, r6
        bgtu not_a_number
        sub r2, r1, r6
        bgtu not_a_number
        sub r2, r0, r1
        beq not_a_number
        mov r0, r7
        bltu 5f
infinite:
        lsr r0, r6, #1
        orr r0, r0, r7
5:      rts
not_a_number:
        asr r0, r6, #1
        lsr r0, r0, #1
        rts

; After double-operands.s: the product, from four 14-bit limbs of each significand.
        add r6, r6, r4
        add r6, r6, #-1024
        mov r5, #0x3fff
        and r55, r0, r5         ; limbs r55 to r58, and r59 to r62
        and r59, r2, r5
        lsr r4, r0, #14
        and r56, r4, r5
        lsr r4, r2, #14
        and r60, r4, r5
        lsr r0, r0, #28
        lsl r4, r1, #4
        orr r0, r0, r4
        and r57, r0, r5
        lsr r2, r2, #28
        lsl r4, r3, #4
        orr r2, r2, r4
        and r61, r2, r5
        lsr r58, r1, #10
        lsr r62, r3, #10

        imul r3, r55, r62       ; columns r0 to r4, r54 and r53
        imul r2, r55, r61
        imul r4, r56, r62
        imul r1, r55, r60
        imul r0, r55, r59
        imadd r3, r56, r61
        imadd r2, r56, r60
        imadd r1, r56, r59
        imadd r4, r57, r61
        imul r54, r57, r62
        imadd r3, r57, r60
        imadd r2, r57, r59
        imul r53, r58, r62
        lsr r55, r0, #14
        imadd r4, r58, r60
        add r1, r1, r55
        imadd r54, r58, r61
        orr r0, r0, r1
        imadd r3, r58, r59
        lsr r1, r1, #14
        add r2, r2, r1
        orr r0, r0, r2
        lsr r2, r2, #14
        add r3, r3, r2
        movts config, r63

        lsr r2, r3, #14         ; the product from bit 42 up
        add r4, r4, r2
        and r3, r3, r5
        and r2, r4, r5
        lsl r2, r2, #14
        orr r3, r3, r2
        lsr r4, r4, #14
        add r4, r4, r54
        lsl r2, r4, #28
        orr r3, r3, r2
        mov r2, #1
        and r5, r0, r5
        movne r5, r2
        orr r0, r3, r5
        lsr r4, r4, #4
        lsl r1, r53, #10
        add r1, r1, r4
        lsr r3, r1, #31         ; one place too long?
        add r6, r6, r3
        and r2, r0, r3
        lsr r0, r0, r3
        orr r0, r0, r2
        and r2, r1, r3
        lsl r2, r2, #31
        orr r0, r0, r2
        lsr r1, r1, r3
        b builtin

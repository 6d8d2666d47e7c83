# Each piece of syntax that the assembler shares with GNU's.
        .text
        .global start
        .set COUNT, 3
        .equ MASK, (1 << COUNT) - 1
SIZE = 0x40

start:  nop                     ; a comment
        nop ` gid               // two statements
        /* a comment
           of two lines */ gie
1:      sub r0, r0, #1
        bne 1b
        beq 1f
        b.l 1f
        bl far
        bgtu.s 1b
1:      bblte 1b
        b .+8
        b 8
        jr r1
        jalr ip
        rts

        ldr r0, [r1]
        ldr r0, [r1, #1]
        ldr r0, [r1, #8]
        ldr r0, [r1, #-1]
        ldr r0, [r1, -#1]
        ldr r0, [r1, +#1]
        ldrd.l r0, [r1, 1]
        ldrb r0, [r1], #1
        ldrh r0, [r1], -1
        str r0, [r1, r2]
        str r0, [r1, +r2]
        strb r0, [r1, -r2]
        strh r0, [r1], r2
        strd r10, [fp], -r12
        testset r0, [r1, r2]

        mov r0, #MASK
        mov r0, SIZE * 4
        mov r0, %low(0x12345)
        mov r0, %low(1)
        mov r0, %low(table + 4)
        movt r0, %high(0x8e000000)
        mov r0, table
        mov.l r0, r1
        movlteu a1, v1
        MOV SB, SL
        movts config, r0
        movfs r0, coreid
        movts dma1config, lr
        add sp, sp, #-1024
        add.l r0, r1, r2
        sub r0, r1, #3
        lsl r0, r1, #COUNT
        asr r10, r1, 31
        bitr r0, r1
        imadd r0, r1, r2
        fmsub r0, r1, r63
        float r0, r1
        trap 3
        unimpl

        .set step, 0
        .rept COUNT
        .rept 2
2:      add r0, r0, #step
        bne 2b
        .endr
        .set step, step + 2
        .endr
        .rept 0
        idle
        .endr

        .balignw 8, 0x01a2
table:  .word 1 + 2 * 3 | 8, 1 << 2 + 1, 'a', 010, 0b11, 6 & 3 + 1, -7 / 2, 7 % 4, ~1 ^ 4
        .word far - table, far, LATER
        .short -1, 0x1234
        .byte 1, -1
        .ascii "a;b\n"
        .asciz "c"
        .float 1.5, -2e3
        .space 300, 0xA2
        .balign 16, 0
        .org 0x280
far:    b start
        .set LATER, 9
        .balign 16, 0

#include "check.h"

        .macro function name
        .text
        .balign 4
        .global \name
        .type \name, %function
\name:
        .endm

        .macro address register, symbol
        mov \register, %low(\symbol)
        movt \register, %high(\symbol)
        .endm

; The fifth and sixth arguments lie above the two words that the caller leaves free.
        function C_NAME(weigh)
        ldr r16, [sp, #2]
        ldr r17, [sp, #3]
        .set shift, 1
        .irp register, r1, r2, r3, r16, r17
        lsl \register, \register, #shift
        add r0, r0, \register
        .set shift, shift + 1
        .endr
        rts

; The pair skips r3, and so lies on the stack.
        function C_NAME(mix)
        ldr r3, [sp, #3]
        add r0, r0, r3
        float r0, r0
        fmadd r0, r1, r2
        ldr r1, [sp, #4]
        fadd r0, r0, r1
        rts

        function C_NAME(widen)
        add r0, r0, r2
        mov r1, r3
        rts

        function C_NAME(dot)
        mov r44, #0
1:      ldr r45, [r0], #1
        ldr r46, [r1], #1
        fmadd r44, r45, r46
        sub r2, r2, #1
        bne 1b
        mov r0, r44
        rts

; The stack is left a multiple of only 8, and r4 to r7 must survive the call.
        function C_NAME(call_back)
        strd r4, [sp], #-5
        strd r6, [sp, #3]
        str lr, [sp, #8]
        .irpc number, 4567
        mov r\number, #250
        .endr
        address r1, 0x40000000
        mov r2, #3
        mov r3, #4
        mov r16, #5
        address r17, 0x40c00000
        strd r16, [sp, #1]
        address r16, C_NAME(from_assembly)
        jalr r16
        fix r0, r0
        .irpc number, 4567
        add r0, r0, r\number
        .endr
        ldr lr, [sp, #8]
        ldrd r6, [sp, #3]
        add sp, sp, #40
        ldrd r4, [sp]
        rts

        function C_NAME(apply)
        str r4, [sp], #-4
        str lr, [sp, #3]
        mov r2, r0
        mov r0, r1
        mov r4, r1
        jalr r2
        add r0, r0, r4
        ldr lr, [sp, #3]
        add sp, sp, #16
        ldr r4, [sp]
        rts

        function C_NAME(trample)
        .irp number, 16, 27, 28, 29, 30, 31, 44, 45, 46, 47, 48, 49, 50, 63
        mov r\number, #5
        .endr
        address r1, C_NAME(counter)
        ldr r0, [r1]
        add r0, r0, #1
        str r0, [r1]
        mov r0, r50
        rts

        function C_NAME(choose)
        address r1, cases
        lsl r0, r0, #2
        ldr r1, [r1, r0]
        jr r1
1:      mov r0, #11
        rts
2:      mov r0, #22
        rts
        .section .rodata
        .balign 4
cases:  .word 1b, 2b

        function C_NAME(count_in_assembly)
        strd r0, [sp, #-1]
        str r2, [sp, #-3]
        movfs r2, status
        address r1, C_NAME(counter)
        ldr r0, [r1]
        add r0, r0, #10
        str r0, [r1]
        movts status, r2
        ldr r2, [sp, #-3]
        ldrd r0, [sp, #-1]
        rti

        function _old_name
        mov r0, #77
        rts

        .global C_NAME(in_code)
C_NAME(in_code): .short 10, 20, 30

        .data
        .balign 4
        .global C_NAME(counter)
C_NAME(counter): .word 40
        .comm C_NAME(zeros), 16, 4

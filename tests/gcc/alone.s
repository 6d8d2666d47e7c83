; A whole program, with its own start and a handler for the timer. It ends with the status 42.

        .section IVT_RESET, "a", @progbits
        b start
        .section ivt_entry_timer0, "a", @progbits
        b tick

        .text
start:  mov sp, #0x7ff0
        mov r0, %low(awake)
        movts iret, r0
        rti
awake:  mov r0, #0
        movts imask, r0
        mov r0, #100
        movts ctimer0, r0
        mov r0, #0x10
        movts config, r0
        idle
        mov r0, %low(status)
        ldr r0, [r0]
        trap 3

tick:   mov r1, %low(status)
        ldr r2, [r1]
        add r2, r2, #2
        str r2, [r1]
        rti

        .section .data_bank1, "aw"
status: .word 40

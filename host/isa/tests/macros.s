; Macros, conditions and repetition. Each use says in a comment what it expands to.

        .macro load register, value=7
        mov \register, %low(\value)
        .if (\value) >> 16
        movt \register, %high(\value)
        .endif
        .endm
        load r1                         ; gives mov.l r1, #7
        LOAD r2 0x10002                 ; gives mov.l r2, #2 ` movt r2, #1
        load value=3 + 4 * 2, register=r3 ; gives mov.l r3, #11
        load r4, #0x12                  ; gives mov.l r4, #0x12

        .macro sum first:req, rest:vararg
        add r0, r0, \first
        .ifnb \rest
        sum \rest
        .endif
        .endm
        sum r1, r2, #3                  ; gives add r0, r0, r1 ` add r0, r0, r2 ` add r0, r0, #3

        .macro wait kind, address
spin\@: ldr\kind\().l r0, \address
        beq spin\@
        .endm
        wait b, "[r1, #2]"              ; gives 1: ldrb.l r0, [r1, #2] ` beq 1b
        wait , [r2]                     ; gives 1: ldr.l r0, [r2] ` beq 1b

        .macro countdown from
        .ifle \from
        .exitm
        .endif
        trap \from
        countdown "(\from - 1)"
        .endm
        countdown 2                     ; gives trap 2 ` trap 1
        .purgem countdown

        .macro define name, operation
        .macro \name target
        \operation \target, \target, \target
        .endm
        .endm
        define clear, eor
        clear r9                        ; gives eor r9, r9, r9

        .irp number, 4, 6
        .irpc step, 01
        strd r\number, [sp, #\number / 2 + \step]
        .endr
        .endr
        ; gives strd r4, [sp, #2] ` strd r4, [sp, #3] ` strd r6, [sp, #3] ` strd r6, [sp, #4]

        .set index, 0
        .rept 4
        .if index == 0 || index > 2 && index != 9
        gid
        .elseif index < 2
        gie
        .else
        .ifdef nowhere
        nonsense
        .else
        idle
        .endif
        .endif
        .set index, index + 1
        .endr                           ; gives gid ` gie ` idle ` gid

        .ifc r1,r1
        .ifnes "a", "b"
        .ifndef nowhere
        imadd r1, r2, r3                ; gives fmadd r1, r2, r3
        .endif
        .endif
        .endif

        .2byte 1 < 2, !5, 3 <= 3 && 1   ; gives .short 0xffff, 0, 1
        .4byte 1 + 2 == 3               ; gives .word -1
        .quad 0x100000002               ; gives .word 2, 1
        .double 1.5                     ; gives .word 0, 0x3ff80000
        .fill 2, 2, 0x1234              ; gives .short 0x1234, 0x1234
        .ascii "\101\x42;\0"            ; gives .byte 65, 66, 59, 0
        .balignw 8, 0x01a2              ; gives .balign 8

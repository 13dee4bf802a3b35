# long play(struct row *first, struct row *end, unsigned long ticks), for x86-64 Linux.
# It returns 0, or the negative error of a call that failed. native.py defines a row.
#
# Guests have no assembler, so each instruction stands beside its bytes, and a test holds the two
# together. After a change, `as -al` lists the new bytes.
.intel_syntax noprefix
/* 55             */         push rbp
/* 53             */         push rbx
/* 4154           */         push r12
/* 4155           */         push r13
/* 4156           */         push r14
/* 4157           */         push r15
/* 4989fc         */         mov r12, rdi            # the first row
/* 4989f5         */         mov r13, rsi            # past the last
/* 4989d6         */         mov r14, rdx            # ticks in all
/* 4989d7         */         mov r15, rdx            # ticks left
/* 4c89e3         */ tick:   mov rbx, r12
/* 488b03         */ row:    mov rax, [rbx]          # a row fires `count` times, evenly spread
/* 48034308       */         add rax, [rbx+8]
/* 48894308       */         mov [rbx+8], rax
/* 4c29f0         */         sub rax, r14
/* 731e           */         jae fire
/* 4881c3a8000000 */ next:   add rbx, 168
/* 4c39eb         */         cmp rbx, r13
/* 72e4           */         jb row
/* 49ffcf         */         dec r15
/* 75dc           */         jnz tick
/* 31c0           */         xor eax, eax
/* 415f           */ leave:  pop r15
/* 415e           */         pop r14
/* 415d           */         pop r13
/* 415c           */         pop r12
/* 5b             */         pop rbx
/* 5d             */         pop rbp
/* c3             */         ret
/* 48894308       */ fire:   mov [rbx+8], rax
/* 4c8b5b78       */         mov r11, [rbx+120]
/* 488b5350       */ move:   mov rdx, [rbx+80]       # the cursor moves on by `stride`, up to `limit`
/* 4c8b12         */         mov r10, [rdx]
/* 4c035358       */         add r10, [rbx+88]
/* 4c3b5360       */         cmp r10, [rbx+96]
/* 7203           */         jb moved
/* 4531d2         */         xor r10d, r10d
/* 4c8912         */ moved:  mov [rdx], r10
/* 488b7b68       */         mov rdi, [rbx+104]
/* 4c01d7         */         add rdi, r10            # and counts from `base`
/* 4d85db         */         test r11, r11
/* 741d           */         jz aim
/* c60701         */         mov byte ptr [rdi], 1   # no read, which would fault too if emulated
/* 488b8b80000000 */         mov rcx, [rbx+128]
/* 480fafc0       */ spin:   imul rax, rax           # each waits for the one before
/* 48ffc9         */         dec rcx
/* 7ff7           */         jg spin
/* 49ffcb         */         dec r11
/* 75c5           */         jnz move
/* 4d85d2         */         test r10, r10           # after touches, call only at the end of a lap
/* 759a           */         jnz next
/* 488b4370       */ aim:    mov rax, [rbx+112]      # the cursor becomes the argument numbered `place`
/* 48897cc318     */         mov [rbx+rax*8+24], rdi
/* 488b4310       */         mov rax, [rbx+16]
/* 4885c0         */         test rax, rax
/* 7888           */         js next
/* 488b7b20       */         mov rdi, [rbx+32]
/* 488b7328       */         mov rsi, [rbx+40]
/* 488b5330       */         mov rdx, [rbx+48]
/* 4c8b5338       */         mov r10, [rbx+56]
/* 4c8b4340       */         mov r8, [rbx+64]
/* 4c8b4b48       */         mov r9, [rbx+72]
/* 488bab90000000 */         mov rbp, [rbx+144]
/* 0f05           */         syscall
/* 4885c0         */         test rax, rax
/* 7f1c           */         jg count
/* 7415           */         jz zero
/* 48038388000000 */         add rax, [rbx+136]      # one error may be `excused`
/* 7411           */         jz count
/* 482b8388000000 */         sub rax, [rbx+136]
/* e95effffff     */         jmp leave
/* 4885ed         */ zero:   test rbp, rbp
/* 7513           */         jnz child
/* 48ff8398000000 */ count:  inc qword ptr [rbx+152]
/* 480183a0000000 */         add [rbx+160], rax
/* e933ffffff     */         jmp next
/* 4889ee         */ child:  mov rsi, rbp            # it has no rows, and no stack of its own
/* 488b3e         */         mov rdi, [rsi]
/* 4885ff         */         test rdi, rdi
/* 7409           */         jz end
/* 31d2           */         xor edx, edx
/* b83b000000     */         mov eax, 59             # execve
/* 0f05           */         syscall
/* b83c000000     */ end:    mov eax, 60             # exit
/* 31ff           */         xor edi, edi
/* 0f05           */         syscall

# What a new process runs: the page faults of a program that starts, and then its exit.
# processes.py lays out its file. Its bytes are kept like those of loop.s.
.intel_syntax noprefix
/* 8b142588004000 */         mov edx, [0x400088]     # where its data begins, from its own second segment
/* be00004000     */         mov esi, 0x400000
/* 8a06           */ code:   mov al, [rsi]           # each read maps 64 KiB of the file
/* 81c600000100   */         add esi, 0x10000
/* 39d6           */         cmp esi, edx
/* 72f4           */         jb code
/* 031425a0004000 */         add edx, [0x4000a0]     # and where it ends
/* 8806           */ data:   mov [rsi], al           # pages that are copied from the file, then fresh ones
/* 81c600100000   */         add esi, 0x1000
/* 39d6           */         cmp esi, edx
/* 72f4           */         jb data
/* b8e7000000     */         mov eax, 231            # exit_group
/* 31ff           */         xor edi, edi
/* 0f05           */         syscall

# What a new process runs: about the page faults of the smallest program in C, and then its exit.
# processes.py lays out its file, and gives the addresses. Its bytes are kept like those of loop.s.
.intel_syntax noprefix
/* be00004100     */         mov esi, 0x410000
/* 8a06           */ code:   mov al, [rsi]           # each read maps 64 KiB of the file
/* 81c600000100   */         add esi, 0x10000
/* 81fe00004800   */         cmp esi, 0x480000
/* 72f0           */         jb code
/* 8806           */ data:   mov [rsi], al           # pages that are copied from the file, then fresh ones
/* 81c600100000   */         add esi, 0x1000
/* 81fe00c04800   */         cmp esi, 0x48c000
/* 72f0           */         jb data
/* b8e7000000     */         mov eax, 231            # exit_group
/* 31ff           */         xor edi, edi
/* 0f05           */         syscall

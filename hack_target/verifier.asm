// Checks the screen against one picture, row by row. It never writes to the screen, and assumes nothing of the RAM.
//
//   RAM[0]  0 while checking, then 1 for pass or -1 for fail
//   RAM[1]  the first bad row, or -1 on a pass
//
// verifier.py repeats the ROW and EXPECT blocks at the end, and fills in the picture's values.

    @R0
    M=0
    @R1
    M=-1
    @SCREEN
    D=A
    @pointer
    M=D-1
    @ROW
    0;JMP

// Sums the next row and returns to the address in D. For each word:
//     sum1 += word;  sum2 += sum1;  sum3 += sum2
// A sum is high * 32768 + low, with 15 bits in low, so the sign bit shows a carry and nothing ever wraps.
(SUM_ROW)
    @return
    M=D
    @R1
    M=M+1
    @low1
    M=0
    @low2
    M=0
    @low3
    M=0
    @high1
    M=0
    @high2
    M=0
    @high3
    M=0
    @32
    D=A
    @words_left
    M=D
(NEXT_WORD)
    @pointer
    AM=M+1
    D=M
    @ADD_LOW1
    D;JGE
    @high1          // bit 15 of the word adds 1 to the high half
    M=M+1
    @32767
    D=D&A
(ADD_LOW1)
    @low1
    MD=D+M
    @ADD_LOW2
    D;JGE
    @high1          // carry
    M=M+1
    @32767
    D=D&A
    @low1
    M=D
(ADD_LOW2)
    @low2
    MD=D+M
    @ADD_LOW3
    D;JGE
    @high2
    M=M+1
    @32767
    D=D&A
    @low2
    M=D
(ADD_LOW3)
    @low3
    MD=D+M
    @ADD_HIGHS
    D;JGE
    @high3
    M=M+1
    @32767
    D=D&A
    @low3
    M=D
(ADD_HIGHS)
    @high1
    D=M
    @high2
    MD=D+M
    @high3
    M=D+M
    @words_left
    MD=M-1
    @NEXT_WORD
    D;JGT
    @return
    A=M
    0;JMP

(PASS)
    @R1
    M=-1
    @R0
    M=1
    @HALT
    0;JMP
(FAIL)
    @R0
    M=-1
(HALT)
    @HALT
    0;JMP

// Once for each row.
(ROW)
    @EXPECT         // filled in: the address just after this block
    D=A
    @SUM_ROW
    0;JMP

// Once for each half of the row's sums, and for each of its spot-checked screen words.
(EXPECT)
    @0              // filled in: the value, or its complement if bit 15 is set,
    D=A             //     in which case this is D=!A
    @0              // filled in: the RAM address that must hold it
    D=D-M
    @FAIL
    D;JNE

(ALL_ROWS_MATCH)
    @PASS
    0;JMP

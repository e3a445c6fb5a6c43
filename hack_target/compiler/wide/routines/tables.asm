// Start-up code for the tables that tables.py lays out. Unlike other routines, these fall through at their end.

// LIMBS, CARRIES and BYTES.
(build_sparse_tables)
    @31 D=A @count M=D
    @LIMBS+0x1F00 D=A @pointer M=D
(.entry)
    @count AD=M AD=D+A D=D+A @pointer A=M M=D
    @4 D=A @pointer M=D+M
    @count D=M @24 D=D-A @.unsigned D;JLT
    @32 D=D-A
(.unsigned)
    @24 D=D+A @pointer A=M M=D
    @4 D=A @pointer M=D+M
    @count D=M @pointer A=M M=D
    @264 D=A @pointer M=M-D
    @count MD=M-1 @.entry D;JGE

.macro PUT_QUARTER place
    @word D=M @{place} A=M-1 M=D
    @255 D=D&A @{place} A=M M=D
    @hi D=M @{place} A=M+1 M=D
.end

// QUARTERS, outward from 0. From x - 1 to x, a quarter square grows by x // 2.
(build_quarters)
    @QUARTERS D=A @sum0 M=D @gap0 M=D
    @word M=0 @hi M=0
    @count M=0                                  // x // 2
(.entry)
    PUT_QUARTER sum0
    PUT_QUARTER gap0
    @4 D=A @gap0 M=M-D @sum0 MD=D+M
    @QUARTERS D=D-A @4 D=D&A @.odd D;JNE
    @count M=M+1
(.odd)
    @word D=M @255 D=D&A @count D=D+M @256 D=D-A @.no_carry D;JLT
    @hi M=M+1
(.no_carry)
    @count D=M @word M=D+M
    @sum0 D=M @QUARTERS+2048 D=D-A @.entry D;JLE

// SHIFTED. Each of its rows counts up half as fast as the one before.
(build_shifted)
    @SHIFTED+256 D=A @pointer M=D
    @word M=1                                   // how many entries in a row are equal
(.row)
    @lo M=0
(.run)
    @word D=M @count M=D
(.entry)
    @lo D=M @pointer A=M M=D
    @pointer M=M+1 M=M+1
    @count MD=M-1 @.entry D;JGT
    @lo M=M+1
    @pointer D=M @254 D=D&A @.run D;JNE
    @word D=M MD=D+M @128 D=D-A @.row D;JLT

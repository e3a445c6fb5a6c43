// Floor square roots, a bit at a time. Each bit of the root takes in two bits of the square.

// `result` = the root of the integer at `a`, returning to D.
(integer_root)
    @return M=D
    LOAD a n1 n0
    @negative_root D;JLT
    @n1 D=A @root 0;JMP

// `result` = the Q16.16 root of the value at `a`, returning to D.
(fix_root)
    @return M=D @n0 M=0
    LOAD a n2 n1
    @negative_root D;JLT
    @n2 D=A @root 0;JMP

// The root of the columns.
(root_of_sum)
    CALL carry
    COLUMNS_TO_WORDS
    @negative_root D;JLT
    @negative M=0
    @n3 D=M @16383 A=!A D=D&A @n4 D=D|M @on_overflow A=M D;JNE
    @n3 D=A @root 0;JMP

(negative_root)
    FAULT negative_root

// Doubles the remainder's low word, taking in the next bit of the square.
.macro TAKE_IN_BIT
    DOUBLE rl
    @word D=M M=D+M @%clear D;JGE
    @rl M=M+1
(%clear)
.end

// Sets a bit of the top word's root if its square, from QUARTERS by way of sum0, is then no more than that word.
.macro TRY_BIT bit
    @sum0 D=M @8*{bit} A=D+A D=M @word D=M-D @%too_much D;JLT
    @rl M=D @8*{bit} D=A @sum0 M=D+M @{bit} D=A @lo M=D+M
(%too_much)
.end

// While the root is below 8192, one word holds the remainder. A bit is set if 4 root + 1 can be taken from it.
.macro SHORT_BIT
    @rl D=M MD=D+M M=D+M
    @word D=M @%second D;JGE
    @rl M=M+1 M=M+1
(%second)
    @word MD=D+M M=D+M @%compare D;JGE
    @rl M=M+1
(%compare)
    @lo D=M MD=D+M D=D+M @rl D=M-D @%done D;JLE
    @rl M=D-1 @lo M=M+1
(%done)
.end

// The root of the words from the address in D down to n0, which are less than 2^62.
(root)
    @pointer M=D+1 @lo M=0 @hi M=0 @rh M=0
(.zero_word)
    @pointer MD=M-1 @n0 D=D-A @store_zero D;JLT
    @pointer A=M D=M @.zero_word D;JEQ
    @word M=D @rl M=D
    @QUARTERS-1 D=A @sum0 M=D
    @word D=M @255 A=!A D=D&A @.low_bits D;JEQ
    @16383 A=!A D=D&A @.bit_64 D;JEQ
    @16384 D=A @rl M=M-D @1024 D=A @sum0 M=D+M @128 D=A @lo M=D
(.bit_64)
    TRY_BIT 64
    TRY_BIT 32
    TRY_BIT 16
(.low_bits)
    TRY_BIT 8
    TRY_BIT 4
    TRY_BIT 2
    TRY_BIT 1
    @pointer MD=M-1 @n0 D=D-A @store D;JLT
    @pointer A=M D=M @word M=D @3 D=A @count M=D
    SHORT_BIT
    SHORT_BIT
    SHORT_BIT
    SHORT_BIT
    SHORT_BIT
(.short_bit)
    SHORT_BIT
(.next_bit)
    @count MD=M-1 @.choose D;JGT
    @pointer MD=M-1 @n0 D=D-A @store D;JLT
    @pointer A=M D=M @word M=D @8 D=A @count M=D
(.choose)
    @lo D=M @8191 A=!A D=D&A @hi D=D|M @.short_bit D;JEQ

    // The same test before the two bits come in, while all still fits in two words.
    TRY_SUBTRACTING hi lo
    @excess M=0 @.take_in D;JLT
    @dh M=D @tl D=D|M @.set D;JNE
    @word D=M @16383 A=!A D=D&A @.take_in D;JEQ
(.set)
    @dh D=M @rh M=D @tl D=M @rl M=D @excess M=1
(.take_in)
    SHIFT_IN rh rl
    TAKE_IN_BIT
    SHIFT_IN rh rl
    TAKE_IN_BIT
    DOUBLE_PAIR hi lo
    @excess D=M @.next_bit D;JEQ
    @lo M=M+1 @rl MD=M-1 @.next_bit D+1;JNE
    @rh M=M-1 @.next_bit 0;JMP

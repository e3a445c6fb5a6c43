// Shifts by a count that is known only at run time, and bit lengths.

.macro LOAD_SHIFT
    LOAD a hi lo
    @negative M=0 @%count D;JGE
    @negative M=-1
(%count)
    @b A=M D=M @31 D=D&A @count M=D
.end

// `result` = `a` << `b`.
(shift_left)
    LOAD_SHIFT
    @store D;JEQ
    @excess M=0
(.bit)
    DOUBLE_PAIR hi lo
    // Any sign bit that is not the operand's shows an overflow.
    @negative D=M @.flip D;JLT
    @hi D=M @.note 0;JMP
(.flip)
    @hi D=!M
(.note)
    @excess M=D|M
    @count MD=M-1 @.bit D;JGT
    @excess D=M @store D;JGE
    JUMP_TO on_overflow

// `result` = `a` >> `b`, returning to D: too far by whole words, then back to the left.
(shift_right)
    @return M=D
    LOAD_SHIFT
    @store D;JEQ
(.word)
    @lo D=M @word M=D @hi D=M @lo M=D @negative D=M @hi M=D
    @16 D=A @count MD=M-D @.word D;JGT
    @store D;JEQ
(.bit)
    DOUBLE_PAIR hi lo
    @word D=M M=D+M @.next_bit D;JGE
    @lo M=M+1
(.next_bit)
    @count MD=M+1 @.bit D;JLT
    @store 0;JMP

// `result` = the bit length of `a` as an unsigned number, returning to D.
(bit_length)
    @return M=D @hi M=0
    @32 D=A @lo M=D
    @a A=M+1 D=M @.word D;JNE
    @16 D=A @lo M=D
    @a A=M D=M @store_zero D;JEQ
(.word)
    @word M=D @255 A=!A D=D&A @.bit D;JNE
    @8 D=A @lo M=M-D @word AD=M
    UP_A_BYTE
    @word M=D
(.bit)
    @word D=M M=D+M @store D;JLT
    @lo M=M-1 @.bit 0;JMP

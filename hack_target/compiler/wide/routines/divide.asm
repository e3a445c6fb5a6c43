// Quotients, a bit at a time, on magnitudes.

// From two words to limbs of 15 bits, whose sign bit shows a carry or a borrow.
.macro TO_SHORT_LIMBS high low
    SHIFT_IN {high} {low}
    @32767 D=A @{low} M=D&M
.end

// Doubles a pair of such limbs, and leaves the high one in D.
.macro DOUBLE_SHORT_LIMBS high low
    @{low} D=M MD=D+M @%no_carry D;JGE
    @32767 D=D&A @{low} M=D @{high} D=M+1 @%high 0;JMP
(%no_carry)
    @{high} D=M
(%high)
    @{high} MD=D+M
.end

// Doubles the remainder. If the divisor fits, subtracts it and sets a bit.
.macro QUOTIENT_BIT word bit
    @rl D=M MD=D+M @%no_carry D;JGE
    @32767 D=D&A @rl M=D @rh D=M+1 MD=D+M @dh D=D-M @%subtract D;JGE
    @%done 0;JMP
(%too_much)
    @dl D=M @rl M=D+M @dh D=M+1 @rh M=D+M @%done 0;JMP
(%no_carry)
    @rh D=M MD=D+M @dh D=D-M @%done D;JLT
(%subtract)
    @rh M=D @dl D=M @rl MD=M-D @%set D;JGE
    @rh MD=M-1 @%too_much D;JLT
    @32767 D=A @rl M=D&M
(%set)
    @{bit}-1 D=A+1 @{word} M=D|M
(%done)
.end

.macro FOUR_BITS lowest
    QUOTIENT_BIT lo 8*{lowest}
    QUOTIENT_BIT lo 4*{lowest}
    QUOTIENT_BIT lo 2*{lowest}
    QUOTIENT_BIT lo {lowest}
.end

.macro LOAD_DIVISION
    @negative M=0
    LOAD_MAGNITUDE b dh dl
    LOAD_MAGNITUDE a rh rl
.end

// The quotient's whole part and `count` more bits, in `word`. Gives up unless that is below 2^15, and the operands 2^28.
.macro WHOLE_QUOTIENT word give_up
    @dl D=M @dh D=D|M @{give_up} D;JEQ
    @rl D=M @rh D=D|M @store_zero D;JEQ
    @rh D=M @dh D=D|M @4095 A=!A D=D&A @{give_up} D;JNE
    TO_SHORT_LIMBS rh rl
    TO_SHORT_LIMBS dh dl
    @lo M=0 @hi M=0
    // Double the divisor until it passes the dividend: once for each bit of the whole part.
    @dh D=M
(%align)
    @rh D=D-M @%aligned D;JGT
    @%double D;JLT
    @dl D=M @rl D=D-M @%aligned D;JGT
(%double)
    @count M=M+1
    DOUBLE_SHORT_LIMBS dh dl
    @%align 0;JMP
(%aligned)
    @count D=M @%done D;JEQ
    @16 D=D-A @{give_up} D;JGE
(%bit)
    DOUBLE {word}
    QUOTIENT_BIT {word} 1
    @count MD=M-1 @%bit D;JGT
(%done)
.end

// `result` = `a` // `b` on integers, returning to D. It faults on overflow.
(floor_divide)
    @return M=D @count M=0
    LOAD_DIVISION
    @negative D=M @.long D;JNE
    WHOLE_QUOTIENT lo .long
    @store 0;JMP
(.long)
    @negative M=0 @rounding M=-1 @overflow D=A @on_overflow M=D
    LOAD_MAGNITUDE a n1 n0
    @n2 M=0 @n3 M=0 @n4 M=0
    @long_division 0;JMP

// `result` = `a` * 2^(16 + extra) / `b`, toward zero. For fewer than 16 fraction bits, `b` is from 0 to 65535.
// `word` is 2 to the number of those bits, modulo 2^16, and `pointer` the step of `steps_16` for the first of them.
(divide)
    LOAD_DIVISION
    @extra D=M @count M=D @.pairs D;JGT
    @count M=0 @dh D=M @divide_by_word D;JEQ
(.pairs)
    WHOLE_QUOTIENT hi .long
    FOUR_BITS 4096
    FOUR_BITS 256
    FOUR_BITS 16
    FOUR_BITS 1
(.sign)
    @negative D=M @.store D;JEQ
    NEGATE_PAIR hi lo
(.store)
    STORE
(.long)
    @negative M=0 @rounding M=0 @n0 M=0 @n2 M=0 @n3 M=0 @n4 M=0
    @extra D=M @.fewer D;JLT
    LOAD_MAGNITUDE a n2 n1
(.double)
    @extra MD=M-1 @long_division D;JLT
    SHIFT_IN n3 n2
    SHIFT_IN n2 n1
    DOUBLE_PAIR n1 n0
    @.double 0;JMP
(.fewer)
    @16 D=A @extra M=D+M
    LOAD_MAGNITUDE a n1 n0
    @.double 0;JMP

// Goes on with `divide` where the divisor has 15 bits and the whole part is small, so one word holds the remainder.
(divide_by_word)
    @rh D=M @3 A=!A D=D&A @.give_up D;JNE
    @dl D=M @.give_up D;JLE
(.normalise)
    @16384 D=D-A @.whole D;JGE
    @word D=M @.small D;JEQ
    @word M=D+M @6 D=A @pointer M=M-D
    @dl D=M MD=D+M @.normalise 0;JMP
(.small)
    @dl D=M @4096 D=D-A @.give_up D;JLT
(.whole)
    // The whole part by subtraction, in limbs of 15 bits.
    TO_SHORT_LIMBS rh rl
    @lo M=0 @hi M=0
(.subtract)
    @dl D=M @rl MD=M-D @.fits D;JGE
    @rh MD=M-1 @.fraction D;JLT
    @32767 D=A @rl M=D&M
(.fits)
    @word D=M @lo MD=D+M @.subtract D;JNE
    @hi M=M+1 @.subtract 0;JMP
(.give_up)
    @word D=M @divide.pairs D;JEQ
    @word M=D+M
    DOUBLE_PAIR dh dl
    @.give_up 0;JMP
(.fraction)
    // The last subtraction failed, as if for a clear bit.
    @rl D=M @pointer A=M 0;JMP

// Divides the columns by the value at `b`.
(divide_sum)
    CALL carry
    @negative M=0 @c8 D=M @.magnitude D;JGE
    @negative M=-1
    NEGATE_COLUMNS
    CALL carry
(.magnitude)
    COLUMNS_TO_WORDS
    @long_division 0;JMP

// Divides the magnitude n0 to n4 by the value at `b`. `rounding` is 0 toward zero, -1 for floor and 1 for nearest.
// The quotient's bits take the place of the dividend's.
(long_division)
    LOAD_MAGNITUDE b dh dl
    @dl D=M @dh D=D|M @.divisor_is_fine D;JNE
    FAULT zero_divisor
(.divisor_is_fine)
    @rl M=0 @rh M=0 @n4 D=A @pointer M=D
(.word)
    @pointer A=M D=M @word M=D
    @rl D=D|M @rh D=D|M @.next_word D;JEQ
    // While the remainder is short of the divisor's high word, it takes in a whole word at once.
    @rh D=M @.bits D;JNE
    @rl D=M @.bits D;JLT
    @dh D=D-M @.bits D;JGE
    @rl D=M @rh M=D @word D=M @rl M=D
    @pointer A=M M=0 @.next_word 0;JMP
(.bits)
    @16 D=A @count M=D
(.bit)
    DOUBLE_PAIR rh rl
    @word D=M M=D+M @.compare D;JGE
    @rl M=M+1
(.compare)
    TRY_SUBTRACTING dh dl
    @.next_bit D;JLT
    @rh M=D @tl D=M @rl M=D @word M=M+1
(.next_bit)
    @count MD=M-1 @.bit D;JGT
    @word D=M @pointer A=M M=D
(.next_word)
    @pointer MD=M-1 @n0 D=D-A @.word D;JGE

    @n0 D=M @lo M=D @n1 D=M @hi M=D
    @n2 D=M @n3 D=D|M @n4 D=D|M @excess M=D
    @rounding D=M @.nearest D;JGT
    @negative D=D&M @store_signed D;JEQ
    @rl D=M @rh D=D|M @store_signed D;JEQ
(.round_away)
    @lo MD=M+1 @store_signed D;JNE
    @hi MD=M+1 @store_signed D;JNE
    @excess M=1 @store_signed 0;JMP
(.nearest)
    DOUBLE_PAIR rh rl
    TRY_SUBTRACTING dh dl
    @store_signed D;JLT
    @tl D=D|M @.round_away D;JNE
    @lo D=M @1 D=D&A @.round_away D;JNE
    @store_signed 0;JMP

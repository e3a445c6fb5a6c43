// The usual Q16.16 product and square: toward zero, and a fault on overflow.

// The result is the value at `x`, or minus that value if its low word is not zero.
.macro COPY_OUT x low high
    @{x} A=M D={low} @result A=M M=D
    @{x} A=M+1 D={high} @result A=M+1 M=D
    JUMP_TO return
.end

// Adds 65535 to the sum if the signs differ, so that its floor is toward zero.
.macro BEGIN_IN_COLUMNS
    CLEAR_COLUMNS
    @narrow_16_floor_raise.columns D=A @next M=D
    @a A=M+1 D=M @b A=M+1 D=D&M @%same_sign D;JLT
    @a A=M+1 D=M @b A=M+1 D=D|M @%same_sign D;JGE
    @c0 M=M-1 @c2 M=M+1
(%same_sign)
.end

// `result` = `a` * `b`, returning to D. Products with 0, 1 or -1, and of two fractions, stay out of the columns.
(multiply)
    @return M=D
    @b A=M D=M @.b_whole D;JEQ
    @bl M=D
    @a A=M D=M @.a_whole D;JEQ
    @al M=D
    SPLIT_A
    @bl D=M
    SPLIT_B
    @a A=M+1 D=M @.a_not_positive D;JNE
    @b A=M+1 D=M @negative M=D @.fractions D;JEQ
    @.long D+1;JNE
    @1024 D=A @b1 M=M-D @.fractions 0;JMP
(.a_not_positive)
    @.long D+1;JNE
    @b A=M+1 D=M @negative M=!D @.sign_a D;JEQ
    @.long D+1;JNE
    @1024 D=A @b1 M=M-D
(.sign_a)
    @1024 D=A @a1 M=M-D
(.fractions)
    // Three columns, all in D. A negative product gains 65536 - 1, to round toward zero.
    PAIR_LOW_WORDS
    TAKE_LAST 0
    @negative D=D+M
    CARRY_OF_D
    ADD 0 M+1
    ADD 1 M
    ADD 2 M
    CARRY_OF_D
    ADD 1 M+1
    ADD 2 M+1
    ADD 3 M-1
    @negative D=D-M
    @result A=M M=D @.high_word D;JEQ
    @negative D=M
(.high_word)
    @result A=M+1 M=D
    JUMP_TO return
(.long)
    BEGIN_IN_COLUMNS
    @product.high_words 0;JMP
(.b_whole)
    @b A=M+1 D=M @store_zero D;JEQ
    @.just_a D-1;JEQ
    @a A=M D=M @.both_whole D;JEQ
    @b A=M+1 D=M+1 @.whole D;JNE
    COPY_OUT a -M !M
(.a_whole)
    @a A=M+1 D=M+1 @.both_whole D;JNE
    COPY_OUT b -M !M
(.both_whole)
    @a A=M+1 D=M @store_zero D;JEQ
    @.whole D-1;JNE
    COPY_OUT b M M
(.just_a)
    COPY_OUT a M M
(.whole)
    BEGIN_IN_COLUMNS
    @product 0;JMP

// `result` = `b` * `b`, returning to D.
(square)
    @return M=D
    @b A=M+1 D=M @bh M=D @.low_word D;JEQ
    @.long D+1;JNE
    @1024 D=-A @bh M=D                          // what the sign adds to limb 1
(.low_word)
    @b A=M D=M @.long D;JEQ
    @bl M=D
    HIGH_LIMB 0
    @bh D=D+M @b1 M=D
    LOW_LIMB bl
    @b0 M=D @QUARTERS D=D+A @a0 M=D
    PAIR 0 a0 b1
    // The low part of limb 0 squared is alone in its column, so it carries nothing.
    TAKE_LAST 0
    @word M=D M=D+M
    @a0 D=M @b0 D=D+M A=D+1 D=M @word D=D+M
    CARRY_OF_D
    @word M=D
    @b1 D=M D=D+M @QUARTERS-1 A=D+A D=M @word M=D+M
    TAKE 0 M+1
    @word M=D+M D=D+M
    @result A=M M=D A=A+1 M=0
    JUMP_TO return
(.long)
    CLEAR_COLUMNS
    @narrow_16_floor_raise.columns D=A @next M=D
    @add_square.load 0;JMP

// D = the low word of `al` * D, returning to `return`.
(low_product)
    @bl M=D
    SPLIT_B
    @al D=M
    SPLIT_A
    PAIR 2 a1 b0
    PAIR 1 a0 b1
    PAIR 0 a0 b0
    TAKE 1 M-1
    ADD 2 M-1
    A=D
    UP_A_BYTE
    ADD 0 M-1
    JUMP_TO return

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

// The low words' product, column by column in D. The third column lacks the term of pair 3.
.macro LOW_COLUMNS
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
.end

.macro LEAVE_UNLESS_SIGNED_BYTE
    @128 D=D+A @255 A=!A D=D&A @.long D;JNE
.end

// The limb of x's high word, which is in D, the sign of the product, and the sign of the fraction y in its limb 1.
.macro THIRD_LIMB x y
    LEAVE_UNLESS_SIGNED_BYTE
    @{x} A=M+1 AD=M AD=D+A D=D+A @{x}2 M=D
    @negative M=0 @%positive D;JGE
    @negative M=-1
(%positive)
    @{y} A=M+1 D=M @%done D;JEQ
    @negative M=!M @1024 D=A @{y}1 M=M-D
(%done)
.end

// Ends a call with the high word in D, and the bytes of the low word in c2 and c3.
.macro STORE_UPPER_COLUMNS
    @result A=M+1 M=D
    @255 D=A @c2 M=D&M @c3 AD=M
    UP_A_BYTE
    @c2 D=D+M @result A=M M=D
    JUMP_TO return
.end

// `result` = `a` * `b`, returning to D. Products with 0, 1 or -1, and of a fraction and a value within 128, stay out of
// the columns.
(multiply)
    @return M=D
    @b A=M D=M @.b_whole D;JEQ
    @bl M=D
    @a A=M D=M @.a_whole D;JEQ
    @al M=D
    SPLIT_A
    @bl D=M
(.split_b)
    SPLIT_B
    @a A=M+1 D=M @.a_not_positive D;JNE
    @b A=M+1 D=M @negative M=D @.fractions D;JEQ
    @.b_large D+1;JNE
    @1024 D=A @b1 M=M-D @.fractions 0;JMP
(.a_not_positive)
    @.a_large D+1;JNE
    @b A=M+1 D=M @negative M=!D @.sign_a D;JEQ
    @.b_large D+1;JNE
    @1024 D=A @b1 M=M-D
(.sign_a)
    @1024 D=A @a1 M=M-D
(.fractions)
    // Three columns, all in D. A negative product gains 65536 - 1, to round toward zero.
    LOW_COLUMNS
    ADD 3 M-1
    @negative D=D-M
    @result A=M M=D @.high_word D;JEQ
    @negative D=M
(.high_word)
    @result A=M+1 M=D
    JUMP_TO return
(.a_large)
    @b A=M+1 D=M @.a_limb D;JEQ
    @.long D+1;JNE
(.a_limb)
    @a A=M+1 D=M
    THIRD_LIMB a b
    @QUARTERS D=A @a2 M=D+M
    PAIR 5 a2 b1
    PAIR 4 a2 b0
    @.mixed 0;JMP
(.b_large)
    THIRD_LIMB b a
    PAIR 5 a1 b2
    PAIR 4 a0 b2
(.mixed)
    LOW_COLUMNS
    ADD 3 M
    ADD 4 M
    @negative D=D-M @c2 M=D
    CARRY_OF_D
    ADD 3 M+1
    ADD 4 M+1
    ADD 5 M
    @c3 M=D
    CARRY_OF_D
    ADD 5 M+1
    STORE_UPPER_COLUMNS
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

// `multiply` for a constant `b` between -1 and 1, whose limbs are in b0 and b1 and whose sign is in `negative`.
(multiply_fraction)
    @return M=D
    @a A=M D=M @.other D;JEQ
    @al M=D
    SPLIT_A
    @a A=M+1 D=M @multiply.fractions D;JEQ
    @.large D+1;JNE
    @negative M=!M @multiply.sign_a 0;JMP
(.large)
    @b A=M D=M @bl M=D @multiply.split_b 0;JMP
(.other)
    @return D=M @multiply 0;JMP

// `result` = `b` * `b`, returning to D.
(square)
    @return M=D
    @b A=M+1 D=M @bh M=D @.low_word D;JEQ
    @.mixed D+1;JNE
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
(.mixed)
    LEAVE_UNLESS_SIGNED_BYTE
    @bh AD=M AD=D+A D=D+A @b2 M=D
    @b A=M D=M @bl M=D
    SPLIT_B
    @QUARTERS D=D+A @a0 M=D @b1 D=M @QUARTERS D=D+A @a1 M=D
    PAIR 2 a1 b2
    PAIR 1 a0 b2
    PAIR 0 a0 b1
    TAKE_LAST 0
    @word M=D M=D+M
    @a0 D=M @b0 D=D+M A=D+1 D=M @word D=D+M
    CARRY_OF_D
    @word M=D
    TAKE 0 M+1
    ADD 1 M
    TWICE word
    @a1 D=M @b1 D=D+M @sum0 AM=D D=M @word D=D+M @c2 M=D
    CARRY_OF_D
    @sum0 A=M+1 D=D+M @word M=D
    TAKE 1 M+1
    ADD 2 M
    @word M=D+M D=D+M @c3 M=D
    CARRY_OF_D
    @word M=D
    @b2 D=M D=D+M @QUARTERS-1 A=D+A D=M @word M=D+M
    TAKE 2 M+1
    @word M=D+M D=D+M
    STORE_UPPER_COLUMNS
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

// `result` = the low 32 bits of `a` times the small integer `b`, by doubling and adding, returning to D.
(times)
    @return M=D
    LOAD a ah al
    @lo M=0 @hi M=0 @word M=1
    @b A=M D=M @count M=D @.bit D;JGT
    @store D;JEQ
    @count M=-D
    NEGATE_PAIR ah al
    @.bit 0;JMP
(.double)
    @word D=M M=D+M
    DOUBLE_PAIR ah al
(.bit)
    @word D=M @count D=D&M @.double D;JEQ
    @count M=M-D
    @ah D=M @hi M=D+M @al D=M @lo M=D+M @.large D;JLT
    @lo D=M @.added D;JLT
    @al D=D-M @.added D;JGE
    @.carry 0;JMP
(.large)
    @lo D=M @.carry D;JGE
    @al D=D-M @.added D;JGE
(.carry)
    @hi M=M+1
(.added)
    @count D=M @.double D;JNE
    @store 0;JMP

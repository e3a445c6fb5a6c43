// Exact products, added to the columns of a sum.
//
// An operand is cut into limbs of a byte, the top one signed, and each is kept times 4 to index QUARTERS. Two limbs
// multiply as x y = (x + y)^2 // 4 - (x - y)^2 // 4. The table gives each square in two parts, which go to two
// columns, so that no column overflows and carries can wait. Words that are only zeros or sign are skipped.

.macro LIMB_UNDER bits base
    @0x3F00 A=D&A D=M @128*{bits}+{base} D=D+A
.end

.macro LIMB_OVER bits base
    D=!D @0x3F00 A=D&A D=M @128*{bits}+124+{base} D=A-D
.end

// The limb of the high byte of D, plus `base`.
.macro HIGH_LIMB base
    BY_TOP_BITS LIMB {base} %done
(%done)
.end

.macro LOW_LIMB word
    @{word} D=M @255 AD=D&A AD=D+A D=D+A
.end

// Limbs 0 and 1 of a, from its low word in D. They have QUARTERS added.
.macro SPLIT_A
    HIGH_LIMB QUARTERS
    @a1 M=D
    LOW_LIMB al
    @QUARTERS D=D+A @a0 M=D
.end

.macro SPLIT_B
    HIGH_LIMB 0
    @b1 M=D
    LOW_LIMB bl
    @b0 M=D
.end

// Limbs 2 and 3. A value between -1 and 1 has neither: its `h` is left 0, and limb 1 takes the sign.
.macro SPLIT_HIGH_WORD x done
    @{x} A=M+1 D=M @{x}h M=D @{done} D;JEQ
    @%limbs D+1;JNE
    @{x}l D=M @%three_limbs D;JEQ
    @{x}h M=0 @1024 D=A @{x}1 M=M-D @{done} 0;JMP
(%four_limbs)
    @large M=-1
    LOW_LIMB {x}h
    @{x}2 M=D @{x}h D=M
    HIGH_LIMB 0
    @{x}3 M=D @{x}h D=M @{done} D;JGE
    @1024 D=A @{x}3 M=M-D @{done} 0;JMP
(%limbs)
    @256 D=D+A @511 A=!A D=D&A @%four_limbs D;JNE
(%three_limbs)
    @{x}h AD=M AD=D+A D=D+A @{x}2 M=D @{x}3 M=0
.end

// Points sum{n} and gap{n} at the quarter squares of x + y and x - y. `x` has QUARTERS added.
.macro PAIR n x y
    @{x} D=M @{y} D=D+M @sum{n} M=D @{y} D=D-M D=D-M @gap{n} M=D
.end

// One part of a pair's product: `M` is its low part, `M+1` its high part, and `M-1` the whole of it in one word.
.macro TAKE n part
    @sum{n} A={part} D=M @gap{n} A={part} D=D-M
.end

.macro ADD n part
    @sum{n} A={part} D=D+M @gap{n} A={part} D=D-M
.end

// The low part of the pair that was made last, whose gap is still in D.
.macro TAKE_LAST n
    A=D D=-M @sum{n} A=M D=D+M
.end

.macro ONCE column
    @{column} M=D+M
.end

.macro TWICE column
    @{column} M=D+M M=D+M
.end

.macro ONE_PRODUCT times x y low high
    PAIR 0 {x} {y}
    TAKE_LAST 0
    {times} {low}
    TAKE 0 M+1
    {times} {high}
.end

// x y + 256 u v
.macro TWO_PRODUCTS times x y u v low middle high
    PAIR 1 {u} {v}
    PAIR 0 {x} {y}
    TAKE_LAST 0
    {times} {low}
    TAKE 0 M+1
    ADD 1 M
    {times} {middle}
    TAKE 1 M+1
    {times} {high}
.end

.macro PAIR_LOW_WORDS
    PAIR 3 a1 b1
    PAIR 2 a1 b0
    PAIR 1 a0 b1
    PAIR 0 a0 b0
.end

.macro SKIP_IF_ZERO register label
    @{register} D=M @{label} D;JEQ
.end

// Adds the product of the values at `a` and `b` to the columns, and goes on at `next`.
(product)
    @b A=M D=M @bl M=D @.b_whole D;JEQ
(.load_a)
    @a A=M D=M @al M=D @.a_whole D;JEQ
    SPLIT_A
(.split_b)
    SKIP_IF_ZERO bl .high_words
    SPLIT_B
(.high_words)
    SPLIT_HIGH_WORD b .a_high_word
(.a_high_word)
    SPLIT_HIGH_WORD a .low_by_low
(.low_by_low)
    SKIP_IF_ZERO bl .a_high
    SKIP_IF_ZERO al .a_high
    PAIR_LOW_WORDS
    TAKE_LAST 0
    ONCE c0
    TAKE 0 M+1
    ADD 1 M
    ADD 2 M
    ONCE c1
    TAKE 1 M+1
    ADD 2 M+1
    ADD 3 M
    ONCE c2
    TAKE 3 M+1
    ONCE c3
(.a_high)
    SKIP_IF_ZERO ah .b_high
    @QUARTERS D=A @a2 M=D+M
    SKIP_IF_ZERO bl .a3
    TWO_PRODUCTS ONCE a2 b0 a2 b1 c2 c3 c4
(.a3)
    SKIP_IF_ZERO a3 .b_high
    @QUARTERS D=D+A @a3 M=D
    SKIP_IF_ZERO bl .a3_by_high
    TWO_PRODUCTS ONCE a3 b0 a3 b1 c3 c4 c5
(.a3_by_high)
    SKIP_IF_ZERO bh .done
    TWO_PRODUCTS ONCE a3 b2 a3 b3 c5 c6 c7
(.b_high)
    @bh D=M @next A=M D;JEQ
    SKIP_IF_ZERO al .a2_by_b2
    TWO_PRODUCTS ONCE a0 b2 a1 b2 c2 c3 c4
    SKIP_IF_ZERO b3 .a2_by_b2
    TWO_PRODUCTS ONCE a0 b3 a1 b3 c3 c4 c5
(.a2_by_b2)
    SKIP_IF_ZERO ah .done
    ONE_PRODUCT ONCE a2 b2 c4 c5
    SKIP_IF_ZERO b3 .done
    ONE_PRODUCT ONCE a2 b3 c5 c6
(.done)
    JUMP_TO next
(.b_whole)
    @b A=M+1 D=M @.load_a D;JNE
    JUMP_TO next
(.a_whole)
    @a A=M+1 D=M @.split_b D;JNE
    JUMP_TO next

// x x is the quarter square of 2 x. This also leaves x with QUARTERS added in `pointer`.
.macro LIMB_SQUARED x low high
    @{x} D=M @QUARTERS D=D+A @pointer M=D
    @{x} D=D+M @sum0 AM=D D=M @{low} M=D+M
    @sum0 A=M+1 D=M @{high} M=D+M
.end

// Step of a sum, 4 instructions long: adds the square of the value at D.
(add_square)
    @b M=D @4 D=A @next M=D+M
(.load)
    @b A=M D=M @bl M=D @.high_word D;JEQ
    SPLIT_B
(.high_word)
    SPLIT_HIGH_WORD b .low_word
(.low_word)
    SKIP_IF_ZERO bl .limb2
    LIMB_SQUARED b0 c0 c1
    LIMB_SQUARED b1 c2 c3
    ONE_PRODUCT TWICE pointer b0 c1 c2
(.limb2)
    @bh D=M @next A=M D;JEQ
    LIMB_SQUARED b2 c4 c5
    SKIP_IF_ZERO bl .limb3
    TWO_PRODUCTS TWICE pointer b0 pointer b1 c2 c3 c4
(.limb3)
    @b3 D=M @next A=M D;JEQ
    LIMB_SQUARED b3 c6 c7
    ONE_PRODUCT TWICE pointer b2 c5 c6
    @bl D=M @next A=M D;JEQ
    TWO_PRODUCTS TWICE pointer b0 pointer b1 c3 c4 c5
    JUMP_TO next

// Step of a sum, 8 instructions long: adds the product of the values at `a` and D.
(add_product)
    @b M=D @8 D=A @next M=D+M
    @product 0;JMP

// Step of a sum, 12 instructions long: adds the value at D times a fraction whose limbs are in b0 and b1.
(add_fraction_multiple)
    @a M=D @bl M=-1 @bh M=0 @12 D=A
(.split_a)
    @next M=D+M
    @a A=M D=M @al M=D @product.a_high_word D;JEQ
    SPLIT_A
    @product.a_high_word 0;JMP

// Step of a sum, 8 instructions long: adds the value at D times a whole number whose limb is in b2.
(add_whole_multiple)
    @a M=D @bl M=0 @bh M=-1 @b3 M=0 @8 D=A
    @add_fraction_multiple.split_a 0;JMP

// Step of a sum, 12 instructions long: adds the value at D times `constant`.
(add_multiple)
    @a M=D @constant D=A @b M=D @12 D=A @next M=D+M
    @product 0;JMP

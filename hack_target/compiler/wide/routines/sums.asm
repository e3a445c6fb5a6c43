// The columns c0 to c8 of a sum of products, and their carries.
//
// A sum's site is a row of steps. Only the first passes a return address; each of the others adds its own length to
// `next`. The columns start from a spelling of zero that centres c0 to c6 on the range 0 to 4095, so that one test
// shows whether CARRIES reaches them all.

.macro CLEAR_COLUMNS
    @2048 D=A @c0 M=D
    @2040 D=A @c1 M=D @c2 M=D @c3 M=D @c4 M=D @c5 M=D @c6 M=D
    @8 D=-A @c7 M=D @c8 M=0 @large M=0
.end

// Each column becomes twice its starting value, less itself.
.macro NEGATE_COLUMNS
    @4096 D=A @c0 M=D-M
    @4080 D=A @c1 M=D-M @c2 M=D-M @c3 M=D-M @c4 M=D-M @c5 M=D-M @c6 M=D-M
    @16 D=-A @c7 M=D-M @c8 M=-M
.end

// D >> 8, for D from -2048 to 6143.
.macro CARRY_OF_D
    @0x1F00 D=D&A @CARRIES A=D+A D=M
.end

.macro CARRY_INTO column
    CARRY_OF_D
    @{column} MD=D+M
.end

// First step of a sum: returns to D.
(begin_sum)
    @next M=D
    CLEAR_COLUMNS
    JUMP_TO next

// Step of a sum, 2 instructions long.
(negate_sum)
    NEGATE_COLUMNS
    @next M=M+1 AM=M+1 0;JMP

// Step of a sum, 2 instructions long: makes room in the columns for more products.
(settle_sum)
    @next M=M+1 MD=M+1 @back M=D
    @carry 0;JMP

// Inner subroutine: leaves a byte in each of c0 to c7, and the signed rest of the sum in c8.
(carry)
    @c0 D=M @c1 D=D|M @c2 D=D|M @c3 D=D|M @c4 D=D|M @c5 D=D|M @c6 D=D|M
    @4095 A=!A D=D&A @.out_of_reach D;JNE
(.in_reach)
    @c0 D=M
    CARRY_INTO c1
    CARRY_INTO c2
    CARRY_INTO c3
    CARRY_INTO c4
    CARRY_INTO c5
    CARRY_INTO c6
    CARRY_INTO c7
    CARRY_INTO c8
    @255 D=A @c0 M=D&M @c1 M=D&M @c2 M=D&M @c3 M=D&M @c4 M=D&M @c5 M=D&M @c6 M=D&M @c7 M=D&M
    @large M=-1
    JUMP_TO back
(.out_of_reach)
    // Trade 4096 in a column for 16 in the next, until all are in reach.
    @c0 D=A @pointer M=D
(.column)
    @pointer A=M D=M @.too_low D;JLT
    @4096 D=D-A @.too_high D;JGE
    @pointer MD=M+1 @c7 D=D-A @.column D;JLT
    @.in_reach 0;JMP
(.too_low)
    @4096 D=D+A @pointer A=M M=D
    @16 D=A @pointer A=M+1 M=M-D
    @.column 0;JMP
(.too_high)
    @pointer A=M M=D
    @16 D=A @pointer A=M+1 M=D+M
    @.column 0;JMP

.macro JOIN_BYTES high low word
    @{high} AD=M
    UP_A_BYTE
    @{low} D=D+M @{word} M=D
.end

// Copies carried columns to the words n0 to n4.
.macro COLUMNS_TO_WORDS
    JOIN_BYTES c1 c0 n0
    JOIN_BYTES c3 c2 n1
    JOIN_BYTES c5 c4 n2
    JOIN_BYTES c7 c6 n3
    @c8 D=M @n4 M=D
.end

// Ends a call with the floor of the sum over 65536, if the sum has stayed in c0 to c4: then it cannot overflow.
.macro NARROW_SHORT_SUM
    @large D=M @c5 D=D|M @2040 D=D-A @%long D;JNE
    @c0 D=M @c1 D=D|M @c2 D=D|M @c3 D=D|M @4095 A=!A D=D&A @%long D;JNE
    @c0 D=M
    CARRY_INTO c1
    CARRY_INTO c2
    CARRY_INTO c3
    CARRY_OF_D
    @c4 D=D+M @2048 D=D-A @result A=M+1 M=D
    @255 D=A @c2 M=D&M @c3 AD=M
    UP_A_BYTE
    @c2 D=D+M @result A=M M=D
    JUMP_TO return
(%long)
.end

// Ends a call with the low 32 bits of the sum, if the two carries that matter are in reach.
.macro WRAP_SUM
    @c0 D=M @c1 D=D|M @4095 A=!A D=D&A @%long D;JNE
    @c1 AD=M
    UP_A_BYTE
    @c0 D=D+M @result A=M M=D
    @c0 D=M
    CARRY_INTO c1
    CARRY_INTO c2
    @c3 AD=M
    UP_A_BYTE
    @c2 D=D+M @result A=M+1 M=D
    JUMP_TO return
(%long)
.end

// The last step of a sum is 4 instructions long, and brings the result's place in D.
.macro LAST_STEP
    @result M=D @4 D=A @next D=D+M @return M=D
.end

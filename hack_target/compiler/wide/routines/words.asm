// Steps on words and pairs of words that many routines share, and the ways for a routine to end.

.macro JUMP_TO register
    @{register} A=M 0;JMP
.end

// Runs an inner subroutine.
.macro CALL routine
    @%back D=A @back M=D @{routine} 0;JMP
(%back)
.end

// A and D, which are equal, times 256.
.macro UP_A_BYTE
    AD=D+A AD=D+A AD=D+A AD=D+A AD=D+A AD=D+A AD=D+A AD=D+A
.end

// Doubles `upper`, taking in the top bit of `lower`, which stays as it is.
.macro SHIFT_IN upper lower
    @{upper} D=M M=D+M
    @{lower} D=M @%clear D;JGE
    @{upper} M=M+1
(%clear)
.end

.macro DOUBLE word
    @{word} D=M M=D+M
.end

.macro DOUBLE_PAIR high low
    SHIFT_IN {high} {low}
    DOUBLE {low}
.end

.macro NEGATE_PAIR high low
    @{high} M=!M
    @{low} MD=-M @%done D;JNE
    @{high} M=M+1
(%done)
.end

.macro LOAD place high low
    @{place} A=M D=M @{low} M=D
    @{place} A=M+1 D=M @{high} M=D
.end

// Loads a value without its sign, which it multiplies into `negative`.
.macro LOAD_MAGNITUDE place high low
    LOAD {place} {high} {low}
    @%done D;JGE
    @negative M=!M
    NEGATE_PAIR {high} {low}
(%done)
.end

// The remainder (rh, rl) less another pair, into (D, tl).
.macro TRY_SUBTRACTING high low
    @rl D=M @{low} D=D-M @tl M=D
    @{low} D=D&M @%borrow D;JLT
    @{low} D=M @tl D=D|M @rl A=!M D=D&A @%borrow D;JLT
    @rh D=M @%high 0;JMP
(%borrow)
    @rh D=M-1
(%high)
    @{high} D=D-M
.end

// Finds the top three bits of D by tests, and leaves the next five to a table. A leaf is told those three bits, and
// finds the other thirteen in D, either under or over 0.
.macro BY_TOP_BITS leaf argument done
    @%top_half D;JLT
    @16384 D=D-A @%first_quarter D;JLT
    BY_THIRD_BIT D-A {leaf} 2 3 {argument} {done}
(%first_quarter)
    BY_THIRD_BIT D+A {leaf} 0 1 {argument} {done}
(%top_half)
    @16384 D=D+A @%third_quarter D;JLT
    BY_THIRD_BIT D-A {leaf} 6 7 {argument} {done}
(%third_quarter)
    BY_THIRD_BIT D+A {leaf} 4 5 {argument} {done}
.end

.macro BY_THIRD_BIT centre leaf under over argument done
    @8192 D={centre} @%under D;JLT
    {leaf}_OVER {over} {argument}
    @{done} 0;JMP
(%under)
    {leaf}_UNDER {under} {argument}
    @{done} 0;JMP
.end

.macro BYTE_UNDER bits table
    @0x1F00 D=D&A @{table} A=D+A D=M @32*{bits} D=D+A
.end

.macro BYTE_OVER bits table
    BYTE_UNDER {bits} {table}
.end

// Inner subroutine: the high byte of D, in D.
(high_byte)
    BY_TOP_BITS BYTE BYTES .done
(.done)
    JUMP_TO back

.macro HIGH_BYTE word
    @%back D=A @back M=D @{word} D=M @high_byte 0;JMP
(%back)
.end

// The byte in D, shifted right by 1 to 7.
.macro SHIFT_BYTE bits
    @254 D=D&A @SHIFTED+256*{bits} A=D+A D=M
.end

.macro STORE
    @lo D=M @result A=M M=D
    @hi D=M @result A=M+1 M=D
    JUMP_TO return
.end

// Ends a call with the result (hi, lo).
(store)
    STORE

(store_zero)
    @result A=M M=0 A=A+1 M=0
    JUMP_TO return

// Ends a call with the magnitude (hi, lo), which has more bits if `excess` is set, and the sign in `negative`.
(store_signed)
    @negative D=M @.negative D;JLT
    @hi D=M @.overflow D;JLT
(.check_excess)
    @excess D=M @store D;JEQ
(.overflow)
    JUMP_TO on_overflow
(.negative)
    NEGATE_PAIR hi lo
    @hi D=M @.check_excess D;JLT
    @lo D=D|M @.check_excess D;JEQ
    JUMP_TO on_overflow

// Ends a call whose result does not fit, by the sign in `negative`.
(saturate)
    @negative D=M @.lowest D;JLT
    @32767 D=A @result A=M M=-1 A=A+1 M=D
    JUMP_TO return
(.lowest)
    @32767 D=!A @result A=M M=0 A=A+1 M=D
    JUMP_TO return

// A site's label is on its last instruction.
.macro FAULT kind
    @return D=M-1 @fault.{kind} 0;JMP
.end

(overflow)
    FAULT overflow

#include "go_asm.h"
#include "textflag.h"

#define SPREAD(C, X, Y) \
	MOVL         C, AX; \
	VMOVD        AX, X; \
	VPBROADCASTB X, Y

// ENDS marks the commas and closing braces of the 32 bytes at OFFSET.
#define ENDS(OFFSET, R) \
	VPCMPEQB  OFFSET(SI), Y0, Y2; \
	VPCMPEQB  OFFSET(SI), Y1, Y3; \
	VPOR      Y2, Y3, Y2; \
	VPMOVMSKB Y2, R

// func markEnds(masks []uint64, text []byte)
TEXT ·markEnds(SB), NOSPLIT, $0-48
	MOVQ masks_base+0(FP), DI
	MOVQ masks_len+8(FP), CX
	MOVQ text_base+24(FP), SI
	SPREAD($',', X0, Y0)
	SPREAD($'}', X1, Y1)
	JMP  next

word:
	ENDS(0, AX)
	ENDS(32, DX)
	SHLQ $32, DX
	ORQ  DX, AX
	MOVQ AX, (DI)
	ADDQ $64, SI
	ADDQ $8, DI

next:
	DECQ CX
	JGE  word
	VZEROUPPER
	RET

#define OUT   DI
#define BASE  SI
#define LIMIT R8
#define START R9
#define STEP  R10
#define LAST  R11
#define HINT  R12
#define ROWS  R13
#define END   DX

// func readRecords(out []cells.Span, text []byte, pos int, steps []step, hints []uint32) (end, rows int, starved bool)
TEXT ·readRecords(SB), NOSPLIT, $0-121
	MOVQ   out_base+0(FP), OUT
	MOVQ   text_base+24(FP), BASE
	MOVQ   text_len+32(FP), LIMIT
	MOVQ   pos+48(FP), START
	MOVQ   steps_len+64(FP), LAST
	IMUL3Q $step__size, LAST, LAST
	ADDQ   steps_base+56(FP), LAST
	MOVQ   hints_base+80(FP), HINT
	XORQ   ROWS, ROWS
	MOVB   $0, starved+120(FP)
	SPREAD($'"', X8, Y8)
	SPREAD($'\\', X9, Y9)
	SPREAD($0x1f, X10, Y10)
	SPREAD($0x50, X11, Y11)
	SPREAD($0x89, X12, Y12)
	SPREAD($'.', X13, Y13)
	SPREAD($'0', X14, Y14)

record:
	MOVQ START, end+104(FP)
	MOVQ steps_base+56(FP), STEP

lead:
	VMOVDQU   (BASE)(START*1), Y0
	VPCMPEQB  step_text(STEP), Y0, Y0
	VPMOVMSKB Y0, AX
	ANDNL     step_mask(STEP), AX, AX
	JNZ       done
	ADDL      step_size(STEP), START
	CMPB      (BASE)(START*1), $'"'
	JNE       number
	LEAQ      1(START), END

string:
	VMOVDQU   (BASE)(END*1), Y0
	VPMINUB   Y10, Y0, Y1
	VPCMPEQB  Y1, Y0, Y1
	VPCMPEQB  Y8, Y0, Y2
	VPCMPEQB  Y9, Y0, Y0
	VPOR      Y1, Y2, Y1
	VPOR      Y1, Y0, Y0
	VPMOVMSKB Y0, AX
	TZCNTL    AX, AX
	LEAQ      (END)(AX*1), END
	JCS       more
	MOVBLZX   (BASE)(END*1), AX
	INCQ      END
	CMPL      AX, $'"'
	JNE       escape

value:
	// The next value starts from the hint, so that it need not wait for END.
	MOVL (HINT), AX
	ADDQ $4, HINT
	CMPQ AX, END
	JCS  value
	JNE  unforeseen
	MOVL START, (OUT)
	MOVL AX, 4(OUT)
	ADDQ $8, OUT
	MOVQ AX, START
	ADDQ $step__size, STEP
	CMPQ STEP, LAST
	JCS  lead
	CMPB (BASE)(START*1), $'}'
	JNE  done
	INCQ ROWS
	JMP  record

number:
	XORL      END, END
	CMPB      (BASE)(START*1), $'-'
	SETEQ     END
	ADDQ      START, END
	VMOVDQU   (BASE)(END*1), Y0
	VPADDB    Y11, Y0, Y1
	VPCMPGTB  Y12, Y1, Y1
	VPMOVMSKB Y1, AX
	TESTL     $1, AX
	JNZ       word
	VPCMPEQB  Y13, Y0, Y1
	VPMOVMSKB Y1, BX
	VPCMPEQB  Y14, Y0, Y1
	VPMOVMSKB Y1, R15

	// AX marks what is no digit. If the first of that is a point, it moves to BX.
	BLSIL AX, CX
	ANDL  CX, BX

	// No digit may follow a first 0, and one must follow the point.
	ADDL   R15, R15
	ANDNL  R15, AX, R15
	ANDL   $2, R15
	XORL   BX, AX
	ADDL   BX, BX
	ANDL   AX, BX
	ORL    R15, BX
	JNZ    done
	TZCNTL AX, AX
	JCS    done
	ADDQ   AX, END
	JMP    value

word:
	MOVL (BASE)(START*1), AX
	LEAQ 4(START), END
	CMPL AX, $0x6c6c756e // null
	JEQ  value
	CMPL AX, $0x65757274 // true
	JEQ  value
	CMPL AX, $0x736c6166 // fals
	JNE  done
	INCQ END
	CMPB 4(BASE)(START*1), $'e'
	JEQ  value
	JMP  done

escape:
	CMPL    AX, $'\\'
	JNE     done
	MOVBLZX (BASE)(END*1), AX
	INCQ    END
	CMPL    AX, $'"'
	JEQ     more

	// A \u is left to the portable path. Letters have a bit by their distance from the backslash.
	CMPL AX, $'/'
	JEQ  more
	SUBL $'\\', AX
	CMPL AX, $32
	JCC  done
	MOVL $(1<<0|1<<6|1<<10|1<<18|1<<22|1<<24), BX // \ b f n r t
	BTL  AX, BX
	JCC  done

more:
	CMPQ END, LIMIT
	JCS  string
	JMP  exhausted

unforeseen:
	CMPL AX, $-1
	JNE  done

exhausted:
	MOVB $1, starved+120(FP)

done:
	MOVQ ROWS, rows+112(FP)
	VZEROUPPER
	RET

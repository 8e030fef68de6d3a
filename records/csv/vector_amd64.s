#include "textflag.h"

// SPREAD fills Y, whose low half is X, with the low byte of AX.
#define SPREAD(X, Y) \
	VMOVD        AX, X; \
	VPBROADCASTB X, Y

// STORE puts the 64 comparisons in Y8 and Y9 at OFFSET in the marks.
#define STORE(OFFSET) \
	VPMOVMSKB Y8, AX; \
	VPMOVMSKB Y9, DX; \
	SHLQ      $32, DX; \
	ORQ       DX, AX; \
	MOVQ      AX, OFFSET(DI)

#define FIND(Y) \
	VPCMPEQB Y, Y6, Y8; \
	VPCMPEQB Y, Y7, Y9

// func markAVX2(out []marks, text []byte, separator, quote byte)
TEXT ·markAVX2(SB), NOSPLIT, $0-50
	MOVQ    out_base+0(FP), DI
	MOVQ    out_len+8(FP), CX
	MOVQ    text_base+24(FP), SI
	MOVBLZX separator+48(FP), AX
	SPREAD(X0, Y0)
	MOVBLZX quote+49(FP), AX
	SPREAD(X1, Y1)
	MOVL    $13, AX
	SPREAD(X2, Y2)
	MOVL    $10, AX
	SPREAD(X3, Y3)
	MOVL    $32, AX
	SPREAD(X4, Y4)
	MOVL    $9, AX
	SPREAD(X5, Y5)
	JMP     next

word:
	VMOVDQU  (SI), Y6
	VMOVDQU  32(SI), Y7
	FIND(Y0)
	STORE(0)
	FIND(Y1)
	STORE(8)
	FIND(Y2)
	STORE(16)
	FIND(Y3)
	STORE(24)
	FIND(Y4)
	VPCMPEQB Y5, Y6, Y6
	VPCMPEQB Y5, Y7, Y7
	VPOR     Y6, Y8, Y8
	VPOR     Y7, Y9, Y9
	STORE(32)
	ADDQ     $64, SI
	ADDQ     $40, DI

next:
	DECQ CX
	JGE  word
	VZEROUPPER
	RET

// func pairAVX2(out []cells.Span, starts, ends []uint32)
TEXT ·pairAVX2(SB), NOSPLIT, $0-72
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), CX
	MOVQ starts_base+24(FP), SI
	MOVQ ends_base+48(FP), DX
	XORQ BX, BX
	JMP  next

eight:
	VPERMQ     $0xd8, (SI)(BX*4), Y0
	VPERMQ     $0xd8, (DX)(BX*4), Y1
	VPCMPGTD   Y0, Y1, Y2
	VPAND      Y2, Y0, Y0
	VPAND      Y2, Y1, Y1
	VPUNPCKLDQ Y1, Y0, Y2
	VPUNPCKHDQ Y1, Y0, Y3
	VMOVDQU    Y2, (DI)(BX*8)
	VMOVDQU    Y3, 32(DI)(BX*8)
	ADDQ       $8, BX

next:
	CMPQ BX, CX
	JLT  eight
	VZEROUPPER
	RET

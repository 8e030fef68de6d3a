#include "textflag.h"

#define SPREAD(C, X, Y) \
	MOVL         C, AX; \
	VMOVD        AX, X; \
	VPBROADCASTB X, Y

// CLASSIFY marks the 32 bytes at FROM, in the halves of the masks at TO. Brackets differ from braces in one bit.
#define CLASSIFY(FROM, TO) \
	VMOVDQU   FROM(SI), Y6; \
	VPCMPEQB  Y6, Y0, Y7; \
	VPMOVMSKB Y7, AX; \
	MOVL      AX, TO+0(DI); \
	VPCMPEQB  Y6, Y1, Y7; \
	VPMOVMSKB Y7, AX; \
	MOVL      AX, TO+8(DI); \
	VPMAXUB   Y6, Y2, Y7; \
	VPCMPEQB  Y7, Y2, Y7; \
	VPMOVMSKB Y7, AX; \
	MOVL      AX, TO+16(DI); \
	VPOR      Y6, Y3, Y6; \
	VPCMPEQB  Y6, Y4, Y7; \
	VPCMPEQB  Y6, Y5, Y6; \
	VPOR      Y6, Y7, Y7; \
	VPMOVMSKB Y7, AX; \
	MOVL      AX, TO+24(DI)

// func markNesting(out []marks, text []byte)
TEXT ·markNesting(SB), NOSPLIT, $0-48
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), CX
	MOVQ text_base+24(FP), SI
	SPREAD($'"', X0, Y0)
	SPREAD($'\\', X1, Y1)
	SPREAD($0x1f, X2, Y2)
	SPREAD($0x20, X3, Y3)
	SPREAD($'{', X4, Y4)
	SPREAD($'}', X5, Y5)
	JMP  next

word:
	CLASSIFY(0, 0)
	CLASSIFY(32, 4)
	ADDQ $64, SI
	ADDQ $32, DI

next:
	DECQ CX
	JGE  word
	VZEROUPPER
	RET

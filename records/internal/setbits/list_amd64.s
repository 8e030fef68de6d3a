#include "textflag.h"

DATA counting<>+0(SB)/8, $0x0706050403020100
DATA counting<>+8(SB)/8, $0x0f0e0d0c0b0a0908
DATA counting<>+16(SB)/8, $0x1716151413121110
DATA counting<>+24(SB)/8, $0x1f1e1d1c1b1a1918
DATA counting<>+32(SB)/8, $0x2726252423222120
DATA counting<>+40(SB)/8, $0x2f2e2d2c2b2a2928
DATA counting<>+48(SB)/8, $0x3736353433323130
DATA counting<>+56(SB)/8, $0x3f3e3d3c3b3a3938
GLOBL counting<>(SB), RODATA|NOPTR, $64

// func listAVX512(out []uint32, masks []uint64, base uint32) int
TEXT ·listAVX512(SB), NOSPLIT, $0-64
	MOVQ         out_base+0(FP), DI
	MOVQ         masks_base+24(FP), SI
	MOVQ         masks_len+32(FP), CX
	MOVL         base+48(FP), AX
	VPBROADCASTD AX, Z1
	MOVL         $64, AX
	VPBROADCASTD AX, Z2
	VMOVDQU64    counting<>(SB), Z0
	XORQ         BX, BX
	JMP          next

word:
	KMOVQ       (SI), K1
	POPCNTQ     (SI), DX
	ADDQ        BX, DX
	VMOVDQA64   Z0, Z3
	VPCOMPRESSB Z0, K1, Z3

sixteen:
	VPMOVZXBD X3, Z4
	VPADDD    Z1, Z4, Z4
	VMOVDQU32 Z4, (DI)(BX*4)
	ADDQ      $16, BX
	CMPQ      BX, DX
	JGE       listed
	VALIGND   $4, Z3, Z3, Z3
	JMP       sixteen

listed:
	MOVQ   DX, BX
	VPADDD Z2, Z1, Z1
	ADDQ   $8, SI

next:
	DECQ CX
	JGE  word
	MOVQ BX, ret+56(FP)
	VZEROUPPER
	RET

// LOWEST lists the lowest bit of AX, OFFSET bytes past the list's end, and clears it.
#define LOWEST(OFFSET) \
	TZCNTQ AX, R10; \
	ADDL   R8, R10; \
	MOVL   R10, OFFSET(DI)(BX*4); \
	BLSRQ  AX, AX

// BYTEWISE lists the bits of the mask's byte at OFFSET. Y1 has the place of the first in each lane.
#define BYTEWISE(OFFSET) \
	MOVBLZX   OFFSET(SI), AX; \
	VPMOVZXBD (R9)(AX*8), Y0; \
	VPADDD    Y1, Y0, Y0; \
	VMOVDQU   Y0, (DI)(BX*4); \
	POPCNTL   AX, AX; \
	ADDQ      AX, BX; \
	VPADDD    Y2, Y1, Y1

// func listAVX2(out []uint32, masks []uint64, base uint32, placesInByte *[256][8]byte) int
TEXT ·listAVX2(SB), NOSPLIT, $0-72
	MOVQ         out_base+0(FP), DI
	MOVQ         masks_base+24(FP), SI
	MOVQ         masks_len+32(FP), CX
	MOVL         base+48(FP), R8
	MOVQ         placesInByte+56(FP), R9
	MOVL         $8, AX
	VMOVD        AX, X2
	VPBROADCASTD X2, Y2
	XORQ         BX, BX
	JMP          next

dense:
	VMOVD        R8, X1
	VPBROADCASTD X1, Y1
	BYTEWISE(0)
	BYTEWISE(1)
	BYTEWISE(2)
	BYTEWISE(3)
	BYTEWISE(4)
	BYTEWISE(5)
	BYTEWISE(6)
	BYTEWISE(7)
	JMP          listed

word:
	MOVQ    (SI), AX
	POPCNTQ AX, DX
	CMPQ    DX, $3
	JGT     dense
	LOWEST(0)
	LOWEST(4)
	LOWEST(8)
	ADDQ    DX, BX

listed:
	ADDL $64, R8
	ADDQ $8, SI

next:
	DECQ CX
	JGE  word
	MOVQ BX, ret+64(FP)
	VZEROUPPER
	RET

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

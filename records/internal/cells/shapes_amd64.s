#include "textflag.h"

#define CONSTANT(AT, VALUE) \
	DATA constants<>+(AT)(SB)/8, VALUE;    \
	DATA constants<>+(AT+8)(SB)/8, VALUE;  \
	DATA constants<>+(AT+16)(SB)/8, VALUE; \
	DATA constants<>+(AT+24)(SB)/8, VALUE

CONSTANT(0, $0xff)
CONSTANT(32, $0x2d)
CONSTANT(64, $8)
CONSTANT(96, $0x5050505050505050)
CONSTANT(128, $0x8989898989898989)
CONSTANT(160, $0x2e2e2e2e2e2e2e2e)
CONSTANT(192, $0x0101010101010101)
CONSTANT(224, $0x3030303030303030)
CONSTANT(256, $0x0706050403020100)
CONSTANT(288, $1)
GLOBL constants<>(SB), RODATA|NOPTR, $320

#define MINUS   constants<>+32(SB)
#define TO_LOW  constants<>+96(SB)
#define NINE    constants<>+128(SB)
#define POINTS  constants<>+160(SB)
#define BYTE_1S constants<>+192(SB)
#define ZEROS   constants<>+224(SB)
#define PLACES  constants<>+256(SB)

#define ONE   Y9
#define FIRST Y10
#define EIGHT Y11
#define NONE  Y12
#define ALL   Y13
#define SEEN  Y14

// func shapesAVX2(text []byte, cells []Span, i, stride int) (seen shapes, next int)
TEXT ·shapesAVX2(SB), NOSPLIT, $0-80
	MOVQ     text_base+0(FP), SI
	MOVQ     cells_base+24(FP), R8
	MOVQ     cells_len+32(FP), CX
	MOVQ     i+48(FP), DI
	MOVQ     stride+56(FP), R9
	LEAQ     (R8)(DI*8), DI
	LEAQ     (R8)(CX*8), CX
	SHLQ     $3, R9
	LEAQ     (R9)(R9*2), R10
	SUBQ     R10, CX
	VMOVDQU  constants<>+0(SB), FIRST
	VMOVDQU  constants<>+64(SB), EIGHT
	VMOVDQU  constants<>+288(SB), ONE
	VPXOR    NONE, NONE, NONE
	VPCMPEQB ALL, ALL, ALL
	VPXOR    SEEN, SEEN, SEEN

four:
	// Y0 gets the sizes, and Y1 the first eight bytes.
	VMOVQ       (DI), X0
	VMOVHPS     (DI)(R9*1), X0, X0
	VMOVQ       (DI)(R9*2), X2
	VMOVHPS     (DI)(R10*1), X2, X2
	VINSERTI128 $1, X2, Y0, Y0
	MOVL        (DI), AX
	MOVL        (DI)(R9*1), BX
	MOVL        (DI)(R9*2), DX
	MOVL        (DI)(R10*1), R11
	VMOVQ       (SI)(AX*1), X1
	VMOVHPS     (SI)(BX*1), X1, X1
	VMOVQ       (SI)(DX*1), X2
	VMOVHPS     (SI)(R11*1), X2, X2
	VINSERTI128 $1, X2, Y1, Y1
	VPSRLQ      $32, Y0, Y2
	VPSUBD      Y0, Y2, Y0
	VPBLENDD    $0xaa, NONE, Y0, Y0

	// Y8 gathers the faults.
	VPCMPGTQ EIGHT, Y0, Y8

	// Drop the sign of what has more than one byte. Y0 becomes the size in bits.
	VPAND    FIRST, Y1, Y2
	VPCMPEQQ MINUS, Y2, Y2
	VPCMPGTQ ONE, Y0, Y3
	VPAND    Y3, Y2, Y2
	VPAND    EIGHT, Y2, Y2
	VPSRLVQ  Y2, Y1, Y1
	VPSLLQ   $3, Y0, Y0
	VPSUBQ   Y2, Y0, Y0

	// Y2 marks the bytes past the end, Y4 those before it that are no digits, and Y5 the digits.
	VPSLLVQ  Y0, ALL, Y2
	VPADDB   TO_LOW, Y1, Y3
	VPCMPGTB NINE, Y3, Y3
	VPANDN   Y3, Y2, Y4
	VPOR     Y3, Y2, Y5
	VPXOR    ALL, Y5, Y5

	// Only a point may be no digit, and not in the first or last place.
	VPSUBQ   EIGHT, Y0, Y0
	VPSLLVQ  Y0, ALL, Y2
	VPOR     FIRST, Y2, Y2
	VPCMPEQB POINTS, Y1, Y3
	VPANDN   Y3, Y2, Y3
	VPANDN   Y4, Y3, Y3
	VPOR     Y3, Y8, Y8

	// There is one at most.
	VPAND  BYTE_1S, Y4, Y2
	VPADDQ ALL, Y2, Y3
	VPAND  Y3, Y2, Y2
	VPOR   Y2, Y8, Y8

	// No digit follows a first 0.
	VPCMPEQB ZEROS, Y1, Y2
	VPSRLQ   $8, Y5, Y5
	VPAND    Y5, Y2, Y2
	VPAND    FIRST, Y2, Y2
	VPOR     Y2, Y8, Y8
	VPTEST   Y8, Y8
	JNZ      done

	// An empty cell shifts its bit out.
	VPAND   PLACES, Y4, Y4
	VPSADBW NONE, Y4, Y4
	VPADDQ  Y4, Y0, Y0
	VPSLLVQ Y0, ONE, Y0
	VPOR    Y0, SEEN, SEEN
	LEAQ    (DI)(R9*4), DI
	CMPQ    DI, CX
	JCS     four

done:
	VEXTRACTI128 $1, SEEN, X0
	VPOR         X14, X0, X0
	VPEXTRQ      $1, X0, AX
	VMOVQ        X0, BX
	ORQ          BX, AX
	MOVQ         AX, seen+64(FP)
	SUBQ         R8, DI
	SHRQ         $3, DI
	MOVQ         DI, next+72(FP)
	VZEROUPPER
	RET

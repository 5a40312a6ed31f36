/* Reading machine code from its bits, which takes microseconds where nvdisasm takes a second.
 * NVIDIA does not publish the encoding: what is here was found by comparing with nvdisasm, and
 * tests/cli/test_code_figures.py keeps comparing. `arch` is 90 for sm_90. */
#pragma once

#include "model/code.h"

enum { SASS_BYTES = 16 }; /* of an instruction, from sm_70 on */

/* Whether the opcodes and operands of this architecture have been checked. */
bool sass_is_known(int arch);

/* A code section without the padding at its end: the NOPs, and the branch to itself before them. */
struct blob sass_trim(struct blob code, int arch);
int64_t sass_count(struct blob code, int arch);

/* `count` bits of an instruction, which do not span its two 64-bit halves. */
uint64_t sass_bits(const char *instruction, unsigned first, unsigned count);

/* An operand in constant memory, c[bank][offset]. */
struct sass_constant {
    uint64_t bank, offset;
    bool is_indexed; /* a register is added to the offset */
};

/* For a known architecture. Every instruction with such an operand gives true, and so do a few
 * without one. */
bool sass_constant(const char *instruction, struct sass_constant *constant);
/* Sets that operand's offset to 0. */
void sass_clear_offset(char *instruction);
/* Where in bank 0 the driver puts the address of the module's __constant__ variables. */
uint64_t sass_constants_address(int arch);

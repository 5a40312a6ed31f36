// Stands in for stdint.h, with the types of 64-bit Linux.
#ifndef __JITSCOPE_INTEGERS_CUH
#define __JITSCOPE_INTEGERS_CUH

#ifndef __JITSCOPE_LIBCUXX
#define __JITSCOPE_INTEGERS(bits, type, fast)                                                      \
    typedef signed type int##bits##_t, int_least##bits##_t;                                        \
    typedef unsigned type uint##bits##_t, uint_least##bits##_t;                                    \
    typedef signed fast int_fast##bits##_t;                                                        \
    typedef unsigned fast uint_fast##bits##_t;
__JITSCOPE_INTEGERS(8, char, char)
__JITSCOPE_INTEGERS(16, short, long)
__JITSCOPE_INTEGERS(32, int, long)
__JITSCOPE_INTEGERS(64, long, long)
typedef long intptr_t, intmax_t;
typedef unsigned long uintptr_t, uintmax_t;

#define INT8_MAX 127
#define INT8_MIN (-INT8_MAX - 1)
#define UINT8_MAX 255
#define INT8_C(value) value
#define UINT8_C(value) value
#define INT16_MAX 32767
#define INT16_MIN (-INT16_MAX - 1)
#define UINT16_MAX 65535
#define INT16_C(value) value
#define UINT16_C(value) value
#define INT32_MAX 2147483647
#define INT32_MIN (-INT32_MAX - 1)
#define UINT32_MAX 4294967295U
#define INT32_C(value) value
#define UINT32_C(value) value##U
#define INT64_MAX 9223372036854775807L
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX 18446744073709551615UL
#define INT64_C(value) value##L
#define UINT64_C(value) value##UL
#define SIZE_MAX UINT64_MAX
#define UINTPTR_MAX UINT64_MAX
#define PTRDIFF_MAX INT64_MAX
#endif

#define __JITSCOPE_STD_INTEGER(name) __JITSCOPE_STD(name) __JITSCOPE_STD(u##name)
#define __JITSCOPE_STD_INTEGERS(bits)                                                              \
    __JITSCOPE_STD_INTEGER(int##bits##_t)                                                          \
    __JITSCOPE_STD_INTEGER(int_least##bits##_t) __JITSCOPE_STD_INTEGER(int_fast##bits##_t)
__JITSCOPE_STD_INTEGERS(8) __JITSCOPE_STD_INTEGERS(16) __JITSCOPE_STD_INTEGERS(32)
__JITSCOPE_STD_INTEGERS(64) __JITSCOPE_STD_INTEGER(intptr_t) __JITSCOPE_STD_INTEGER(intmax_t)

#define PRId32 "d"
#define PRIu32 "u"
#define PRIx32 "x"
#define PRId64 "ld"
#define PRIu64 "lu"
#define PRIx64 "lx"

#endif

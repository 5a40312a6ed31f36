#include "model/code.h"

#define SELF struct widths
static LAYOUT(widths_layout, FIELD(INT, b8), FIELD(INT, b16), FIELD(INT, b32), FIELD(INT, b64),
              FIELD(INT, b128), FIELD(INT, b256));
#undef SELF

#define SELF struct approximations
static LAYOUT(approximations_layout, FIELD(INT, sin), FIELD(INT, cos), FIELD(INT, exp2),
              FIELD(INT, log2), FIELD(INT, rcp), FIELD(INT, rsqrt), FIELD(INT, sqrt),
              FIELD(INT, tanh));
#undef SELF

#define SELF struct mix
static LAYOUT(mix_layout, FIELD(INT, fp16), FIELD(INT, fp32), FIELD(INT, fp64), FIELD(INT, integer),
              FIELD(INT, special), FIELD(INT, tensor), FIELD(INT, conversions),
              FIELD(INT, branches), FIELD(INT, barriers), FIELD(INT, fma), FIELD(INT, calls),
              FIELD(INT, promotions), FIELD(INT, exact_divisions),
              FIELD_OF(STRUCT, approximations, approximations_layout), FIELD(INT, atomics),
              FIELD(INT, shared_loads), FIELD(INT, shared_stores), FIELD(INT, local_loads),
              FIELD(INT, local_stores), FIELD(INT, readonly_loads),
              FIELD_OF(STRUCT, loads, widths_layout), FIELD_OF(STRUCT, stores, widths_layout));
#undef SELF

#define SELF struct occupancy
static LAYOUT(occupancy_layout, FIELD(NUMBER, share), FIELD(INT, blocks_per_sm),
              FIELD_REQUIRED(limit));
#undef SELF

#define SELF struct code
LAYOUT(code_layout, FIELD_REQUIRED(hash), FIELD(STRING, arch), FIELD(BOOL, debug),
       FIELD(BOOL, from_driver), FIELD(INT, registers), FIELD(INT, instructions),
       FIELD(NUMBER, spill_bytes), FIELD(NUMBER, spill_store_bytes),
       FIELD(NUMBER, spill_load_bytes), FIELD(INT, stack_bytes), FIELD(INT, shared_bytes),
       FIELD_OF(OBJECT, mix, mix_layout), FIELD_OF(OBJECT, occupancy, occupancy_layout));
#undef SELF

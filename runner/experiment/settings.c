#include "experiment/settings.h"

#include "model/launch.h"

#define KEYS(...) ((const struct key[]){__VA_ARGS__, {NULL}})
#define CHOICE(names) (&(const struct form){.choices = (names)})

const char *const fill_names[] = {"random", "iota", "permutation", "normal", "zeros", NULL};
const char *const host_names[] = {"pinned", "pageable", NULL};
const char *const timer_choice_names[] = {"auto", "device", "host", NULL};
const char *const memory_names[] = {"device", "host", NULL};
static const char *const boolean_names[] = {"true", "false", "yes", "no", "on", "off", NULL};
static const char *const type_names[] = {"i8",  "i16", "i32",  "i64", "u8",   "u16",  "u32", "u64",
                                         "f16", "f32", "bf16", "f64", "e4m3", "e5m2", NULL};

static const struct form text = {"text", "text", .scalar = true};
static const struct form expression = {"expression", "a number or an expression", .scalar = true};
static const struct form boolean = {"boolean", "true or false", .choices = boolean_names};
static const struct form texts = {"texts", "a string or a list of strings", true, .item = &text};
static const struct form expressions = {"expressions", "an expression or a list of them", true,
                                        .item = &expression};
static const struct form defines = {"defines", "a mapping such as {BLOCK: 16}", .named = &text,
                                    .noun = "define", .identifiers = true};
static const struct form params = {"params", "a mapping such as {n: 1024}", .named = &expressions,
                                   .noun = "param", .identifiers = true};

static const struct form argument = {"argument",
                                     "a buffer, an expression, a list or a mapping",
                                     true,
                                     .item = &argument,
                                     .named = &argument,
                                     .noun = "field"};
static const struct form args = {"args", "a mapping from parameter to value, or a list in order",
                                 .item = &argument, .named = &argument, .noun = "argument"};

#define FILL_KEYS                                                                                  \
    {"random", &expressions, "`[low, high]`: random values from `low` up to but not `high`."},     \
        {"expr", &expression, "An expression of the index `i`, such as `\"i * 7 % n\"`."}, {       \
        "file", &text, "A .npy file, converted to the buffer's type; or a file of raw elements."   \
    }
static const struct form field = {"field",
                                  "a fill, or a mapping from field to fill",
                                  true,
                                  .item = &expression,
                                  .named = &field,
                                  .noun = "field"};
const struct form fill_form = {
    "fill", "a fill such as random, zeros, a number or a list", true, .item = &expression,
    .keys = KEYS(
        FILL_KEYS,
        {"pointers", &expression, "Pointers into another buffer, by the index `i`: `x + 256 * i`."},
        {"fields", &field,
         "A fill for each field of a struct, by name: `{mass: 2.5, id: iota}`."})};
static const struct form fills = {"fills", "a mapping from buffer to fill", .named = &fill_form,
                                  .noun = "buffer", .identifiers = true};
static const struct form limits = {"limits", "a mapping such as {stack: 32KiB}",
                                   .keys = KEYS({"stack", &expression}, {"heap", &expression})};
static const struct form type = {"type", .choices = type_names};

const struct form buffer_form = {
    "buffer", "a count, or a mapping such as {count: n, type: f32}", true,
    .keys = KEYS(
        {"count", &expression,
         "Scalars, even behind a `float4 *`. A list or a file as the fill makes it optional."},
        {"items", &expression, "In place of `count`: how many structs or vectors it holds."},
        {"type", &type,
         "`i8` to `i64`, `u8` to `u64`, `f16`, `bf16`, `f32`, `f64`, `e4m3` or `e5m2`. Default: "
         "the parameter's."},
        {"fill", &fill_form,
         "`random` (default), `normal`, `zeros`, `iota`, `permutation`, a number, a list that "
         "repeats to the "
         "end, or a mapping with one of the keys below."},
        {"seed", &expression,
         "For `random`, `normal` and `permutation`. Default: from the buffer's name."},
        {"output", &boolean, "Whether it is checked. Default: when a run changes it."},
        {"compare", CHOICE(compare_names),
         "`each` element (default), the `sum` (for partial sums; starts as zeros), the `sorted` "
         "elements, or `off`."},
        {"memory", CHOICE(memory_names),
         "`device` (default), or `host` for pinned memory that kernels reach over the bus."},
        {"address", &expression,
         "Where it must lie, for data that [holds pointers](launches.md#addresses). It is then "
         "there "
         "even if no argument names it."})};
static const struct form buffers = {"buffers", "a mapping such as {x: n}", .named = &buffer_form,
                                    .noun = "buffer", .identifiers = true};

const struct form tensor_map_form = {
    "tensor_map", "a tensor map",
    .keys = KEYS(
        {"tensor_map", &expression, "The buffer, or `buffer + offset`."},
        {"size", &expressions, "Elements in each of 1 to 5 dimensions, innermost first."},
        {"box", &expressions, "Elements that one copy moves in each dimension, up to 256."},
        {"stride", &expressions,
         "Bytes between neighbours in each dimension but the first. Default: packed."},
        {"element_stride", &expressions, "The step in each dimension, 1 (default) to 8."},
        {"type", &text, "A buffer's type, `tf32`, `f32_ftz` or `tf32_ftz`. Default: the buffer's."},
        {"swizzle", &expression,
         "`none` (default), `32B`, `64B`, `128B`, `128B_atom_32B`, `128B_atom_32B_flip_8B` or "
         "`128B_atom_64B`. Sizes may be expressions."},
        {"interleave", &expression, "`none` (default), `16B` or `32B`."},
        {"l2_promotion", &expression, "`none` (default), `64B`, `128B` or `256B`."},
        {"oob_fill", &text, "What lies out of bounds: `zeros` (default) or `nan`."})};

#define IMAGE_KEYS                                                                                 \
    {"size", &expressions,                                                                         \
     "Texels in 1 to 3 dimensions, innermost first. Default: the whole buffer."},                  \
        {"channels", &expression, "Scalars in a texel: 1 (default), 2 or 4."}, {                   \
        "type", &type, "Of those scalars. Default: the buffer's."                                  \
    }
const struct form texture_form = {
    "texture", "a texture",
    .keys =
        KEYS({"texture", &expression, "The buffer, or `buffer + offset`."}, IMAGE_KEYS,
             {"filter", &text, "`point` (default) or `linear`."},
             {"edge", &text,
              "`clamp` (default), `border`, `wrap` or `mirror`. The last two need `normalized`."},
             {"normalized", &boolean, "`true` for coordinates from 0 to 1."},
             {"read", &text,
              "`element` (default), or `normalized` to read 8- and 16-bit integers as floats."},
             {"memory", &text,
              "`array`, or `linear` for `tex1Dfetch`. Default: `linear` for one dimension without "
              "`filter`, `edge` or `normalized`, if `size` is absent or over 131,072."},
             {"pitch", &expression,
              "Bytes from one row to the next, a multiple of 32. With it, two dimensions lie in "
              "linear memory."})};
const struct form surface_form = {
    "surface", "a surface",
    .keys = KEYS({"surface", &expression, "The buffer, or `buffer + offset`."}, IMAGE_KEYS)};

static const struct form symbol = {
    "symbol", "a fill, or {type: f32, fill: ...}", true, .item = &expression,
    .keys = KEYS(FILL_KEYS, {"type", &type}, {"fill", &fill_form}, {"seed", &expression},
                 {"output", &boolean}, {"compare", CHOICE(compare_names)})};
static const struct form symbols = {"symbols", "a mapping from variable to fill", .named = &symbol,
                                    .noun = "symbol"};

static const struct form expect = {"expect", "a mapping such as {y: y.npy}", .named = &text,
                                   .noun = "buffer"};
const struct form check_form = {
    "check", "off, or a mapping such as {rtol: 1e-3}", .choices = boolean_names,
    .keys = KEYS(
        {"rtol", &expression,
         "Relative tolerance. Default: 1e-9 for f64, 1e-4 for f32, 2e-2 for f16 and bf16, "
         "0.125 for e4m3, 0.25 for e5m2, 0 for integers."},
        {"atol", &expression,
         "Absolute tolerance. With only `rtol`: that times the reference's root mean "
         "square. With neither, each element gets [its own](method.md#tolerances)."},
        {"reference", &text, "The trial or variant to agree with. Default: the baseline."},
        {"expect", &expect, "Files to agree with instead, by buffer or symbol: `{y: y.npy}`."})};

static const struct form work = {"work", "a mapping such as {bytes: 12 * n, flops: 2 * n}",
                                 .keys = KEYS({"bytes", &expression}, {"flops", &expression})};

const struct form measure_form = {
    "measure", "a mapping such as {precision: 1%}",
    .keys = KEYS(
        {"precision", &text, "Sample until the 95% interval is within this. Default: `1%`."},
        {"threshold", &text, "The difference that counts as faster or slower. Default: `2%`."},
        {"max_time", &text, "Stop sampling a trial after this long. Default: `1s`."},
        {"timeout", &text, "A launch that takes longer has hung. Default: `10s`."},
        {"startup", &expression, "Time the whole life of this many fresh processes a trial."},
        {"metric", CHOICE(metric_names),
         "What verdicts judge: `run` (default), or `compile`, `load` or `startup`, which set "
         "`startup` to 5 unless it is given."},
        {"timer", CHOICE(timer_choice_names),
         "`auto` (default): the host's clock for a case with a pipeline or a call, and else events "
         "behind the gate. `device`: those events for all. `host`: that clock for all."},
        {"explain", &boolean, "Read the GPU's counters too, as [`--explain`](explain.md) does."},
        {"compile_timeout", &text, "The longest that one compile may take. Default: `120s`."},
        {"compile_memory", &text, "The most that one compile may hold. Default: `4GiB`."})};

const struct form search_form = {
    "search", "a mapping such as {trials: 200}",
    .keys = KEYS(
        {"trials", &expression,
         "The most to try in each case, up to 10,000. Default: 200, unless `time` is given."},
        {"time", &text, "How long to go on trying, for all cases together: `60s`."},
        {"seed", &expression, "Another gives other choices. Default: 0."},
        {"flags", CHOICE(flag_search_names),
         "Also try the compiler's options: `exact` for those that leave the output bit-identical, "
         "`approximate` for those that change rounding too, or `off` (default)."})};

static const struct form step = {"step", "a step such as {kernel: name} or {copy: a, to: b}", true,
                                 .keys = setting_keys, .at = AT_STEP};
static const struct form steps = {"steps", "a list of steps", .item = &step};
static const struct form variant = {
    "variant",       "flags, or a mapping of settings", true, .item = &text, .keys = setting_keys,
    .at = AT_VARIANT};
static const struct form variants = {"variants", "a mapping from name to settings",
                                     .named = &variant, .noun = "variant"};
static const struct form sweep = {"sweep", "a mapping from setting to a list of values",
                                  .keys = setting_keys, .at = AT_SWEEP};
static const struct form baseline = {"baseline",
                                     "a trial's name, or a mapping such as {BLOCK: 8}",
                                     true,
                                     .item = &text,
                                     .named = &baseline,
                                     .noun = "axis"};
const struct form experiment_form = {"experiment", "a mapping of settings, such as source: k.cu",
                                     .keys = setting_keys, .at = AT_TOP};

#define TRIAL (AT_TOP | AT_VARIANT | AT_SWEEP)

const struct key setting_keys[SETTING_COUNT + 1] = {
    [SETTING_VERSION] = {"version", &text, "The file's format: 1, which is the default.", AT_TOP},
    [SETTING_NAME] = {"name", &text, "A title. Default: the file's name.", AT_TOP},
    [SETTING_ABOUT] = {"about", &text, "Prose that reports show.", AT_TOP},
    [SETTING_SOURCE] = {"source", &text, "A .cu file.", TRIAL, .group = GROUP_INPUT},
    [SETTING_CODE] = {"code", &text, "CUDA, inline.", TRIAL, .group = GROUP_INPUT},
    [SETTING_MODULE] = {"module", &text, "A ready .cubin, .ptx or .fatbin.", TRIAL,
                        .group = GROUP_INPUT},
    [SETTING_KERNEL] = {"kernel", &text,
                        "A plain, namespaced or template name: `reduce<float, $BLOCK>`. Optional "
                        "when there is one kernel.",
                        TRIAL | AT_STEP, .group = GROUP_WORK},
    [SETTING_CALL] = {"call", &text,
                      "In place of `kernel`: a [host function](host-code.md) in the source, which "
                      "nvcc builds.",
                      TRIAL | AT_STEP, .group = GROUP_WORK},
    [SETTING_FLAGS] = {"flags", &texts, "A string or a list, in NVRTC's or nvcc's spelling.", TRIAL,
                       MERGE_ADD},
    [SETTING_DEFINES] = {"defines", &defines, "Macros: `{BLOCK: 16}`. One with no value is 1.",
                         TRIAL, MERGE_ENTRIES},
    [SETTING_INCLUDE] = {"include", &texts, "Folders to search for headers.", TRIAL, MERGE_ADD},
    [SETTING_LINK] = {"link", &texts,
                      "More .cu files, objects or libraries: paths, `-lNAME` and `-LFOLDER`.",
                      TRIAL, MERGE_ADD},
    [SETTING_ARCH] = {"arch", &text,
                      "`native` (default), `sm_XX` for a cubin, or `compute_XX` for PTX that the "
                      "driver compiles. What this GPU cannot run is only compiled.",
                      TRIAL},
    [SETTING_COMPILER] = {"compiler", &text,
                          "`nvrtc` (default: the newest that suits the driver), `nvrtc-12.1`, the "
                          "path of a libnvrtc or its prefix, or `nvcc`.",
                          TRIAL},
    [SETTING_PARAMS] = {"params", &params,
                        "Named values, which may use each other; never macros. At the top level, "
                        "lists make cases.",
                        TRIAL, MERGE_ENTRIES},
    [SETTING_BUFFERS] = {"buffers", &buffers, "Device memory, by name: a count, or a mapping.",
                         AT_TOP},
    [SETTING_BLOCK] = {"block", &expressions, "1 to 3 expressions. Default: 256.", TRIAL | AT_STEP},
    [SETTING_THREADS] = {"threads", &expressions,
                         "Threads in all, rounded up to whole blocks. With neither this nor "
                         "`grid`, the kernel is compiled and loaded, not run.",
                         TRIAL | AT_STEP, .group = GROUP_SIZE},
    [SETTING_GRID] = {"grid", &expressions, "Blocks: 1 to 3 expressions.", TRIAL | AT_STEP,
                      .group = GROUP_SIZE},
    [SETTING_SHARED] = {"shared", &expression,
                        "Bytes of dynamic shared memory; more than 48 KiB is opted in to.",
                        TRIAL | AT_STEP},
    [SETTING_COOPERATIVE] = {"cooperative", &boolean, "`true` for a cooperative launch.",
                             TRIAL | AT_STEP},
    [SETTING_CLUSTER] = {"cluster", &expressions,
                         "Blocks in a cluster: 1 to 3 expressions. More than 8 is opted in to.",
                         TRIAL | AT_STEP},
    [SETTING_ARGS] = {"args", &args,
                      "Where binding by name is not enough: a mapping from parameter to value, or "
                      "a list in order.",
                      TRIAL | AT_STEP, MERGE_ENTRIES},
    [SETTING_SYMBOLS] = {"symbols", &symbols,
                         "Fills for `__constant__` and `__device__` variables, by name. A mapping "
                         "takes a buffer's keys, but for `count`.",
                         TRIAL, MERGE_ENTRIES},
    [SETTING_FILLS] = {"fills", &fills,
                       "Other fills for buffers, by name. A trial whose data differs from its "
                       "reference's is unchecked.",
                       TRIAL, MERGE_ENTRIES},
    [SETTING_LIMITS] = {"limits", &limits,
                        "`{stack, heap}`: bytes of stack for each thread, and of heap for "
                        "`malloc`, as in `32KiB`.",
                        TRIAL, MERGE_ENTRIES},
    [SETTING_STEPS] =
        {"steps", &steps,
         "A pipeline instead of one kernel; or, in a step, what it groups or repeats.",
         TRIAL | AT_STEP, .group = GROUP_WORK},
    [SETTING_LAUNCH] = {"launch", CHOICE(launch_mode_names),
                        "`stream` (default), `graph`, or `sync` to wait after every step.", TRIAL},
    [SETTING_LOADING] = {"loading", CHOICE(loading_names),
                         "When the driver loads a kernel's code: `lazy` (default) or `eager`.",
                         TRIAL},
    [SETTING_JIT_CACHE] = {"jit_cache", CHOICE(warmth_names),
                           "Whether the driver has compiled this PTX before: `cold` (default) or "
                           "`warm`. Your own JIT cache is never used.",
                           TRIAL},
    [SETTING_CACHE] = {"cache", CHOICE(warmth_names),
                       "L2 before each sample: `cold` (default) or `warm`.", TRIAL},
    [SETTING_CHECK] = {"check", &check_form, "How outputs are judged, or `off`.", TRIAL,
                       MERGE_ENTRIES},
    [SETTING_WORK] = {"work", &work,
                      "`{bytes, flops}`, for GB/s, GFLOP/s and the share of peak bandwidth.", TRIAL,
                      MERGE_ENTRIES},
    [SETTING_VARIANTS] = {"variants", &variants,
                          "Name to settings, in order. A string or a list is short for `flags`.",
                          AT_TOP},
    [SETTING_SWEEP] = {"sweep", &sweep,
                       "Settings with a list of values each, crossed with each other and with the "
                       "variants. `defines`, `params` and `fills` hold a list for each name.",
                       AT_TOP | AT_VARIANT},
    [SETTING_WHERE] = {"where", &expressions, "Expressions that a trial must satisfy.",
                       AT_TOP | AT_VARIANT, MERGE_ADD},
    [SETTING_BASELINE] = {"baseline", &baseline,
                          "A trial's name (default: each case's first); or a mapping such as "
                          "`{variant: release}`, which pairs each trial with the one that differs "
                          "only there.",
                          AT_TOP},
    [SETTING_FOCUS] =
        {"focus", &texts,
         "The two trials whose code the page opens on, or one to put beside its baseline.", AT_TOP},
    [SETTING_FOLDER] = {"folder", &text, "Where relative paths start. Default: the file's folder.",
                        AT_TOP},
    [SETTING_SEARCH] = {"search", &search_form,
                        "[Explore](search.md) the sweep, instead of running all of it.", AT_TOP},
    [SETTING_MEASURE] = {"measure", &measure_form, "How long to sample, and what to judge.",
                         AT_TOP},
    [SETTING_COPY] = {"copy", &text, "A buffer to copy on the device.", AT_STEP},
    [SETTING_TO] = {"to", &text, "The buffer that `copy` writes.", AT_STEP},
    [SETTING_UPLOAD] =
        {"upload", &text,
         "A buffer to send from the host: its fill, or what `download` last fetched.", AT_STEP},
    [SETTING_DOWNLOAD] = {"download", &text, "A buffer to fetch to the host.", AT_STEP},
    [SETTING_HOST] = {"host", CHOICE(host_names),
                      "A transfer's host memory: `pinned` (default) or `pageable`.", AT_STEP},
    [SETTING_REPEAT] = {"repeat", &expression, "How many times to run `steps`.", AT_STEP},
    [SETTING_PARALLEL] = {"parallel", &steps,
                          "Steps, or `{steps: ...}`, that each get a stream and are then joined.",
                          AT_STEP},
};

const struct key *key_named(const struct key *keys, const char *name) {
    for (; keys->name; keys++)
        if (text_equal(keys->name, name))
            return keys;
    return NULL;
}

bool key_sweeps_by_name(const struct key *key) {
    return key->form->identifiers;
}

#include "plan/data_file.h"
#include "target.h"

void fuzz(struct arena *arena, struct blob input) {
    struct data_file file = {0};
    struct error err = {0};
    if (explained(data_file_describe(arena, "x.npy", input, (int64_t)input.size, &file, &err),
                  &err))
        REQUIRE(file.offset >= 0 && file.bytes >= 0 &&
                file.offset + file.bytes <= (int64_t)input.size);
}

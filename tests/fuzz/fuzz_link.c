/* A word a line. */
#include "compile/link_list.h"
#include "target.h"

void fuzz(struct arena *arena, struct blob input) {
    struct compiler compiler = {.kind = COMPILER_NVCC, .path = "/absent/bin/nvcc"};
    struct build_request request = {.folder = "/absent",
                                    .link = text_split(arena, input.data, '\n')};
    struct link_list list;
    struct strings notes = {0};
    struct error err = {0};
    if (explained(link_list_read(arena, &compiler, &request, &list, &err), &err))
        REQUIRE(link_list_for_device(arena, list, &notes).count + notes.count == list.count);
}

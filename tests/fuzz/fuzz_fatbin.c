#include "target.h"

void fuzz(struct arena *arena, struct blob input) {
    read_module(arena, input);
}

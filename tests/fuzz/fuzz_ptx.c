/* PTX, its debug information and its listing. */
#include "inspect/image.h"
#include "listings.h"
#include "target.h"

void fuzz(struct arena *arena, struct blob input) {
    struct signature signature = {0};
    struct error err = {0};
    read_module(arena, input);
    explained(image_debug_signature(arena, input, &signature, &err), &err);
    struct lister lister = listings_begin(arena, input, (struct blob){0});
    if (explained(listing_read_ptx(&lister, &err), &err))
        listings_draw(&lister, true);
}

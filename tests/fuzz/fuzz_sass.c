/* nvdisasm's text, for the cubin among the seeds. */
#include "base/file.h"
#include "listings.h"
#include "target.h"

void fuzz(struct arena *arena, struct blob input) {
    struct blob cubin;
    struct error err = {0};
    REQUIRE(file_read(arena, "cubin/lines", 1 << 20, &cubin, &err));
    struct lister lister = listings_begin(arena, (struct blob){0}, cubin);
    if (explained(listing_read_sass(&lister, input.data, &err), &err))
        listings_draw(&lister, false);
}

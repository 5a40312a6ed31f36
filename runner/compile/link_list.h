/* What a request's `link` names, sorted by what becomes of each. */
#pragma once

#include "compile/compilers.h"
#include "model/build.h"

enum { LINK_LIST_LIMIT = 1024 };

enum link_kind {
    LINK_SOURCE,
    LINK_CUBIN,
    LINK_PTX,
    LINK_FATBIN,
    LINK_OBJECT,
    LINK_ARCHIVE,
    LINK_SHARED,
    LINK_BY_NAME, /* an -l that is left to the host's linker */
};

struct link_item {
    enum link_kind kind;
    const char *word; /* as it was given */
    const char *path; /* absolute; NULL for LINK_BY_NAME */
    bool is_toolkits; /* found among the compiler's own libraries */
};

struct link_list {
    LIST_FIELDS(struct link_item);
    struct strings folders;     /* where libraries are looked for: each -L, then the toolkit's */
    struct strings passed_over; /* paths at which a new library would be found first */
    bool has_unseen_files; /* the host's linker may read a file of the user's that is not listed */
};

/* The options that link_list_read takes over, for flags_without. */
extern const char *const link_list_options[];

/* Reads at most LINK_LIST_LIMIT words: the request's `link`, and the libraries among its options.
 * Fails for a word that is nothing to link, and for a file that does not exist. */
bool link_list_read(struct arena *arena, const struct compiler *compiler,
                    const struct build_request *request, struct link_list *list, struct error *err);
/* What a kernel can be linked with. A note names the rest. */
struct link_list link_list_for_device(struct arena *arena, struct link_list list,
                                      struct strings *notes);
/* A source that only includes a LINK_SOURCE, which thus keeps its own name, lines and folder. */
struct blob link_item_source(struct arena *arena, const struct link_item *item);

#include "plan/data_format.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/unicode.h"

#define SEPARATORS " \t\r\n,;[]\""

/* Fewer bytes of floats than these can read as numbers, or as other text, by chance. */
enum { LEAST_NUMBERS_BYTES = 12, LEAST_PROSE_BYTES = 64 };

static bool has_at(struct blob head, size_t at, const char *bytes) {
    return head.size >= at + strlen(bytes) && memcmp(head.data + at, bytes, strlen(bytes)) == 0;
}

/* A Python expression for the array, or NULL when the file is no archive of arrays. */
static const char *archive_loader(struct arena *arena, const char *path, struct blob head) {
    enum { ZIP_NAME_AT = 30 };
    const unsigned char *bytes = (const unsigned char *)head.data;
    const char *member = "";
    if (has_at(head, 0, "PK\3\4") && head.size > ZIP_NAME_AT + (size_t)bytes[26])
        member = arena_copy(arena, bytes + ZIP_NAME_AT, bytes[26]);
    if (path_has_ending(path, "npz") || text_ends(member, ".npy"))
        return arena_printf(arena, "numpy.load(\"%s\")[\"NAME\"]", path);
    if (path_has_ending(path, "pt pth") || text_ends(member, "/data.pkl") ||
        has_at(head, 2, "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"))
        return arena_printf(arena, "torch.load(\"%s\").numpy(force=True)", path);
    if (path_has_ending(path, "safetensors") ||
        (has_at(head, 8, "{") && memmem(head.data, head.size, "\"data_offsets\"", 14)))
        return arena_printf(arena, "safetensors.numpy.load_file(\"%s\")[\"NAME\"]", path);
    return NULL;
}

struct sample {
    char *text;           /* a byte for each character of UTF-16; NULL when it cannot be text */
    const char *encoding; /* as Python names it; NULL for its default */
    bool marked;          /* it starts with a byte order mark */
};

static struct sample decode(struct arena *arena, struct blob head) {
    bool big = has_at(head, 0, "\xfe\xff"), wide = big || has_at(head, 0, "\xff\xfe");
    size_t mark = wide ? 2 : has_at(head, 0, "\xef\xbb\xbf") ? 3 : 0, size = 0, foreign = 0;
    struct sample sample = {.encoding = wide   ? "utf-16"
                                        : mark ? "utf-8-sig"
                                               : NULL,
                            .marked = mark};
    if (!mark && head.size >= LEAST_NUMBERS_BYTES && !(head.data[0] && head.data[1])) {
        wide = true;
        big = !head.data[0];
        sample.encoding = big ? "utf-16-be" : "utf-16-le";
    }
    const unsigned char *bytes = (const unsigned char *)head.data;
    char *text = arena_alloc(arena, head.size + 1, 1);
    for (size_t at = mark; at + wide < head.size; at += 1U + wide) {
        int code = wide && bytes[at + !big] ? 0xff : bytes[at + big];
        if (iscntrl(code) && !isspace(code))
            return sample;
        foreign += code > 0x7f;
        text[size++] = (char)code;
    }
    size_t whole = size > LEAST_PROSE_BYTES ? size - 1 : size; /* the last may be cut in two */
    while (whole + 4 > size && whole && (text[whole] & 0xc0) == 0x80)
        whole--;
    if (size &&
        (foreign <= size / 8 || unicode_is_valid((struct blob){.data = text, .size = whole})))
        sample.text = text;
    return sample;
}

/* In a sample that was `cut`, the last number may be unfinished. */
static bool is_numbers(const char *text, bool cut) {
    size_t count = 0;
    for (char *end; *(text += strspn(text, SEPARATORS)); text = end, count++) {
        (void)strtod(text, &end);
        if (end == text || !strchr(SEPARATORS, *end))
            return cut && count && !strpbrk(text, SEPARATORS);
    }
    return count > 0;
}

static bool repeats(struct blob head, size_t period) {
    return head.size > period && memcmp(head.data, head.data + period, head.size - period) == 0;
}

/* Floats can be all printable: 0.7f is "333?". But then they are one value over and over, or every
 * eighth byte, which ends a float of any width, is the exponent of a usual magnitude. */
static bool could_be_floats(struct blob head) {
    bool usual = true;
    for (size_t at = 7; at < head.size; at += 8)
        usual &= (head.data[at] & 0x7f) >= 0x30 && (head.data[at] & 0x7f) < 0x50;
    return usual || head.size < LEAST_NUMBERS_BYTES || repeats(head, 8);
}

static const char *text_loader(struct arena *arena, const char *path, struct sample sample,
                               bool has_heading) {
    if (strchr("[{", sample.text[strspn(sample.text, " \t\r\n")]))
        return arena_printf(arena, "json.load(open(\"%s\", \"rb\"))", path);
    const char *rows = has_heading ? strchr(sample.text, '\n') : sample.text;
    const char *delimiter = strpbrk(rows, ",;");
    return arena_printf(arena, "numpy.loadtxt(\"%s\"%s%s%s)", path,
                        delimiter ? arena_printf(arena, ", delimiter=\"%c\"", *delimiter) : "",
                        has_heading ? ", skiprows=1" : "",
                        sample.encoding ? arena_printf(arena, ", encoding=\"%s\"", sample.encoding)
                                        : "");
}

static bool refuse(const char *path, const char *kind, const char *loader, const char *hint,
                   const struct place *place, struct error *err) {
    const char *dot = strrchr(path_name(path), '.');
    int stem = (int)(dot ? (size_t)(dot - path) : strlen(path));
    return error_at(err, place,
                    "%s is %s, not raw elements; make a .npy of it in Python:\n"
                    "  numpy.save(\"%.*s.npy\", %s)%s",
                    path, kind, stem, path, loader, hint);
}

bool data_format_refuse_text(const struct data_file *file, const struct place *place,
                             struct error *err) {
    const char *hint =
        "\n  For a kernel that reads the characters themselves, name it .bin or .raw.";
    return refuse(file->path, "text", file->loader, file->raw_use == RAW_BYTES ? hint : "", place,
                  err);
}

static bool check_text(struct arena *arena, struct blob head, struct sample sample,
                       struct data_file *file, struct error *err) {
    bool cut = (int64_t)head.size < file->bytes;
    const char *second_line = strchr(sample.text, '\n');
    bool all_numbers = is_numbers(sample.text, cut);
    bool numbers = all_numbers || (second_line && is_numbers(second_line, cut));
    /* A float that ends in a newline is below 1e-31, unless it is a half. */
    bool table = numbers && second_line &&
                 (text_ends(sample.text, "\n") ? head.size > 2 && !repeats(head, 2)
                                               : cut && !could_be_floats(head));
    /* Unmarked UTF-16 prose is also what small 16-bit integers look like. */
    bool prose = !sample.encoding && (head.size >= LEAST_PROSE_BYTES || has_at(head, 0, "{\""));
    bool named_raw = path_has_ending(file->path, "bin raw");
    bool named_text = path_has_ending(file->path, "csv tsv txt json jsonl ndjson yaml yml xml mtx");
    bool reads_as_text =
        (sample.marked && head.size >= LEAST_NUMBERS_BYTES) ||
        ((prose || (numbers && (sample.marked || !sample.encoding))) && !could_be_floats(head));
    if (!table && (named_raw || !(named_text || reads_as_text)))
        return true;
    file->loader = text_loader(arena, file->path, sample, numbers && !all_numbers);
    file->raw_use = named_raw ? RAW_INTEGERS : RAW_BYTES;
    /* Even for bytes, "1,2,3" more likely means three elements than five. */
    return named_raw || !numbers || data_format_refuse_text(file, NULL, err);
}

bool data_format_check(struct arena *arena, struct blob head, struct data_file *file,
                       struct error *err) {
    const char *loader = archive_loader(arena, file->path, head);
    if (loader)
        return refuse(file->path, "an archive", loader, "", NULL, err);
    struct sample sample = decode(arena, head);
    return !sample.text || check_text(arena, head, sample, file, err);
}

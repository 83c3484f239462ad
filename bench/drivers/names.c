// Usage: names BINARY ADDRESS...   Prints the functions and lines at each address, as addr2line does.
#include "record/symbols/symbols.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    AUTO(symbols_free) struct symbols *symbols = NULL;
    AUTO(error_free)
    struct error *err = argc > 2 ? symbols_open(argv[1], argv[1], &(struct file_identity){0}, &symbols)
                                 : error_new("usage: names BINARY ADDRESS...");
    if (err) {
        (void)fprintf(stderr, "%s\n", err->message);
        return 2;
    }
    for (char **address = argv + 2; *address; address++) {
        struct symbol_location location;
        symbols_locate(symbols, strtoull(*address, NULL, 16), &location);
        for (uint32_t i = location.count; i-- > 0;) {
            const struct symbol_frame *frame = &location.frames[i];
            printf("%s\n%s:%u\n", frame->name ? frame->name : "??", frame->file ? frame->file : "??",
                   frame->line);
        }
    }
}

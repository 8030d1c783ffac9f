/* Classic exits for a table of two bigint columns. */
#include <rowhook/classic.h>
#include <stdio.h>

#define PARAMETERS                                                                                                  \
    char *code, const char *name, int32_t point, const void *before, const void *after, int32_t before_count,       \
        int32_t after_count, const uint8_t *before_nulls, const uint8_t *after_nulls,                               \
        const rh_journal_header *before_header, const rh_journal_header *after_header, int32_t length, void *final, \
        int32_t final_count, uint8_t *final_nulls, const char *source_id

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* Appends the point, and the final image where there is one, to calls.txt. */
void witness(PARAMETERS) {
    FILE* calls = fopen("calls.txt", "a");
    if (calls == NULL) return;
    const int64_t* values = final;
    fprintf(calls, "%d", point);
    for (size_t i = 0; i < (size_t)length / sizeof *values; ++i) fprintf(calls, ":%lld", (long long)values[i]);
    fputc(' ', calls);
    fclose(calls);
}

void scribble(PARAMETERS) {
    if (length > 0) ((int64_t*) final)[1] = 99;
    if (final_count > 0) final_nulls[final_count - 1] = 0;
}

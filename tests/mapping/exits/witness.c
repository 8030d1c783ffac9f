/* Classic exits for a table of two bigint columns. */
#include <rowhook/classic.h>
#include <stdio.h>

/* Appends the point, and the final image where there is one, to calls.txt. */
RH_CLASSIC_EXIT(witness) {
    FILE* calls = fopen("calls.txt", "a");
    if (calls == NULL) return;
    const int64_t* values = pTSInternalBuffer;
    const size_t count = (size_t)internalDataLength / sizeof *values;
    fprintf(calls, "%d", entryPointCode);
    for (size_t i = 0; i < count; ++i) fprintf(calls, ":%lld", (long long)values[i]);
    fputc(' ', calls);
    fclose(calls);
}

RH_CLASSIC_EXIT(scribble) {
    if (internalDataLength > 0) ((int64_t*)pTSInternalBuffer)[1] = 99;
    if (internalNullIndCount > 0) pTSInternalNullInd[internalNullIndCount - 1] = 0;
}

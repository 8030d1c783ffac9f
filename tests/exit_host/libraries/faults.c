/* Built once for each fault, which FAULT names. The row with the id 13 sets it off. */
#include <rowhook/classic.h>
#include <stdlib.h>
#include <unistd.h>

enum { bad_pointer_fault, overrun_fault, abort_fault, exit_fault, loop_fault, stack_fault, leak_fault, load_fault };

static volatile int goes_on = 1;
static int* volatile nowhere = (int*)64;

static int recurse(int depth) {
    volatile char frame[512] = {0};
    return goes_on ? recurse(depth + 1) + frame[depth % 512] : 0;
}

__attribute__((constructor)) static void on_load(void) {
    if (FAULT == load_fault) abort();
}

RH_CLASSIC_EXIT(faulty) {
    if (*(const int64_t*)pAfterRecordData != 13) return;
    if (FAULT == bad_pointer_fault) *nowhere = 1;
    if (FAULT == overrun_fault) ((char*)pTSInternalBuffer)[internalDataLength] = 0;
    if (FAULT == abort_fault) abort();
    if (FAULT == exit_fault) exit(0);
    if (FAULT == stack_fault) recurse(0);
    if (FAULT == loop_fault) fprintf(stderr, "looping in %d\n", (int)getpid());
    while (FAULT == loop_fault && goes_on) usleep(1000);
    for (int i = 0; FAULT == leak_fault && i < 200; ++i) {
        void* volatile lost = malloc(1 << 20);
        memset(lost, 1, 1 << 20);
    }
}

/* Polls a PostgreSQL table for a range of ids, and prints when each was first visible, in seconds from 1970. */
#include <libpq-fe.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { microseconds_between_polls = 200 };

static PGresult* checked(const PGconn* connection, PGresult* result) {
    if (PQresultStatus(result) == PGRES_TUPLES_OK || PQresultStatus(result) == PGRES_COMMAND_OK) return result;
    fprintf(stderr, "watch: %s", PQerrorMessage(connection));
    exit(1);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char** argv) {
    if (argc != 4) {
        fputs("usage: watch URL FIRST_ID COUNT\n", stderr);
        return 2;
    }
    const long first = atol(argv[2]);
    const long count = atol(argv[3]);
    double* seen = calloc((size_t)count, sizeof *seen);
    PGconn* connection = PQconnectdb(argv[1]);
    PQclear(
        checked(connection, PQexec(connection, "SET enable_seqscan = off; SET plan_cache_mode = force_generic_plan")));
    PQclear(checked(connection, PQprepare(connection, "", "SELECT id FROM orders WHERE id >= $1", 1, NULL)));

    /* Concurrent writers commit out of order, so each poll starts at the lowest id that is still missing. */
    for (long missing = 0; missing < count; usleep(microseconds_between_polls)) {
        char lowest[24];
        const char* parameter = lowest;
        snprintf(lowest, sizeof lowest, "%ld", first + missing);
        PGresult* rows = checked(connection, PQexecPrepared(connection, "", 1, &parameter, NULL, NULL, 0));
        const double time = now();
        for (int row = 0; row < PQntuples(rows); ++row) {
            const long index = atol(PQgetvalue(rows, row, 0)) - first;
            if (index < count && seen[index] == 0) seen[index] = time;
        }
        PQclear(rows);
        while (missing < count && seen[missing] > 0) ++missing;
    }
    for (long index = 0; index < count; ++index) printf("%f\n", seen[index]);
    PQfinish(connection);
    free(seen);
    return 0;
}

/* The floor: applies ready-made records to SQLite with one prepared statement each, and does nothing else. */
#include <fcntl.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "record.h"

static sqlite3* database;

static void require(int holds) {
    if (holds) return;
    fprintf(stderr, "floor: %s\n", sqlite3_errmsg(database));
    exit(1);
}

static void run(const char* sql) {
    require(sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK);
}

static sqlite3_stmt* prepare(const char* sql) {
    sqlite3_stmt* statement = NULL;
    require(sqlite3_prepare_v2(database, sql, -1, &statement, NULL) == SQLITE_OK);
    return statement;
}

static void bind_text(sqlite3_stmt* statement, int number, const struct text* text) {
    sqlite3_bind_text(statement, number, text->data, text->length, SQLITE_STATIC);
}

static void apply(sqlite3_stmt* statement, const struct record* record) {
    sqlite3_bind_int64(statement, 1, record->id);
    sqlite3_bind_int(statement, 2, record->customer_id);
    bind_text(statement, 3, &record->status);
    bind_text(statement, 4, &record->amount);
    bind_text(statement, 5, &record->email);
    bind_text(statement, 6, &record->placed);
    require(sqlite3_step(statement) == SQLITE_DONE);
    sqlite3_reset(statement);
}

static const struct record* map_records(const char* path, size_t* count) {
    struct stat status;
    const int file = open(path, O_RDONLY);
    void* records = MAP_FAILED;
    if (file >= 0 && fstat(file, &status) == 0) {
        records = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_SHARED | MAP_POPULATE, file, 0);
    }
    if (records == MAP_FAILED) {
        perror(path);
        exit(1);
    }
    *count = (size_t)status.st_size / sizeof(struct record);
    return records;
}

int main(int argc, char** argv) {
    if (argc != 5) {
        fputs("usage: floor DATABASE PRAGMAS RECORDS COMMITS\n", stderr);
        return 2;
    }
    size_t count = 0;
    const struct record* records = map_records(argv[3], &count);
    const size_t commits = strtoul(argv[4], NULL, 10);

    require(sqlite3_open_v2(argv[1], &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) == SQLITE_OK);
    run(argv[2]);
    sqlite3_stmt* insert = prepare("INSERT INTO orders VALUES (?1, ?2, ?3, ?4, ?5, ?6)");
    sqlite3_stmt* update =
        prepare("UPDATE orders SET customer_id = ?2, status = ?3, amount = ?4, email = ?5, placed = ?6 WHERE id = ?1");
    for (size_t commit = 1, next = 0; commit <= commits; ++commit) {
        run("BEGIN IMMEDIATE");
        for (const size_t end = count * commit / commits; next < end; ++next) {
            apply(records[next].is_update ? update : insert, &records[next]);
        }
        run("COMMIT");
    }
    sqlite3_finalize(insert);
    sqlite3_finalize(update);
    require(sqlite3_close(database) == SQLITE_OK);
    return 0;
}

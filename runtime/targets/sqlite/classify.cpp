#include "targets/sqlite/connection.hpp"

namespace rh::sqlite {
namespace {

/// A quota, a limit on file size and a lack of inodes are reported as failures to write or to open.
Outage outage_of(int status) {
    switch (status) {
        case SQLITE_FULL:
        case SQLITE_CANTOPEN:
        case SQLITE_IOERR_WRITE:
        case SQLITE_IOERR_TRUNCATE:
        case SQLITE_IOERR_SHMOPEN:
        case SQLITE_IOERR_SHMSIZE: return Outage::Disk;
        default: return (status & 0xff) == SQLITE_READONLY ? Outage::ReadOnly : Outage::None;
    }
}

}  // namespace

Failure classify(int status, const std::string& message, Author author) {
    const auto as = [&](Fault fault, const char* id, const char* advice) {
        return Failure{fault, id, "SQLite: " + message, advice, "", "", status, 0, outage_of(status)};
    };
    switch (status) {
        case SQLITE_CONSTRAINT_PRIMARYKEY:
        case SQLITE_CONSTRAINT_UNIQUE:
        case SQLITE_CONSTRAINT_ROWID: return as(Fault::Row, code::duplicate, "mend the row, or the one that it meets");
        case SQLITE_CONSTRAINT_DATATYPE:
        case SQLITE_MISMATCH: return as(Fault::Row, code::data, "declare the column with a type that holds the value");
        default: break;
    }
    switch (status & 0xff) {
        case SQLITE_CONSTRAINT: return as(Fault::Row, code::refused, "mend the row, or the target's constraint");
        case SQLITE_TOOBIG: return as(Fault::Row, code::data, "leave the large column out with `exclude`");
        case SQLITE_BUSY:
        case SQLITE_PROTOCOL:
            return as(Fault::Transient, code::locked,
                      "let the other writer finish, or raise the target's `lock_timeout`");
        case SQLITE_FULL: return as(Fault::Fatal, code::full, "free some disk space and run again");
        case SQLITE_READONLY:
        case SQLITE_PERM:
        case SQLITE_CANTOPEN: return as(Fault::Fatal, code::target, "make the file and its folder writable");
        case SQLITE_CORRUPT:
        case SQLITE_NOTADB:
            return as(Fault::Fatal, code::target, "run PRAGMA integrity_check, and restore the file from a backup");
        case SQLITE_IOERR:
            return as(Fault::Fatal, code::target, "check the disk, its free space and the limit on file size");
        case SQLITE_NOMEM: return as(Fault::Fatal, code::target, "free some memory and run again");
        case SQLITE_ERROR:
        case SQLITE_RANGE: break;
        default: return as(Fault::Fatal, code::target, "check the database and run again");
    }
    if (author == Author::User) {
        Failure failure = as(Fault::Row, code::sql, "correct the statement");
        // This is the one message that repeats an argument.
        if (message.starts_with("JSON path error")) {
            failure.cause = "SQLite: JSON path error";
            failure.values = message;
        }
        return failure;
    }
    // A function in a trigger, a check or a computed column did not take the row's value.
    if (message == "malformed JSON" || message == "integer overflow" || message.starts_with("rh_add")) {
        return as(Fault::Row, code::refused, "mend the row, or the target's trigger or constraint");
    }
    return as(Fault::Fatal, code::target, "compare the target's tables with the configuration: `rowhook check`");
}

}  // namespace rh::sqlite

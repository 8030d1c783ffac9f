#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "support/error.hpp"

namespace rh {

/// The counts of one import, as a notify exit gets them.
struct ImportCounts {
    std::uint64_t read = 0;
    std::uint64_t skipped = 0;
    std::uint64_t rejected = 0;
    std::uint64_t sent = 0;
    std::uint64_t data_errors = 0;
};

struct DmlError {
    std::uint32_t import = 0;
    const Failure& failure;
    std::uint64_t record = 0;
    std::size_t rule = 0;  ///< From 1; 0 where the table cannot be told.
    std::size_t exit = 0;  ///< From 1; 0 where no exit is at fault.
    std::string_view change_json;
};

/// Takes every event of a run, and passes on those of its level. The base class drops them all.
/// Under `on_error: stop`, an exit's result other than 0 is thrown as a fatal `Error`.
class Notifier {
public:
    virtual ~Notifier() = default;

    virtual void initialize() {}
    virtual void client_error(const Failure& /*failure*/) {}
    virtual void database_error(const Failure& /*failure*/) {}
    virtual void exit(int /*status*/) {}
    virtual void database_restart() {}
    virtual void table_statistics(char /*type*/, const std::string& /*database*/, const std::string& /*table*/,
                                  std::uint64_t /*count*/) {}
    virtual void import_begin(std::uint32_t /*import*/) {}
    virtual void import_end(std::uint32_t /*import*/, const ImportCounts& /*counts*/) {}
    virtual void checkpoint_begin(std::uint64_t /*record*/) {}
    virtual void checkpoint_end(std::uint64_t /*record*/) {}
    virtual void error_table(const std::string& /*table*/, std::uint64_t /*rows*/) {}
    /// False keeps the change out of the error table.
    virtual bool dml_error(const DmlError& /*error*/) { return true; }
    virtual void interim(std::uint32_t /*import*/, const ImportCounts& /*counts*/, std::uint64_t /*statements*/,
                         std::uint64_t /*requests*/) {}
};

}  // namespace rh

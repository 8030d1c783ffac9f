#pragma once

#include <rowhook/abi.h>

#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "exit/views.hpp"
#include "ports/exit.hpp"

namespace rh::exits {

/// The functions that every exit calls the runtime through.
extern const rh_host host_functions;

/// Where exits' log lines go. The host of isolated exits sends them to its parent instead.
extern void (*log_sink)(std::int32_t level, std::string_view line);
void write_log(std::int32_t level, std::string_view line);

/// The `rh_setup` of one exit on one table, and all that it points to.
class Binding : public rh_setup {
public:
    Binding(const ExitConfig& config, const ExitSetup& setup);
    Binding(const Binding&) = delete;
    Binding& operator=(const Binding&) = delete;

    /// Ends the time in which columns and tables can be declared, and throws what the exit refused with.
    void finish_setup();

    void refuse(std::string_view message);
    std::int32_t add_column(const rh_column_spec& spec);
    void add_table(const char* table_name, std::span<const rh_column_spec> columns, std::span<const char* const> key);

    /// Names the subscription, the table and the exit.
    [[nodiscard]] const std::string& label() const { return label_; }
    [[nodiscard]] const std::vector<Table>& tables() const { return tables_; }

private:
    friend class Frame;

    void require_setup() const;

    const ExitConfig& config_;
    std::string label_;
    Table* target_;  ///< Null once the setup is over.
    std::optional<std::string> refusal_;
    std::vector<Table> tables_;
    Arena arena_;
    TableViews sources_;
    TableViews targets_;
    Arena scratch_;  ///< For what lasts one call.
    int depth_ = 0;  ///< Of calls under way: `run` can lead back to the same exit.
};

/// Builds the old final image of a classic exit on demand.
class OldFinalSource {
public:
    virtual void* old_final_image(const Call& call, std::uint8_t** indicators) = 0;

protected:
    ~OldFinalSource() = default;
};

/// The `rh_call` of one call. Setting it up is all that an empty native exit costs, so the rest is made on demand.
class Frame : public rh_call {
public:
    Frame(Binding& binding, Call& call, bool can_write) : call_(call), binding_(binding), can_write_(can_write) {
        const Change& change = *call.change;
        const rh_table* source = binding.sources_.of(*change.table);
        const rh_table* target = binding.targets_.of(*call.target);
        images_[0] = {this, source, view_of(change.before)};
        images_[1] = {this, source, view_of(change.after)};
        images_[2] = {this, target, view_of(call.final)};
        images_[3] = {this, target, view_of(call.old_final)};
        images_[4] = {this, target, nullptr};
        static_cast<rh_call&>(*this) = {.size = sizeof(rh_call),
                                        .point = static_cast<std::int32_t>(call.point),
                                        .host = &host_functions,
                                        .setup = &binding,
                                        .before = &images_[0],
                                        .after = &images_[1],
                                        .final = &images_[2],
                                        .old_final = &images_[3],
                                        .current = &images_[4],
                                        .delivery = static_cast<std::int32_t>(change.delivery),
                                        .write_as = static_cast<std::int32_t>(call.write_as)};
        ++binding.depth_;
    }
    ~Frame() {
        if (--binding_.depth_ == 0) binding_.scratch_.clear();
    }
    Frame(const Frame&) = delete;
    Frame& operator=(const Frame&) = delete;

    static Frame& of(rh_call* call) { return *static_cast<Frame*>(call); }

    void show_current(Row row) { images_[4].values = view_of(row); }

    [[nodiscard]] Call& pipeline_call() const { return call_; }
    [[nodiscard]] bool can_write() const { return can_write_; }
    [[nodiscard]] Arena& scratch() const { return binding_.scratch_; }

    /// Keeps the exception that is being handled as the change's failure, unless there is one already.
    void keep_failure() noexcept;
    [[nodiscard]] const std::exception_ptr& failure() const { return failure_; }
    void throw_failure() const {
        if (failure_) std::rethrow_exception(failure_);
    }

    OldFinalSource* classic = nullptr;
    const rh_journal_header* header = nullptr;  ///< Once it has been asked for.

private:
    Call& call_;
    Binding& binding_;
    bool can_write_;
    rh_image images_[5];
    std::exception_ptr failure_;
};

inline bool is_before(Point point) {
    return (bit_of(point) & before_points) != 0;
}

/// The row failure RHEXIT.
[[noreturn]] void fail_misuse(std::string cause, std::string advice = "mend the exit");

}  // namespace rh::exits

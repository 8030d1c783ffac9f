#pragma once

#include <rowhook/abi.h>

#include <array>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "exit_host/native/target_requests.hpp"
#include "exit_host/native/views.hpp"
#include "ports/exit.hpp"

struct rh_lookup {  // NOLINT(readability-identifier-naming)
    const rh_setup* owner;
    std::size_t index;  ///< Into `ExitTraits::lookups`.
    std::size_t key_size;
    const rh_table* row;
};

namespace rh::exits {

struct Toolkit;

/// The functions that every exit calls the runtime through.
extern const rh_host host_functions;

/// Where exits' log lines go. The host of isolated exits sends them to its parent instead.
extern void (*log_sink)(std::int32_t level, std::string_view line);
void write_log(std::int32_t level, std::string_view line);

/// The `rh_setup` of one exit on one table, and all that it points to.
class ExitSetupView : public rh_setup {
public:
    /// `revision` is that of the headers which the exit was built with.
    ExitSetupView(const ExitConfig& config, const ExitSetup& setup, std::uint32_t revision = RH_ABI_REVISION);
    ~ExitSetupView();
    ExitSetupView(const ExitSetupView&) = delete;
    ExitSetupView& operator=(const ExitSetupView&) = delete;

    /// Ends the time in which columns and tables can be declared, and throws what the exit refused with.
    void finish_setup();

    void refuse(std::string_view message);
    std::int32_t add_column(const rh_column_spec& spec);
    void add_table(const char* table_name, std::span<const rh_column_spec> columns, std::span<const char* const> key);
    const rh_lookup* add_lookup(const rh_lookup_spec& spec);
    void add_reads(std::span<const char* const> tables);

    /// Names the subscription, the table and the exit.
    [[nodiscard]] const std::string& label() const { return label_; }
    /// Has only what the exit has declared.
    [[nodiscard]] const ExitTraits& declared() const { return declared_; }
    /// The lasting name of one of the rule's `routes`, with its NUL; empty for the target table.
    [[nodiscard]] std::string_view route_called(std::string_view table) const;
    Toolkit& toolkit();

private:
    friend class Frame;

    void require_setup() const;
    void widen(Column& column, const Type& wanted);
    void warn_of_old_names(const Table& table) const;

    const ExitConfig& config_;
    std::uint32_t revision_;
    std::vector<std::string> routes_;
    std::string label_;
    Table* target_;  ///< Null once the setup is over.
    std::optional<std::string> refusal_;
    ExitTraits declared_;
    Arena arena_;
    TableViews sources_;
    TableViews targets_;
    std::unique_ptr<Toolkit> toolkit_;  ///< Once it has been asked for.
    Arena scratch_;                     ///< For what lasts one call.
};

/// What the frame of a classic exit asks of its images.
class ClassicImages {
public:
    /// Comes first, and whenever either table of a call is another than before.
    virtual void match_tables(const Call& call) = 0;
    /// It is built on demand.
    virtual void* old_final_image(const Call& call, std::uint8_t** indicators) = 0;

protected:
    ~ClassicImages() = default;
};

/// The `rh_call` of an exit. Setting it up is all that an empty native exit costs, so it serves call after call, and
/// the rest is made on demand.
class Frame : public rh_call {
public:
    explicit Frame(ExitSetupView& binding);
    Frame(const Frame&) = delete;
    Frame& operator=(const Frame&) = delete;

    static Frame& of(rh_call* call) { return *static_cast<Frame*>(call); }

    [[nodiscard]] bool is_open() const { return call_ != nullptr; }
    /// Itself, or one inside it for a call that `run` leads back to the same exit.
    Frame& first_free();

    void show_current(Row row) { images_[4].values = view_of(row); }
    /// Has the open frame show any of these, and the first for now.
    void begin_upcoming(std::span<Call> calls);
    void show_upcoming(std::size_t index);
    [[nodiscard]] bool shows_upcoming() const { return !upcoming_.empty(); }
    [[nodiscard]] bool is_of_upcoming(const rh_image* image) const;

    [[nodiscard]] Call& pipeline_call() const { return *call_; }
    [[nodiscard]] bool can_write() const { return can_write_; }
    [[nodiscard]] Arena& scratch() const { return binding_.scratch_; }
    [[nodiscard]] Toolkit& toolkit() const { return binding_.toolkit(); }
    TargetRequests& requests() { return requests_; }

    /// Keeps the exception that is being handled as the change's failure, unless there is one already.
    void keep_failure() noexcept;
    [[nodiscard]] const std::exception_ptr& failure() const { return failure_; }
    void throw_failure() const {
        if (failure_) std::rethrow_exception(failure_);
    }
    /// The exit has returned. What it has deferred came before any failure of its own, and so is thrown first.
    void finish() {
        requests_.finish();
        throw_failure();
    }

    ClassicImages* classic = nullptr;
    const rh_journal_header* header = nullptr;  ///< Once it has been asked for.

private:
    friend class OpenFrame;

    /// A table as it was last shown. It changes in place only by gaining columns.
    struct Shown {
        const Table* table = nullptr;
        std::vector<Column>::const_iterator end;

        [[nodiscard]] bool is(const Table& other) const { return &other == table && other.columns.end() == end; }
    };

    void show(Call& call) {
        const Change& change = *call.change;
        if (!source_.is(*change.table) || !target_.is(*call.target)) show_tables(call);
        images_[0].values = view_of(change.before);
        images_[1].values = view_of(change.after);
        images_[2].values = view_of(call.final);
        images_[3].values = view_of(call.old_final);
        images_[4].values = nullptr;
        point = static_cast<std::int32_t>(call.point);
        delivery = static_cast<std::int32_t>(change.delivery);
        write_as = static_cast<std::int32_t>(call.write_as);
        route = call.route.empty() ? "" : scratch().copy(call.route).data();
        header = nullptr;
        call_ = &call;
    }
    void show_tables(const Call& call);
    void point_at(rh_image* images);
    void end_upcoming();

    ExitSetupView& binding_;
    std::unique_ptr<Frame> inner_;
    Call* call_ = nullptr;  ///< Null between calls.
    bool can_write_ = false;
    bool is_outermost_ = true;
    Shown source_;
    Shown target_;
    rh_image images_[5];
    std::exception_ptr failure_;
    TargetRequests requests_{*this};
    std::span<Call> upcoming_;
    /// Each upcoming change has its own, so that an exit can compare two.
    std::vector<std::array<rh_image, 4>> upcoming_images_;
};

/// A frame that was free, while it shows one call.
class OpenFrame {
public:
    OpenFrame(Frame& frame, Call& call, bool can_write) : frame_(frame) {
        frame.show(call);
        frame.can_write_ = can_write;
    }
    ~OpenFrame() {
        if (frame_.shows_upcoming()) frame_.end_upcoming();
        frame_.requests_.clear();
        frame_.call_ = nullptr;
        frame_.failure_ = nullptr;
        if (frame_.is_outermost_) frame_.scratch().clear();
    }
    OpenFrame(const OpenFrame&) = delete;
    OpenFrame& operator=(const OpenFrame&) = delete;

    Frame& operator*() const { return frame_; }
    Frame* operator->() const { return &frame_; }

private:
    Frame& frame_;
};

inline bool is_before(Point point) {
    return (bit_of(point) & before_points) != 0;
}

/// The row failure RHEXIT.
[[noreturn]] void fail_misuse(std::string cause, std::string advice = "mend the exit");

}  // namespace rh::exits

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include <cstring>
#include "exit_host/classic/classic_image.hpp"
#include "exit_host/classic/fingerprint.hpp"
#include "exit_host/loader/adapters.hpp"
#include "exit_host/loader/crash.hpp"
#include "exit_host/native/exit_setup_view.hpp"
#include "exit_host/native/journal_header.hpp"
#include "exit_host/native/views.hpp"
#include "support/text.hpp"

namespace rh::exits {
namespace {

constexpr char blank_code[] = "       ";

/// These mappings know what they write only once they have met the target's row.
bool hides_final(MappingKind mapping) {
    return mapping != MappingKind::Standard && mapping != MappingKind::Audit;
}

class ClassicExit final : public Exit, ClassicImages {
public:
    ClassicExit(const ExitConfig& config, rh_classic_exit* function, const ExitSetup& setup, ClassicLayouts layouts,
                const SharedLibrary* library)
        : config_(config),
          library_(library),
          function_(function),
          hides_final_(hides_final(setup.rule.mapping)),
          binding_(config, setup),
          layouts_(std::move(layouts)),
          none_absent_(layouts_.source.members.size() + 1) {
        binding_.finish_setup();
        frame_.classic = this;
        traits_.points = config.points != 0 ? config.points : all_points;
    }

    Verdict call(Call& call) override {
        if (is_running_) fail_misuse("a classic exit cannot run a map that calls it again");
        const bool before = is_before(call.point);
        const OpenFrame frame(frame_, call, before);
        shows_final_ = !(before && hides_final_);
        has_old_final_ = false;
        if (call.pass != pass_.number || call.change != pass_.change) begin_pass(call);
        invoke(call);
        const Verdict verdict = verdict_of_code();
        if (before && !call.final.empty() && !final_.is_untouched()) take_back(final_, call.final, call);
        if (before && has_old_final_) take_back(old_final_, call.old_final, call);
        return verdict;
    }

private:
    struct SourceImage {
        const ClassicRowTemplate* row_template = nullptr;
        const std::uint8_t* absent = nullptr;
        std::int32_t indicator_count = 0;
    };

    /// What is the same for all calls in one pass of a change through the chain.
    struct Pass {
        const Change* change = nullptr;
        std::uint64_t number = 0;
        SourceImage before;
        SourceImage after;
        /// A final image with just these values is a copy of that template. Null where the layouts differ.
        Row twin_row;
        const ClassicRowTemplate* twin = nullptr;
        std::int32_t final_size = 0;
        std::int32_t final_indicator_count = 0;
    };

    void match_tables(const Call& call) override {
        pass_.change = nullptr;
        before_row_.match_columns(*call.change->table);
        after_row_.match_columns(*call.change->table);
        final_row_.match_columns(*call.target);
        old_final_row_.match_columns(*call.target);
        is_final_like_source_ = final_row_.is_like(after_row_);
    }

    void begin_pass(const Call& call) {
        const Change& change = *call.change;
        pass_.change = nullptr;
        pass_.before = lay_out_source(before_row_, change.before, Side::Before, change.operation);
        pass_.after = lay_out_source(after_row_, change.after, Side::After, change.operation);
        const bool is_row = is_about_a_row(change.operation);
        const bool is_delete = change.operation == Operation::Delete;
        pass_.twin_row = is_delete ? change.before : change.after;
        pass_.twin = is_final_like_source_ && is_row ? (is_delete ? pass_.before : pass_.after).row_template : nullptr;
        pass_.final_size = is_row ? static_cast<std::int32_t>(layouts_.final.size) : 0;
        pass_.final_indicator_count = is_row ? layouts_.final.indicator_count : 0;
        // Defaults are zero throughout, also where the exit once wrote past the end of a text.
        if (!is_row) final_.reset();
        pass_.number = call.pass;
        pass_.change = &change;
    }

    SourceImage lay_out_source(ClassicRowTemplate& row_template, Row row, Side side, Operation operation) {
        if (!has_image(operation, side)) return {&no_row_, none_absent_.data(), 0};
        row_template.build(row);
        if (row_template.unshown() != nullptr && !config_.partial_images) refuse_partial(*row_template.unshown(), side);
        return {&row_template, row_template.absent(), layouts_.source.indicator_count};
    }

    const ClassicRowTemplate& lay_out_final(const Call& call) {
        const Row row = shows_final_ ? call.final : MutableRow();
        if (pass_.twin != nullptr && have_same_bits(row, pass_.twin_row)) return *pass_.twin;
        final_row_.build(row);
        return final_row_;
    }

    /// Every image is copied afresh for every call, so that nothing the exit did to one can reach the next.
    void invoke(const Call& call) {
        rh_journal_header before_header = journal_header(*call.change, Side::Before, pass_.before.absent, &frame_);
        rh_journal_header after_header = journal_header(*call.change, Side::After, pass_.after.absent, &frame_);
        final_.show(lay_out_final(call));
        before_.show(*pass_.before.row_template);
        after_.show(*pass_.after.row_template);
        std::memcpy(return_code_.data(), blank_code, sizeof blank_code);

        is_running_ = true;
        try {
            const auto turn = library_ != nullptr ? library_->take_turn() : SharedLibrary::Turn();
            const InExit inside(binding_.label(), call);
            function_(return_code_.data(), binding_.name, frame_.point, before_.data(), after_.data(),
                      pass_.before.indicator_count, pass_.after.indicator_count, before_.indicators(),
                      after_.indicators(), &before_header, &after_header, pass_.final_size, final_.data(),
                      pass_.final_indicator_count, final_.indicators(), binding_.source_id);
        } catch (...) {
            end_call();
            fail_with_current_exception();
        }
        end_call();
    }

    /// Every guard is looked at, however the call ended, so that a later change is not blamed for this one.
    void end_call() {
        is_running_ = false;
        if (before_.is_overrun() || after_.is_overrun() || final_.is_overrun() ||
            (has_old_final_ && old_final_.is_overrun()))
            fail_overrun();
        frame_.finish();
    }

    [[noreturn]] void fail_overrun() {
        for (ClassicImage* image : {&before_, &after_, &final_, &old_final_}) image->reset();
        frame_.finish();
        fail(Fault::Row, code::crash, "the exit wrote past the end of an image or of its null indicators",
             "mend the exit; `rowhook header` prints the structs that it is given");
    }

    [[noreturn]] static void refuse_partial(const Member& member, Side side) {
        fail(Fault::Row, code::absent,
             fmt::format("the {} image has no value for the column {}, which a classic exit cannot be told",
                         side == Side::Before ? "before" : "after", member.column.name),
             "have the source send full before images (REPLICA IDENTITY FULL, binlog_row_image=FULL), or set "
             "`partial_images: true` on the exit");
    }

    [[nodiscard]] Verdict verdict_of_code() const {
        std::string_view id(return_code_.data(), ::strnlen(return_code_.data(), RH_RETURN_CODE_LENGTH));
        id.remove_prefix(std::min(id.find_first_not_of(' '), id.size()));
        id = id.substr(0, id.find_last_not_of(' ') + 1);
        if (id.empty()) return Verdict::Ok;
        if (id == RH_SKIP) return Verdict::Skip;
        if (id == RH_HANDLED) return Verdict::Handled;
        fail(Fault::Row, printable(id), "the exit failed the change");
    }

    void take_back(ClassicImage& image, MutableRow row, const Call& call) const {
        if (shows_final_) return image.write_back(final_row_.slots(), *call.target, row, *call.arena);
        if (const Member* member = image.first_changed(final_row_.slots())) {
            fail_misuse(fmt::format("the exit set the column {}, but under this mapping the final image of a classic "
                                    "before call holds only defaults and cannot be written",
                                    member->column.name),
                        "use a native exit, or the mapping `standard`");
        }
    }

    void* old_final_image(const Call& call, std::uint8_t** indicators) override {
        if (call.change->operation != Operation::Update) return nullptr;
        if (!has_old_final_) {
            old_final_row_.build(shows_final_ ? call.old_final : MutableRow());
            old_final_.show(old_final_row_);
        }
        has_old_final_ = true;
        if (indicators != nullptr) *indicators = old_final_.indicators();
        return old_final_.data();
    }

    const ExitConfig& config_;
    const SharedLibrary* library_;
    rh_classic_exit* function_;
    bool hides_final_;
    ExitSetupView binding_;
    Frame frame_{binding_};
    ClassicLayouts layouts_;
    Pass pass_;
    ClassicRowTemplate no_row_{layouts_.source};
    ClassicRowTemplate before_row_{layouts_.source};
    ClassicRowTemplate after_row_{layouts_.source};
    ClassicRowTemplate final_row_{layouts_.final};
    ClassicRowTemplate old_final_row_{layouts_.final};
    ClassicImage before_{layouts_.source};
    ClassicImage after_{layouts_.source};
    ClassicImage final_{layouts_.final};
    ClassicImage old_final_{layouts_.final};
    std::vector<std::uint8_t> none_absent_;
    std::array<char, 512> return_code_ = {};  ///< With room for a whole message that is copied in by mistake.
    bool is_final_like_source_ = false;
    bool is_running_ = false;
    bool shows_final_ = true;
    bool has_old_final_ = false;
};

class ClassicLibrary final : public ExitLibrary {
public:
    ClassicLibrary(const ExitConfig& config, rh_classic_exit* function, std::unique_ptr<SharedLibrary> library)
        : config_(config), function_(function), library_(std::move(library)) {}

    std::unique_ptr<Exit> create(const ExitSetup& setup) override {
        if (!setup.classic) {
            fail_usage(
                config_.place,
                fmt::format("the classic exit {} needs a `schema` on the table {}", config_.name, setup.rule.source),
                "add one; `rowhook init` writes table definitions from a file of changes");
        }
        ClassicLayouts layouts = lay_out(*setup.classic, setup.rule, &config_);
        if (library_) check_fingerprint(*library_, config_, layouts);
        return std::make_unique<ClassicExit>(config_, function_, setup, std::move(layouts), library_.get());
    }

private:
    const ExitConfig& config_;
    rh_classic_exit* function_;
    std::unique_ptr<SharedLibrary> library_;
};

}  // namespace

std::unique_ptr<ExitLibrary> adapt_classic(const ExitConfig& config, rh_classic_exit* function,
                                           std::unique_ptr<SharedLibrary> library) {
    return std::make_unique<ClassicLibrary>(config, function, std::move(library));
}

}  // namespace rh::exits
